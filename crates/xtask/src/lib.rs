//! What the two programs of `cargo xtask` share: `main.rs` builds and tests, and `measure.rs` measures.

pub mod shell;
pub mod site;
pub mod tools;
