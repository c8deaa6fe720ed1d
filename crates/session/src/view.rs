//! One function, with what ties its source, PTX and SASS together.

mod chains;

use std::collections::BTreeMap;
use std::rc::Rc;

use cubinscope_core::{CheckOptions, Error, Function, PathMatch, PtxView, Workspace, match_path};
use cubinscope_protocol::{FunctionId, Pane};

pub(crate) use self::chains::{Chain, InlineFrame, InstructionOrigin, SourceLine};
use crate::findings::FindingsByOffset;
use crate::flow::FlowCache;
use crate::latest::Latest;
use crate::loops::LoopCache;
use crate::mix::MixCache;
use crate::panes::{PaneCache, TextLine};
use crate::prediction::PredictionCache;
use crate::profile::OverlayCache;

/// One function, with what ties its source, PTX and SASS together.
pub struct View {
    pub id: FunctionId,
    pub function: Function,
    pub ptx: Option<PtxView>,
    /// The recorded paths of its code, its own first.
    pub files: Vec<String>,
    /// The number of instructions before the padding.
    pub length: usize,
    /// By instruction.
    pub(crate) origins: Vec<InstructionOrigin>,
    /// The PTX lines that are worth showing.
    pub(crate) ptx_lines: Rc<[TextLine]>,
    /// The instructions that a line became, inlined calls included. It may have only PTX.
    lines: BTreeMap<SourceLine, Vec<u32>>,
    pub(crate) cache: ViewCache,
}

/// What is worked out about a function when it is first needed.
#[derive(Default)]
pub(crate) struct ViewCache {
    pub panes: PaneCache,
    pub findings: Latest<CheckOptions, FindingsByOffset>,
    pub flow: FlowCache,
    pub loops: LoopCache,
    pub mix: MixCache,
    pub overlay: OverlayCache,
    pub prediction: PredictionCache,
}

/// A row of one of the panes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKey {
    /// `file` is an index into [`View::files`].
    Source { file: u32, line: u32 },
    /// A line of PTX, or of another pane between the source and the SASS.
    Text { pane: Pane, line: u32 },
    /// `index` is a row of the [`Function`].
    Sass { index: usize, offset: u32 },
}

impl View {
    pub(crate) fn new(workspace: &Workspace, id: FunctionId) -> Result<Self, Error> {
        let function = workspace.function(id.image as usize, id.index as usize)?;
        let ptx = workspace.ptx(&function);
        let length = function.code().unpadded_len();
        let mut chains = chains::Chains::new(&function);
        let origins = chains.of_instructions(length, ptx.as_ref());
        let ptx_lines = ptx.as_ref().map(|ptx| chains.of_ptx(ptx, &origins)).unwrap_or_default();
        let files = chains.paths;

        let mut lines = BTreeMap::<_, Vec<_>>::new();
        for (index, origin) in (0..).zip(&origins) {
            for frame in origin.chain.iter() {
                let instructions = lines.entry(frame.at).or_default();
                // A recursive template can name one line twice in a chain.
                if instructions.last() != Some(&index) {
                    instructions.push(index);
                }
            }
        }
        for frame in ptx_lines.iter().flat_map(|line| line.chain.iter()) {
            lines.entry(frame.at).or_default();
        }
        Ok(Self {
            id,
            function,
            ptx,
            files,
            length,
            origins,
            ptx_lines: ptx_lines.into(),
            lines,
            cache: ViewCache::default(),
        })
    }

    pub fn key_of_instruction(&self, index: usize) -> RowKey {
        RowKey::Sass { index, offset: self.function.code().offset_of(index) }
    }

    /// The instructions that a row stands for, as rising rows of the [`Function`]. A source line has those
    /// that were inlined there too.
    pub fn instructions(&self, key: RowKey) -> Vec<usize> {
        let found = match key {
            RowKey::Source { file, line } => self.lines.get(&SourceLine { file, line }),
            RowKey::Text { pane, line } => {
                self.text_line(pane, line).map(|line| &line.instructions)
            }
            RowKey::Sass { index, .. } => return vec![index],
        };
        found.into_iter().flatten().map(|&row| row as usize).collect()
    }

    /// The lines of a file that became PTX or SASS in this function, in rising order.
    pub fn lines_with_code(&self, file: u32) -> impl DoubleEndedIterator<Item = u32> {
        let whole = SourceLine { file, line: 0 }..=SourceLine { file, line: u32::MAX };
        self.lines.range(whole).map(|(at, _)| at.line)
    }

    /// Where a row came from, innermost first. A source line came from nowhere.
    pub(crate) fn chain_of(&self, key: RowKey) -> &[InlineFrame] {
        match key {
            RowKey::Source { .. } => &[],
            RowKey::Text { pane, line } => {
                self.text_line(pane, line).map_or(&[], |line| &line.chain)
            }
            RowKey::Sass { index, .. } => &self.origins[index].chain,
        }
    }

    /// The innermost line of `file` that a row came from.
    pub(crate) fn line_in(&self, file: u32, key: RowKey) -> Option<u32> {
        match key {
            RowKey::Source { line, .. } => Some(line),
            _ => Some(self.chain_of(key).iter().find(|frame| frame.at.file == file)?.at.line),
        }
    }

    /// A line of the file with exactly this recorded path.
    pub(crate) fn source_line(&self, path: &str, line: u32) -> Option<SourceLine> {
        let file = self.files.iter().position(|file| file == path)?;
        Some(SourceLine { file: file as u32, line })
    }

    /// The file with this recorded path, or with one that ends like it.
    pub fn file_named(&self, path: &str) -> Option<u32> {
        match match_path(path, self.files.iter().map(String::as_str)) {
            PathMatch::Missing => None,
            PathMatch::One(file) => Some(file as u32),
            PathMatch::Ambiguous(files) => {
                let exact = files.iter().find(|&&file| self.files[file] == path);
                Some(*exact.or(files.first())? as u32)
            }
        }
    }

    /// The end of a file's path: enough to tell it from the function's other files.
    pub fn file_label(&self, file: u32) -> &str {
        let path = &self.files[file as usize];
        for (separator, _) in path.rmatch_indices(['/', '\\']) {
            let end = &path[separator..];
            if self.files.iter().filter(|other| other.ends_with(end)).count() == 1 {
                return &end[1..];
            }
        }
        path
    }

    /// `line 19` in the file on show, and `warp_math.cuh:4` in another.
    pub(crate) fn line_label(&self, at: SourceLine, file_on_show: Option<u32>) -> String {
        if file_on_show == Some(at.file) {
            format!("line {}", at.line)
        } else {
            format!("{}:{}", self.file_label(at.file), at.line)
        }
    }
}
