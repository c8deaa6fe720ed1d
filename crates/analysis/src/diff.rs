//! What differs between two builds of a function, once the noise is taken out.
//!
//! Each build is boiled down to a [`Body`], from SASS or from PTX. [`compare`] aligns the two and
//! judges each pair of rows. If it finds no change, one is the other with its registers renamed.

mod align;
mod body;
mod compare;
mod lines;
mod sass;
mod values;

pub use body::{Body, Digest, Field, FieldCursor, Fields, Piece};
pub use compare::{Alignment, Row, Strictness, compare};
pub use lines::{LinePair, SourceLine, pair_lines};
pub use sass::{Context, Relocation};
