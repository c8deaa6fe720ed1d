//! What tells the shapes of a form's words apart.

use super::choice::Test;
use super::{Form, Piece};

/// The questions that some forms ask of a word. Words with the same answers pick the same templates.
#[derive(Default)]
pub(crate) struct Questions {
    /// Those about single bits.
    bits: u128,
    tests: Vec<Test>,
}

impl Questions {
    pub fn add(&mut self, form: &Form) {
        self.bits |= form.illegal_bits();
        for test in form.tests() {
            if test.mask().is_power_of_two() || self.tests.len() == u32::BITS as usize {
                self.bits |= test.mask();
            } else if !self.tests.contains(test) {
                self.tests.push(test.clone());
            }
        }
        // A float is slow to spell and code has few different ones, so each makes a shape of its own.
        let templates = form.parts().flat_map(|(_, choice)| choice.templates());
        for piece in templates.flat_map(|template| template.pieces()) {
            if let Piece::Field(field) = piece
                && field.is_float()
            {
                self.bits |= field.bits.mask();
            }
        }
    }

    #[inline]
    pub fn answers(&self, word: u128) -> (u128, u32) {
        let tests = self.tests.iter();
        (word & self.bits, tests.fold(0, |all, test| all << 1 | u32::from(test.holds(word))))
    }
}
