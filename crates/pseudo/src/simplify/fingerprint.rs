//! Tells whether two sums of products have the same low word, however each was bracketed.
//!
//! Each is taken as a polynomial of the values that it cannot be split into, and evaluated modulo a
//! prime at a point that a hash picks. Two that differ agree there about once in 2^61 / degree.

use std::hash::BuildHasher;

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::Type;
use rustc_hash::FxBuildHasher;

use crate::value::{Id, Key, Op, Values};

const PRIME: u64 = (1 << 61) - 1;

fn plus(a: u64, b: u64) -> u64 {
    (a + b) % PRIME
}

fn minus(a: u64, b: u64) -> u64 {
    plus(a, PRIME - b)
}

fn times(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    plus(product as u64 & PRIME, (product >> PRIME.count_ones()) as u64)
}

/// The finaliser of SplitMix64, so that no two points are related.
fn point(seed: u64) -> u64 {
    let mixed = (seed ^ seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (mixed ^ mixed >> 31) >> PRIME.leading_zeros()
}

impl Values {
    /// Of the node that is about to be added.
    pub fn fingerprint(&self, key: Key) -> u64 {
        let own = point(self.len() as u64 + 1);
        if key.ty.is_float() || key.ty.bits() < u32::BITS {
            return own;
        }
        let [a, b, c] =
            key.args.map(|id| self.nodes.get(id.0 as usize).map_or(0, |node| node.fingerprint));
        let named = |a: u64, b: u64| point(FxBuildHasher.hash_one(key.op) ^ point(a ^ point(b)));
        match key.op {
            Op::Literal(bits) => i64::from(bits as i32).rem_euclid(PRIME as i64) as u64,
            Op::Apply(Add) => plus(a, b),
            Op::Apply(Subtract) => minus(a, b),
            Op::Apply(Multiply) => times(a, b),
            Op::Apply(Negate) => minus(0, a),
            Op::Apply(Not) => minus(PRIME - 1, a),
            Op::Apply(Select) => plus(c, times(a, minus(b, c))),
            Op::Apply(Part(0)) => a,
            Op::Apply(Join | Convert(Type::U32 | Type::S32, _)) if key.ty == Type::U64 => a,
            Op::Apply(ShiftLeft) => times(a, named(b, 0)),
            Op::Apply(And | Or | Xor) | Op::Element(_) | Op::Parameter(..) => named(a, b),
            _ => own,
        }
    }

    pub fn have_same_low_word(&self, a: Id, b: Id) -> bool {
        self.nodes[a].fingerprint == self.nodes[b].fingerprint
    }

    pub fn have_opposite_low_words(&self, a: Id, b: Id) -> bool {
        plus(self.nodes[a].fingerprint, self.nodes[b].fingerprint) == 0
    }

    /// Whether the low word of `rest` is that of `dividend - quotient * divisor`.
    pub fn is_rest(&self, rest: Id, [dividend, quotient, divisor]: [Id; 3]) -> bool {
        let [rest, dividend, quotient, divisor] =
            [rest, dividend, quotient, divisor].map(|id| self.nodes[id].fingerprint);
        rest == minus(dividend, times(quotient, divisor))
    }
}
