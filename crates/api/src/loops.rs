//! What one round of a loop does, and the fewest cycles that it can take.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::words::{count, percent};
use crate::{Frame, Mix, Traffic};

/// How many mnemonics a loop's mix names in words.
const MNEMONICS_NAMED: usize = 6;

/// A loop of the machine code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loop {
    /// The offset at which each round starts.
    pub header: u32,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The inline chain of its `for` or `while`.
    pub source: Vec<Frame>,
    /// Those of inner loops count once, here and in the next three.
    pub instructions: u64,
    /// By the opcode with its modifiers.
    pub opcodes: BTreeMap<String, u64>,
    /// The sum of the stall counts on the shortest way round. `None` if a word is unknown.
    pub issue_cycles: Option<u64>,
    /// Calls of functions that are not inlined. Nothing of a callee is counted.
    pub calls: u64,
    /// Rounds of the machine loop, if that is a constant.
    pub trip_count: Option<u64>,
    /// Whether it only waits, as for an `mbarrier`. It counts once in the round around it.
    pub is_wait: bool,
    /// How many rounds of the source's loop are one of these, if the code shows it.
    pub unrolled: Option<u64>,
    /// What each round adds to the counter that ends the loop.
    pub step: Option<i64>,
    /// One round with both sides of each branch, and with each inner loop as often as its trip count says.
    pub round: Mix,
    /// False if an inner loop that is no wait has no trip count, and so counts once in `round`, `spills` and `floor`.
    pub round_is_whole: bool,
    /// The part of `round` that ptxas marked as spills. `None` if its toolkit marks none.
    pub spills: Option<Spills>,
    pub floor: Option<Floor>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spills {
    pub instructions: u64,
    pub bytes: Traffic,
}

/// The fewest cycles that one warp can take for one round. Waits for memory and barriers come on top.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Floor {
    pub cycles: u64,
    pub limited_by: FloorLimit,
    /// The cycles in which the warp issues an instruction.
    pub issue_slots: u64,
    pub busiest_unit: Option<BusyUnit>,
}

/// What most of a floor's cycles are owed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FloorLimit {
    /// The busiest unit.
    Unit,
    /// The number of instructions.
    Issue,
    /// Operands that lie in the same bank of the register file.
    RegisterBanks,
    /// The stall counts between instructions that depend on each other. Other warps can fill them.
    Stalls,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BusyUnit {
    /// A word such as `fp32` or `tensor`.
    pub unit: String,
    pub title: String,
    pub cycles: u64,
}

impl Loop {
    /// `8 rounds of 140 instructions, unrolled 2×`
    pub fn headline(&self) -> String {
        let instructions = self.round.instructions;
        let noun = if instructions == 1 { "instruction" } else { "instructions" };
        if self.is_wait {
            return format!("a wait, of {} {noun} a try", count(instructions));
        }
        let mut words = match self.trip_count {
            Some(1) => format!("1 round of {} {noun}", count(instructions)),
            Some(rounds) => format!("{} rounds of {} {noun}", count(rounds), count(instructions)),
            None => format!("{} {noun} a round", count(instructions)),
        };
        if !self.round_is_whole {
            words += " (inner loops counted once)";
        } else if instructions != self.instructions {
            words += &format!(" ({} in the code)", count(self.instructions));
        }
        match self.unrolled {
            Some(1) => words + ", not unrolled",
            Some(times) => format!("{words}, unrolled {times}×"),
            None => words,
        }
    }

    /// `64 FFMA, 4 LDS.128 and 6 others`
    pub fn mix_in_words(&self) -> String {
        self.round.mnemonics_in_words(MNEMONICS_NAMED)
    }

    /// The rest, each with its title.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = self.round.facts();
        if let Some(Spills { instructions: spills @ 1.., bytes }) = self.spills {
            let share = percent(spills, self.round.instructions);
            facts.push((
                "Spills",
                format!("{} of the instructions ({share}), {bytes}", count(spills)),
            ));
        }
        if self.calls > 0 {
            facts.push(("Calls", format!("{}, whose callees are not counted", count(self.calls))));
        }
        let unknown = || "unknown, since some instructions are not decoded".to_owned();
        facts.push(("Floor", self.floor.as_ref().map_or_else(unknown, Floor::in_words)));
        facts
    }
}

impl Floor {
    /// `114 cycles, limited by the busiest unit; tensor core busy for 96`
    pub fn in_words(&self) -> String {
        let cycles = format!("{} cycles", count(self.cycles));
        let unit = self.busiest_unit.as_ref().map(|busy| (&busy.title, count(busy.cycles)));
        let limit = match self.limited_by {
            FloorLimit::Unit => "the busiest unit",
            FloorLimit::Issue => "the number of instructions",
            FloorLimit::RegisterBanks => "register bank conflicts",
            FloorLimit::Stalls => "stalls, which other warps can fill",
        };
        match unit {
            Some((title, busy)) => format!("{cycles}, limited by {limit}; {title} busy for {busy}"),
            None => format!("{cycles}, limited by {limit}"),
        }
    }
}
