//! What is on screen, what changes it, and how a view asks the worker.

mod action;
mod current;
mod examples;
mod link;
mod page;
mod query;

pub use action::*;
pub use current::*;
pub use examples::*;
pub use link::*;
pub use page::*;
pub use query::*;
