//! The stages between Python and PTX, tied to the SASS.
//!
//! An operation keeps its source position, column included, through every stage, and PTX has it in `.loc`.
//! So the instructions of an operation are those made of the PTX that has its position.

use std::collections::HashMap;

use cubinscope_api::words::file_name;
use cubinscope_api::{Image, TokenKind};
use cubinscope_cubin::ir::{self, Syntax};

use crate::function::ptx_token_kind;
use crate::{Error, Function, OtherFile, PtxView, Workspace, decode_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Ttir,
    Ttgir,
    Llir,
}

impl Stage {
    /// In the order of compilation.
    pub const ALL: [Self; 3] = [Self::Ttir, Self::Ttgir, Self::Llir];

    pub const fn extension(self) -> &'static str {
        match self {
            Self::Ttir => "ttir",
            Self::Ttgir => "ttgir",
            Self::Llir => "llir",
        }
    }

    pub const fn title(self) -> &'static str {
        match self {
            Self::Ttir => "TTIR",
            Self::Ttgir => "TTGIR",
            Self::Llir => "LLVM IR",
        }
    }

    fn syntax(self) -> Syntax {
        if self == Self::Llir { Syntax::Llvm } else { Syntax::Mlir }
    }
}

/// One stage of one function.
pub struct StageListing {
    /// By rising numbers.
    pub lines: Vec<StageLine>,
    /// If not, an operation is given the instructions of its whole source line.
    pub is_tied_by_column: bool,
}

pub struct StageLine {
    line: ir::Line,
    /// Rising rows of the function. Operations of one expression share them.
    pub instructions: Vec<u32>,
}

impl StageLine {
    /// In the stage's file, from 1.
    pub fn number(&self) -> u32 {
        self.line.number
    }

    /// Without its references to locations.
    pub fn text(&self) -> &str {
        &self.line.text
    }

    /// The recorded path and line that it was compiled from, then each call that it was inlined into.
    pub fn chain(&self) -> impl Iterator<Item = (&str, u32)> {
        self.line.chain.iter().map(|position| (&*position.path, position.line))
    }

    /// Yields its text in typed pieces.
    pub fn tokens(&self, mut emit: impl FnMut(TokenKind, &str)) {
        ir::tokens(self.text(), |kind, text| emit(ptx_token_kind(kind, ""), text));
    }
}

impl Workspace {
    pub fn stage_beside(&self, image: &Image, stage: Stage) -> Option<&OtherFile> {
        self.file_beside(image, stage.extension()).filter(|file| file.what.is_text())
    }

    /// `None` unless the stage lies beside the function's image.
    pub fn stage(&self, function: &Function, stage: Stage) -> Result<Option<StageListing>, Error> {
        let Some(file) = self.stage_beside(function.module().image(), stage) else {
            return Ok(None);
        };
        let ptx = self.ptx(function).filter(|ptx| ptx.is_correlated() && ptx.has_source_lines());
        let chains = instruction_chains(function, ptx.as_ref());
        // Older releases of Triton write no inlined calls into the PTX.
        let has_calls = chains.iter().any(|chain| chain.len() > 1);
        let mut instructions = HashMap::<_, Vec<u32>>::new();
        for (row, chain) in (0..).zip(&chains) {
            if let Some(origin) = Origin::of(chain, has_calls) {
                instructions.entry(origin).or_default().push(row);
            }
        }
        let is_tied_by_column = ptx.is_some();
        let mut lines = Vec::new();
        for line in ir::parse(&decode_text(&file.read()?), stage.syntax()) {
            let column = |column| if is_tied_by_column { column } else { 0 };
            let chain =
                line.chain.iter().map(|at| (file_name(&at.path), at.line, column(at.column)));
            let origin = Origin::of(&Vec::from_iter(chain), has_calls);
            let rows = origin.and_then(|origin| instructions.get(&origin).cloned());
            lines.push(StageLine { line, instructions: rows.unwrap_or_default() });
        }
        Ok(Some(StageListing { lines, is_tied_by_column }))
    }
}

/// A file's name, a line and a column. The stages spell the folder in different ways.
type Position<'a> = (&'a str, u32, u32);

/// The two ends of an inline chain. The calls between them are not kept alike by every stage.
#[derive(PartialEq, Eq, Hash)]
struct Origin<'a> {
    innermost: Position<'a>,
    outermost: Option<Position<'a>>,
}

impl<'a> Origin<'a> {
    fn of(chain: &[Position<'a>], has_calls: bool) -> Option<Self> {
        Some(Self {
            innermost: *chain.first()?,
            outermost: chain.last().copied().filter(|_| has_calls),
        })
    }
}

/// Without the PTX, the line table gives the lines, and every column is 0.
fn instruction_chains<'a>(
    function: &'a Function,
    ptx: Option<&'a PtxView>,
) -> Vec<Vec<Position<'a>>> {
    let code = function.code();
    let chain = |offset| match ptx {
        Some(ptx) => {
            let positions =
                function.ptx_line(offset).into_iter().flat_map(|line| ptx.positions(line));
            positions.map(|(path, line, column)| (file_name(path), line, column)).collect()
        }
        None => {
            let frames = function.chain(function.chain_id(offset));
            frames.map(|frame| (file_name(frame.file), frame.line, 0)).collect()
        }
    };
    (0..code.unpadded_len()).map(|row| chain(code.offset_of(row))).collect()
}
