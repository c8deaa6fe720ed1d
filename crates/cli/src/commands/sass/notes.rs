//! Why something that was asked for is missing.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use cubinscope_core::Function;

use crate::status;

/// Sentences that threads collect, to be said once at the end.
#[derive(Default)]
pub struct Notes(Mutex<BTreeSet<String>>);

impl Notes {
    /// Looks at the functions of one image.
    pub fn add_blanks(&self, functions: &[Function], needs_lines: bool) {
        let Some(first) = functions.first() else { return };
        let module = first.module();
        if !first.code().has_tables() {
            let sm = module.sm();
            self.add(format!(
                "Instructions for sm_{sm} are not decoded. They are shown as raw words."
            ));
        }
        if needs_lines && !functions.iter().any(Function::has_source_lines) {
            self.add(match module.line_table_fault() {
                Some(fault) => {
                    format!("Image {} has no source lines: {fault}.", module.image().index)
                }
                None => "Some code has no line info. Rebuild it with -lineinfo, which, unlike -G, \
                         leaves the code as it is."
                    .into(),
            });
        }
    }

    pub fn print(self) {
        for note in self.0.into_inner().unwrap_or_else(PoisonError::into_inner) {
            status::note(note);
        }
    }

    fn add(&self, note: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(note);
    }
}
