//! Remembers what words mean. Most words of a cubin occur many times, and deriving a meaning is slow.

use std::cell::RefCell;
use std::rc::Rc;

use cubinscope_sass::{Code, WordCache};
use cubinscope_semantics::{Effect, Meaning};

thread_local! {
    static KNOWN: RefCell<WordCache<Rc<Meaning>>> = RefCell::default();
}

/// `None` past the end of the code.
pub(crate) fn meaning_at(code: &Code, row: usize) -> Option<Rc<Meaning>> {
    let derive = || code.get(row).map(|instruction| Rc::new(Meaning::of(&instruction)));
    // A target depends on where the word is.
    if code.may_have_target(row) {
        return derive();
    }
    KNOWN.with_borrow_mut(|known| {
        if let Some(meaning) = known.get(*code, row) {
            debug_assert_eq!(Some(meaning), derive().as_ref());
            return Some(Rc::clone(meaning));
        }
        let meaning = derive()?;
        if !depends_on_place(&meaning) {
            known.insert(*code, row, Rc::clone(&meaning));
        }
        Some(meaning)
    })
}

/// A computed target may count from the next instruction.
fn depends_on_place(meaning: &Meaning) -> bool {
    use Effect::{Call, Jump, Return};
    meaning.effects.iter().any(|it| matches!(it, Jump { .. } | Call { .. } | Return { .. }))
}
