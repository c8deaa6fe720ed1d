//! Parts that many views use.

mod bar;
mod field;
mod filter;
mod finding;
mod format;
mod measure;
mod name;
mod splitter;
mod virtual_list;

pub use bar::*;
pub use field::*;
pub use filter::*;
pub use finding::*;
pub use format::*;
pub use measure::*;
pub use name::*;
pub use splitter::*;
pub use virtual_list::*;
