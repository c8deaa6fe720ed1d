//! Answers the page's queries. Each module implements [`Answers`](cubinscope_protocol::Answers) for a few.
//!
//! A [`Session`] is one open set of files, and a [`View`] one function laid out in panes.
//! What a feature adds to a view is listed in `annotations`, and the panes in `panes::text`.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

mod annotations;
mod catalog;
mod compare;
mod control;
mod details;
mod embed;
mod explain;
mod filter;
mod findings;
mod flow;
mod gpus;
mod highlight;
mod index;
mod inlined;
mod labels;
mod latest;
mod list;
mod loops;
mod mix;
mod names;
mod occupancy;
mod panes;
mod prediction;
mod profile;
mod rebuild;
mod resources;
mod rows;
mod seek;
mod select;
mod session;
mod sizes;
mod sources;
mod summary;
mod sweep;
#[cfg(test)]
mod tests;
mod view;

pub use occupancy::calculate;
pub use session::Session;
pub use view::{RowKey, View};
