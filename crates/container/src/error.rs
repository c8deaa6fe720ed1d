//! Why a file or an image could not be read.

use cubinscope_api::words::{self, counted};

/// Why a file or an image could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The front end's reader failed.
    #[error("it could not be read: {0}")]
    Read(#[from] std::io::Error),
    /// A header points past the end.
    #[error(
        "it is truncated: {what} ends at byte {end}, but there are only {size}. \
         Copy or build the file again"
    )]
    Truncated { what: &'static str, end: u64, size: u64 },
    /// The bytes contradict their format.
    #[error("{what} is damaged: {reason}")]
    Damaged { what: &'static str, reason: String },
    /// The host code registers more fatbins than the file has.
    #[error(
        "it registers {} and holds {found}, so device code was removed or overwritten. Copy or \
         build the file again", counted(*registered as u32, "fatbin")
    )]
    MissingFatbins { registered: usize, found: u32 },
    /// The data beside a library's fatbins is too large to search unasked.
    #[error(
        "its {} of data were not searched, so any cubins, fatbins or PTX that it holds as arrays \
         are left out. The command line searches them with `--search-all`", words::size(*size)
    )]
    NotSearched { size: u64 },
    #[error(
        "it does not match the CRC that the zip archive records, so what is read of it may be \
         wrong. Download the archive again"
    )]
    Checksum,
    /// The format is sound, but uses something that is not read.
    #[error("{0}")]
    Unsupported(&'static str),
    /// One of the [limits](crate::limits) was passed.
    #[error("{name} is {found}, over the limit of {most}")]
    OverLimit { name: &'static str, found: u64, most: u64 },
}

impl Error {
    pub(crate) fn damaged(what: &'static str, reason: impl ToString) -> Self {
        Self::Damaged { what, reason: reason.to_string() }
    }
}
