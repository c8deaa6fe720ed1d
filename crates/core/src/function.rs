//! One function's instructions, each with its source and PTX.

mod flow;
mod labels;
mod lines;
mod mend_lines;
mod notes;
mod program;
mod ptx;
mod resources;
pub(crate) mod spills;

use std::sync::{Arc, OnceLock};

use cubinscope_api as api;
use cubinscope_sass::{self as sass, Code, Instruction, RegisterFile};

use self::flow::FlowCache;
pub use self::labels::{Label, Labels};
pub use self::notes::{ConstantReads, Remarks};
pub use self::ptx::PtxView;
pub(crate) use self::ptx::ptx_token_kind;
pub use self::resources::{resources_csv_header, resources_csv_row};
use crate::{Error, Module};

/// One function. A row is the index of an instruction; a function of a PTX image has none.
pub struct Function {
    module: Arc<Module>,
    index: usize,
    labels: OnceLock<Labels>,
    pub(crate) flow: FlowCache,
}

/// One link of an inline chain, borrowed from the line table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameRef<'a> {
    /// The path as recorded.
    pub file: &'a str,
    /// From 1.
    pub line: u32,
    /// The mangled name of the inlined function that the line lies in.
    pub function: Option<&'a str>,
}

impl Function {
    pub fn new(module: Arc<Module>, index: usize) -> Result<Self, Error> {
        module
            .name(index)
            .ok_or(Error::NoSuchFunction { image: module.image().index, function: index })?;
        Ok(Self { module, index, labels: OnceLock::new(), flow: FlowCache::default() })
    }

    /// The same function with nothing worked out yet. Dropping it frees what was worked out since.
    pub fn fresh(&self) -> Self {
        let (labels, flow) = Default::default();
        Self { module: self.module.clone(), index: self.index, labels, flow }
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The function's index within its module.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Mangled.
    pub fn name(&self) -> &str {
        self.module.name(self.index).map_or("", |(name, _)| name)
    }

    /// False for a device function.
    pub fn is_kernel(&self) -> bool {
        self.module.name(self.index).is_some_and(|(_, is_kernel)| is_kernel)
    }

    pub fn code(&self) -> Code<'_> {
        self.module.code(self.index)
    }

    /// The number of rows, padding included.
    pub fn len(&self) -> usize {
        self.code().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The offsets of the stores and loads that ptxas marked as spills.
    pub fn spill_offsets(&self) -> &[u32] {
        self.module.recorded_resources(self.index).map_or(&[], |recorded| &recorded.spill_offsets)
    }

    /// The offset of each indirect branch, with those that it can jump to.
    pub fn indirect_branches(&self) -> &[(u32, Vec<u32>)] {
        self.module
            .recorded_resources(self.index)
            .map_or(&[], |recorded| &recorded.indirect_branches)
    }

    /// The functions inside this one's section, by offset.
    pub(crate) fn callees(&self) -> Vec<cubinscope_cubin::Callee> {
        self.module.callees(self.index)
    }

    /// The instructions that name a symbol, by offset.
    pub(crate) fn references(&self) -> Vec<cubinscope_cubin::Reference> {
        let of = |cubin: &cubinscope_cubin::Cubin| cubin.references(&cubin.functions()[self.index]);
        self.module.cubin().map(of).unwrap_or_default()
    }

    /// The first call decodes the whole function.
    pub fn labels(&self) -> &Labels {
        self.labels.get_or_init(|| {
            Labels::find(self.code(), self.callees(), self.references(), self.indirect_branches())
        })
    }

    /// Whether any instruction has a source line.
    pub fn has_source_lines(&self) -> bool {
        self.module.source_lines().is_some_and(|table| !table.rows(self.index).is_empty())
    }

    /// The recorded paths that this function's chains name, each with the highest line in it. The function's own file is first.
    pub fn source_files(&self) -> Vec<(&str, u32)> {
        let Some(table) = self.module.source_lines() else { return Vec::new() };
        let mut order = Vec::new();
        let mut highest = vec![0; table.files().len()];
        for row in table.rows(self.index) {
            let frames: Vec<_> = table.chain(row.chain).filter(|frame| frame.line != 0).collect();
            for frame in frames.into_iter().rev() {
                let highest = &mut highest[frame.file as usize];
                order.extend((*highest == 0).then_some(frame.file as usize));
                *highest = frame.line.max(*highest);
            }
        }
        order.into_iter().map(|file| (table.files()[file].as_str(), highest[file])).collect()
    }

    /// A number for the inline chain of the instruction at `offset`. Within a module, equal chains have equal numbers.
    pub fn chain_id(&self, offset: u32) -> Option<u32> {
        self.module.source_lines()?.chain_at(self.index, offset)
    }

    /// The frames of a [`chain_id`](Self::chain_id), innermost first. Line 0 means "no line", so it is left out.
    pub fn chain(&self, id: Option<u32>) -> impl Iterator<Item = FrameRef<'_>> {
        self.module.source_lines().into_iter().flat_map(move |table| {
            table.chain(id).filter(|frame| frame.line != 0).map(|frame| FrameRef {
                file: &table.files()[frame.file as usize],
                line: frame.line,
                function: table.inlined_name(frame),
            })
        })
    }

    /// The line of [`Workspace::ptx`](crate::Workspace::ptx) that the instruction at `offset` was assembled from.
    pub fn ptx_line(&self, offset: u32) -> Option<u32> {
        let table = self.module.ptx_lines()?;
        let frame = table.chain(table.chain_at(self.index, offset)).next()?;
        Some(frame.line).filter(|&line| line != 0)
    }

    /// Yields an instruction's text in typed pieces, with labels for addresses. A label comes with its row.
    #[inline]
    pub fn tokens(
        &self,
        row: usize,
        instruction: &Instruction,
        mut emit: impl FnMut(api::TokenKind, &str, Option<usize>),
    ) {
        instruction.tokens(|kind, text| {
            let sass::TokenKind::Target(target) = kind else {
                return emit(token_kind(kind), text, None);
            };
            let labels = self.labels();
            match labels
                .target_row(self.code(), row, instruction, target)
                .and_then(|row| labels.at(row))
            {
                Some(label) => emit(api::TokenKind::Label, &label.name, Some(label.row)),
                None => emit(api::TokenKind::Number, text, None),
            }
        });
    }
}

/// How a piece of an instruction is shown, unless it is a label.
#[inline]
pub fn token_kind(kind: sass::TokenKind) -> api::TokenKind {
    match kind {
        sass::TokenKind::Mnemonic => api::TokenKind::Mnemonic,
        sass::TokenKind::Modifier => api::TokenKind::Modifier,
        sass::TokenKind::Register(register) => match register.file {
            RegisterFile::Predicate | RegisterFile::UniformPredicate => api::TokenKind::Predicate,
            RegisterFile::General | RegisterFile::Uniform => api::TokenKind::Register,
        },
        sass::TokenKind::Number | sass::TokenKind::Target(_) => api::TokenKind::Number,
        sass::TokenKind::Name => api::TokenKind::Name,
        sass::TokenKind::Punctuation => api::TokenKind::Punctuation,
        sass::TokenKind::Unknown => api::TokenKind::Unknown,
    }
}
