//! What the page posts: a request of the worker's protocol, and the files that go with it.
//!
//! A line of JSON gives the sizes. The request's bytes follow it, and then those of each file that is sent.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cubinscope_core::{Input, ReadAt};
use serde::Deserialize;

/// The page sends up to 256 MiB of files.
const LONGEST_MESSAGE: u64 = 272 << 20;

pub struct Message {
    pub request: Vec<u8>,
    /// The number of a build that is among the files.
    pub build: Option<u32>,
    /// What the user gave to the page.
    pub files: Vec<Input>,
}

#[derive(Deserialize)]
struct Sizes {
    request: u64,
    build: Option<u32>,
    files: Vec<FileSize>,
}

#[derive(Deserialize)]
struct FileSize {
    path: String,
    size: u64,
    sent: bool,
}

impl Message {
    pub fn read(body: impl Read) -> Result<Self> {
        let mut body = BufReader::new(body.take(LONGEST_MESSAGE));
        let mut line = String::new();
        body.read_line(&mut line)?;
        let sizes: Sizes = serde_json::from_str(&line).context("its first line is wrong")?;
        let mut take = |size| {
            let mut bytes = Vec::new();
            ensure!(
                body.by_ref().take(size).read_to_end(&mut bytes)? as u64 == size,
                "it is cut short"
            );
            Ok(bytes)
        };
        let request = take(sizes.request)?;
        let mut files = Vec::new();
        for FileSize { path, size, sent } in sizes.files {
            let data: Arc<dyn ReadAt> =
                if sent { Arc::new(take(size)?) } else { Arc::new(NotSent(size)) };
            files.push(Input { name: path, data });
        }
        Ok(Self { request, build: sizes.build, files })
    }
}

struct NotSent(u64);

impl ReadAt for NotSent {
    fn size(&self) -> u64 {
        self.0
    }

    fn read_exact_at(&self, _: u64, _: &mut [u8]) -> io::Result<()> {
        Err(io::Error::other("this page passes at most 256 MiB of files on to `cubinscope open`"))
    }
}
