//! A function's code: the answers of `sass`, `cfg`, `loops` and `registers`.

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Frame, FunctionRef, Location, Loop};

/// A function with its instructions. `core` writes this shape by hand, which is faster.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionCode<'a> {
    #[serde(flatten)]
    pub id: FunctionRef<'a>,
    pub instructions: Vec<Instruction>,
    /// With `--live`: the offsets of unknown words, and of jumps to unknown places.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsure_at: Option<Vec<u32>>,
}

/// An outer `None` is a field that was not asked for, and an inner one a value that is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instruction {
    pub offset: u32,
    pub text: String,
    pub known: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Vec<Frame>>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub ptx_line: Option<Option<u32>>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub reads: Option<Option<Vec<String>>>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub writes: Option<Option<Vec<String>>>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub live: Option<Option<LiveCounts>>,
    /// With `--live`, in a function that spills: the spilled values that wait on the stack.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spilled: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub control: Option<Option<Scheduling>>,
}

fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

/// The registers of each file that are live before or after an instruction, or that it touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LiveCounts {
    pub gpr: u32,
    pub pred: u32,
    pub ugpr: u32,
    pub upred: u32,
}

/// An instruction's control bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scheduling {
    pub stall: u8,
    pub r#yield: bool,
    pub read_barrier: Option<u8>,
    pub write_barrier: Option<u8>,
    pub wait_mask: u8,
    pub reuse: u8,
}

#[derive(Clone, Debug, Serialize)]
pub struct FunctionBlocks<'a> {
    #[serde(flatten)]
    pub id: FunctionRef<'a>,
    pub blocks: Vec<Block>,
    /// The offsets of unknown words, and of jumps to unknown places.
    pub unsure_at: Vec<u32>,
}

/// Other blocks are named by their `start`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub start: u32,
    /// The end of the last instruction.
    pub end: u32,
    pub successors: Vec<u32>,
    pub loop_depth: u32,
    pub loop_header: Option<u32>,
    pub calls: Option<u32>,
    pub reachable: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct FunctionLoops<'a> {
    #[serde(flatten)]
    pub id: FunctionRef<'a>,
    /// In the order of the code, each followed by those inside it.
    pub loops: Vec<Loop>,
    /// The offsets of unknown words, and of jumps to unknown places. Either can hide a loop.
    pub unsure_at: Vec<u32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FunctionRegisters<'a> {
    #[serde(flatten)]
    pub id: FunctionRef<'a>,
    #[serde(flatten)]
    pub held: HeldRegisters,
}

/// What is in the registers at one instruction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldRegisters {
    pub offset: u32,
    pub source: Vec<Frame>,
    /// General registers.
    pub live: u16,
    /// Values that wait on the stack.
    pub spilled: u16,
    /// Those with the most general registers first.
    pub groups: Vec<RegisterGroup>,
    pub unsure_at: Vec<u32>,
}

/// Registers whose values have one origin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegisterGroup {
    /// How many of them are general registers.
    pub general: u32,
    pub registers: Vec<String>,
    /// The lines that may have written them.
    pub source: Vec<Location>,
    /// Without lines: what did.
    pub note: Option<String>,
}
