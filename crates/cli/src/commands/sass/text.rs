//! A function's instructions for people, under the source and PTX lines that they came from.

use anyhow::Result;
use cubinscope_api::TokenKind;
use cubinscope_core::{Function, PtxView, Workspace, demangle};
use cubinscope_sass::Control;

use super::lanes::{Lanes, Room};
use super::spelling::{Spelled, Speller};
use super::{Args, chain};
use crate::selection::Page;
use crate::sources::Sources;
use crate::text::{Style, Text};

const SCOREBOARDS: u8 = 6;
const NOTE_MARK: &str = "  // ";
const CONTROL_TITLE: &str = "wait   rd wr y stall";

pub fn write(
    args: &Args,
    workspace: &Workspace,
    sources: &Sources,
    room: &Room,
    mut speller: Speller,
    page: &mut Page,
) -> Result<()> {
    let function = speller.function;
    let code = function.code();
    let digits = (code.offset_of(code.len()).max(1).ilog(16) + 1).max(4);
    page.item()?;
    write_heading(function, page);
    let spelled =
        (args.live && code.has_tables()).then(|| Spelled::of(&mut speller, page.has_colour()));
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
    let ptx = if args.ptx { workspace.ptx(function).filter(PtxView::is_correlated) } else { None };
    let mut labels = function.labels().all().iter().peekable();
    let chains = args.source.then(|| function.chains());
    let (mut shown_chain, mut shown_frames, mut shown_ptx) = (None, Vec::new(), None);
    for row in 0..code.len() {
        let offset = code.offset_of(row);
        if let Some(label) = labels.next_if(|label| label.row == row) {
            page.put_str(Style::Token(TokenKind::Label), &label.name).raw(":\n");
        }
        if let Some(chains) = &chains
            && is_new(&mut shown_chain, function.chain_id(offset))
        {
            let mut frames = chains.at(offset);
            if args.call_site {
                frames = Vec::from_iter(frames.pop());
            }
            if frames != shown_frames {
                chain::write(&frames, sources, page);
                shown_frames = frames;
            }
        }
        if let Some(ptx) = &ptx
            && is_new(&mut shown_ptx, function.ptx_line(offset))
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
            None => speller.write(row, page),
        };
        let mut note = written.note.map(|number| speller.remarks.get(number));
        if let Some((lanes, widest)) = &mut lanes {
            lanes.write_row(row, page.spaces(widest.saturating_sub(written.columns)));
            note = note.filter(|note| NOTE_MARK.len() + note.len() <= lanes.spare_columns);
        }
        if let Some(note) = note {
            let [before, after] = page.codes(Style::Dim);
            page.raw(before).raw(NOTE_MARK).put_str(Style::Plain, note).raw(after);
        } else if lanes.is_some() {
            page.trim_end();
        }
        page.newline();
        page.pass_on()?;
    }
    Ok(())
}

fn is_new(shown: &mut Option<u32>, now: Option<u32>) -> bool {
    std::mem::replace(shown, now) != now
}

pub fn write_heading(function: &Function, page: &mut Page) {
    let demangled = demangle(function.name());
    page.put(Style::Heading, &demangled).newline();
    if demangled != function.name() {
        page.put(Style::Dim, function.name()).newline();
    }
    page.image_line(Style::Plain, function.module().image());
}

/// The columns of [`CONTROL_TITLE`].
fn write_control(control: Option<Control>, text: &mut Text) {
    let Some(control) = control else {
        text.spaces(CONTROL_TITLE.len() + 2);
        return;
    };
    for bit in 0..SCOREBOARDS {
        write_scoreboard((control.wait_mask >> bit & 1 != 0).then_some(bit), text);
    }
    write_scoreboard(control.read_barrier, text.spaces(2));
    write_scoreboard(control.write_barrier, text.spaces(2));
    text.raw(if control.yields { " y" } else { "  " });
    text.spaces(if control.stall < 10 { 5 } else { 4 }).number(control.stall).spaces(2);
}

fn write_scoreboard(number: Option<u8>, text: &mut Text) {
    match number {
        Some(number) => text.hex(Style::Warning, number.into(), 1),
        None => text.trusted(Style::Dim, "-"),
    };
}
