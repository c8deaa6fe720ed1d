//! Parts that many views use.

mod bar;
mod field;
mod finding;
mod format;
mod measure;
mod splitter;
mod virtual_list;

pub use bar::*;
pub use field::*;
pub use finding::*;
pub use format::*;
pub use measure::*;
pub use splitter::*;
pub use virtual_list::*;
