//! Lines and their scopes. A variable is declared in the innermost scope that holds all its uses.

use std::fmt::Write;

use super::Printer;
use crate::{Listing, Statement};

const INDENT: &str = "    ";
pub(super) const FOR: &str = "for (";
pub(super) const TIE: &str = "tie(";
/// About what most functions need.
const CHARACTERS_PER_ROW: usize = 16;
const NO_LINE: u32 = u32::MAX;
/// Declarations are packed into lines of up to so many characters.
pub(super) const PAGE_WIDTH: usize = 100;

struct Line {
    start: usize,
    scope: usize,
    is_label: bool,
    /// The variable that it assigns to.
    defines: Option<usize>,
    /// Or those in its `tie`.
    ties: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Scope {
    parent: usize,
    depth: usize,
    /// The line that begins the statement which it is part of.
    statement: usize,
}

pub(super) struct Lines {
    pub text: String,
    lines: Vec<Line>,
    scopes: Vec<Scope>,
    scope: usize,
    /// The line that stands for each row.
    owners: Vec<u32>,
}

/// Where a variable is used.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    scope: usize,
    first_line: usize,
    last_line: usize,
}

impl Lines {
    pub fn new(rows: usize) -> Self {
        let file = Scope { parent: 0, depth: 0, statement: 0 };
        Self {
            text: String::with_capacity(rows * CHARACTERS_PER_ROW),
            lines: Vec::with_capacity(rows / 2),
            scopes: vec![file],
            scope: 0,
            owners: vec![NO_LINE; rows],
        }
    }

    /// Starts a line, and gives its index.
    pub fn begin(&mut self) -> usize {
        self.lines.push(Line {
            start: self.text.len(),
            scope: self.scope,
            is_label: false,
            defines: None,
            ties: Vec::new(),
        });
        self.lines.len() - 1
    }

    pub fn current(&self) -> usize {
        self.lines.len() - 1
    }

    pub fn begin_label(&mut self) {
        let line = self.begin();
        self.lines[line].is_label = true;
    }

    pub fn whole(&mut self, text: &str) {
        self.begin();
        self.text += text;
    }

    pub fn enter(&mut self, statement: usize) {
        let depth = self.scopes[self.scope].depth + 1;
        self.scopes.push(Scope { parent: self.scope, depth, statement });
        self.scope = self.scopes.len() - 1;
    }

    pub fn leave(&mut self) {
        self.scope = self.scopes[self.scope].parent;
    }

    /// How many characters the current line has.
    pub fn column(&self) -> usize {
        self.text.len() - self.lines.last().map_or(0, |line| line.start)
    }

    pub fn note_row(&mut self, row: usize) {
        if let Some(owner @ &mut NO_LINE) = self.owners.get_mut(row) {
            *owner = self.lines.len() as u32 - 1;
        }
    }

    /// What comes next assigns to this variable. Only at the start of a line can that declare it.
    pub fn note_definition(&mut self, variable: usize) {
        if let Some(line) = self.lines.last_mut().filter(|line| line.start == self.text.len()) {
            line.defines = Some(variable);
        }
    }

    pub fn note_tie(&mut self, variables: Vec<usize>) {
        let line = self.current();
        self.lines[line].ties = variables;
    }

    /// Widens an extent to the current line.
    pub fn extend(&self, extent: Option<Extent>) -> Extent {
        let last_line = self.current();
        let Some(Extent { mut scope, first_line, .. }) = extent else {
            return Extent { scope: self.scope, first_line: last_line, last_line };
        };
        // Scopes are numbered in the order of the text, so an outer one has a lower number.
        let mut other = self.scope;
        while scope != other {
            let inner = if scope > other { &mut scope } else { &mut other };
            *inner = self.scopes[*inner].parent;
        }
        Extent { scope, first_line, last_line }
    }

    /// Whether a variable starts in the head of a `for`, and is not needed after it.
    fn is_counter(&self, name: &str, extent: Extent) -> bool {
        let line = &self.lines[extent.first_line];
        let rest =
            self.text[line.start..].strip_prefix(FOR).and_then(|rest| rest.strip_prefix(name));
        rest.is_some_and(|rest| rest.starts_with(" = "))
            && self.lines[extent.first_line + 1..=extent.last_line]
                .iter()
                .all(|it| it.scope > line.scope)
    }

    /// The line before which a variable is declared. With `at_top`, that is its function's first.
    fn anchor(&self, extent: Extent, at_top: bool) -> usize {
        let (mut line, mut scope) = (extent.first_line, self.lines[extent.first_line].scope);
        while scope > extent.scope || at_top && scope > 0 {
            line = self.scopes[scope].statement;
            scope = self.scopes[scope].parent;
        }
        line + usize::from(at_top)
    }
}

