//! The operands that are names: special registers, barriers and the like.

use super::{Operand, OperandKind};

/// What a name among the operands stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// `SR_TID.X`
    Special(SpecialRegister),
    /// `B0` to `B15`
    ConvergenceBarrier(u8),
    /// `SB0` to `SB5`
    Scoreboard(u8),
    /// `{5,2}`, with a bit for each.
    Scoreboards(u8),
    /// `gsb0`, which counts groups of `wgmma`.
    WarpgroupScoreboard,
    /// `PR`: all the predicates.
    Predicates,
    /// `UPR`: all the uniform predicates.
    UniformPredicates,
    /// `CC`. A suffix may test it, as in `CC.NEU`.
    ConditionCode,
    /// One that no analysis tells apart, such as a texture's shape.
    Other,
}

/// A register that the hardware keeps. An axis is 0, 1 or 2 for x, y or z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SpecialRegister {
    /// `SRZ`
    Zero,
    /// `threadIdx` along an axis.
    ThreadIndex(u8),
    /// `blockIdx` along an axis.
    BlockIndex(u8),
    /// The thread's place in its warp.
    LaneId,
    /// The mask with only this lane's bit.
    LanesEqual,
    /// The mask of the lanes below this one.
    LanesBelow,
    /// The mask of the lanes up to this one.
    LanesUpTo,
    /// The mask of the lanes above this one.
    LanesAbove,
    /// The mask of the lanes from this one up.
    LanesFrom,
    /// The low half of the cycle counter.
    ClockLow,
    /// Its high half.
    ClockHigh,
    /// The block's rank in its cluster.
    ClusterRank,
    /// The high half of the generic address at which shared memory appears.
    SharedWindowHigh,
    /// The lowest address of the stack, which a debug build checks on entry.
    StackLimit,
    /// Any other.
    Other,
}

impl Operand {
    /// What the operand stands for, if it is a name.
    pub fn name(self) -> Option<Name> {
        if self.kind() != OperandKind::Name {
            return None;
        }
        self.words().next().map(Name::parse)
    }
}

impl Name {
    fn parse(text: &str) -> Self {
        let number_after = |prefix| text.strip_prefix(prefix)?.parse().ok();
        if let Some(name) = text.strip_prefix("SR_") {
            return Self::Special(SpecialRegister::parse(name));
        }
        if let Some(number) = number_after("SB") {
            return Self::Scoreboard(number);
        }
        if let Some(number) = number_after("B") {
            return Self::ConvergenceBarrier(number);
        }
        if text.starts_with('{') {
            let numbers = text.chars().filter_map(|digit| digit.to_digit(8));
            return Self::Scoreboards(numbers.map(|number| 1 << number).sum());
        }
        match text {
            "SRZ" => Self::Special(SpecialRegister::Zero),
            "gsb0" => Self::WarpgroupScoreboard,
            "PR" => Self::Predicates,
            "UPR" => Self::UniformPredicates,
            "CC" => Self::ConditionCode,
            _ => Self::Other,
        }
    }
}

impl SpecialRegister {
    fn parse(name: &str) -> Self {
        match name {
            "TID.X" => Self::ThreadIndex(0),
            "TID.Y" => Self::ThreadIndex(1),
            "TID.Z" => Self::ThreadIndex(2),
            "CTAID.X" => Self::BlockIndex(0),
            "CTAID.Y" => Self::BlockIndex(1),
            "CTAID.Z" => Self::BlockIndex(2),
            "LANEID" => Self::LaneId,
            "EQMASK" => Self::LanesEqual,
            "LTMASK" => Self::LanesBelow,
            "LEMASK" => Self::LanesUpTo,
            "GTMASK" => Self::LanesAbove,
            "GEMASK" => Self::LanesFrom,
            "CLOCKLO" => Self::ClockLow,
            "CLOCKHI" => Self::ClockHigh,
            "CgaCtaId" => Self::ClusterRank,
            "LMEMHIOFF" => Self::StackLimit,
            "SWINHI" => Self::SharedWindowHigh,
            _ => Self::Other,
        }
    }
}
