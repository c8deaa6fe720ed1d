//! The names of functions: spelling them, searching them, and knowing them again in another build.

mod brief;
mod demangle;
mod difference;
mod group;
mod hashing;
mod near;
mod parameters;
mod parts;
mod query;
mod shorten;
mod stable;

pub use demangle::{Demangler, demangle, short_name, template_name};
pub use group::{Group, Instance, Member, group, labels};
pub use near::near_matches;
pub(crate) use parameters::parameter_types;
pub use query::{Fit, Query, searchable};
pub use shorten::{shorten, shorten_apart};
pub use stable::stable_name;
