//! The images that passes went on without.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use cubinscope_api::Unchecked;

use crate::{Error, Runner};

/// Why each image could not be read. Threads may share it.
#[derive(Default)]
pub struct Skipped(Mutex<BTreeMap<usize, Unchecked>>);

/// One pass over some images.
pub(crate) struct Pass<'a> {
    skipped: &'a Skipped,
    left: AtomicUsize,
}

impl Skipped {
    pub(crate) fn pass(&self, images: usize) -> Pass<'_> {
        Pass { skipped: self, left: AtomicUsize::new(images) }
    }

    /// In the order of the images.
    pub fn unchecked(&self) -> Vec<Unchecked> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }
}

impl Pass<'_> {
    /// Records an unreadable image and warns of it once, or fails if no image of the pass could be read.
    pub fn skip(&self, image: usize, error: Error, runner: &impl Runner) -> Result<(), Error> {
        if self.left.fetch_sub(1, Relaxed) == 1 {
            return Err(error);
        }
        let mut known = self.skipped.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.insert(image, error.unchecked()).is_none() {
            runner.warn(error);
        }
        Ok(())
    }
}
