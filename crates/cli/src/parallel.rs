//! Works on images on all cores, and takes the results in order, in bounded memory.

use std::fmt::Display;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use cubinscope_core::{Cancelled, Runner};

use crate::status;

/// Each thread holds a decompressed image, so memory grows with their number.
const MOST_THREADS: usize = 32;
/// What the threads together may keep of their buffers between images.
const KEPT_BYTES: usize = 128 << 20;
/// How many results of one image may wait for their turn.
const WAITING_RESULTS: usize = 32;
/// The demangler recurses, and gets as much stack here as on the main thread.
const STACK_SIZE: usize = 8 << 20;

/// Hands over one result. It fails once nobody is listening.
pub type Emit<'a, T, E = anyhow::Error> = cubinscope_core::Emit<'a, T, E>;

/// Runs the core's passes on all cores, with progress and warnings on standard error.
pub struct Threads;

impl Runner for Threads {
    fn in_order<T: Send, E: Send + From<Cancelled>>(
        &self,
        job: &str,
        items: &[usize],
        work: impl Fn(usize, &mut Vec<u8>, Emit<T, E>) -> Result<(), E> + Sync,
        take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        in_order(job, items, work, take)
    }

    fn warn(&self, message: impl Display) {
        status::warn(message);
    }
}

/// Calls `work` for each image, with a buffer that its thread keeps between images.
fn in_order<T: Send, E: Send + From<Cancelled>>(
    job: &str,
    images: &[usize],
    work: impl Fn(usize, &mut Vec<u8>, Emit<T, E>) -> Result<(), E> + Sync,
    mut take: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let progress = |done: usize| status::progress(job, done as u64, images.len() as u64);
    let threads = match images.len() {
        0 | 1 => 1,
        many => thread::available_parallelism().map_or(1, usize::from).min(many).min(MOST_THREADS),
    };
    if threads == 1 {
        let mut buffer = Vec::new();
        return images.iter().enumerate().try_for_each(|(done, &image)| {
            progress(done);
            work(image, &mut buffer, &mut take)
        });
    }

    // Each image has a channel of its own, and the channels queue up in the order of the images.
    let (queue, channels) = mpsc::sync_channel(threads * 2);
    let pending = Mutex::new((images.iter(), Some(queue)));
    let claim = || {
        let (images, queue) = &mut *pending.lock().unwrap_or_else(PoisonError::into_inner);
        let (sender, receiver) = mpsc::sync_channel(WAITING_RESULTS);
        let image = *images.next()?;
        queue.as_ref()?.send(receiver).ok()?;
        queue.take_if(|_| images.len() == 0);
        Some((image, sender))
    };
    let worker = || {
        let mut buffer = Vec::new();
        while let Some((image, sender)) = claim() {
            // Growing step by step would leave holes in the heap. What is not written costs nothing.
            if buffer.capacity() == 0 {
                _ = buffer.try_reserve_exact(KEPT_BYTES / threads);
            }
            let mut emit = |result| sender.send(Ok(result)).map_err(|_| E::from(Cancelled));
            if let Err(error) = work(image, &mut buffer, &mut emit) {
                let _ = sender.send(Err(error));
            }
            if buffer.capacity() > KEPT_BYTES / threads {
                buffer = Vec::new();
            }
        }
    };
    thread::scope(|scope| {
        let mut started = 0;
        for _ in 0..threads {
            // One thread is enough to finish, however many more the system refuses.
            started += usize::from(
                thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, worker).is_ok(),
            );
        }
        if started == 0 {
            return Err(Cancelled.into());
        }
        channels.into_iter().enumerate().try_for_each(|(done, results)| {
            progress(done);
            results.into_iter().try_for_each(|result| take(result?))
        })
    })
}

#[cfg(test)]
mod tests {
    use anyhow::{Result, anyhow};

    use super::*;

    fn hundred_each(image: usize, _: &mut Vec<u8>, emit: Emit<usize>) -> Result<()> {
        (0..100).try_for_each(|part| emit(image * 100 + part))
    }

    #[test]
    fn results_come_in_order() {
        let mut taken = Vec::new();
        let take = |result| {
            taken.push(result);
            Ok(())
        };
        in_order("", &Vec::from_iter(0..50), hundred_each, take).unwrap();
        assert_eq!(taken, Vec::from_iter(0..5000));
    }

    #[test]
    fn a_failure_to_take_stops_the_work() {
        let take = |result| if result < 150 { Ok(()) } else { Err(anyhow!("full")) };
        let error = in_order("", &Vec::from_iter(0..1_000_000), hundred_each, take).unwrap_err();
        assert_eq!(error.to_string(), "full");
    }
}
