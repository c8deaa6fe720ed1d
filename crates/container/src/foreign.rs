//! Files that hold no CUDA device code, or none that is read: what they are, and what would work instead.

mod text;

use std::fmt;

pub use self::text::ToolText;

/// What a file without device images is. It displays as the rest of a sentence that starts with its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    Empty,
    /// A program, library or object for the CPU alone.
    HostOnly,
    /// An object for link-time optimisation, whose fatbins lie inside the host compiler's intermediate code.
    LtoObject,
    HipLibrary,
    AmdCode,
    MachO,
    /// A fatbin without entries.
    EmptyFatbin,
    /// A zip or a static library, none of whose members has device code.
    Archive,
    /// A static library that only names its objects.
    ThinArchive,
    /// An archive format that is not read, by name.
    Packed(&'static str),
    /// A compressed file, by the name of its format.
    Compressed(&'static str),
    /// A Python pickle. [`Scan::search`](crate::Scan::search) looks inside.
    Pickle,
    /// CUDA C++.
    CudaSource,
    /// The output of `cuobjdump` or `nvdisasm`. [`Scan::search`](crate::Scan::search) looks inside.
    Disassembly,
    /// Other text that a tool wrote.
    Tool(ToolText),
    /// An Nsight Compute report, whose cubins the core takes out.
    Report,
    GitLfsPointer,
    Text,
    /// Something well known and unrelated, with its article.
    Other(&'static str),
    Unknown,
}

const MAGICS: [(&[u8], Foreign); 24] = [
    (b"\xcf\xfa\xed\xfe", Foreign::MachO),
    (b"\xce\xfa\xed\xfe", Foreign::MachO),
    (b"!<thin>\n", Foreign::ThinArchive),
    (b"__CLANG_OFFLOAD_BUNDLE__", Foreign::AmdCode),
    (b"\x1f\x8b", Foreign::Compressed("gzip")),
    (b"\x28\xb5\x2f\xfd", Foreign::Compressed("zstd")),
    (b"\xfd7zXZ\0", Foreign::Compressed("xz")),
    (b"BZh9", Foreign::Compressed("bzip2")),
    (b"\x04\x22\x4d\x18", Foreign::Compressed("LZ4")),
    (b"7z\xbc\xaf", Foreign::Packed("a 7-Zip archive")),
    (b"Rar!", Foreign::Packed("a RAR archive")),
    (b"\xed\xab\xee\xdb", Foreign::Packed("an RPM package")),
    (b"MSCF\0", Foreign::Packed("a cabinet archive")),
    (b"hsqs", Foreign::Packed("a SquashFS image")),
    (b"070701", Foreign::Packed("a cpio archive")),
    (b"version https://git-lfs", Foreign::GitLfsPointer),
    (b"NVR\0", Foreign::Report),
    (b"BC\xc0\xde", Foreign::BITCODE),
    (
        b"SQLite format 3\0",
        Foreign::Other("an SQLite database, as nvprof and Nsight Systems write"),
    ),
    (b"\x03\x02\x23\x07", Foreign::Other("a SPIR-V module")),
    (b"\0asm", Foreign::Other("a WebAssembly module")),
    (b"%PDF", Foreign::Other("a PDF document")),
    (b"\x89PNG", Foreign::Other("a PNG image")),
    (b"\xff\xd8\xff", Foreign::Other("a JPEG image")),
];
const TAR_MAGIC: (usize, &[u8]) = (257, b"ustar");

const ACCEPTED: &str = "Open a cubin, a fatbin, a PTX file, or a program, library, object or wheel with CUDA code in it";

impl Foreign {
    /// An object of `clang -flto` is this too.
    pub const BITCODE: Self = Self::Other("LLVM bitcode");

    pub(crate) fn by_magic(start: &[u8]) -> Option<Self> {
        if start.is_empty() {
            return Some(Self::Empty);
        }
        if start.get(TAR_MAGIC.0..).is_some_and(|rest| rest.starts_with(TAR_MAGIC.1)) {
            return Some(Self::Packed("a tar archive"));
        }
        MAGICS.iter().find(|(magic, _)| start.starts_with(magic)).map(|&(_, foreign)| foreign)
    }

    /// Whether the file could be a source file or a profiler's table.
    pub fn is_text(self) -> bool {
        matches!(self, Self::CudaSource | Self::Disassembly | Self::Tool(_) | Self::Text)
    }

    /// What the file is, from its verb on, without a full stop.
    pub fn description(self) -> String {
        let what = match self {
            Self::Empty => "is empty",
            Self::HostOnly => "is a host binary with no CUDA device code",
            Self::LtoObject => {
                "was compiled with `-flto` or `/GL`, which hides any device code until it is linked"
            }
            Self::HipLibrary => "holds AMD HIP code and no CUDA code",
            Self::AmdCode => "is code for an AMD GPU, not CUDA code",
            Self::MachO => "is a macOS binary, which is not opened",
            Self::EmptyFatbin => "is a fatbin with no images",
            Self::Archive => "is an archive with no CUDA device code in any member",
            Self::ThinArchive => "is a thin archive, which only names its objects",
            Self::Packed(what) => return format!("is {what}, which is not opened"),
            Self::Compressed(format) => {
                return format!("is compressed with {format}, and is not opened");
            }
            Self::Pickle => "is a Python pickle with no CUDA device code in it",
            Self::CudaSource => "is CUDA source, not a binary",
            Self::Disassembly => {
                "is a disassembler's text output, without instruction encodings or PTX"
            }
            Self::Tool(text) => text.words().0,
            Self::Report => "is an Nsight Compute report with no code in it",
            Self::GitLfsPointer => "is a Git LFS pointer",
            Self::Text => "is text, but neither PTX, a disassembler's listing nor a profile",
            Self::Other(what) => return format!("is {what}, not a CUDA binary"),
            Self::Unknown => "is not a CUDA binary or any other known format",
        };
        what.to_owned()
    }

    /// What to do about this very file, where there is something.
    pub fn remedy(self) -> Option<&'static str> {
        Some(match self {
            Self::HostOnly => {
                "Its kernels may be in a library that it loads, or be compiled at run time: open \
                 that library, or the cache of the JIT compiler"
            }
            Self::LtoObject => "Open the program or library, or compile with `-ffat-lto-objects`",
            Self::HipLibrary => "Open the CUDA build of it",
            Self::MachO => "Open the Linux or Windows build of it",
            Self::ThinArchive => "Open the objects themselves",
            Self::Packed(_) | Self::Compressed(_) => {
                "Unpack it and open what it holds, or pack that as a zip"
            }
            Self::CudaSource => {
                "Compile it with `nvcc -cubin -lineinfo -arch=sm_90 FILE.cu`, naming the \
                 architecture of your GPU, and open the cubin"
            }
            Self::Disassembly => {
                "Open the binary that it was made from, or the output of `cuobjdump -sass`, \
                 `cuobjdump -ptx` or `nvdisasm -hex`"
            }
            Self::Tool(text) => return text.words().1,
            Self::GitLfsPointer => "Run `git lfs pull` to fetch the file itself",
            _ => return None,
        })
    }
}

impl fmt::Display for Foreign {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}. {}", self.description(), self.remedy().unwrap_or(ACCEPTED))
    }
}
