//! CUDA statements that were reconstructed from a function's instructions.

use serde::Serialize;

use crate::FunctionRef;

#[derive(Clone, Debug, Serialize)]
pub struct FunctionPseudo<'a> {
    #[serde(flatten)]
    pub id: FunctionRef<'a>,
    /// If it was asked for as compilable, a whole file for nvcc.
    pub text: String,
    /// By rising lines. Declarations and braces are none.
    pub statements: Vec<PseudoStatement>,
    /// How many instructions stay as SASS.
    pub unlifted: u32,
    /// Without padding.
    pub instructions: u32,
    pub gotos: u32,
    /// Why nvcc cannot compile it, if it was asked for as compilable and it cannot.
    pub not_compilable: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PseudoStatement {
    /// Of the text, from 1.
    pub line: u32,
    /// The instructions that it stands for, rising.
    pub offsets: Vec<u32>,
}
