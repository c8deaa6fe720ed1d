//! Standard output, and what the user asked it to look like.

use std::io::{self, Write};

use anyhow::Result;
use clap::ColorChoice;
use serde::Serialize;

use crate::status;
use crate::text::Text;

/// Standard output. A closed pipe comes back as an error, which `main` takes for success.
pub struct Output {
    pub json: bool,
    pub colour: bool,
    /// Makes the exit status 1. Set it before printing, so that it holds if the pipe closes.
    pub gate_failed: bool,
    /// Makes the exit status 2, with this message after the answer.
    pub gate_incomplete: Option<String>,
}

impl Output {
    pub fn new(json: bool, choice: ColorChoice) -> Self {
        let colour = match choice {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
            }
        };
        // In a longer pipe, writer and reader seldom wait for each other. Other outputs refuse this.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(io::stdout(), 1 << 20);
        Self { json, colour: colour && !json, gate_failed: false, gate_incomplete: None }
    }

    /// An empty buffer to fill and [`print`](Self::print).
    pub fn text(&self) -> Text {
        Text::new(self.colour)
    }

    pub fn print(&self, text: &Text) -> Result<()> {
        self.write(text.as_bytes())
    }

    /// Prints the command's whole answer.
    pub fn print_json(&self, value: &impl Serialize) -> Result<()> {
        let mut text = self.text();
        self.print(text.json(value).newline())
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        status::clear_progress();
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes)?;
        Ok(stdout.flush()?)
    }
}
