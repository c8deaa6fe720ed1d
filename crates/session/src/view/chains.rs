//! Which source lines each instruction and each line of PTX came from.

use std::collections::HashMap;
use std::rc::Rc;

use cubinscope_core::{Function, PtxView};

use crate::panes::TextLine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SourceLine {
    /// An index into [`View::files`](super::View::files).
    pub file: u32,
    pub line: u32,
}

/// One link of an inline chain.
#[derive(Clone)]
pub(crate) struct InlineFrame {
    pub at: SourceLine,
    /// Mangled.
    pub function: Option<Rc<str>>,
}

/// Innermost first, and empty for code that has no source line.
pub(crate) type Chain = Rc<[InlineFrame]>;

#[derive(Clone, Default)]
pub(crate) struct InstructionOrigin {
    pub chain: Chain,
    pub ptx_line: Option<u32>,
}

/// Makes each chain once, and numbers the recorded paths as they are met.
pub(super) struct Chains<'a> {
    function: &'a Function,
    pub paths: Vec<String>,
    numbers: HashMap<&'a str, u32>,
    by_id: HashMap<Option<u32>, Chain>,
    names: HashMap<&'a str, Rc<str>>,
}

impl<'a> Chains<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self {
            function,
            paths: Vec::new(),
            numbers: HashMap::new(),
            by_id: HashMap::new(),
            names: HashMap::new(),
        }
    }

    /// `length` instructions, and then the padding, which has no origin.
    pub fn of_instructions(
        &mut self,
        length: usize,
        ptx: Option<&PtxView>,
    ) -> Vec<InstructionOrigin> {
        let (function, code) = (self.function, self.function.code());
        let is_correlated = ptx.is_some_and(PtxView::is_correlated);
        let mut origins = Vec::with_capacity(code.len());
        for offset in (0..length).map(|index| code.offset_of(index)) {
            origins.push(InstructionOrigin {
                chain: self.with_id(function.chain_id(offset)),
                ptx_line: function.ptx_line(offset).filter(|_| is_correlated),
            });
        }
        origins.resize(code.len(), InstructionOrigin::default());
        origins
    }

    /// Leaves out blank lines and `.loc` directives, which say nothing that the colours do not.
    pub fn of_ptx(&mut self, ptx: &'a PtxView, origins: &[InstructionOrigin]) -> Vec<TextLine> {
        let mut instructions = HashMap::<_, Vec<_>>::new();
        for (index, origin) in (0..).zip(origins) {
            if let Some(number) = origin.ptx_line {
                instructions.entry(number).or_default().push(index);
            }
        }
        let inferred = if ptx.has_source_lines() {
            HashMap::new()
        } else {
            ptx.infer_sources([self.function])
        };
        let mut recorded = HashMap::new();
        let mut lines = Vec::new();
        for number in ptx.numbers() {
            if matches!(ptx.line(number).split_ascii_whitespace().next(), None | Some(".loc")) {
                continue;
            }
            let chain = if ptx.has_source_lines() && ptx.is_statement(number) {
                let frames: Vec<_> = ptx.chain(number).collect();
                let chain = recorded.entry(frames).or_insert_with_key(|frames| {
                    self.chain(frames.iter().map(|&(path, line)| (path, line, None)).collect())
                });
                chain.clone()
            } else {
                self.with_id(inferred.get(&number).copied())
            };
            lines.push(TextLine {
                number,
                chain,
                instructions: instructions.remove(&number).unwrap_or_default(),
            });
        }
        lines
    }

    fn with_id(&mut self, id: Option<u32>) -> Chain {
        if let Some(chain) = self.by_id.get(&id) {
            return chain.clone();
        }
        let frames = self.function.chain(id).map(|frame| (frame.file, frame.line, frame.function));
        let chain = self.chain(frames.collect());
        self.by_id.insert(id, chain.clone());
        chain
    }

    /// From each frame's path, line and function.
    fn chain(&mut self, frames: Vec<(&'a str, u32, Option<&'a str>)>) -> Chain {
        let mut chain = Vec::new();
        // From the outside in, so that the function's own file gets the first number.
        for (path, line, function) in frames.into_iter().rev() {
            let file = *self.numbers.entry(path).or_insert_with(|| {
                self.paths.push(path.to_owned());
                self.paths.len() as u32 - 1
            });
            let function =
                function.map(|name| self.names.entry(name).or_insert_with(|| name.into()).clone());
            chain.push(InlineFrame { at: SourceLine { file, line }, function });
        }
        chain.reverse();
        chain.into()
    }
}
