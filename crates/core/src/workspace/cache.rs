//! Keeps the images that were used last, up to a number of bytes.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Error, Module};

const CAPACITY: u64 = 96 << 20;
const MOST_MODULES: usize = 64;

/// Most recently used first. The newest module stays whatever its size.
#[derive(Default)]
pub(crate) struct Cache(Mutex<VecDeque<Arc<Module>>>);

impl Cache {
    pub fn get_or_load(
        &self,
        image: usize,
        load: impl FnOnce() -> Result<Module, Error>,
    ) -> Result<Arc<Module>, Error> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = lock().iter().find(|module| module.image().index == image).cloned();
        let module = cached.map_or_else(|| load().map(Arc::new), Ok)?;
        let mut modules = lock();
        modules.retain(|other| other.image().index != image);
        let mut total = module.image().size;
        let fitting = modules.iter().take(MOST_MODULES).take_while(|other| {
            total += other.image().size;
            total <= CAPACITY
        });
        let fitting = fitting.count();
        modules.truncate(fitting);
        modules.push_front(module.clone());
        Ok(module)
    }
}
