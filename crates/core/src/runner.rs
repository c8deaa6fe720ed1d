//! How a pass over many images is run. The core starts no thread, so a front end that has them brings its own.

use std::fmt::Display;

/// Hands over one result. It fails once nobody is listening.
pub type Emit<'a, T, E> = &'a mut dyn FnMut(T) -> Result<(), E>;

/// The one who took the results has stopped.
#[derive(Debug, thiserror::Error)]
#[error("The work was cancelled.")]
pub struct Cancelled;

pub trait Runner: Sync {
    /// Calls `work` for each item, with a buffer that is kept between items, and `take` on what it
    /// emits, in the order of the items. `job` is a word for a progress bar.
    fn in_order<T: Send, E: Send + From<Cancelled>>(
        &self,
        job: &str,
        items: &[usize],
        work: impl Fn(usize, &mut Vec<u8>, Emit<T, E>) -> Result<(), E> + Sync,
        take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E>;

    /// Tells the user of something that the pass goes on without.
    fn warn(&self, message: impl Display);
}

/// Runs on the caller's thread, and keeps quiet.
pub struct Sequential;

impl Runner for Sequential {
    fn in_order<T: Send, E: Send + From<Cancelled>>(
        &self,
        _job: &str,
        items: &[usize],
        work: impl Fn(usize, &mut Vec<u8>, Emit<T, E>) -> Result<(), E> + Sync,
        mut take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut buffer = Vec::new();
        for &item in items {
            work(item, &mut buffer, &mut take)?;
        }
        Ok(())
    }

    fn warn(&self, _message: impl Display) {}
}
