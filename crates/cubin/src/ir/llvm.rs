//! LLVM's locations: `!dbg !7` after an instruction, and `!7 = !DILocation(line: 12, …)` at the end.

use std::collections::HashMap;
use std::iter;

use super::{Line, MOST_REFERENCES, Position, Positions, split_number, split_string};

pub(super) fn parse(text: &str) -> Vec<Line> {
    let nodes: HashMap<u32, Node> = text.lines().filter_map(Node::defined_by).collect();
    let mut positions = Positions::default();
    let mut lines = Vec::new();
    for (whole, number) in text.lines().zip(1..) {
        if whole.trim().is_empty() || Node::defined_by(whole).is_some() {
            continue;
        }
        let (text, location) = without_location(whole.trim_end());
        let calls = iter::successors(location.and_then(|location| nodes.get(&location)), |node| {
            nodes.get(&node.inlined_at?)
        });
        let chain =
            calls.take(MOST_REFERENCES).filter_map(|at| at.position(&nodes, &mut positions));
        lines.push(Line { number, text, chain: chain.collect() });
    }
    lines
}

fn without_location(line: &str) -> (String, Option<u32>) {
    if let Some((before, reference)) = line.rsplit_once(" !dbg !")
        && let Some((location, after)) = split_number(reference)
    {
        return (format!("{}{after}", before.trim_end_matches(',')), Some(location));
    }
    (line.to_owned(), None)
}

/// The fields of a node of debug information that lead to a position.
struct Node<'a> {
    line: Option<u32>,
    column: Option<u32>,
    scope: Option<u32>,
    inlined_at: Option<u32>,
    file: Option<u32>,
    filename: Option<&'a str>,
    directory: Option<&'a str>,
}

impl<'a> Node<'a> {
    fn defined_by(line: &'a str) -> Option<(u32, Self)> {
        let (number, rest) = split_number(line.strip_prefix('!')?)?;
        let fields =
            rest.strip_prefix(" = ")?.trim_start_matches("distinct ").strip_prefix("!DI")?;
        let after = |key: &str| Some(fields.split_once(key)?.1);
        let integer = |key| Some(split_number(after(key)?)?.0);
        let string = |key| Some(split_string(after(key)?)?.0);
        let node = Self {
            line: integer("line: "),
            column: integer("column: "),
            scope: integer("scope: !"),
            inlined_at: integer("inlinedAt: !"),
            file: integer("file: !"),
            filename: string("filename: "),
            directory: string("directory: "),
        };
        Some((number, node))
    }

    /// A function names its file itself, and a location through its scope.
    fn position(&self, nodes: &HashMap<u32, Self>, all: &mut Positions<'a>) -> Option<Position> {
        let file = nodes.get(&self.file.or_else(|| nodes.get(&self.scope?)?.file)?)?;
        all.at(file.directory?, file.filename?, self.line?, self.column.unwrap_or(0))
    }
}
