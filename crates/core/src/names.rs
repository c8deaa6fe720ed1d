//! The names of functions: spelling them, searching them, and knowing them again in another build.

mod demangle;
mod near;

pub use demangle::{Demangler, demangle, short_name, template_name};
pub use near::near_matches;
