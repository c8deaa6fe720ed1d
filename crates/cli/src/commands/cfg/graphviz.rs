//! A function's control flow in Graphviz's language, with a cluster for each loop.

use std::fmt::Write;

use anyhow::Result;
use cubinscope_api::words::{file_name, printable};
use cubinscope_core::names::shorten;
use cubinscope_core::{Function, Transfer, demangle};

use crate::selection::Page;
use crate::sources::Sources;
use crate::text::{Style, Text};

/// Graphviz refuses a string of 16 kB, and a node that is wider than 65,535 points.
const LONGEST_LINE: usize = 240;

pub fn write(function: &Function, sources: &Sources, brief: bool, page: &mut Page) -> Result<()> {
    let graph = function.flow().graph();
    let arch = function.module().target();
    let mut title = format!("{}  {arch}", demangle(function.name()));
    if function.flow().unsure_rows().next().is_some() {
        title += "  (unsure: it has unknown words, or jumps to unknown places)";
    }
    quote(page.item()?.raw("digraph \""), function.name()).raw("\" {\n  label=\"");
    quote(page, &title).raw("\";\n  labelloc=t;\n  fontname=monospace;\n");
    page.raw("  node [shape=box, fontname=monospace, fontsize=10];\n");
    page.raw("  edge [fontname=monospace, fontsize=10];\n");
    for (index, block) in graph.blocks().iter().enumerate().filter(|(_, block)| !block.is_padding) {
        page.raw("  b").number(index).raw(" [label=\"");
        write_label(function, block.rows.clone(), sources, brief, page);
        page.raw(if block.is_reachable { "\"];\n" } else { "\", style=dotted];\n" });
        let last = block.rows.end - 1;
        for &next in &block.successors {
            let is_taken = function.flow().transfer(last)
                == Transfer::Jump(graph.blocks()[next].rows.start as u32);
            let label = if is_taken && block.successors.len() > 1 { " [label=taken]" } else { "" };
            page.raw("  b").number(index).raw(" -> b").number(next).raw(label).raw(";\n");
        }
        if let Some(callee) = block.callee {
            page.raw("  b").number(index).raw(" -> b");
            page.number(graph.routines()[callee].blocks.start)
                .raw(" [label=call, style=dashed];\n");
        }
        page.pass_on()?;
    }
    write_loops(function, page);
    page.raw("}\n");
    Ok(())
}

fn write_label(
    function: &Function,
    rows: std::ops::Range<usize>,
    sources: &Sources,
    brief: bool,
    text: &mut Text,
) {
    let (code, mut line) = (function.code(), String::new());
    match function.labels().at(rows.start) {
        Some(label) => quote(text, &label.name),
        None => text.put(Style::Plain, format_args!("{:04x}", code.offset_of(rows.start))),
    };
    text.raw(":\\l");
    // With the instructions, a line is named again each time that the code comes back to it.
    let mut shown = std::collections::HashSet::new();
    for (row, instruction) in rows.filter_map(|row| Some((row, code.get(row)?))) {
        if let Some(frame) = function.chain(function.chain_id(instruction.offset())).next()
            && !shown.contains(&(frame.file, frame.line))
        {
            if !brief {
                shown.clear();
            }
            shown.insert((frame.file, frame.line));
            let (file, words) = (file_name(frame.file), sources.line(frame.file, frame.line));
            let words = words.unwrap_or_default();
            quote(text, format!("{file}:{}  {words}", frame.line).trim_end()).raw("\\l");
        }
        if !brief {
            line.clear();
            let _ = write!(line, "  {:04x}  ", instruction.offset());
            function.tokens(row, &instruction, |_, piece, _| line += piece);
            quote(text, &line).raw("\\l");
        }
    }
}

fn write_loops(function: &Function, text: &mut Text) {
    let loops = function.flow().graph().loops();
    let (mut inner, mut pending) = (vec![Vec::new(); loops.len()], Vec::new());
    for (index, found) in loops.iter().enumerate().rev() {
        found.parent.map_or(&mut pending, |parent| &mut inner[parent]).push(Some(index));
    }
    // `None` closes the cluster that is open.
    while let Some(next) = pending.pop() {
        let Some(index) = next else {
            text.raw("  }\n");
            continue;
        };
        text.raw("  subgraph cluster_").number(index).raw(" {\n    label=\"loop, depth ");
        text.number(loops[index].depth).raw("\";\n   ");
        for &block in &loops[index].blocks {
            text.raw(" b").number(block).raw(";");
        }
        text.newline();
        pending.push(None);
        pending.append(&mut inner[index]);
    }
}

/// Appends a line of text from a file so that it stays inside a quoted string, and is drawn as it is.
fn quote<'a>(text: &'a mut Text, words: &str) -> &'a mut Text {
    let plain = shorten(&printable(words), LONGEST_LINE);
    text.raw(&plain.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_end_its_string() {
        let mut text = Text::new(false);
        quote(&mut text, "a\\\"]; &lt;\n");
        assert_eq!(text.as_bytes(), br#"a\\\"]; &amp;lt;\\n"#);
    }
}
