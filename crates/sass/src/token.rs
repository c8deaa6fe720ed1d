//! What the pieces of an instruction's text are.

/// What a piece of text is, not how it looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// `FFMA`
    Mnemonic,
    /// `.FTZ` on a mnemonic, `.reuse` on an operand.
    Modifier,
    /// `R4`, `URZ`, `P0`
    Register(Register),
    /// `0x10`, `0.5`
    Number,
    /// A code address, in bytes from the start of the section.
    Target(i64),
    /// `SR_TID.X`, `desc`, the `c` of a constant.
    Name,
    /// Spaces, commas, brackets and signs.
    Punctuation,
    /// The raw bits of a word that the tables do not cover.
    Unknown,
}

/// A set of registers that is numbered on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RegisterFile {
    /// `R0`
    General,
    /// `UR0`
    Uniform,
    /// `P0`
    Predicate,
    /// `UP0`
    UniformPredicate,
}

/// One register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
    /// The set that it belongs to.
    pub file: RegisterFile,
    /// `None` for the register that always reads as zero or true: `RZ`, `URZ`, `PT`, `UPT`.
    pub number: Option<u8>,
}

impl RegisterFile {
    /// The letters before a register's number.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::General => "R",
            Self::Uniform => "UR",
            Self::Predicate => "P",
            Self::UniformPredicate => "UP",
        }
    }

    /// The name of the register that always reads as zero or true.
    pub fn constant_name(self) -> &'static str {
        match self {
            Self::General => "RZ",
            Self::Uniform => "URZ",
            Self::Predicate => "PT",
            Self::UniformPredicate => "UPT",
        }
    }

    /// Whether its registers hold one bit each.
    pub fn holds_predicates(self) -> bool {
        matches!(self, Self::Predicate | Self::UniformPredicate)
    }

    /// The file whose registers are written with these letters.
    pub fn from_prefix(prefix: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|file| file.prefix() == prefix)
    }

    /// Every file.
    pub const ALL: [Self; 4] =
        [Self::General, Self::Uniform, Self::Predicate, Self::UniformPredicate];
}

impl Register {
    /// `R1`, by the calling convention.
    pub const STACK_POINTER: Self = Self { file: RegisterFile::General, number: Some(1) };

    /// Reads a name such as `R4` or `UPT`.
    pub fn parse(name: &str) -> Option<Self> {
        RegisterFile::ALL.into_iter().find_map(|file| {
            let digits = name.strip_prefix(file.prefix())?;
            if name == file.constant_name() {
                return Some(Self { file, number: None });
            }
            Some(Self { file, number: Some(digits.parse().ok()?) })
        })
    }
}

impl std::fmt::Display for Register {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.number {
            Some(number) => write!(formatter, "{}{number}", self.file.prefix()),
            None => formatter.write_str(self.file.constant_name()),
        }
    }
}
