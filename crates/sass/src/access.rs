//! The registers that an instruction reads and writes.

use arrayvec::ArrayVec;

use crate::table::{Form, MAX_PARTS, Piece, Place, ROLES, Selection, Site, Template};
use crate::{Blank, Encoding, Instruction, Operand, Register, Value};

/// Consecutive registers that an instruction reads or writes: one, a pair, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// Never `RZ` or `PT`.
    pub first: Register,
    /// How many registers there are.
    pub count: u8,
    /// Whether they are read. A register that is read and written has two accesses.
    pub reads: bool,
    /// Whether they are written.
    pub writes: bool,
}

impl Access {
    /// The registers one by one.
    pub fn registers(self) -> impl Iterator<Item = Register> {
        let numbers = (0..self.count).filter_map(move |step| self.first.number?.checked_add(step));
        numbers.map(move |number| Register { number: Some(number), ..self.first })
    }
}

/// An [`Access`] of all words of one shape. A word that fills the blank with `RZ` or `PT` has none.
#[derive(Clone, Copy)]
pub struct AccessBlank {
    pub first: Blank,
    pub count: u8,
    pub writes: bool,
}

impl<'f> Selection<'f> {
    /// What a form of the role tables says, which is what nvdisasm marks.
    #[inline]
    pub fn accesses(self, site: Site) -> impl Iterator<Item = Access> + use<'f> {
        self.placed_accesses(site).map(|(_, access)| access)
    }

    /// The same, each with the piece that says where in the word its register lies.
    #[inline]
    pub(crate) fn placed_accesses(
        self,
        site: Site,
    ) -> impl Iterator<Item = (&'f Piece, Access)> + use<'f> {
        self.templates().flat_map(move |(place, template)| {
            listed_registers(template).filter_map(move |(piece, count)| {
                let Value::Register(first) = piece.value(site)? else { return None };
                first.number?;
                let (reads, writes) = (place == Place::Reads, place == Place::Writes);
                Some((piece, Access { first, count, reads, writes }))
            })
        })
    }
}

/// A template of the role tables lists registers, each followed by a count.
pub(crate) fn listed_registers(template: &Template) -> impl Iterator<Item = (&Piece, u8)> {
    let mut pieces = template.pieces().iter().filter(|piece| !matches!(piece, Piece::Text(..)));
    std::iter::from_fn(move || match (pieces.next()?, pieces.next()?) {
        (register, Piece::Fixed(Value::Float(count))) => Some((register, *count as u8)),
        _ => None,
    })
}

impl Instruction {
    /// The registers that the word reads and writes, its guard and implicit pairs included. `None` if they are unknown.
    ///
    /// This leaves out what a callee touches, and the predicates that `P2R` and `R2P` move.
    #[inline]
    pub fn accesses(&self) -> Option<impl Iterator<Item = Access> + use<>> {
        let guard = self.guard().map(|guard| guard.register).filter(|guard| guard.number.is_some());
        let guard = guard.map(|first| Access { first, count: 1, reads: true, writes: false });
        Some(guard.into_iter().chain(self.unguarded_accesses()?.map(|(_, access)| access)))
    }

    /// The same for all words of the shape. `None` also if some of them must be decoded to tell.
    pub fn access_blanks(&self) -> Option<Vec<AccessBlank>> {
        let site = self.site();
        let roles = role_form(site).filter(|_| self.is_known())?.select(site.word)?;
        let listed = roles.templates().flat_map(|(place, template)| {
            listed_registers(template).map(move |(piece, count)| (piece, count, place))
        });
        let listed: Vec<_> = listed.collect();
        let guard = self.guard_blank().map(|first| AccessBlank { first, count: 1, writes: false });
        let mut blanks = Vec::from_iter(guard);
        for &(piece, count, place) in &listed {
            let (first, writes) = (Blank::of(piece)?, place == Place::Writes);
            let Some(register) = first.register(site) else { continue };
            let is_its_read = |(other, _, place): &&(&Piece, u8, Place)| {
                *place == Place::Reads && other.has_bits_of(piece)
            };
            // As in `unguarded_accesses`, a predicate that is read is not also written.
            match listed.iter().find(is_its_read) {
                Some((read, ..)) if writes && register.file.holds_predicates() => {
                    if !matches!((read, piece), (Piece::Field(one), Piece::Field(other)) if one == other)
                    {
                        return None;
                    }
                }
                _ => blanks.push(AccessBlank { first, count, writes }),
            }
        }
        Some(blanks)
    }

    /// The same without the guard, each with the position of the operand that names it, if one does.
    pub fn accesses_by_operand(&self) -> Option<impl Iterator<Item = (Option<usize>, Access)>> {
        let operands: ArrayVec<Operand, MAX_PARTS> = self.operands().collect();
        Some(self.unguarded_accesses()?.map(move |(piece, access)| {
            // Where the same bits are read and written, the text shows them twice, the result first.
            let mut operands = operands.iter();
            let position = if access.writes {
                operands.position(|operand| operand.shows(piece))
            } else {
                operands.rposition(|operand| operand.shows(piece))
            };
            (position, access)
        }))
    }

    #[inline]
    fn unguarded_accesses(&self) -> Option<impl Iterator<Item = (&'static Piece, Access)> + use<>> {
        let site = self.site();
        let roles = role_form(site).filter(|_| self.is_known())?.select(site.word)?;
        // nvdisasm marks the predicate that turns a load off as written too. No instruction both
        // reads and writes a predicate through the same bits.
        let is_false_write = move |(piece, access): &(&Piece, Access)| {
            let is_its_read =
                |(other, found): (&Piece, Access)| found.reads && other.has_bits_of(piece);
            access.writes
                && access.first.file.holds_predicates()
                && roles.placed_accesses(site).any(is_its_read)
        };
        Some(roles.placed_accesses(site).filter(move |access| !is_false_write(access)))
    }
}

/// The form of the role tables that covers a word.
#[inline]
pub(crate) fn role_form(site: Site) -> Option<&'static Form> {
    ROLES.tables(site.sm)?.form(Encoding::of(site.sm).key(site.word))
}
