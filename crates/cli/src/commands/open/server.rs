//! The addresses under the secret path. None of them names a file on disk.

use std::sync::Arc;

use http::{Method, StatusCode};

use super::folders::SourceFolders;
use super::guard::{Denial, Guard};
use super::listener::{Request, Response, plain, response};
use super::message::Message;
use super::page;
use super::sessions::Sessions;
use super::watch::Builds;

pub struct Server {
    guard: Guard,
    builds: Arc<Builds>,
    sessions: Sessions,
}

impl Server {
    pub fn new(guard: Guard, builds: Arc<Builds>, folders: SourceFolders) -> Self {
        Self { guard, sessions: Sessions::new(builds.clone(), folders), builds }
    }

    pub fn respond(&self, mut request: Request) -> Response {
        let path = match self.guard.admit(&request) {
            Ok(path) => path.to_owned(),
            Err(Denial(status, reason)) => return plain(status, reason),
        };
        let response = match (request.method().clone(), path.split_once('/')) {
            (Method::GET, Some(("news", seen))) => {
                seen.parse().ok().and_then(|seen| self.news(seen))
            }
            (Method::GET, _) => page::file(&path),
            (Method::POST, Some((verb @ ("open" | "ask"), session))) => {
                Some(self.ask(session, verb == "open", &mut request))
            }
            (Method::POST, Some(("close", session))) => {
                self.sessions.close(session);
                Some(plain(StatusCode::OK, ""))
            }
            _ => None,
        };
        response.unwrap_or_else(|| plain(StatusCode::NOT_FOUND, "There is nothing here."))
    }

    fn news(&self, seen: u64) -> Option<Response> {
        if seen == 0 {
            self.builds.refresh_unless_watched();
        }
        Some(response("application/json", serde_json::to_vec(&self.builds.news.after(seen)).ok()?))
    }

    fn ask(&self, session: &str, is_first: bool, request: &mut Request) -> Response {
        let message = match Message::read(request.body_mut()) {
            Ok(message) => message,
            Err(error) => {
                return plain(
                    StatusCode::BAD_REQUEST,
                    &format!("a request was unreadable: {error}"),
                );
            }
        };
        if is_first {
            self.sessions.start(session);
        }
        match self.sessions.ask(session, message) {
            Some(answer) => response("application/octet-stream", answer),
            None => {
                plain(StatusCode::GONE, "`cubinscope open` no longer had this tab's files open")
            }
        }
    }
}
