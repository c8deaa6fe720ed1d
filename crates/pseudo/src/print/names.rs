//! Names for variables: by what they plainly hold, or else by their type and a number.

use cubinscope_sass::SpecialRegister::{BlockIndex, ThreadIndex};
use cubinscope_semantics::Operator::*;
use cubinscope_semantics::Type;

use super::Printer;
use super::lines::Extent;
use crate::types::Ty;
use crate::value::{Id, Op};

const UNNAMED: u32 = u32::MAX;

pub(super) struct Variable {
    pub name: String,
    pub ty: Ty,
    pub extent: Option<Extent>,
    pub is_parameter: bool,
}

pub(super) struct Names {
    /// In the order of the text.
    pub variables: Vec<Variable>,
    /// For each value that stands for a variable: its index, and that of its saved copy.
    indices: Vec<[u32; 2]>,
    /// How often each stem has been used.
    pub counts: Vec<(&'static str, u32)>,
}

impl Names {
    pub fn new(values: usize) -> Self {
        Self { variables: Vec::new(), indices: vec![[UNNAMED; 2]; values], counts: Vec::new() }
    }
}

/// The first of a stem has no number, unless the stem is only the letter of a type.
pub(super) fn next_name(
    counts: &mut Vec<(&'static str, u32)>,
    stem: &'static str,
    is_word: bool,
) -> String {
    let at = counts.iter().position(|count| count.0 == stem).unwrap_or_else(|| {
        counts.push((stem, 0));
        counts.len() - 1
    });
    counts[at].1 += 1;
    let mut digits = itoa::Buffer::new();
    [stem, if is_word && counts[at].1 == 1 { "" } else { digits.format(counts[at].1) }].concat()
}

fn letter(ty: Ty) -> &'static str {
    match ty.scalar {
        _ if ty.is_pointer() => "p",
        Type::F16 | Type::BF16 => "h",
        _ if ty.lanes > 1 => "v",
        Type::Bool => "c",
        Type::F32 => "f",
        Type::F64 => "d",
        Type::U64 | Type::S64 => "w",
        _ => "t",
    }
}

impl Printer<'_> {
    pub(super) fn variable(&mut self, id: Id) {
        let index = self.mention(id, false);
        self.lines.text += &self.names.variables[index].name;
    }

    /// Writes a variable that is assigned to.
    pub(super) fn target(&mut self, id: Id, is_saved: bool) {
        let index = self.mention(id, is_saved);
        self.lines.note_definition(index);
        self.lines.text += &self.names.variables[index].name;
    }

    /// Notes that the current line needs a value's variable, or the one that it is saved in.
    pub(super) fn mention(&mut self, id: Id, is_saved: bool) -> usize {
        let variable = self.variables.of[id];
        if self.names.indices[variable][usize::from(is_saved)] == UNNAMED {
            let ty = self.types.of[variable];
            let word = if is_saved { Some("old") } else { self.word_for(id, ty) };
            let name =
                next_name(&mut self.names.counts, word.unwrap_or(letter(ty)), word.is_some());
            self.names.indices[variable][usize::from(is_saved)] = self.names.variables.len() as u32;
            self.names.variables.push(Variable { name, ty, extent: None, is_parameter: false });
        }
        let index = self.names.indices[variable][usize::from(is_saved)] as usize;
        let extent = &mut self.names.variables[index].extent;
        *extent = Some(self.lines.extend(*extent));
        index
    }

    fn word_for(&self, id: Id, ty: Ty) -> Option<&'static str> {
        let values = self.values;
        if ty.is_pointer() {
            return None;
        }
        let is_thread = |id| values.op(id) == Op::Special(ThreadIndex(0));
        match (values.with_literal(And, id), values.with_literal(ShiftRight, id)) {
            (Some((of, 31)), _) if is_thread(of) => return Some("lane"),
            (_, Some((of, 5))) if is_thread(of) => return Some("warp"),
            _ => {}
        }
        if let Some(axis) = self.grid_axis(id) {
            return Some(["i", "j", "z"][usize::from(axis)]);
        }
        let phi = self.variables.loop_phis.get(&self.variables.of[id])?;
        let nexts = &values.merge(*phi)?.sources;
        let is_step = |next: &(usize, Id)| {
            let sum = values.applied(Add, next.1).filter(|sum| sum.contains(phi));
            sum.is_some_and(|sum| sum.iter().all(|&it| it <= *phi || values.key(it).is_leaf()))
        };
        if nexts.iter().any(is_step) {
            return Some("k");
        }
        Some("sum").filter(|_| nexts.iter().any(|next| self.adds_to(*phi, next.1)))
    }

    /// Whether a chain of additions of floats starts at a value.
    fn adds_to(&self, start: Id, mut sum: Id) -> bool {
        const LONGEST_CHAIN: usize = 64;
        for _ in 0..LONGEST_CHAIN {
            let key = self.values.key(sum);
            let [a, b, c] = key.args;
            let is_chain = |id| id == start || matches!(self.values.op(id), Op::Apply(FloatAdd(_)));
            sum = match key.op {
                Op::Apply(FusedMultiplyAdd(_)) => c,
                Op::Apply(FloatAdd(_)) => {
                    if is_chain(a) {
                        a
                    } else {
                        b
                    }
                }
                _ => return false,
            };
            if sum == start {
                return true;
            }
        }
        false
    }

    /// The axis of `blockIdx.x * size + threadIdx.x`.
    fn grid_axis(&self, id: Id) -> Option<u8> {
        let values = self.values;
        let op = |id| values.op(values.extended(id).map_or(id, |found| found.0));
        let [a, b, _] = values.applied(Add, id).or(values.applied(Or, id))?;
        [(a, b), (b, a)].into_iter().find_map(|(product, thread)| {
            let Op::Special(ThreadIndex(axis)) = op(thread) else { return None };
            let factors = values.applied(Multiply, product)?;
            Some(axis)
                .filter(|_| factors.iter().any(|&it| matches!(op(it), Op::Special(BlockIndex(_)))))
        })
    }
}
