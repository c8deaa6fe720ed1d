//! Errors, each a message for the user.

use std::ops::RangeInclusive;

use cubinscope_analysis::gpu::UnknownGpu;
use cubinscope_container::Foreign;

/// Why a file did not open or a query had no answer. Each displays as a message for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The one file that was given holds no device code.
    #[error("{name} {}.", what_it_is(name, *what))]
    Foreign { name: String, what: Foreign },
    /// An archive has no device code, unless it is in a member that was not opened.
    #[error("{name} has no CUDA device code in what could be opened. Its member {member} {what}.")]
    Unopened { name: String, member: String, what: Foreign },
    /// None of the files that were given holds device code.
    #[error(
        "None of the {files} files has CUDA device code. Open a cubin, a fatbin, a PTX file, \
         or a program, library, object or wheel with CUDA code in it."
    )]
    NoDeviceCode { files: usize },
    /// A file or an image could not be read.
    #[error("{name}: {reason}.")]
    Unreadable { name: String, reason: String },
    #[error("The zip could not be written: {0}.")]
    Write(std::io::Error),
    #[error("There is no image {0}.")]
    NoSuchImage(usize),
    #[error("Image {image} has no function {function}.")]
    NoSuchFunction { image: usize, function: usize },
    #[error(transparent)]
    UnknownGpu(#[from] UnknownGpu),
    #[error("{what} must be from {} to {} on sm_{sm}, not {value}.", valid.start(), valid.end())]
    OutOfRange { what: &'static str, value: u32, valid: RangeInclusive<u32>, sm: u32 },
    #[error(
        "The number of registers is not recorded: PTX has none until it is compiled, and none is read \
         from a listing. Give one."
    )]
    NoRegisterCount,
    #[error("Name a GPU, such as H100 or sm_90.")]
    NoGpu,
}

fn what_it_is(name: &str, what: Foreign) -> String {
    if what == Foreign::Text && name.ends_with(".py") {
        return "is Python source, not a binary. Run it, and open the cache of its JIT compiler, such \
                as `~/.triton/cache` or `~/.cupy/kernel_cache`"
            .into();
    }
    what.to_string()
}
