//! Tells kinds of text apart by their first pages, so that only source is ever told to be compiled.

use super::Foreign;

/// Text that a tool wrote, and that is taken for code or for its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolText {
    /// A cubin or a fatbin as the bytes of a C array, as `bin2c` and `xxd -i` write it.
    ByteArray,
    /// TTIR or TTGIR.
    TritonIr,
    LlvmIr,
    /// What Triton records of a kernel's launch.
    TritonJson,
    /// The output of `cubinscope check --json`.
    Baseline,
    BuildLog,
    LinkerScript,
    WebPage,
    /// PTX that does not start with its `.version` and `.target`.
    PtxFragment,
    /// Text with a zero in every other byte.
    Wide,
}

impl ToolText {
    /// What the file is, and what to do.
    pub(super) fn words(self) -> (&'static str, Option<&'static str>) {
        const BESIDE: &str = "Open the folder that holds it, or the `.cubin` beside it";
        match self {
            Self::ByteArray => (
                "holds device code as the bytes of a C array, which is not opened",
                Some(
                    "Open the file that it was made from, or an object or program that includes it",
                ),
            ),
            Self::TritonIr => ("is Triton's IR, not machine code or PTX", Some(BESIDE)),
            Self::LlvmIr => (
                "is LLVM IR, not machine code or PTX",
                Some("Open the cubin or the PTX that was made from it"),
            ),
            Self::TritonJson => {
                ("is Triton's description of a kernel, without its code", Some(BESIDE))
            }
            Self::Baseline => (
                "is the JSON that `cubinscope check` printed, which holds no code",
                Some("It serves as the baseline of a later check"),
            ),
            Self::BuildLog => (
                "is a compiler's log, which holds no code",
                Some("Open the file that the build wrote"),
            ),
            Self::LinkerScript => ("is a linker script", Some("Open the library that it names")),
            Self::WebPage => {
                ("is a web page", Some("If it should be a download, fetch the raw file instead"))
            }
            Self::PtxFragment => (
                "is a part of a PTX module, without the `.version` and `.target` lines at its start",
                Some("Copy those too"),
            ),
            Self::Wide => {
                ("seems to be UTF-16 without a byte-order mark", Some("Save it as UTF-8"))
            }
        }
    }
}

impl Foreign {
    pub(crate) fn by_text(start: &str) -> Self {
        let has_any = |marks: &[&str]| marks.iter().any(|mark| start.contains(mark));
        let lines: Vec<_> = start.split(['\n', '\r']).map(str::trim_start).collect();
        let has_line = |marks: &[&str]| {
            lines.iter().any(|line| marks.iter().any(|mark| line.starts_with(mark)))
        };
        // Text has tabs and line ends, and a log has bells, backspaces and escapes too.
        let is_control = |byte| matches!(byte, 1..=6 | 14..=25 | 28..=31);
        if start.bytes().any(is_control) || start.contains("\0\0\0") {
            return Self::Unknown;
        }
        let is_json = start.trim_start().starts_with('{');
        let tool = if start.bytes().filter(|&byte| byte == 0).count() > start.len() / 4 {
            ToolText::Wide
        } else if is_byte_array(start) {
            ToolText::ByteArray
        } else if has_line(&["/*0000*/", "/*0008*/", "Fatbin ", "code for sm_", ".elftype"]) {
            return Self::Disassembly;
        } else if is_json && has_any(&["\"findings\"", "\"failed\""]) {
            ToolText::Baseline
        } else if is_json && has_any(&["\"num_warps\"", "\"child_paths\""]) {
            ToolText::TritonJson
        } else if has_line(&["tt.func", "#loc", "#blocked", "module attributes {\"t"]) {
            ToolText::TritonIr
        } else if has_line(&["; ModuleID", "target triple =", "target datalayout ="]) {
            ToolText::LlvmIr
        } else if has_line(&["ptxas ", "nvlink ", "nvcc ", "#$ "])
            || has_any(&["): error", "): warning"])
        {
            ToolText::BuildLog
        } else if has_line(&["/* GNU ld script", "INPUT(", "INPUT (", "GROUP(", "GROUP ("]) {
            ToolText::LinkerScript
        } else if has_line(&["<!DOCTYPE html", "<!doctype html", "<html"]) {
            ToolText::WebPage
        } else if has_line(&["import ", "from ", "def "]) && !has_line(&["#include"]) {
            // Python that has kernels in it is run, not compiled.
            return Self::Text;
        } else if has_any(&["__global__", "__device__", "threadIdx", "<<<", "#include <cuda"]) {
            return Self::CudaSource;
        } else if has_line(&[".visible .entry", ".entry ", ".visible .func", ".version "]) {
            ToolText::PtxFragment
        } else {
            return Self::Text;
        };
        Self::Tool(tool)
    }
}

/// Whether an array starts with the magic number of a fatbin, or of an ELF file for one of CUDA's ABIs.
fn is_byte_array(start: &str) -> bool {
    const STARTS: [&str; 3] = [
        "0x50,0xed,0x55,0xba,",
        "0x7f,0x45,0x4c,0x46,0x02,0x01,0x01,0x33,",
        "0x7f,0x45,0x4c,0x46,0x02,0x01,0x01,0x41,",
    ];
    start.split('{').skip(1).any(|values| {
        let compact = values.chars().filter(|letter| !letter.is_whitespace()).take(64);
        let compact = compact.collect::<String>().to_ascii_lowercase();
        STARTS.iter().any(|bytes| compact.starts_with(bytes))
    })
}
