//! The tree of inlined functions, as an indented table.

use cubinscope_api::InlinedCall;
use cubinscope_api::words::{count, file_name};
use cubinscope_core::{bare_name, short_name};

use crate::table::Column::{Left, Right};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

/// Writes the `top` largest calls, and gives how many it left out.
pub fn write(calls: &[InlinedCall], top: usize, text: &mut Text) -> usize {
    let shown = InlinedCall::largest(calls, top);
    let has_spills = calls.iter().any(|call| call.total.spills > Some(0));
    let mut table = Table::new([
        Right("TOTAL"),
        Right("OWN"),
        Right("SPILLS"),
        Right("OWN"),
        Right("SAMPLES"),
        Right("OWN"),
        Left("FUNCTION"),
    ]);
    let figure =
        |style, number: Option<u64>| Cell::styled(style, number.map(count).unwrap_or_default());
    for &call in &shown {
        let spell = if call.depth == 0 { short_name } else { bare_name };
        let name = call.function.as_deref().map_or("(unnamed)".to_owned(), spell);
        let place = call.call.as_ref().map(|at| format!("  {}:{}", file_name(&at.file), at.line));
        let indent = "· ".repeat(call.depth as usize);
        let style = if call.depth == 0 { Style::Heading } else { Style::Plain };
        table.row([
            figure(Style::Plain, Some(call.total.instructions)),
            figure(Style::Dim, Some(call.own.instructions)),
            figure(Style::Plain, call.total.spills.filter(|_| has_spills)),
            figure(Style::Dim, call.own.spills.filter(|_| has_spills)),
            figure(Style::Plain, call.total.samples),
            figure(Style::Dim, call.own.samples),
            Cell::styled(style, format_args!("{indent}{name}{}", place.unwrap_or_default())),
        ]);
    }
    table.write(text);
    calls.len() - shown.len()
}