impl Printer<'_> {
    pub(super) fn finish(mut self) -> Listing {
        let (lines, variables) = (&self.lines, &self.names.variables);
        // C++ lets no `goto` pass a declaration, and a cycle that is no loop has no scope.
        let at_top =
            self.is_compilable && self.listing.gotos > 0 || self.values.dominance.has_irreducible();
        let mut is_declared_inline = vec![false; lines.lines.len()];
        let (mut apart, mut counters) = (Vec::new(), Vec::new());
        for (index, variable) in variables.iter().enumerate() {
            let Some(extent) = variable.extent.filter(|_| !variable.is_parameter) else { continue };
            let anchor = lines.anchor(extent, at_top);
            let Line { defines, ties, scope, .. } = &lines.lines[extent.first_line];
            let starts_here = |&tied: &usize| {
                variables[tied]
                    .extent
                    .is_some_and(|it| (it.first_line, it.scope) == (anchor, *scope))
            };
            let is_defined =
                *defines == Some(index) || ties.contains(&index) && ties.iter().all(starts_here);
            if !at_top && anchor == extent.first_line && lines.is_counter(&variable.name, extent) {
                counters.push((anchor, variable.ty));
            } else if !at_top && anchor == extent.first_line && is_defined {
                is_declared_inline[anchor] = true;
            } else {
                apart.push((anchor, variable.ty.to_string(), index));
            }
        }
        apart.sort_unstable();
        // Variables are in the order of the text, and so are these.
        let mut counters = counters.into_iter().peekable();
        let mut text = String::with_capacity(lines.text.len() * 3 / 2);
        let (mut numbers, mut number) = (Vec::with_capacity(lines.lines.len()), 0);
        let mut groups = apart.chunk_by(|a, b| (a.0, &a.1) == (b.0, &b.1)).peekable();
        for (at, line) in lines.lines.iter().enumerate() {
            let depth = lines.scopes[line.scope].depth;
            while let Some(group) = groups.next_if(|group| group[0].0 == at) {
                let names: Vec<_> = group.iter().map(|it| &*variables[it.2].name).collect();
                number += declare(&mut text, depth, &group[0].1, &names, self.is_compilable);
            }
            let end = lines.lines.get(at + 1).map_or(lines.text.len(), |next| next.start);
            if end > line.start {
                text.extend(std::iter::repeat_n(INDENT, depth - usize::from(line.is_label)));
            }
            let own = &lines.text[line.start..end];
            let _ = match (is_declared_inline[at], line.defines) {
                (true, Some(variable)) => {
                    write!(text, "{} ", variables[variable].ty).and_then(|()| text.write_str(own))
                }
                (true, None) if let Some((tie, rest)) = own.split_once(')') => {
                    write!(text, "auto [{}]{rest}", &tie[TIE.len()..])
                }
                _ if let Some((_, ty)) = counters.next_if(|it| it.0 == at) => {
                    write!(text, "{FOR}{ty} {}", &own[FOR.len()..])
                }
                _ => text.write_str(own),
            };
            text.push('\n');
            number += 1;
            numbers.push(number);
        }
        self.listing.statements = self.tie_rows(&numbers);
        Listing { text, ..self.listing }
    }

    /// An instruction that left no trace of its own, such as a move, goes with the first that read it.
    fn tie_rows(&mut self, numbers: &[u32]) -> Vec<Statement> {
        let owners = &mut self.lines.owners;
        for (row, reader) in self.program.readers.iter().enumerate().rev() {
            if let (NO_LINE, Some(reader)) = (owners[row], *reader) {
                owners[row] = owners[reader as usize];
            }
        }
        let mut counts = vec![0; numbers.len()];
        owners.iter().filter(|&&owner| owner != NO_LINE).for_each(|&it| counts[it as usize] += 1);
        let mut rows: Vec<_> = counts.into_iter().map(Vec::with_capacity).collect();
        for (row, &owner) in (0..).zip(&*owners).filter(|owned| *owned.1 != NO_LINE) {
            rows[owner as usize].push(row);
        }
        let owning = numbers.iter().zip(rows).filter(|(_, rows)| !rows.is_empty());
        owning.map(|(&line, rows)| Statement { line, rows }).collect()
    }
}

/// Gives the number of lines. For nvcc each starts as zero, since it may be read in part.
fn declare(text: &mut String, depth: usize, ty: &str, names: &[&str], zeroes: bool) -> u32 {
    let (stem, star) = ty.strip_suffix('*').map_or((ty, ""), |stem| (stem, "*"));
    let mut count = 0;
    let mut names = names.iter().peekable();
    while names.peek().is_some() {
        let start = text.len();
        text.extend(std::iter::repeat_n(INDENT, depth));
        *text += stem;
        let mut separator = " ";
        while let Some(name) =
            names.next_if(|_| separator == " " || text.len() - start < PAGE_WIDTH - 8)
        {
            text.extend([separator, star, name, if zeroes { "{}" } else { "" }]);
            separator = ", ";
        }
        *text += ";\n";
        count += 1;
    }
    count
}
