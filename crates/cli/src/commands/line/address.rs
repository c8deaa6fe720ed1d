//! `cubinscope line FILE KERNEL+0xOFFSET`

use anyhow::Result;
use cubinscope_api::words::file_name;
use cubinscope_api::{AddressAnswer, AddressStatus};
use cubinscope_core::{CodeAddress, bare_name, own_frame, short_name};

use crate::output::Output;
use crate::parallel::Threads;
use crate::selection::Selection;
use crate::sources::Sources;
use crate::table::Column::{Left, Name};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

pub fn run(
    address: &CodeAddress,
    selection: &Selection,
    sources: &Sources,
    output: &Output,
) -> Result<()> {
    let answer = selection.locate(address, &Threads)?;
    if output.json {
        return output.print_json(&answer);
    }
    let mut text = output.text();
    write(&answer, sources, &mut text);
    output.print(&text)?;
    sources.note_missing();
    Ok(())
}

fn write(answer: &AddressAnswer, sources: &Sources, text: &mut Text) {
    for (depth, frame) in answer.source.iter().enumerate() {
        if depth > 0 {
            text.trusted(Style::Dim, "  inlined at ");
        }
        sources.write_line(text, &frame.file, frame.line);
        if let Some(function) = &frame.function {
            text.put(Style::Dim, format_args!("  in {}", bare_name(function)));
        }
        text.newline();
    }
    if answer.status != AddressStatus::Code {
        text.paragraph("", &answer.message);
    }
    if answer.locations.is_empty() {
        return;
    }
    let mut table = Table::new([
        Left("ARCH"),
        Left("OFFSET"),
        Left("INSTRUCTION"),
        Left("LINE"),
        Name("FUNCTION"),
    ]);
    for found in &answer.locations {
        let own = own_frame(found.source.iter().map(|frame| &*frame.file));
        let frame = own.map(|own| &found.source[own]).filter(|_| answer.source.is_empty());
        let line = frame.map(|frame| format!("{}:{}", file_name(&frame.file), frame.line));
        table.row([
            Cell::new(found.arch),
            Cell::new(format_args!("{:04x}", found.offset)),
            Cell::new(&found.text),
            Cell::new(line.unwrap_or_default()),
            Cell::function(&found.function, &short_name(&found.function), ""),
        ]);
    }
    table.write(text.newline());
}
