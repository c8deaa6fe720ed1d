//! One function, with what ties its source, PTX and SASS together.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use cubinscope_protocol::FunctionId;

use crate::memo::Memo;
use cubinscope_core::{Error, Function, PtxView, Workspace};

/// One function, with what ties its source, PTX and SASS together.
pub struct View {
    pub id: FunctionId,
    pub listing: Function,
    pub ptx: Option<PtxView>,
    /// The recorded paths of its code, its own first.
    pub files: Vec<String>,
    /// The number of instructions before the padding.
    pub length: usize,
    /// Each chain once. The first is empty.
    chains: Vec<Vec<Step>>,
    /// By instruction.
    pub(crate) ties: Vec<Tie>,
    /// The PTX lines that are worth showing, each with its chain.
    pub(crate) ptx_lines: Vec<(u32, ChainId)>,
    /// By file and line: the instructions that a line became, inlined calls included. It may have only PTX.
    lines: BTreeMap<(u32, u32), Vec<u32>>,
    /// The features' own data on this function.
    pub(crate) memo: Memo,
}

/// A row of one of the panes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    /// `file` is an index into [`View::files`].
    Source {
        file: u32,
        line: u32,
    },
    Ptx {
        line: u32,
    },
    /// `index` is a row of the [`Function`].
    Sass {
        index: usize,
        offset: u32,
    },
}

pub(crate) type ChainId = u32;

/// Where an instruction came from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tie {
    pub chain: ChainId,
    pub ptx_line: Option<u32>,
}

/// One link of an inline chain.
#[derive(Clone)]
pub(crate) struct Step {
    pub file: u32,
    pub line: u32,
    /// Mangled.
    pub function: Option<Rc<str>>,
}

impl View {
    pub(crate) fn new(workspace: &Workspace, id: FunctionId) -> Result<Self, Error> {
        let listing = workspace.function(id.image as usize, id.index as usize)?;
        let ptx = workspace.ptx(&listing);
        let length = listing.code().unpadded_len();
        let mut chains = Chains::new();
        let ties = tie_instructions(&listing, length, ptx.as_ref(), &mut chains);
        let ptx_lines =
            ptx.as_ref().map(|ptx| tie_ptx(ptx, &ties, &mut chains)).unwrap_or_default();

        let mut lines = BTreeMap::<_, Vec<_>>::new();
        for (index, tie) in (0..).zip(&ties) {
            for step in &chains.all[tie.chain as usize] {
                let instructions = lines.entry((step.file, step.line)).or_default();
                // A recursive template can name one line twice in a chain.
                if instructions.last() != Some(&index) {
                    instructions.push(index);
                }
            }
        }
        for step in chains.all.iter().flatten() {
            lines.entry((step.file, step.line)).or_default();
        }
        let Chains { all: chains, files, .. } = chains;
        Ok(Self {
            id,
            listing,
            ptx,
            files,
            length,
            chains,
            ties,
            ptx_lines,
            lines,
            memo: Memo::default(),
        })
    }

    /// The instructions that a row stands for, as rising rows of the [`Function`]. A source line has those
    /// that were inlined there too.
    pub fn instructions(&self, spot: Spot) -> Vec<usize> {
        let rows = |found: Option<&Vec<u32>>| {
            found.into_iter().flatten().map(|&row| row as usize).collect()
        };
        match spot {
            Spot::Source { file, line } => rows(self.lines.get(&(file, line))),
            Spot::Ptx { line } => rows(self.memo.get(|| ByPtxLine::new(&self.ties)).0.get(&line)),
            Spot::Sass { index, .. } => vec![index],
        }
    }

    /// The lines of a file that became PTX or SASS in this function, in rising order.
    pub fn lines_with_code(&self, file: u32) -> impl DoubleEndedIterator<Item = u32> {
        self.lines.range((file, 0)..=(file, u32::MAX)).map(|(key, _)| key.1)
    }

    pub(crate) fn chain(&self, id: ChainId) -> &[Step] {
        &self.chains[id as usize]
    }

    /// Where a row of PTX or SASS came from, innermost first.
    pub(crate) fn chain_of(&self, spot: Spot) -> &[Step] {
        self.chain(match spot {
            Spot::Source { .. } => 0,
            Spot::Ptx { line } => {
                let found = self.ptx_lines.binary_search_by_key(&line, |entry| entry.0);
                found.map_or(0, |row| self.ptx_lines[row].1)
            }
            Spot::Sass { index, .. } => self.ties[index].chain,
        })
    }

    /// The innermost line of `file` that a row came from.
    pub(crate) fn line_in(&self, file: u32, spot: Spot) -> Option<u32> {
        match spot {
            Spot::Source { line, .. } => Some(line),
            _ => Some(self.chain_of(spot).iter().find(|step| step.file == file)?.line),
        }
    }
}

