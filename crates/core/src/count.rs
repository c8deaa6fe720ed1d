//! Counts instructions over many functions. Threads count parts, and the parts are merged.

mod inlined;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use cubinscope_api::{CountRow, Counts, Location};

use self::inlined::InlineTree;
use crate::mix::{Opcodes, Pattern, Tally};
use crate::{Function, Workspace};

const NO_LINE: &str = "(no line info)";

/// What instructions are added up by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CountBy {
    Opcode,
    Class,
    /// The mangled name, over all images that hold it.
    Kernel,
    /// The innermost line of each chain.
    Line,
    /// The outermost.
    CallSite,
    /// The innermost function.
    Inlined,
}

/// A count in progress.
pub struct Count<'a> {
    workspace: &'a Workspace,
    by: CountBy,
    pattern: Option<&'a Pattern>,
    keyed: HashMap<String, u64>,
    lines: BTreeMap<Option<Location>, Tally>,
    tree: InlineTree,
    instructions: u64,
    undecoded: u64,
}

impl<'a> Count<'a> {
    /// Without a pattern, every instruction counts.
    pub fn new(workspace: &'a Workspace, by: CountBy, pattern: Option<&'a Pattern>) -> Self {
        Self {
            workspace,
            by,
            pattern,
            keyed: HashMap::new(),
            lines: BTreeMap::new(),
            tree: InlineTree::default(),
            instructions: 0,
            undecoded: 0,
        }
    }

    /// `within` has the rows to count, in order. Without it, all are.
    pub fn add(&mut self, function: &Function, within: Option<&[usize]>) {
        let opcodes = function.opcodes();
        let mut rows = match self.pattern {
            Some(pattern) => opcodes.matching(pattern),
            None => Vec::from_iter(0..opcodes.len()),
        };
        let mut undecoded = opcodes.undecoded();
        if let Some(within) = within {
            rows.retain(|row| within.binary_search(row).is_ok());
            undecoded.retain(|row| within.binary_search(row).is_ok());
        }
        self.instructions += rows.len() as u64;
        self.undecoded += undecoded.len() as u64;
        match self.by {
            CountBy::Opcode | CountBy::Class => {
                for (facts, count) in opcodes.tally(rows).iter() {
                    let key =
                        if self.by == CountBy::Class { facts.class_name() } else { &facts.text };
                    self.add_to(key, count);
                }
            }
            CountBy::Kernel => self.add_to(function.name(), rows.len() as u64),
            CountBy::Line | CountBy::CallSite => self.add_lines(function, &opcodes, &rows),
            CountBy::Inlined => {
                // A warp that has left is sampled on the padding after its `EXIT`.
                if self.pattern.is_none() && within.is_none() {
                    rows.extend(opcodes.len()..function.len());
                }
                self.tree.add(function, &rows, self.workspace.samples(function).as_deref());
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (key, count) in other.keyed {
            *self.keyed.entry(key).or_default() += count;
        }
        for (location, tally) in other.lines {
            self.lines.entry(location).or_default().add(&tally, 1);
        }
        self.tree.merge(other.tree);
        self.instructions += other.instructions;
        self.undecoded += other.undecoded;
    }

    pub fn finish(mut self) -> Counts {
        let tree = std::mem::take(&mut self.tree).into_calls();
        for call in &tree {
            self.add_to(
                call.function.as_deref().unwrap_or(inlined::UNNAMED),
                call.own.instructions,
            );
        }
        let mut rows = Vec::new();
        for (key, instructions) in self.keyed {
            rows.push(CountRow { key, instructions, ..CountRow::default() });
        }
        rows.sort_unstable_by(|one, other| one.key.cmp(&other.key));
        for (location, tally) in self.lines {
            let key = location.as_ref().map(|at| format!("{}:{}", at.file, at.line));
            rows.push(CountRow {
                key: key.unwrap_or(NO_LINE.to_owned()),
                instructions: tally.instructions(),
                location,
                accesses: Some(tally.accesses()),
            });
        }
        rows.sort_by_key(|row| Reverse(row.instructions));
        Counts { rows, instructions: self.instructions, undecoded: self.undecoded, tree }
    }

    fn add_to(&mut self, key: &str, count: u64) {
        match self.keyed.get_mut(key) {
            Some(sum) => *sum += count,
            None if count > 0 => drop(self.keyed.insert(key.to_owned(), count)),
            None => {}
        }
    }

    fn add_lines(&mut self, function: &Function, opcodes: &Opcodes, rows: &[usize]) {
        let (code, mut rows_by_line) = (function.code(), BTreeMap::<_, Vec<_>>::new());
        for &row in rows {
            let mut chain = function.chain(function.chain_id(code.offset_of(row)));
            let frame = if self.by == CountBy::CallSite { chain.last() } else { chain.next() };
            rows_by_line.entry(frame.map(|frame| (frame.line, frame.file))).or_default().push(row);
        }
        for (line, rows) in rows_by_line {
            let location = line.map(|(line, file)| Location { file: file.to_owned(), line });
            self.lines.entry(location).or_default().add(&opcodes.tally(rows), 1);
        }
    }
}
