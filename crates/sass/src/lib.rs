//! Decodes SASS, the machine code of NVIDIA GPUs, by interpreting tables.
//!
//! Start at [`Code`]. This crate is internal to cubinscope and has no stable interface.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

mod access;
mod arithmetic;
mod blank;
mod class;
mod code;
mod control;
mod encoding;
pub mod glossary;
mod instruction;
mod memory;
mod mnemonic;
mod modifier;
mod moves;
mod opcode;
mod operand;
mod shape_cache;
mod stencil;
pub mod table;
mod token;
mod value;
mod width;
mod word_cache;

pub use access::{Access, AccessBlank};
pub use arithmetic::MatrixProduct;
pub use blank::Blank;
pub use class::Class;
pub use code::Code;
pub use control::Control;
pub use encoding::Encoding;
pub use instruction::{Guard, Instruction};
pub use memory::{MemoryAccess, MemoryOperation, Space};
pub use mnemonic::Mnemonic;
pub use modifier::{Modifier, Modifiers};
pub use moves::Moved;
pub use opcode::Opcode;
pub use operand::{
    Address, Constant, Immediate, Lane, Name, Operand, OperandKind, Role, SpecialRegister,
};
pub use shape_cache::ShapeCache;
pub use stencil::Stencil;
pub use token::{Register, RegisterFile, TokenKind};
pub use value::{Value, append_hex};
pub use word_cache::WordCache;
