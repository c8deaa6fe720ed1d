//! Reads `--baseline`: a saved `check --json`, or an older binary.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use cubinscope_api::Target;
use cubinscope_core::selection::{Filters, Selection, Wanted};
use cubinscope_core::{Baseline, CheckOptions, Input, Workspace, decode_text};

use crate::parallel::Threads;
use crate::{files, status};

/// Enough to hold the lines of a log before the JSON.
const START_BYTES: u64 = 64 << 10;
const LONGEST_FILE: u64 = 1 << 30;

pub fn read(path: &Path, arch: Option<Target>, options: &CheckOptions) -> Result<Baseline> {
    if path.is_dir() {
        return check(files::open(&[path.to_owned()])?, arch, options);
    }
    let cannot_read = || format!("cannot read {}", path.display());
    let mut reader: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(cannot_read)?)
    };
    let mut bytes = Vec::new();
    reader.by_ref().take(START_BYTES).read_to_end(&mut bytes).with_context(cannot_read)?;
    let is_json = json_start(&decode_text(&bytes)).is_some();
    if !is_json && path.is_file() {
        return check(files::open(&[path.to_owned()])?, arch, options);
    }
    // A pipe cannot be opened again.
    reader.take(LONGEST_FILE).read_to_end(&mut bytes).with_context(cannot_read)?;
    if !is_json {
        let input = Input { name: path.display().to_string(), data: Arc::new(bytes) };
        return check(Workspace::open(vec![input])?, arch, options);
    }
    let text = decode_text(&bytes);
    let json = &text[json_start(&text).unwrap_or(0)..];
    Baseline::parse(json).map_err(|error| anyhow!("{} {error}", path.display()))
}

/// Warnings come before the JSON if standard error was saved with it.
fn json_start(text: &str) -> Option<usize> {
    if text.trim_start().starts_with('{') {
        return Some(0);
    }
    let start = text.find("\n{")?;
    let is_ours = text[start + 2..].trim_start().starts_with("\"findings\"");
    (is_ours && !text[..start].contains('\0')).then_some(start)
}

/// A kernel, an image or an architecture that the filters name may be new, so they need not match.
fn check(workspace: Workspace, arch: Option<Target>, options: &CheckOptions) -> Result<Baseline> {
    let arch = arch.filter(|&arch| workspace.images().iter().any(|image| image.is_for(arch)));
    let filters = Filters { arch, ..Filters::default() };
    let mut selection =
        Selection::new(Arc::new(workspace), &filters, Wanted::Everything, &Threads)?;
    let report = selection.check(options, None, &Threads)?;
    if !selection.skipped().unchecked().is_empty() {
        status::warn(
            "Some of the baseline could not be read, so an old finding may be called new.",
        );
    }
    Ok(report.into())
}
