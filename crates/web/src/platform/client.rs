//! Typed queries to the worker. They travel as postcard, whose readers take far less code than JSON's.

use std::cell::RefCell;
use std::rc::Rc;

use cubinscope_protocol::{Opened, Query, Request, Settings};
use js_sys::Uint8Array;
use serde::de::DeserializeOwned;
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::JsFuture;
use yew::Callback;

use super::{Connection, Files};

/// A handle on one worker.
#[derive(Clone)]
pub struct Client(Rc<Worker>);

struct Worker {
    connection: Connection,
    settings: RefCell<Settings>,
    _on_progress: Closure<dyn Fn(f64, String)>,
    _on_crash: Closure<dyn Fn(String)>,
}

/// How far the opening of files has come.
#[derive(Clone, Default, PartialEq)]
pub struct Reading {
    pub bytes: u64,
    /// A line for each file in which there is device code so far.
    pub found: String,
}

pub enum Failure {
    /// The worker answered with this message for the user.
    Refused(String),
    /// The worker was closed, or crashed. Whoever started it knows.
    Gone,
}

impl Client {
    /// Starts a worker. `on_progress` hears of a long query.
    pub fn start(on_progress: Callback<Reading>, on_crash: Callback<String>) -> Self {
        let on_progress = Closure::new(move |bytes: f64, found| {
            on_progress.emit(Reading { bytes: bytes as u64, found })
        });
        let on_crash = Closure::new(move |message| on_crash.emit(message));
        let connection = Connection::new(&on_progress, &on_crash);
        Self(Rc::new(Worker {
            connection,
            settings: RefCell::default(),
            _on_progress: on_progress,
            _on_crash: on_crash,
        }))
    }

    /// Ends the worker at once, even in the middle of a query.
    pub fn close(&self) {
        self.0.connection.close();
    }

    /// Sets what every later request brings along.
    pub fn configure(&self, settings: &Settings) {
        self.0.settings.replace(settings.clone());
    }

    /// Looks for device code in the files. This must come before any query.
    pub async fn open(&self, files: &Files) -> Result<Opened, Failure> {
        read(self.exchange(files.describe().as_bytes(), files).await?)
    }

    pub async fn ask<Q: Query>(&self, query: Q) -> Result<Q::Answer, Failure> {
        self.ask_with(query, &Files::none()).await
    }

    /// The worker finds the files in `Session::given`.
    pub async fn ask_with<Q: Query>(&self, query: Q, files: &Files) -> Result<Q::Answer, Failure> {
        read(self.exchange(&self.spell(query.into()), files).await?)
    }

    fn spell(&self, request: Request) -> Vec<u8> {
        postcard::to_allocvec(&(request, &*self.0.settings.borrow()))
            .expect("requests are plain data")
    }

    async fn exchange(&self, request: &[u8], files: &Files) -> Result<Vec<u8>, Failure> {
        let answer = JsFuture::from(self.0.connection.ask(request.into(), files)).await;
        answer.map(|answer| Uint8Array::from(answer).to_vec()).or(Err(Failure::Gone))
    }
}

fn read<T: DeserializeOwned>(answer: Vec<u8>) -> Result<T, Failure> {
    postcard::from_bytes::<Result<T, String>>(&answer)
        .unwrap_or_else(|error| Err(format!("The worker's answer was unreadable: {error}")))
        .map_err(Failure::Refused)
}

impl PartialEq for Client {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.connection.close();
    }
}
