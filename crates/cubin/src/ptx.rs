//! PTX text: its lines, its functions, and the source lines that its `.loc` directives name.

mod statement;
mod token;

use std::collections::HashMap;
use std::ops::Range;

pub use statement::Statement;
pub use token::{TokenKind, tokens};

use crate::LONGEST_NAME;

/// Longer chains are cut, so that walking one for each line or instruction stays linear.
pub(crate) const DEEPEST_INLINING: usize = 256;

/// One PTX module. Lines are numbered from 1, as `nvdisasm -gp` numbers them.
pub struct Ptx {
    text: String,
    line_starts: Vec<u32>,
    functions: Vec<Function>,
    by_name: HashMap<String, usize>,
    files: HashMap<u32, String>,
    locs: Vec<Loc>,
}

/// A function with a body.
pub struct Function {
    /// Mangled.
    pub name: String,
    pub is_kernel: bool,
    /// From its header to its closing brace.
    pub lines: Range<u32>,
}

/// A `.loc` directive, which holds until the next one or the end of the function.
struct Loc {
    ptx_line: u32,
    file: u32,
    line: u32,
    column: u32,
    caller: Option<usize>,
}

impl Ptx {
    pub fn parse(mut text: String) -> Self {
        text.truncate(text.trim_end_matches('\0').len());
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end as u32 + 1);
        let mut line_starts: Vec<u32> = [0].into_iter().chain(breaks).collect();
        line_starts.pop_if(|&mut start| start as usize == text.len());
        let mut outline = Outline::default();
        for (line, number) in text.lines().zip(1..) {
            outline.line(line, number);
        }
        let Outline { functions, files, locs, .. } = outline;
        let by_name = functions
            .iter()
            .enumerate()
            .map(|(index, function)| (function.name.clone(), index))
            .collect();
        Self { text, line_starts, functions, by_name, files, locs }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// A line without its ending, or nothing if there is no such line.
    pub fn line(&self, number: u32) -> &str {
        let start = self.line_starts.get((number as usize).wrapping_sub(1));
        start.and_then(|&start| self.text[start as usize..].lines().next()).unwrap_or_default()
    }

    /// In the order of the text.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    pub fn function_named(&self, name: &str) -> Option<&Function> {
        Some(&self.functions[*self.by_name.get(name)?])
    }

    /// The function that a line lies in.
    pub fn function_at(&self, line: u32) -> Option<&Function> {
        let after = self.functions.partition_point(|function| function.lines.start <= line);
        self.functions[..after].last().filter(|function| function.lines.contains(&line))
    }

    /// Whether any `.loc` ties the text to its source.
    pub fn has_source_lines(&self) -> bool {
        !self.locs.is_empty()
    }

    /// The path and line that a line was compiled from, then each call that it was inlined into.
    pub fn chain(&self, line: u32) -> impl Iterator<Item = (&str, u32)> {
        self.positions(line).map(|(path, line, _column)| (path, line))
    }

    /// The same, with the columns.
    pub fn positions(&self, line: u32) -> impl Iterator<Item = (&str, u32, u32)> {
        let start = self.function_at(line).map_or(u32::MAX, |function| function.lines.start);
        let latest = self.locs[..self.locs.partition_point(|loc| loc.ptx_line <= line)].last();
        std::iter::successors(latest.filter(|loc| loc.ptx_line >= start), |loc| {
            Some(&self.locs[loc.caller?])
        })
        .take(DEEPEST_INLINING)
        .filter(|loc| loc.line != 0)
        .filter_map(|loc| Some((self.files.get(&loc.file)?.as_str(), loc.line, loc.column)))
    }
}

/// Finds functions and debug directives in one pass, without parsing instructions.
#[derive(Default)]
struct Outline {
    functions: Vec<Function>,
    files: HashMap<u32, String>,
    locs: Vec<Loc>,
    /// The latest `.loc` for each file, line and column, which is what an `inlined_at` refers to.
    latest_loc: HashMap<[u32; 3], usize>,
    open: Option<Function>,
    braces: u32,
    parentheses: u32,
    in_comment: bool,
}

