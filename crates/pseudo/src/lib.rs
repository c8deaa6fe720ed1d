//! Folds what the instructions of a section compute into CUDA statements.
//!
//! [`lift`] runs the passes in the order of `docs/dev/pseudo.md`. This crate is internal to
//! cubinscope and has no stable interface.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

mod action;
mod build;
mod cfg;
mod dominance;
mod driver;
mod helper;
mod infer;
mod meanings;
mod plan;
mod print;
mod prune;
mod ptx;
mod schedule;
mod section;
mod simplify;
mod structure;
mod tidy;
mod types;
mod value;
mod variables;

pub use cubinscope_semantics::covers;
pub use helper::{Definition, PREAMBLE};
pub use section::{Banks, Constant, Datum, HalfAddress, Parameter, Section};

/// How the same statements are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// With operators, which mean what the GPU does: sums wrap, and `a * b + c` rounds once.
    Readable,
    /// With the casts and helpers that make nvcc compute just that.
    Compilable,
}

/// The pseudo-code of one section.
#[derive(Default)]
pub struct Listing {
    pub text: String,
    /// By rising lines.
    pub statements: Vec<Statement>,
    /// How many instructions stay as SASS.
    pub unlifted: u32,
    pub gotos: u32,
    /// What must stand between [`PREAMBLE`] and a compilable text.
    pub definitions: Vec<Definition>,
    /// What keeps nvcc from compiling it: instructions, and names that have no definition.
    pub missing: Vec<String>,
}

pub struct Statement {
    /// From 1.
    pub line: u32,
    /// The rows of the instructions that it stands for, rising. No row is in two statements.
    pub rows: Vec<u32>,
}

/// The section must have instructions, of an architecture that [`covers`] accepts.
pub fn lift(section: &Section, spelling: Spelling) -> Listing {
    let mut program = build::build(section);
    prune::prune(&mut program);
    tidy::tidy(&mut program);
    let types = infer::infer(&program);
    let mut plan = plan::Plan::of(&program, &types);
    schedule::schedule(&program, &mut plan);
    let variables = variables::Variables::of(&program, &types, &plan);
    let bodies = structure::structure(&program, &mut plan, &variables);
    print::print(&program, &types, &plan, &variables, &bodies, spelling)
}
