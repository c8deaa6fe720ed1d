//! Finds the PTX of a function, in its cubin's debug section or in an image beside it.

mod sources;

use std::ops::Range;
use std::sync::Arc;

use cubinscope_api as api;
use cubinscope_cubin::Ptx;
use cubinscope_cubin::ptx::{self, TokenKind};

use crate::workspace::Contents;
use crate::{Function, Module, Workspace};

/// A PTX module, and the part of it that belongs to one function. Lines are numbered from 1.
#[derive(Clone)]
pub struct PtxView {
    ptx: Arc<Ptx>,
    ranges: Vec<Range<u32>>,
    is_correlated: bool,
}

impl Workspace {
    /// The PTX of a function, if the open files hold it.
    pub fn ptx(&self, function: &Function) -> Option<PtxView> {
        let module = function.module();
        if let Contents::Ptx(_) = &module.contents {
            return function.own_ptx();
        }
        let mut beside =
            self.ptx_beside(module.image()).into_iter().filter_map(|image| {
                match &self.module(image).ok()?.contents {
                    Contents::Ptx(ptx) => Some(ptx.clone()),
                    _ => None,
                }
            });
        let Some(own) = embedded(module, function.index()) else {
            return beside.find_map(|ptx| {
                let ranges = vec![ptx.function_named(function.name())?.lines.clone()];
                Some(PtxView { ptx, ranges, is_correlated: false })
            });
        };
        // A full copy has the `.loc` lines that the debug section leaves blank.
        let full = beside.find(|full| own.is_copy_of(full));
        Some(PtxView { ptx: full.unwrap_or(own.ptx), ..own })
    }
}

impl Function {
    /// The lines of a function of a PTX image. `None` for one of a cubin.
    pub(crate) fn own_ptx(&self) -> Option<PtxView> {
        let Contents::Ptx(ptx) = &self.module().contents else { return None };
        let ranges = vec![ptx.functions().get(self.index())?.lines.clone()];
        Some(PtxView { ptx: ptx.clone(), ranges, is_correlated: false })
    }
}

impl Module {
    /// The whole of each PTX text in this image: the image itself, or what a cubin with line info carries.
    pub fn ptx(&self) -> Vec<PtxView> {
        let whole = |ptx: Arc<Ptx>, is_correlated| {
            let lines = 1..ptx.line_count() + 1;
            PtxView { ranges: vec![lines], ptx, is_correlated }
        };
        match &self.contents {
            Contents::Ptx(ptx) => vec![whole(ptx.clone(), false)],
            _ => self.debug_ptx().map(|(_, parse)| whole(parse(), true)).collect(),
        }
    }
}

/// The debug section that the function's instructions point into.
pub(super) fn embedded(module: &Module, function: usize) -> Option<PtxView> {
    let table = module.ptx_lines()?;
    let frames = || table.rows(function).iter().filter_map(|row| table.chain(row.chain).next());
    let section = &table.files()[frames().next()?.file as usize];
    let (_, parse) =
        module.debug_ptx().find(|(name, _)| section.is_empty() || section.ends_with(name))?;
    let ptx = parse();
    // The section holds the callees too, and those that ptxas inlined.
    let mut ranges: Vec<_> =
        frames().filter_map(|frame| Some(ptx.function_at(frame.line)?.lines.clone())).collect();
    ranges.extend(
        ptx.function_named(module.name(function)?.0).map(|function| function.lines.clone()),
    );
    ranges.sort_by_key(|range| range.start);
    ranges.dedup();
    (!ranges.is_empty()).then_some(PtxView { ptx, ranges, is_correlated: true })
}

/// The debug section drops indentation and blanks some lines. It and a fatbin each drop other comments.
fn is_same_line(embedded: &str, full: &str) -> bool {
    let mut full = full.split_ascii_whitespace();
    let code = embedded.split_once("//").map_or(embedded, |(code, _)| code);
    code.split_ascii_whitespace()
        .all(|word| full.next().is_some_and(|other| other.starts_with(word)))
}

