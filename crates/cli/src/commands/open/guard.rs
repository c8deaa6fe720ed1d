//! Who may ask. Other users of this machine can reach its loopback, and so can any page in the browser.

use anyhow::Result;
use http::header::{HOST, ORIGIN};
use http::uri::Authority;
use http::{Request, StatusCode};

/// Any other name may be a stranger's, who has pointed it at this machine.
const OWN_HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

pub struct Guard {
    /// The first part of every path.
    secret: String,
}

#[derive(Debug, PartialEq)]
pub struct Denial(pub StatusCode, pub &'static str);

impl Guard {
    pub fn new() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)?;
        Ok(Self { secret: format!("{:032x}", u128::from_le_bytes(bytes)) })
    }

    pub fn address(&self, port: u16) -> String {
        format!("http://127.0.0.1:{port}/{}/", self.secret)
    }

    /// What follows the secret in the path of a request that may be answered.
    pub fn admit<'a, Body>(&self, request: &'a Request<Body>) -> Result<&'a str, Denial> {
        let header = |name| Some(request.headers().get(name)?.to_str().unwrap_or_default());
        // The port is left free, since `ssh -L` may give it another number.
        let is_own = |host: &&str| {
            let name = host.parse::<Authority>().ok().filter(|_| !host.contains('@'));
            name.is_some_and(|name| OWN_HOSTS.contains(&name.host()))
        };
        let Some(host) = header(HOST).filter(is_own) else {
            return Err(Denial(
                StatusCode::FORBIDDEN,
                "This answers only to 127.0.0.1 and localhost.",
            ));
        };
        if header(ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err(Denial(StatusCode::FORBIDDEN, "This answers only to its own page."));
        }
        match request.uri().path().strip_prefix('/').and_then(|path| path.split_once('/')) {
            Some((secret, rest)) if self.is_secret(secret) => Ok(rest),
            _ => Err(Denial(
                StatusCode::NOT_FOUND,
                "Use the whole address that `cubinscope open` printed.",
            )),
        }
    }

    /// It takes as long wherever the first difference is.
    fn is_secret(&self, guess: &str) -> bool {
        let pairs = self.secret.bytes().zip(guess.bytes());
        guess.len() == self.secret.len() && pairs.fold(0, |bits, (a, b)| bits | (a ^ b)) == 0
    }
}
