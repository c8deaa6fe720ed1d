//! A function's instructions for people, under the source and PTX lines that they came from.

use anyhow::Result;
use cubinscope_api::TokenKind;
use cubinscope_api::words::file_name;
use cubinscope_core::{Function, PtxView, Workspace, demangle};
use cubinscope_sass::Control;

use super::Args;
use super::lanes::{Lanes, Room};
use super::spelling::{self, Spelled};
use crate::selection::Page;
use crate::sources::Sources;
use crate::text::{Style, Text};

const NOTE_MARK: &str = "  // ";
const CONTROL_TITLE: &str = "wait   rd wr y stall";

pub fn write(
    args: &Args,
    workspace: &Workspace,
    sources: &Sources,
    room: &Room,
    function: &Function,
    page: &mut Page,
) -> Result<()> {
    let code = function.code();
    let digits = (code.offset_of(code.len()).max(1).ilog(16) + 1).max(4);
    page.item()?;
    write_heading(function, page);
    let spelled =
        (args.live && code.has_tables()).then(|| Spelled::of(function, page.has_colour()));
    let mut lanes = spelled.as_ref().map(|spelled| {
        let widest = spelled.widest();
        let control = if args.control { CONTROL_TITLE.len() + 2 } else { 0 };
        let start = digits as usize + 4 + control + widest;
        let lanes = Lanes::new(function, start, room);
        lanes.write_heading(start, page);
        (lanes, widest)
    });
    if args.control {
        page.spaces(digits as usize + 4).trusted(Style::Dim, CONTROL_TITLE).newline();
    }
    let ptx = args.ptx.then(|| workspace.ptx(function)).flatten().filter(PtxView::is_correlated);
    let mut labels = function.labels().all().iter().peekable();
    let (mut shown_chain, mut shown_ptx) = (None, None);
    for row in 0..code.len() {
        let offset = code.offset_of(row);
        if let Some(label) = labels.next_if(|label| label.row == row) {
            page.put_str(Style::Token(TokenKind::Label), &label.name).raw(":\n");
        }
        if args.source && is_new(&mut shown_chain, function.chain_id(offset)) {
            write_chain(function, shown_chain, sources, page);
        }
        if let Some(ptx) =
            ptx.as_ref().filter(|_| is_new(&mut shown_ptx, function.ptx_line(offset)))
            && let Some(number) = shown_ptx
        {
            let line = ptx.line(number).trim();
            page.put(Style::Dim, format_args!("  ptx:{number}  {line}")).newline();
        }
        page.raw("  ").hex(Style::Dim, offset, digits).raw("  ");
        if args.control {
            write_control(code.get(row).and_then(|instruction| instruction.control()), page);
        }
        let written = match &spelled {
            Some(spelled) => spelled.write(row, page),
            None => spelling::write(function, (code, row), page),
        };
        // The text has just shown whether there is a constant, which spares most rows a second look.
        let may_have_note = written.has_constant || function.labels().reference(row).is_some();
        let mut note = may_have_note.then(|| function.note(row, &code.get(row)?)).flatten();
        if let Some((lanes, widest)) = &mut lanes {
            lanes.write_row(row, page.spaces(widest.saturating_sub(written.columns.into())));
            note = note.filter(|note| NOTE_MARK.len() + note.len() <= lanes.spare_columns);
        }
        match note {
            Some(note) => _ = page.put_str(Style::Dim, &[NOTE_MARK, &note].concat()),
            None if lanes.is_some() => page.trim_end(),
            None => {}
        }
        page.newline();
        page.pass_on()?;
    }
    Ok(())
}

fn is_new(shown: &mut Option<u32>, now: Option<u32>) -> bool {
    std::mem::replace(shown, now) != now
}

fn write_heading(function: &Function, page: &mut Page) {
    let demangled = demangle(function.name());
    page.put(Style::Heading, &demangled).newline();
    if demangled != function.name() {
        page.put(Style::Dim, function.name()).newline();
    }
    page.image_line(Style::Plain, function.module().image());
}

fn write_chain(function: &Function, chain: Option<u32>, sources: &Sources, text: &mut Text) {
    let mut frames = function.chain(chain);
    match frames.next() {
        Some(frame) => sources.write_line(text, frame.file, frame.line),
        None => _ = text.trusted(Style::Dim, "no source line"),
    }
    for (depth, frame) in frames.enumerate() {
        let link = if depth == 0 { "  inlined at" } else { "," };
        text.put(Style::Dim, format_args!("{link} {}:{}", file_name(frame.file), frame.line));
    }
    text.newline();
}

/// The columns of [`CONTROL_TITLE`].
fn write_control(control: Option<Control>, text: &mut Text) {
    let Some(control) = control else {
        text.spaces(CONTROL_TITLE.len() + 2);
        return;
    };
    let barrier = |text: &mut Text, number: Option<u8>| match number {
        Some(number) => _ = text.hex(Style::Warning, number.into(), 1),
        None => _ = text.trusted(Style::Dim, "-"),
    };
    (0..6).for_each(|bit| barrier(text, (control.wait_mask >> bit & 1 != 0).then_some(bit)));
    barrier(text.spaces(2), control.read_barrier);
    barrier(text.spaces(2), control.write_barrier);
    text.raw(if control.yields { " y" } else { "  " });
    text.spaces(if control.stall < 10 { 5 } else { 4 }).number(control.stall).spaces(2);
}
