//! MLIR's locations: `loc(#loc7)` after an operation, and `#loc7 = loc("k.py":12:13)` elsewhere.

use std::collections::HashMap;

use super::{Line, MOST_REFERENCES, Position, Positions, split_number, split_string};

pub(super) fn parse(text: &str) -> Vec<Line> {
    let aliases = text.lines().filter_map(alias).collect();
    let mut locations = Locations { aliases, positions: Positions::default(), budget: 0 };
    let mut lines: Vec<Line> = Vec::new();
    // For each operation whose region is open, its lines so far: `scf.if {`, then `} else {`.
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (whole, number) in text.lines().zip(1..) {
        if whole.trim().is_empty() || alias(whole).is_some() {
            continue;
        }
        let (text, location) = without_locations(whole.trim_end());
        let chain = location.map(|location| locations.chain(location)).unwrap_or_default();
        let closes = text.trim_start().starts_with('}');
        let mut own_lines = if closes { open.pop().unwrap_or_default() } else { Vec::new() };
        if text.ends_with('{') {
            own_lines.push(lines.len());
            open.push(own_lines);
        } else {
            // An operation with regions has its location at the end of the last.
            own_lines.into_iter().for_each(|index| lines[index].chain.clone_from(&chain));
        }
        lines.push(Line { number, text, chain });
    }
    lines
}

/// The name and the location of `#name = loc(location)`.
fn alias(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix('#')?.split_once(" = loc(")
}

/// Takes every ` loc(…)` out. One that ends the line is the operation's own, and the others are its arguments'.
fn without_locations(mut rest: &str) -> (String, Option<&str>) {
    let mut text = String::new();
    while let Some((before, inside)) = rest.split_once(" loc(")
        && let Some(end) = closing_parenthesis(inside)
    {
        text += before;
        rest = &inside[end + 1..];
        if rest.is_empty() {
            return (text, Some(inside));
        }
    }
    (text + rest, None)
}

fn closing_parenthesis(text: &str) -> Option<usize> {
    let (mut depth, mut in_string) = (0_usize, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'(' => depth += 1,
            b')' if depth == 0 => return Some(index),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

struct Locations<'a> {
    aliases: HashMap<&'a str, &'a str>,
    positions: Positions<'a>,
    budget: usize,
}

impl<'a> Locations<'a> {
    fn chain(&mut self, location: &'a str) -> Vec<Position> {
        let mut chain = Vec::new();
        self.budget = MOST_REFERENCES;
        if self.read(location, &mut chain).is_none() {
            chain.clear();
        }
        chain
    }

    /// Adds the positions of the location that `text` starts with, and returns what follows it.
    fn read(&mut self, text: &'a str, chain: &mut Vec<Position>) -> Option<&'a str> {
        self.budget = self.budget.checked_sub(1)?;
        if let Some(rest) = text.strip_prefix('#') {
            let end = rest.find([' ', ',', ')', ']'])?;
            self.read(self.aliases.get(&rest[..end])?, chain)?;
            return Some(&rest[end..]);
        }
        if let Some(callee) = text.strip_prefix("callsite(") {
            let caller = self.read(callee, chain)?.strip_prefix(" at ")?;
            return self.read(caller, chain)?.strip_prefix(')');
        }
        if let Some(parts) = text.strip_prefix("fused[") {
            // Several operations became one, and the later stages keep the first's position.
            let mut rest = self.read(parts, chain)?;
            while let Some(next) = rest.strip_prefix(", ") {
                rest = self.read(next, &mut Vec::new())?;
            }
            return rest.strip_prefix(']');
        }
        if let Some(rest) = text.strip_prefix("unknown") {
            return Some(rest);
        }
        let (string, rest) = split_string(text)?;
        if let Some(rest) = rest.strip_prefix(':') {
            let (line, rest) = split_number(rest)?;
            let (column, rest) = split_number(rest.strip_prefix(':')?)?;
            chain.extend(self.positions.at("", string, line, column));
            return Some(rest);
        }
        // The string is a variable's name, which may have a location.
        match rest.strip_prefix('(') {
            Some(named) => self.read(named, chain)?.strip_prefix(')'),
            None => Some(rest),
        }
    }
}
