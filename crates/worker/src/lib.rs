//! The Web Worker: lets the core read the user's files, and passes the page's requests to it.

mod file;
mod progress;
mod read_ahead;

use std::cell::RefCell;
use std::sync::Arc;

use cubinscope_core::Input;
use cubinscope_protocol::{Calculation, Refusal, Request, Settings};
use cubinscope_session::{Session, calculate};
use wasm_bindgen::prelude::*;

use file::{File, GivenFile};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = workerShell)]
    fn panicked(message: &str);
}

thread_local! {
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
    /// The files of the next request.
    static GIVEN: RefCell<Vec<Arc<File>>> = const { RefCell::new(Vec::new()) };
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| panicked(&panic.to_string())));
}

/// Takes the files that come with the next request.
#[wasm_bindgen]
pub async fn receive(files: Vec<GivenFile>) {
    let files: Vec<_> = files.iter().map(File::new).collect();
    if SESSION.with_borrow(Option::is_none) {
        read_ahead::read_headers(&files).await;
    }
    GIVEN.set(files);
}

/// Answers a request in postcard. Until files are open, a request is just a name for the files that it brings.
#[wasm_bindgen]
pub fn answer(request: &[u8]) -> Vec<u8> {
    let input = |file: Arc<File>| Input { name: file.path.clone(), data: file };
    let inputs: Vec<_> = GIVEN.take().into_iter().map(input).collect();
    let answer = SESSION.with_borrow_mut(|slot| match slot {
        Some(session) => postcard::to_allocvec(
            &read(request)
                .and_then(|(request, settings)| session.respond(request, settings, inputs)),
        ),
        None if inputs.is_empty() => postcard::to_allocvec(&answer_without_files(request)),
        None => {
            let name = String::from_utf8_lossy(request).into_owned();
            postcard::to_allocvec(&Session::open(name, inputs).map(|(opened, session)| {
                *slot = session;
                opened
            }))
        }
    });
    file::forget_headers();
    answer.expect("answers are plain data")
}

fn read(request: &[u8]) -> Result<(Request, Settings), Refusal> {
    Ok(postcard::from_bytes(request)?)
}

fn answer_without_files(request: &[u8]) -> Result<Calculation, Refusal> {
    match read(request) {
        Ok((Request::Calculate(query), _)) => Ok(calculate(&query.form)),
        _ => Err(Refusal("No file was given.".to_owned())),
    }
}