impl PtxView {
    /// Whether these lines of a debug section are those of a full text.
    pub(super) fn is_copy_of(&self, full: &Ptx) -> bool {
        self.numbers().all(|line| is_same_line(self.line(line), full.line(line)))
    }

    /// The lines of the function and of the callees whose code it contains, in rising order.
    pub fn ranges(&self) -> &[Range<u32>] {
        &self.ranges
    }

    /// Every line number in [`ranges`](Self::ranges).
    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        self.ranges.iter().cloned().flatten()
    }

    /// Whether [`Function::ptx_line`] points into this text.
    pub fn is_correlated(&self) -> bool {
        self.is_correlated
    }

    /// Whether `.loc` directives tie the text to its source.
    pub fn has_source_lines(&self) -> bool {
        self.ptx.has_source_lines()
    }

    /// The whole module.
    pub fn text(&self) -> &str {
        self.ptx.text()
    }

    /// Each function of the whole module: its mangled name and its lines.
    pub fn functions(&self) -> impl Iterator<Item = (&str, Range<u32>)> {
        self.ptx.functions().iter().map(|function| (function.name.as_str(), function.lines.clone()))
    }

    /// The lines of one function of the whole module.
    pub(crate) fn lines_of(&self, name: &str) -> Option<Range<u32>> {
        Some(self.ptx.function_named(name)?.lines.clone())
    }

    /// The instructions of all its lines.
    pub(crate) fn statements(&self) -> Vec<ptx::Statement> {
        self.ranges.iter().flat_map(|lines| self.ptx.statements(lines.clone())).collect()
    }

    /// Whether the header of a function of the whole module has a directive such as `.maxntid`.
    pub(crate) fn header_has(&self, name: &str, directive: &str) -> bool {
        self.lines_of(name).is_some_and(|lines| self.ptx.header_has(lines, directive))
    }

    pub fn line(&self, number: u32) -> &str {
        self.ptx.line(number)
    }

    /// The recorded path and line that a line was compiled from, then each call that it was inlined into.
    pub fn chain(&self, number: u32) -> impl Iterator<Item = (&str, u32)> {
        self.ptx.chain(number)
    }

    /// The same, with the columns.
    pub(crate) fn positions(&self, number: u32) -> impl Iterator<Item = (&str, u32, u32)> {
        self.ptx.positions(number)
    }

    /// Yields a line in typed pieces.
    pub fn tokens(&self, number: u32, mut emit: impl FnMut(api::TokenKind, &str)) {
        ptx::tokens(self.line(number), |kind, text| emit(ptx_token_kind(kind, text), text));
    }
}

pub(crate) fn ptx_token_kind(kind: TokenKind, text: &str) -> api::TokenKind {
    // PTX leaves the names of registers free, but every compiler calls its predicates `%p1`.
    let is_predicate = || {
        text.strip_prefix("%p").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
    };
    match kind {
        TokenKind::Mnemonic => api::TokenKind::Mnemonic,
        TokenKind::Modifier => api::TokenKind::Modifier,
        TokenKind::Directive => api::TokenKind::Directive,
        TokenKind::Register if is_predicate() => api::TokenKind::Predicate,
        TokenKind::Register => api::TokenKind::Register,
        TokenKind::Number => api::TokenKind::Number,
        TokenKind::Label => api::TokenKind::Label,
        TokenKind::Name => api::TokenKind::Name,
        TokenKind::String => api::TokenKind::String,
        TokenKind::Comment => api::TokenKind::Comment,
        TokenKind::Punctuation => api::TokenKind::Punctuation,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_do_not_make_another_text() {
        assert!(is_same_line("{ // callseq 0, 0", "{ "));
        assert!(is_same_line("ret;", "\tret; // done") && is_same_line("", ".loc 1 5 5"));
        assert!(!is_same_line("mov.u32 %r1, 1;", "mov.u32 %r1, 2;"));
    }
}
