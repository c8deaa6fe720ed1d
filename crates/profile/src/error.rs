//! Why a profile could not be read.

/// Why a profile could not be read. It displays as what follows the file's name and a colon.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] cubinscope_container::Error),
    #[error("it is truncated at byte {0}. Copy or record it again")]
    Truncated(u64),
    #[error("it is cut short, in the instructions of `{0}`. Copy or export it again")]
    CutShort(String),
    #[error("it is damaged at byte {offset}: {reason}")]
    Damaged { offset: u64, reason: String },
    #[error(
        "it is a report of format version {0}, and only version 7 is read. Export it with \
         `ncu -i REPORT --csv --page source`, and open that beside the binary"
    )]
    Version(u32),
    #[error(
        "it unpacks to more than fits in memory. Unpack it with `zstd -d`, and open the result"
    )]
    TooLarge,
    #[error("line {line}: {reason}")]
    Line { line: usize, reason: String },
    /// A profiler's output, but not a kind that holds what is needed.
    #[error("{0}")]
    Unsupported(&'static str),
}

impl Error {
    /// Whether the file merely ends too soon, so that all before its end is sound.
    pub(crate) fn is_early_end(&self) -> bool {
        matches!(self, Self::Truncated(_) | Self::CutShort(_))
    }

    pub(crate) fn damaged(offset: u64, reason: impl ToString) -> Self {
        Self::Damaged { offset, reason: reason.to_string() }
    }
}
