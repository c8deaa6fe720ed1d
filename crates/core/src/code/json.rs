//! Writes [`FunctionCode`](cubinscope_api::code::FunctionCode) by hand. A derived writer would need a
//! string for each instruction, and a library has a hundred million.

use std::cell::RefCell;
use std::ops::Range;

use cubinscope_api::Frame;
use cubinscope_api::code::Scheduling;
use cubinscope_sass::{Code, Control, RegisterFile, ShapeCache, Stencil};
use serde::Serialize;

use crate::{Chains, Function, RegisterSet};

thread_local! {
    /// `None` for unknown words.
    static STENCILS: RefCell<ShapeCache<Option<Stencil>>> = RefCell::new(ShapeCache::of_texts());
}

/// The optional fields of an instruction.
#[derive(Clone, Copy, Default)]
pub struct CodeColumns {
    pub source: bool,
    pub ptx: bool,
    pub live: bool,
    pub control: bool,
}

/// One function's JSON, in pieces, so that a large one never lies in memory.
pub struct CodeJson<'a> {
    function: &'a Function,
    columns: CodeColumns,
    /// Only if the source is asked for.
    chains: Option<Chains<'a>>,
    /// The latest chain, which the next row most likely shares.
    chain: (Option<(Option<u32>, usize)>, Vec<u8>),
    out: Vec<u8>,
}

impl<'a> CodeJson<'a> {
    const ROWS_IN_PIECE: usize = 256;

    pub fn new(function: &'a Function, columns: CodeColumns) -> Self {
        let chains = columns.source.then(|| function.chains());
        Self { function, columns, chains, chain: (None, Vec::new()), out: Vec::new() }
    }

    pub fn write<E>(mut self, mut take: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let function = self.function;
        self.json(&function.id());
        // More fields follow, in place of the closing brace.
        self.out.pop();
        self.raw(",\"instructions\":[");
        for start in (0..function.len()).step_by(Self::ROWS_IN_PIECE) {
            self.rows(start..function.len().min(start + Self::ROWS_IN_PIECE));
            take(&self.out)?;
            self.out.clear();
        }
        self.raw("]");
        if self.columns.live {
            self.raw(",\"unsure_at\":").json(&function.unsure_offsets());
        }
        take(&self.raw("}").out)
    }

    fn rows(&mut self, rows: Range<usize>) {
        let (function, code) = (self.function, self.function.code());
        for row in rows {
            let offset = code.offset_of(row);
            self.raw(if row == 0 { "{\"offset\":" } else { ",{\"offset\":" }).number(offset);
            let is_known = self.raw(",\"text\":").instruction_text(code, row);
            self.raw(if is_known { ",\"known\":true" } else { ",\"known\":false" });
            self.source(offset);
            if self.columns.ptx {
                self.raw(",\"ptx_line\":").json(&function.ptx_line(offset));
            }
            if self.columns.live {
                self.registers(row);
            }
            if self.columns.control {
                let control = code.word(row).filter(|_| is_known).map(Control::of);
                self.raw(",\"control\":").json(&control.map(scheduling));
            }
            self.raw("}");
        }
    }

    /// Gives whether the word is known.
    #[inline]
    fn instruction_text(&mut self, code: Code, row: usize) -> bool {
        let Some(site) = code.site(row) else { return false };
        STENCILS.with_borrow_mut(|stencils| {
            let stencil = match stencils.get(site) {
                Some(stencil) => stencil,
                None => stencils.insert(site, code.get(row).as_ref().and_then(Stencil::plain)),
            };
            // The tables hold nothing that JSON would escape.
            self.out.push(b'"');
            match (stencil, &mut self.out) {
                (Some(stencil), out) => stencil.fill(site, out),
                (None, out) => {
                    if let Some(unknown) = code.get(row) {
                        unknown.tokens(|_, bits| out.extend_from_slice(bits.as_bytes()));
                    }
                }
            }
            self.out.push(b'"');
            stencil.is_some()
        })
    }

    fn source(&mut self, offset: u32) {
        let Some(chains) = &self.chains else { return };
        let (latest, json) = &mut self.chain;
        if latest.replace(chains.id(offset)) != *latest {
            json.clear();
            append_json(json, &Vec::from_iter(chains.at(offset).iter().map(Frame::from)));
        }
        self.out.extend_from_slice(b",\"source\":");
        self.out.extend_from_slice(json);
    }

    fn registers(&mut self, row: usize) {
        let (function, flow) = (self.function, self.function.flow());
        if flow.knows_registers(row) {
            self.raw(",\"reads\":").names(flow.reads(row));
            self.raw(",\"writes\":").names(flow.writes(row));
        } else {
            self.raw(",\"reads\":null,\"writes\":null");
        }
        if !function.code().has_tables() {
            self.raw(",\"live\":null");
            return;
        }
        let occupied = function.liveness().occupied(flow, row);
        self.raw(",\"live\":{\"gpr\":").number(occupied.count(RegisterFile::General));
        self.raw(",\"pred\":").number(occupied.count(RegisterFile::Predicate));
        self.raw(",\"ugpr\":").number(occupied.count(RegisterFile::Uniform));
        self.raw(",\"upred\":").number(occupied.count(RegisterFile::UniformPredicate)).raw("}");
        if let Some(slots) = function.live_spill_slots() {
            self.raw(",\"spilled\":").number(slots[row]);
        }
    }

    fn names(&mut self, registers: RegisterSet) {
        self.raw("[");
        for (index, register) in registers.iter().enumerate() {
            self.raw(if index == 0 { "\"" } else { ",\"" }).raw(register.file.prefix());
            self.number(register.number.unwrap_or_default()).raw("\"");
        }
        self.raw("]");
    }

    #[inline]
    fn raw(&mut self, text: &str) -> &mut Self {
        self.out.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    fn number(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(value))
    }

    fn json(&mut self, value: &impl Serialize) {
        append_json(&mut self.out, value);
    }
}

fn append_json(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("answers are plain data");
}

fn scheduling(control: Control) -> Scheduling {
    let Control { stall, yields, write_barrier, read_barrier, wait_mask, reuse } = control;
    Scheduling { stall, r#yield: yields, read_barrier, write_barrier, wait_mask, reuse }
}
