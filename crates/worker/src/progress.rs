//! Tells the page how far the opening of files has come.

use std::cell::RefCell;
use std::collections::BTreeSet;

use cubinscope_api::Target;
use cubinscope_api::words::{counted, file_name};
use cubinscope_container::Sighting;
use wasm_bindgen::prelude::*;

/// The page shows a line for each of the latest files with device code.
const MOST_LINES: usize = 6;

#[wasm_bindgen(js_namespace = workerShell)]
extern "C" {
    #[wasm_bindgen(js_name = isReportDue)]
    fn is_report_due() -> bool;

    fn report(bytes: f64, found: &str);
}

#[derive(Default)]
struct Progress {
    bytes: u64,
    files: Vec<Found>,
}

struct Found {
    path: String,
    /// For each kind of [`Sighting`].
    images: [u32; 2],
    targets: BTreeSet<Target>,
}

thread_local! {
    static PROGRESS: RefCell<Progress> = RefCell::default();
}

pub fn read(bytes: usize) {
    PROGRESS.with_borrow_mut(|progress| {
        progress.bytes += bytes as u64;
        if is_report_due() {
            let lines: Vec<_> = progress.files.iter().map(Found::line).collect();
            report(progress.bytes as f64, &lines.join("\n"));
        }
    });
}

pub fn found(path: &str, arch: Option<Target>, when: Sighting) {
    PROGRESS.with_borrow_mut(|Progress { files, .. }| {
        if files.iter().all(|file| file.path != path) {
            files.push(Found { path: path.to_owned(), images: [0; 2], targets: BTreeSet::new() });
            files.drain(..files.len().saturating_sub(MOST_LINES));
        }
        if let Some(file) = files.iter_mut().find(|file| file.path == path) {
            file.images[when as usize] += 1;
            file.targets.extend(arch);
        }
    });
}

impl Found {
    fn line(&self) -> String {
        let images = counted(self.images[0].max(self.images[1]), "image");
        let mut line = format!("{}: {images}", file_name(&self.path));
        for (position, target) in self.targets.iter().enumerate() {
            line += &format!("{} {target}", if position == 0 { " for" } else { "," });
        }
        line
    }
}
