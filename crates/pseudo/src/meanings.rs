//! Remembers what words mean. Most words of a cubin occur many times, and deriving a meaning is slow.

use std::cell::RefCell;
use std::rc::Rc;

use cubinscope_sass::{Code, Control};
use cubinscope_semantics::{Effect, Meaning};
use rustc_hash::FxHashMap;

/// As many as fit a hash table of 2^15 slots.
const MOST_WORDS: usize = 28_000;

thread_local! {
    static KNOWN: RefCell<Known> = RefCell::default();
}

#[derive(Default)]
struct Known {
    sm: u32,
    /// By the halves of the word, which need less padding than the whole.
    meanings: FxHashMap<(u64, u64), Rc<Meaning>>,
}

/// `None` past the end of the code.
pub(crate) fn meaning_at(code: &Code, row: usize) -> Option<Rc<Meaning>> {
    let derive = || code.get(row).map(|instruction| Rc::new(Meaning::of(&instruction)));
    // A target depends on where the word is.
    if code.may_have_target(row) {
        return derive();
    }
    let word = code.word(row)? & !Control::UNPRINTED;
    let key = (word as u64, (word >> u64::BITS) as u64);
    KNOWN.with_borrow_mut(|Known { sm, meanings }| {
        if *sm != code.sm() || meanings.len() == MOST_WORDS {
            *sm = code.sm();
            meanings.clear();
        }
        if let Some(meaning) = meanings.get(&key) {
            debug_assert_eq!(Some(meaning), derive().as_ref());
            return Some(Rc::clone(meaning));
        }
        let meaning = derive()?;
        if !depends_on_place(&meaning) {
            meanings.insert(key, Rc::clone(&meaning));
        }
        Some(meaning)
    })
}

/// A computed target may count from the next instruction.
fn depends_on_place(meaning: &Meaning) -> bool {
    use Effect::{Call, Jump, Return};
    meaning.effects.iter().any(|it| matches!(it, Jump { .. } | Call { .. } | Return { .. }))
}
