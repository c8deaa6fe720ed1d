//! Whether an operand is read or written, and how many registers it spans.
//!
//! The role tables name the same bits of the word as the text tables do, which ties the two together.

use super::{Name, Operand};
use crate::access::{listed_registers, role_form};
use crate::table::{Form, Piece, Place};

/// What an instruction does with an operand. Destinations come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// It receives a result.
    Destination,
    /// It is read. So is the address of a store.
    Source,
}

impl Operand {
    /// `None` if the role tables do not cover the word.
    pub fn role(self) -> Option<Role> {
        let form = role_form(self.site)?;
        let is_first = self.position == 0;
        let is_destination = match self.register_piece() {
            // Where the same bits are read and written, as in `FFMA32I`, the text shows them twice.
            Some(field @ Piece::Field(_)) => {
                lists(form, Place::Writes, field) && (is_first || !lists(form, Place::Reads, field))
            }
            // Some forms spell out `RZ` where they write nothing.
            Some(_) => is_first && form.parts().any(|(place, _)| place == Place::Writes),
            None => {
                is_first && matches!(self.name(), Some(Name::Predicates | Name::UniformPredicates))
            }
        };
        Some(if is_destination { Role::Destination } else { Role::Source })
    }

    /// How many registers a register operand spans: 1, a pair or a vector. `None` for `RZ` and `PT`.
    pub fn register_count(self) -> Option<u8> {
        self.registers_at(self.register_piece()?, self.role()?)
    }

    pub(super) fn registers_at(self, piece: &Piece, role: Role) -> Option<u8> {
        let roles = role_form(self.site)?.select(self.site.word)?;
        let (_, access) = roles.placed_accesses(self.site).find(|(listed, access)| {
            access.writes == (role == Role::Destination) && listed.has_bits_of(piece)
        })?;
        Some(access.count)
    }

    /// Whether the operand shows the register that a piece of the role tables stands for.
    pub(crate) fn shows(self, listed: &Piece) -> bool {
        self.template.pieces().iter().any(|piece| piece.has_bits_of(listed))
    }

    fn register_piece(self) -> Option<&'static Piece> {
        self.register()?;
        self.template.pieces().iter().find(|piece| !matches!(piece, Piece::Text(..)))
    }
}

/// Whether any word of the form has the field at this place. The tables cannot say so of `RZ` itself.
fn lists(form: &Form, place: Place, field: &Piece) -> bool {
    let choices = form.parts().filter(|(at, _)| *at == place);
    let templates = choices.flat_map(|(_, choice)| choice.templates());
    templates.flat_map(listed_registers).any(|(listed, _)| listed.has_bits_of(field))
}