impl Outline {
    fn line(&mut self, mut line: &str, number: u32) {
        if self.in_comment {
            let Some((_, rest)) = line.split_once("*/") else { return };
            (line, self.in_comment) = (rest, false);
        }
        let line = line.trim_ascii_start();
        let directive = |name| line.strip_prefix(name).filter(|rest| rest.starts_with([' ', '\t']));
        if let Some(operands) = directive(".loc") {
            self.loc(operands, number);
        } else if let Some(operands) = directive(".file") {
            self.file(operands);
        } else if self.braces == 0 || line.contains(['{', '}', '*']) {
            tokens(line, |kind, text| self.token(kind, text, number));
        }
    }

    fn token(&mut self, kind: TokenKind, text: &str, number: u32) {
        match kind {
            TokenKind::Comment => self.in_comment = text.starts_with("/*") && !text.ends_with("*/"),
            TokenKind::Punctuation => {
                for mark in text.bytes() {
                    self.punctuation(mark, number);
                }
            }
            _ if self.braces > 0 => {}
            TokenKind::Directive if matches!(text, ".entry" | ".func") => {
                self.open = Some(Function {
                    name: String::new(),
                    is_kernel: text == ".entry",
                    lines: number..number,
                });
                self.parentheses = 0;
            }
            // A return value is declared in parentheses before the name.
            TokenKind::Name | TokenKind::Mnemonic
                if self.parentheses == 0 && text.len() <= LONGEST_NAME =>
            {
                if let Some(function) =
                    self.open.as_mut().filter(|function| function.name.is_empty())
                {
                    function.name = text.to_owned();
                }
            }
            _ => {}
        }
    }

    fn punctuation(&mut self, mark: u8, number: u32) {
        match (mark, self.braces) {
            (b'{', _) => self.braces += 1,
            (b'}', 1) => {
                self.braces = 0;
                let closed = self
                    .open
                    .take()
                    .map(|open| Function { lines: open.lines.start..number + 1, ..open });
                self.functions.extend(closed);
            }
            (b'}', 2..) => self.braces -= 1,
            (b'(', 0) => self.parentheses += 1,
            (b')', 0) => self.parentheses = self.parentheses.saturating_sub(1),
            // A declaration without a body.
            (b';', 0) => self.open = None,
            _ => {}
        }
    }

    /// `.loc FILE LINE COLUMN[, function_name LABEL, inlined_at FILE LINE COLUMN]`
    fn loc(&mut self, operands: &str, ptx_line: u32) {
        let position = |text: &str| {
            let mut numbers = text
                .split([' ', '\t', ','])
                .filter(|word| !word.is_empty())
                .map(|word| word.parse().ok());
            Some([numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)])
        };
        let Some(own @ [file, line, column]) = position(operands) else { return };
        let caller =
            operands.split_once("inlined_at").and_then(|(_, call)| position(call)).map(|call| {
                self.latest_loc.get(&call).copied().unwrap_or_else(|| {
                    let [file, line, column] = call;
                    self.locs.push(Loc { ptx_line, file, line, column, caller: None });
                    self.locs.len() - 1
                })
            });
        self.latest_loc.insert(own, self.locs.len());
        self.locs.push(Loc { ptx_line, file, line, column, caller });
    }

    /// `.file NUMBER "PATH"[, TIME, SIZE]`, where clang writes the directory as a string of its own.
    fn file(&mut self, operands: &str) {
        let mut parts = operands.split('"');
        if let Some(Ok(number)) = parts.next().map(|number| number.trim().parse())
            && operands.len() <= LONGEST_NAME
        {
            let path = parts.step_by(2).collect::<Vec<_>>().join("/");
            self.files.insert(number, crate::paths::unescape(&path));
        }
    }
}
