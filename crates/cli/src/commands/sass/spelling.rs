//! An instruction's text for people: coloured, with labels, and with room for a guard.

use cubinscope_api::TokenKind;
use cubinscope_core::Function;
use cubinscope_sass::{Code, Instruction, Mnemonic, OperandKind};

use super::cache::{self, Written};
use crate::text::{Style, Text};

/// The room for a guard such as `@!UP0`, which keeps the mnemonics in one column.
const GUARD_WIDTH: usize = 6;
/// Only the name of a callee can be longer, and it should not push every row's lanes away.
const WIDEST_INSTRUCTION: usize = 110;

/// All instructions of a function, written ahead because the lanes start after the widest.
pub struct Spelled {
    text: Text,
    /// Where each row ends in `text`.
    rows: Vec<(usize, Written)>,
}

impl Spelled {
    pub fn of(function: &Function, has_colour: bool) -> Self {
        let (code, mut text) = (function.code(), Text::new(has_colour));
        let spell = |row| {
            let written = write(function, (code, row), &mut text);
            (text.as_bytes().len(), written)
        };
        let rows = (0..code.len()).map(spell).collect();
        Self { text, rows }
    }

    pub fn widest(&self) -> usize {
        let widths = self.rows.iter().map(|(_, written)| written.columns.into());
        widths.filter(|&width| width <= WIDEST_INSTRUCTION).max().unwrap_or(0)
    }

    pub fn write(&self, row: usize, text: &mut Text) -> Written {
        let start = row.checked_sub(1).map_or(0, |above| self.rows[above].0);
        let (end, written) = self.rows[row];
        text.repeat(&self.text.as_bytes()[start..end]);
        written
    }
}

#[inline]
pub fn write(function: &Function, (code, row): (Code, usize), text: &mut Text) -> Written {
    let spell_ahead = |instruction: &Instruction, text: &mut Text| {
        let jump = final_jump(instruction);
        Written { jump, ..spell(function, row, instruction, text, jump.is_some()) }
    };
    let start = text.as_bytes().len();
    let written = cache::write((code, row), text, spell_ahead);
    let Some(jump) = written.jump else { return written };
    let target = code.offset_of(row).checked_add_signed(jump).and_then(|at| code.index_at(at));
    let labels = function.labels();
    match target.filter(|_| labels.reference(row).is_none()).and_then(|row| labels.at(row)) {
        Some(label) => {
            text.put_str(Style::Token(TokenKind::Label), &label.name);
            let columns = usize::from(written.columns) + label.name.chars().count();
            Written { columns: columns.try_into().unwrap_or(u16::MAX), ..written }
        }
        None => {
            text.truncate(start);
            let whole = |instruction| spell(function, row, &instruction, text, false);
            code.get(row).map(whole).unwrap_or_default()
        }
    }
}

/// How many bytes a branch jumps, if its text ends with the target. The rest of that text can be remembered.
fn final_jump(instruction: &Instruction) -> Option<i32> {
    let target = instruction.target()?;
    let is_branch = matches!(instruction.mnemonic()?, Mnemonic::BRA | Mnemonic::BSSY);
    if !is_branch || instruction.operands().last()?.kind() != OperandKind::Target(target) {
        return None;
    }
    (target - i64::from(instruction.offset())).try_into().ok()
}

fn spell(
    function: &Function,
    row: usize,
    instruction: &Instruction,
    text: &mut Text,
    without_last: bool,
) -> Written {
    let has_constant = instruction.operands().any(|operand| operand.constant().is_some());
    let (mut width, mut before_last) = (0, (0, 0));
    function.tokens(row, instruction, |kind, piece, _| {
        before_last = (width, text.as_bytes().len());
        if width < GUARD_WIDTH && matches!(kind, TokenKind::Mnemonic | TokenKind::Unknown) {
            text.spaces(GUARD_WIDTH - width);
            width = GUARD_WIDTH;
        }
        // A callee's name comes from the file.
        if kind == TokenKind::Label {
            text.put_str(Style::Token(kind), piece);
            width += piece.chars().count();
        } else {
            text.trusted(Style::Token(kind), piece);
            width += piece.len();
        }
    });
    if without_last {
        width = before_last.0;
        text.truncate(before_last.1);
    }
    let columns = width.try_into().unwrap_or(u16::MAX);
    Written { columns, has_constant, jump: None }
}
