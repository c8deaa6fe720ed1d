//! Values that are computed once and then found by their type.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct Memo(RefCell<Vec<Rc<dyn Any>>>);

impl Memo {
    /// The `T` made earlier, or else a new one. `make` may use this memo too.
    pub fn get<T: 'static>(&self, make: impl FnOnce() -> T) -> Rc<T> {
        self.keyed((), make)
    }

    /// The same, but a `T` that was made for another key is dropped.
    pub fn keyed<K, T>(&self, key: K, make: impl FnOnce() -> T) -> Rc<T>
    where
        K: PartialEq + 'static,
        T: 'static,
    {
        let known = self.0.borrow().iter().find_map(|entry| {
            let (made_for, value) = entry.downcast_ref::<(K, Rc<T>)>()?;
            (*made_for == key).then(|| value.clone())
        });
        known.unwrap_or_else(|| {
            self.0.borrow_mut().retain(|entry| !entry.is::<(K, Rc<T>)>());
            let value = Rc::new(make());
            self.0.borrow_mut().push(Rc::new((key, value.clone())));
            value
        })
    }
}
