//! Writes an instruction as the same word was last written, without decoding it again.

use std::cell::RefCell;

use arrayvec::ArrayVec;
use cubinscope_sass::{Code, Instruction, WordCache};

use crate::text::Text;

/// Few instructions have a longer text, and those are decoded each time.
const LONGEST_CACHED: usize = 80;

/// What writing an instruction showed about it.
#[derive(Clone, Copy, Default)]
pub struct Written {
    pub columns: u16,
    pub has_constant: bool,
    /// How many bytes away the label lies that must still follow.
    pub jump: Option<i32>,
}

struct Spelling {
    has_colour: bool,
    written: Written,
    bytes: ArrayVec<u8, LONGEST_CACHED>,
}

thread_local! {
    static SPELLINGS: RefCell<WordCache<Spelling>> = RefCell::default();
}

/// Appends what `write` would, which must depend on nothing but the instruction's text.
#[inline]
pub fn write(
    (code, row): (Code, usize),
    text: &mut Text,
    write: impl FnOnce(&Instruction, &mut Text) -> Written,
) -> Written {
    let has_colour = text.has_colour();
    SPELLINGS.with_borrow_mut(|spellings| {
        if let Some(spelling) =
            spellings.get(code, row).filter(|found| found.has_colour == has_colour)
        {
            text.repeat(&spelling.bytes);
            return spelling.written;
        }
        let Some(instruction) = code.get(row) else { return Written::default() };
        let start = text.as_bytes().len();
        let written = write(&instruction, text);
        // An address depends on where the word lies, and an unknown word shows all of its bits.
        if let Ok(bytes) = text.as_bytes()[start..].try_into()
            && instruction.is_known()
            && (written.jump.is_some() || instruction.target().is_none())
        {
            spellings.insert(code, row, Spelling { has_colour, written, bytes });
        }
        written
    })
}
