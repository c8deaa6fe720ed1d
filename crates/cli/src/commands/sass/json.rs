//! A function's instructions as JSON, written by hand because a derived writer would need a string for each.

use anyhow::Result;
use cubinscope_core::{Function, RegisterSet};
use cubinscope_sass::{Control, Instruction, RegisterFile};
use serde::Serialize;

use super::Args;
use super::memo::{self, Look, Written};
use crate::json::FunctionId;
use crate::selection::Page;
use crate::text::Text;

#[derive(Serialize)]
struct Location<'a> {
    file: &'a str,
    line: u32,
}

#[derive(Serialize)]
struct Scheduling {
    stall: u8,
    r#yield: bool,
    read_barrier: Option<u8>,
    write_barrier: Option<u8>,
    wait_mask: u8,
    reuse: u8,
}

impl From<Control> for Scheduling {
    fn from(control: Control) -> Self {
        let Control { stall, yields, write_barrier, read_barrier, wait_mask, reuse } = control;
        Self { stall, r#yield: yields, read_barrier, write_barrier, wait_mask, reuse }
    }
}

pub fn write(args: &Args, function: &Function, page: &mut Page) -> Result<()> {
    page.item()?.open_json(&FunctionId::of(function)).raw(",\"instructions\":[");
    let (code, mut spelled) = (function.code(), String::new());
    for row in 0..code.len() {
        let offset = code.offset_of(row);
        page.raw(if row == 0 { "{\"offset\":" } else { ",{\"offset\":" }).number(offset);
        let spell = |instruction: &Instruction, text: &mut Text| {
            spelled.clear();
            instruction.write_text(&mut spelled);
            text.json(&spelled);
            Written { is_known: instruction.is_known(), ..Written::default() }
        };
        let written = memo::write((code, row), Look::Json, page.raw(",\"text\":"), spell);
        page.raw(if written.is_known { ",\"known\":true" } else { ",\"known\":false" });
        if args.source {
            write_chain(page.raw(",\"source\":"), function, offset);
        }
        if args.ptx {
            page.raw(",\"ptx_line\":").json(&function.ptx_line(offset));
        }
        if args.live {
            write_registers(page, function, row);
        }
        if args.control {
            let control = code.word(row).filter(|_| written.is_known).map(Control::of);
            page.raw(",\"control\":").json(&control.map(Scheduling::from));
        }
        page.raw("}");
        page.pass_on()?;
    }
    page.raw("]");
    if args.live {
        let offsets = function.flow().unsure_rows().map(|row| function.code().offset_of(row));
        page.raw(",\"unsure_at\":").json(&offsets.collect::<Vec<_>>());
    }
    page.raw("}");
    Ok(())
}

fn write_registers(text: &mut Text, function: &Function, row: usize) {
    let flow = function.flow();
    if flow.knows_registers(row) {
        write_names(text.raw(",\"reads\":"), flow.reads(row));
        write_names(text.raw(",\"writes\":"), flow.writes(row));
    } else {
        text.raw(",\"reads\":null,\"writes\":null");
    }
    if !function.code().has_tables() {
        text.raw(",\"live\":null");
        return;
    }
    let occupied = function.liveness().occupied(flow, row);
    text.raw(",\"live\":{\"gpr\":").number(occupied.count(RegisterFile::General));
    text.raw(",\"pred\":").number(occupied.count(RegisterFile::Predicate));
    text.raw(",\"ugpr\":").number(occupied.count(RegisterFile::Uniform));
    text.raw(",\"upred\":").number(occupied.count(RegisterFile::UniformPredicate)).raw("}");
    if let Some(slots) = function.live_spill_slots() {
        text.raw(",\"spilled\":").number(slots[row]);
    }
}

fn write_names(text: &mut Text, registers: RegisterSet) {
    text.raw("[");
    for (index, register) in registers.iter().enumerate() {
        text.raw(if index == 0 { "\"" } else { ",\"" }).raw(register.file.prefix());
        text.number(register.number.unwrap_or_default()).raw("\"");
    }
    text.raw("]");
}

fn write_chain(text: &mut Text, function: &Function, offset: u32) {
    text.raw("[");
    for (depth, frame) in function.chain(function.chain_id(offset)).enumerate() {
        text.raw(if depth == 0 { "" } else { "," });
        text.json(&Location { file: frame.file, line: frame.line });
    }
    text.raw("]");
}
