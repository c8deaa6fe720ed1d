//! Each tab's session, on a thread of its own as it would be in a worker.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use cubinscope_protocol::{Answer, Opened, Refusal, Request};
use cubinscope_session::Session;

use super::build::Build;
use super::folders::{SourceFinder, SourceFolders};
use super::message::Message;
use super::watch::Builds;

/// A tab that is closed may not say so. One whose session is dropped opens another by itself.
const MOST_SESSIONS: usize = 12;

type Job = (Message, Sender<Vec<u8>>);

pub struct Sessions {
    builds: Arc<Builds>,
    folders: Arc<SourceFolders>,
    /// By the name that the page chose. The one that was last asked is last.
    running: Mutex<Vec<(String, Sender<Job>)>>,
}

impl Sessions {
    pub fn new(builds: Arc<Builds>, folders: SourceFolders) -> Self {
        Self { builds, folders: Arc::new(folders), running: Mutex::default() }
    }

    pub fn start(&self, name: &str) {
        let (sender, jobs) = mpsc::channel();
        let (builds, folders) = (self.builds.clone(), self.folders.clone());
        thread::spawn(move || work(&jobs, &builds, &folders));
        self.close(name);
        let mut running = self.lock();
        if running.len() == MOST_SESSIONS {
            running.remove(0);
        }
        running.push((name.to_owned(), sender));
    }

    /// `None` if there is no such session any more.
    pub fn ask(&self, name: &str, message: Message) -> Option<Vec<u8>> {
        let (sender, answer) = mpsc::channel();
        let mut running = self.lock();
        let position = running.iter().position(|session| session.0 == name)?;
        running[position].1.send((message, sender)).ok()?;
        running[position..].rotate_left(1);
        drop(running);
        answer.recv().ok()
    }

    pub fn close(&self, name: &str) {
        self.lock().retain(|session| session.0 != name);
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(String, Sender<Job>)>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The first request is a name for the files that it opens.
fn work(jobs: &Receiver<Job>, builds: &Builds, folders: &Arc<SourceFolders>) {
    let mut session = None;
    for (message, reply) in jobs {
        let answer = match &mut session {
            Some(session) => postcard::to_allocvec(&respond(session, message, builds)),
            None => postcard::to_allocvec(&open(message, builds, folders).map(|opened| {
                session = opened.1;
                opened.0
            })),
        };
        let _ = reply.send(answer.expect("answers are plain data"));
    }
}

fn open(
    message: Message,
    builds: &Builds,
    folders: &Arc<SourceFolders>,
) -> Result<(Opened, Option<Session>), Refusal> {
    let name = String::from_utf8_lossy(&message.request).into_owned();
    let build = kept(builds, message.build)?;
    let (opened, mut session) = if message.files.is_empty() {
        let (overview, session) = Session::of(name, build.code_size(), build.workspace.clone())?;
        (Opened::Binary(overview), Some(session))
    } else {
        // The user has added a profile.
        Session::open(name, [build.inputs.clone(), message.files].concat())?
    };
    if let Some(session) = &mut session {
        let finder = SourceFinder::new(folders.clone(), build);
        session.find_sources_with(Box::new(move |recorded| finder.find(recorded)));
    }
    Ok((opened, session))
}

fn respond(session: &mut Session, message: Message, builds: &Builds) -> Result<Answer, Refusal> {
    let (request, settings) = postcard::from_bytes(&message.request)?;
    let mut given = message.files;
    if matches!(request, Request::OpenOther(_)) && message.build.is_some() {
        given.extend(kept(builds, message.build)?.inputs_with_sources());
    }
    session.respond(request, settings, given)
}

fn kept(builds: &Builds, number: Option<u32>) -> Result<Arc<Build>, Refusal> {
    let build = number.and_then(|number| builds.get(number));
    build.ok_or_else(|| Refusal("That build is no longer kept. Load the page again.".to_owned()))
}
