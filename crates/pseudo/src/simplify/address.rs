//! Puts an address of 32 bits into the form `index * size + offset`.

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::Type;
use smallvec::SmallVec;

use crate::value::{Id, Values};

const MOST_TERMS: usize = 6;
const DEPTH: u32 = 6;

#[derive(Default)]
struct Linear {
    /// Each with its factor.
    terms: SmallVec<[(Id, u32); MOST_TERMS]>,
    offset: u32,
}

impl Values {
    /// `bytes` is the size of what is accessed.
    pub fn indexed(&mut self, address: Id, bytes: u32) -> Id {
        let mut sum = Linear::default();
        self.gather(address, 1, DEPTH, &mut sum);
        let factors = sum.terms.iter().fold(bytes, |all, term| all | term.1);
        let size = 1 << factors.trailing_zeros();
        // A sum in bytes is no easier to read in another order, unless that brings out its offset.
        let has_offset_outside =
            u64::from(sum.offset) == self.with_literal(Add, address).map_or(0, |it| it.1);
        if sum.terms.len() > MOST_TERMS || size == 1 && has_offset_outside {
            return address;
        }
        sum.terms.sort_by_key(|term| std::cmp::Reverse(term.1 as i32));
        let mut index = self.word(0);
        for (term, factor) in sum.terms {
            let scaled = self.with_bits(Multiply, Type::U32, term, (factor as i32 / size) as u64);
            index = self.binary(Add, index, scaled);
        }
        let scaled = self.with_bits(Multiply, Type::U32, index, size as u64);
        self.with_bits(Add, Type::U32, scaled, sum.offset.into())
    }

    /// The `x * y` and the `n` of `x * n * y`.
    fn scaled_product(&mut self, id: Id) -> Option<(Id, u64)> {
        let [a, b, _] = self.applied(Multiply, id)?;
        let (x, factor, y) = [(a, b), (b, a)].into_iter().find_map(|(scaled, y)| {
            self.with_literal(Multiply, scaled).map(|(x, factor)| (x, factor, y))
        })?;
        Some((self.binary(Multiply, x, y), factor))
    }

    fn gather(&mut self, id: Id, factor: u32, depth: u32, sum: &mut Linear) {
        if let Some(bits) = self.bits(id) {
            sum.offset = sum.offset.wrapping_add(factor.wrapping_mul(bits as u32));
            return;
        }
        let is_bytes = depth > 0 && (factor == 1 || factor == u32::MAX);
        let difference = self.applied(Subtract, id).map(|it| (it, factor.wrapping_neg()));
        if let Some((inner, more)) =
            self.with_literal(Multiply, id).or_else(|| self.scaled_product(id))
        {
            sum.terms.push((inner, factor.wrapping_mul(more as u32)));
        } else if is_bytes
            && let Some(([a, b, _], second)) =
                self.applied(Add, id).map(|it| (it, factor)).or(difference)
        {
            self.gather(a, factor, depth - 1, sum);
            self.gather(b, second, depth - 1, sum);
        } else {
            sum.terms.push((id, factor));
        }
    }
}