struct ByPtxLine(HashMap<u32, Vec<u32>>);

impl ByPtxLine {
    fn new(ties: &[Tie]) -> Self {
        let mut instructions = HashMap::<_, Vec<_>>::new();
        for (index, line) in (0..).zip(ties).filter_map(|(index, tie)| Some((index, tie.ptx_line?)))
        {
            instructions.entry(line).or_default().push(index);
        }
        Self(instructions)
    }
}

#[derive(Default)]
struct Chains {
    all: Vec<Vec<Step>>,
    files: Vec<String>,
    file_numbers: HashMap<String, u32>,
}

impl Chains {
    fn new() -> Self {
        Self { all: vec![Vec::new()], ..Self::default() }
    }

    fn add<'a>(
        &mut self,
        frames: impl Iterator<Item = (&'a str, u32, Option<Rc<str>>)>,
    ) -> ChainId {
        // From the outside in, so that the function's own file gets the first number.
        let frames: Vec<_> = frames.collect();
        let step = |(path, line, function)| Step { file: self.file_number(path), line, function };
        let mut steps: Vec<_> = frames.into_iter().rev().map(step).collect();
        if steps.is_empty() {
            return 0;
        }
        steps.reverse();
        self.all.push(steps);
        self.all.len() as ChainId - 1
    }

    fn file_number(&mut self, path: &str) -> u32 {
        self.file_numbers.get(path).copied().unwrap_or_else(|| {
            self.file_numbers.insert(path.to_owned(), self.files.len() as u32);
            self.files.push(path.to_owned());
            self.files.len() as u32 - 1
        })
    }
}

fn tie_instructions(
    listing: &Function,
    length: usize,
    ptx: Option<&PtxView>,
    chains: &mut Chains,
) -> Vec<Tie> {
    let (mut known, mut names) = (HashMap::new(), HashMap::<&str, Rc<str>>::new());
    let is_correlated = ptx.is_some_and(PtxView::is_correlated);
    let code = listing.code();
    let tie = |index| {
        let offset = code.offset_of(index);
        let id = listing.chain_id(offset);
        let chain = *known.entry(id).or_insert_with(|| {
            chains.add(listing.chain(id).map(|frame| {
                let name = frame
                    .function
                    .map(|name| names.entry(name).or_insert_with(|| name.into()).clone());
                (frame.file, frame.line, name)
            }))
        });
        Tie { chain, ptx_line: listing.ptx_line(offset).filter(|_| is_correlated) }
    };
    let mut ties: Vec<_> = (0..length).map(tie).collect();
    ties.resize(code.len(), Tie::default());
    ties
}

/// Leaves out blank lines and `.loc` directives, which say nothing that the colours do not.
fn tie_ptx(ptx: &PtxView, ties: &[Tie], chains: &mut Chains) -> Vec<(u32, ChainId)> {
    let is_shown = |&number: &u32| {
        !matches!(ptx.line(number).split_ascii_whitespace().next(), None | Some(".loc"))
    };
    let mut lines: Vec<_> = ptx.numbers().filter(is_shown).map(|number| (number, 0)).collect();
    let is_statement = |number| {
        let line = ptx.line(number).trim_ascii_start();
        line.contains(';') && !line.starts_with(['.', '/'])
    };
    if ptx.has_source_lines() {
        let mut known = HashMap::new();
        for (number, chain) in lines.iter_mut().filter(|(number, _)| is_statement(*number)) {
            *chain =
                *known.entry(ptx.chain(*number).collect::<Vec<_>>()).or_insert_with_key(|frames| {
                    chains.add(frames.iter().map(|&(path, line)| (path, line, None)))
                });
        }
        return lines;
    }
    // A cubin's own copy has blank lines in place of `.loc`. The lines between two blanks share a source
    // line, and the instructions that were made of them say which.
    let mut votes = HashMap::<u32, Vec<ChainId>>::new();
    for tie in ties.iter().filter(|tie| tie.chain != 0) {
        if let Some(line) = tie.ptx_line {
            votes.entry(line).or_default().push(tie.chain);
        }
    }
    for run in lines.chunk_by_mut(|above, below| above.0 + 1 == below.0) {
        let mut cast: Vec<_> =
            run.iter().filter_map(|(number, _)| votes.get(number)).flatten().collect();
        cast.sort_unstable();
        let winner =
            cast.chunk_by(PartialEq::eq).max_by_key(|same| same.len()).map_or(0, |same| *same[0]);
        for (_, chain) in run.iter_mut().filter(|(number, _)| is_statement(*number)) {
            *chain = winner;
        }
    }
    lines
}
