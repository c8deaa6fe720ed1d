//! A cache of one value.

use std::cell::RefCell;
use std::rc::Rc;

/// The value that was made for the latest key.
pub(crate) struct Latest<K, V>(RefCell<Option<(K, Rc<V>)>>);

impl<K, V> Default for Latest<K, V> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<K: PartialEq, V> Latest<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> Rc<V> {
        if let Some((made_for, value)) = &*self.0.borrow()
            && *made_for == key
        {
            return value.clone();
        }
        // The old value goes first, since both can be large.
        self.0.take();
        let value = Rc::new(make());
        self.0.replace(Some((key, value.clone())));
        value
    }
}
