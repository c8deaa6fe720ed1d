//! Whether an operand is read or written, and how many registers it spans.
//!
//! The role tables name the same bits of the word as the text tables do, which ties the two together.

use super::{Name, Operand};
use crate::table::{Field, Form, Piece, Place, ROLES, Template};
use crate::{Encoding, Value};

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
        let form = self.role_form()?;
        let is_first = self.position == 0;
        let is_destination = match self.register_field() {
            // Where the same bits are read and written, as in `FFMA32I`, the text shows them twice.
            Some(field) => {
                names(form, Place::Writes, field) && (is_first || !names(form, Place::Reads, field))
            }
            // Some forms spell out `RZ` where they write nothing.
            None if self.register().is_some() => {
                is_first && form.parts().any(|(place, _)| place == Place::Writes)
            }
            None => {
                is_first && matches!(self.name(), Some(Name::Predicates | Name::UniformPredicates))
            }
        };
        Some(if is_destination { Role::Destination } else { Role::Source })
    }

    /// How many registers a register operand spans: 1, a pair or a vector. `None` for `RZ` and `PT`.
    pub fn register_count(self) -> Option<u8> {
        let place = match self.role()? {
            Role::Destination => Place::Writes,
            Role::Source => Place::Reads,
        };
        self.register()?.number?;
        self.count(place, self.register_field()?)
    }

    pub(super) fn registers_read_by(self, piece: &Piece) -> Option<u8> {
        let Piece::Field(field) = piece else { return None };
        self.count(Place::Reads, field)
    }

    fn count(self, place: Place, field: &Field) -> Option<u8> {
        let selection = self.role_form()?.select(self.site.word)?;
        let templates = selection.templates().filter(|(at, _)| *at == place);
        let mut entries = templates.flat_map(|(_, template)| entries(template));
        entries.find(|(listed, _)| is_same(listed, field)).map(|(_, count)| count)
    }

    fn role_form(self) -> Option<&'static Form> {
        ROLES.tables(self.site.sm)?.form(Encoding::of(self.site.sm).key(self.site.word))
    }

    fn register_field(self) -> Option<&'static Field> {
        self.register()?;
        match self.template.pieces().iter().find(|piece| !matches!(piece, Piece::Text(..)))? {
            Piece::Field(field) => Some(field),
            _ => None,
        }
    }
}

/// Whether any word of the form has the field at this place. The tables cannot say so of `RZ` itself.
fn names(form: &Form, place: Place, field: &Field) -> bool {
    let choices = form.parts().filter(|(at, _)| *at == place);
    let templates = choices.flat_map(|(_, choice)| choice.templates());
    templates.flat_map(entries).any(|(listed, _)| is_same(listed, field))
}

/// A template of the role tables lists registers, each followed by a count.
fn entries(template: &Template) -> impl Iterator<Item = (&Field, u8)> {
    let mut pieces = template.pieces().iter().filter(|piece| !matches!(piece, Piece::Text(..)));
    let pairs = std::iter::from_fn(move || Some((pieces.next()?, pieces.next()?)));
    pairs.filter_map(|pair| match pair {
        (Piece::Field(field), Piece::Fixed(Value::Float(count))) => Some((field, *count as u8)),
        _ => None,
    })
}

fn is_same(one: &Field, other: &Field) -> bool {
    one.addend == other.addend && one.bits.positions().next() == other.bits.positions().next()
}
