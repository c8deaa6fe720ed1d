//! The screens, and their parts.

pub mod compare;
mod drawer;
mod function;
mod function_list;
pub mod help;
mod occupancy;
mod overview;
mod pane;
mod profile;
pub mod welcome;
pub mod workspace;
