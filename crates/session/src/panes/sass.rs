//! The SASS pane.

use std::ops::RangeInclusive;
use std::rc::Rc;

use cubinscope_api::words::counted;
use cubinscope_api::{ImageKind, Target, TokenKind};
use cubinscope_core::Function;
use cubinscope_protocol::Style;
use cubinscope_sass::{Instruction, Register, glossary};

use super::{Slot, style, width};
use crate::View;

const LETTERS: RangeInclusive<u8> = 36..=54;
/// Mnemonics line up whether or not a guard as short as `@!P0 ` stands before them.
const GUARD_BLANKS: &str = "     ";

pub(super) struct Survey {
    undecoded: usize,
    letters: u8,
    /// The blanks that no guard of the function needs.
    indentation: &'static str,
}

fn survey(view: &View) -> &Survey {
    view.cache.panes.sass_survey.get_or_init(|| {
        // One blank stays, so that labels stand out.
        let (mut undecoded, mut indentation) = (0, &GUARD_BLANKS[1..]);
        for instruction in view.function.code().iter() {
            undecoded += usize::from(!instruction.is_known());
            if !indentation.is_empty() {
                indentation = indentation.min(blanks_before(&instruction));
            }
        }
        let lengths = (0..view.length).map(|index| {
            let mut length = 0;
            spans(&view.function, index, &mut |_, text| length += text.len());
            length - indentation.len()
        });
        Survey { undecoded, letters: width::usual(lengths, LETTERS), indentation }
    })
}

fn blanks_before(instruction: &Instruction) -> &'static str {
    let guard = instruction.guard().map_or(0, |guard| {
        guard.register.to_string().len() + usize::from(guard.negated) + "@ ".len()
    });
    GUARD_BLANKS.get(guard..).unwrap_or_default()
}

pub(super) fn shared_indentation(view: &View) -> &'static str {
    survey(view).indentation
}

pub(super) fn letters(view: &View) -> u8 {
    survey(view).letters
}

pub(super) fn slots(view: &View) -> Rc<Vec<Slot>> {
    let slots = view.cache.panes.sass_slots.get_or_init(|| {
        let (code, labels) = (view.function.code(), view.function.labels());
        let mut slots = Vec::with_capacity(code.len());
        for index in 0..code.len() {
            let number = code.offset_of(index);
            if labels.at(index).is_some() {
                slots.push(Slot { number, is_label: true });
            }
            slots.push(Slot::line(number));
        }
        Rc::new(slots)
    });
    slots.clone()
}

pub(super) fn spans(function: &Function, index: usize, emit: &mut dyn FnMut(Style, &str)) {
    let Some(instruction) = function.code().get(index) else { return };
    emit(Style::Plain, blanks_before(&instruction));
    let holds_value = |name: &str| Register::parse(name).is_some_and(|it| it.number.is_some());
    let mut in_opcode = false;
    function.tokens(index, &instruction, |kind, text, _| {
        in_opcode = kind == TokenKind::Mnemonic || in_opcode && kind == TokenKind::Modifier;
        let style = match kind {
            TokenKind::Label => Style::Target,
            TokenKind::Modifier if !in_opcode => Style::Directive,
            TokenKind::Name if !text.starts_with("SR") => Style::Plain,
            TokenKind::Register if holds_value(text) => Style::TraceableRegister,
            TokenKind::Predicate if holds_value(text) => Style::TraceablePredicate,
            _ => style(kind),
        };
        emit(style, text);
    });
    let notes = [glossary::formula(&instruction), function.note(index, &instruction)];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    if !notes.is_empty() {
        emit(Style::Plain, "  ");
        emit(Style::Note, &format!("// {}", notes.join("; ")));
    }
}

/// The offset that an instruction's label names.
pub(super) fn target(function: &Function, index: usize) -> Option<u32> {
    let mut found = None;
    function.tokens(index, &function.code().get(index)?, |_, _, target| found = found.or(target));
    Some(function.code().offset_of(found?))
}

pub(super) fn why_blank(view: &View) -> Option<String> {
    if !view.function.is_empty() {
        return None;
    }
    let image = view.function.module().image();
    Some(match image.kind {
        ImageKind::Ptx => format!(
            "PTX is not machine code: the driver compiles it when the program runs. To see the SASS, \
             open the output of `ptxas -lineinfo -arch={} kernel.ptx -o kernel.cubin`.",
            image.arch.unwrap_or(Target::baseline(90))
        ),
        _ => "This function's code section is empty.".to_owned(),
    })
}

pub(super) fn caution(view: &View) -> Option<String> {
    if !view.function.code().has_tables() {
        let sm = view.function.module().sm();
        return Some(format!(
            "Instructions for sm_{sm} are not decoded, so these are the raw words."
        ));
    }
    match survey(view).undecoded {
        0 => None,
        undecoded => Some(format!(
            "{} could not be decoded. The raw bits stand in their place.",
            counted(undecoded as u32, "instruction")
        )),
    }
}
