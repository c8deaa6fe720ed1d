//! What can be worked out from decoded instructions and plain numbers. It knows no file format.
//!
//! This crate is internal to cubinscope and has no stable interface.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

pub mod compatibility;
pub mod diff;
pub mod findings;
pub mod flow;
pub mod gpu;
pub mod loops;
pub mod occupancy;
