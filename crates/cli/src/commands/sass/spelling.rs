//! An instruction's text for people: coloured, with labels, and with room for a guard.

use std::cell::RefCell;

use cubinscope_api::TokenKind;
use cubinscope_core::{ConstantReads, Function, Labels, Remarks, token_kind};
use cubinscope_sass::{
    self as sass, Blank, Code, Instruction, Mnemonic, ShapeCache, Stencil, Value,
};

use crate::text::{Style, Text};

/// The room for a guard such as `@!UP0`, which keeps the mnemonics in one column.
const GUARD_ROOM: &str = "      ";
/// Only the name of a callee can be longer, and it should not push every row's lanes away.
const WIDEST_INSTRUCTION: usize = 110;

/// A shape that has no spelling is decoded each time.
type Spellings = ShapeCache<Option<Spelling>>;

thread_local! {
    /// Without and with colour.
    static SPELLINGS: RefCell<[Spellings; 2]> =
        RefCell::new([ShapeCache::of_texts(), ShapeCache::of_texts()]);
}

/// What writing an instruction showed about it.
#[derive(Clone, Copy, Default)]
pub struct Written {
    pub columns: usize,
    /// A number for [`Remarks::get`].
    pub note: Option<u32>,
}

/// Writes the instructions of one function.
pub struct Speller<'a> {
    pub function: &'a Function,
    code: Code<'a>,
    labels: &'a Labels,
    spellings: &'a mut Spellings,
    pub remarks: Remarks<'a>,
}

impl Speller<'_> {
    /// Lends one, which has what this thread has spelled before.
    pub fn with<T>(function: &Function, has_colour: bool, work: impl FnOnce(Speller) -> T) -> T {
        let (code, labels, remarks) = (function.code(), function.labels(), Remarks::new(function));
        SPELLINGS.with_borrow_mut(|spellings| {
            let spellings = &mut spellings[usize::from(has_colour)];
            work(Speller { function, code, labels, spellings, remarks })
        })
    }

    #[inline(always)]
    pub fn write(&mut self, row: usize, text: &mut Text) -> Written {
        let start = text.as_bytes().len();
        if let Some(written) = self.fill(row, text) {
            return written;
        }
        text.truncate(start);
        self.decode(row, text)
    }

    /// `None` if the row must be decoded, as when its target has no label.
    #[inline(always)]
    fn fill(&mut self, row: usize, text: &mut Text) -> Option<Written> {
        let site = self.code.site(row).filter(|_| self.labels.reference(row).is_none())?;
        let spelling = match self.spellings.get(site) {
            Some(spelling) => spelling.as_ref()?,
            None => {
                self.spellings.insert(site, Spelling::of(&self.code.get(row)?, text)).as_ref()?
            }
        };
        let mut columns = text.fill(&spelling.stencil, site) - spelling.colour_bytes;
        if let Some(blank) = spelling.target {
            let Value::Target(target) = blank.value(site) else { return None };
            let label = self.labels.at(self.code.index_at(target.try_into().ok()?)?)?;
            text.put_str(Style::Token(TokenKind::Label), &label.name);
            columns += label.name.chars().count();
        }
        let note = spelling.constants.as_ref().and_then(|reads| self.remarks.on_reads(reads, site));
        Some(Written { columns, note })
    }

    #[cold]
    fn decode(&mut self, row: usize, text: &mut Text) -> Written {
        let Some(instruction) = self.code.get(row) else { return Written::default() };
        let mut columns = 0;
        self.function.tokens(row, &instruction, |kind, piece, _| {
            let indent = indent(kind, columns);
            // A callee's name comes from the file.
            text.spaces(indent).put_str(Style::Token(kind), piece);
            columns += indent + piece.chars().count();
        });
        Written { columns, note: self.remarks.on_row(row, &instruction) }
    }
}

/// How all words of one shape are written.
struct Spelling {
    stencil: Stencil,
    /// How many bytes of it take no room on the screen.
    colour_bytes: usize,
    /// Of a branch. Its label follows the stencil.
    target: Option<Blank>,
    constants: Option<Box<ConstantReads>>,
}

impl Spelling {
    /// `None` for an unknown word, and for one that names an address other than as a branch's last operand.
    #[cold]
    fn of(instruction: &Instruction, text: &Text) -> Option<Self> {
        let is_branch =
            matches!(instruction.mnemonic()?, Mnemonic::BRA | Mnemonic::BSSY | Mnemonic::CALL);
        let (mut stencil, mut target) = (Stencil::default(), None);
        let (mut columns, mut colour_bytes, mut is_regular) = (0, 0, true);
        instruction.tokens_with_blanks(|kind, piece, blank| {
            is_regular &= target.is_none();
            if matches!(kind, sass::TokenKind::Target(_)) {
                is_regular &= is_branch;
                target = blank;
                return;
            }
            let kind = token_kind(kind);
            let indent = indent(kind, columns);
            let [before, after] = text.codes(Style::Token(kind));
            stencil.push_text(&GUARD_ROOM[..indent]);
            stencil.push_text(before);
            match blank {
                Some(blank) => stencil.push_blank(blank),
                None => stencil.push_text(piece),
            }
            stencil.push_text(after);
            columns += indent + piece.len();
            colour_bytes += before.len() + after.len();
        });
        let constants = ConstantReads::of(instruction).map(Box::new);
        is_regular.then_some(Self { stencil, colour_bytes, target, constants })
    }
}

/// The spaces before a token, after so many columns.
fn indent(kind: TokenKind, columns: usize) -> usize {
    let is_first_word = matches!(kind, TokenKind::Mnemonic | TokenKind::Unknown);
    if is_first_word { GUARD_ROOM.len().saturating_sub(columns) } else { 0 }
}

/// All instructions of a function, written ahead because the lanes start after the widest.
pub struct Spelled {
    text: Text,
    /// Where each row ends in `text`.
    rows: Vec<(usize, Written)>,
}

impl Spelled {
    pub fn of(speller: &mut Speller, has_colour: bool) -> Self {
        let (rows, mut text) = (0..speller.code.len(), Text::new(has_colour));
        let spell = |row| {
            let written = speller.write(row, &mut text);
            (text.as_bytes().len(), written)
        };
        let rows = rows.map(spell).collect();
        Self { text, rows }
    }

    pub fn widest(&self) -> usize {
        let widths = self.rows.iter().map(|(_, written)| written.columns);
        widths.filter(|&width| width <= WIDEST_INSTRUCTION).max().unwrap_or(0)
    }

    #[inline]
    pub fn write(&self, row: usize, text: &mut Text) -> Written {
        let start = row.checked_sub(1).map_or(0, |above| self.rows[above].0);
        let (end, written) = self.rows[row];
        text.repeat(&self.text.as_bytes()[start..end]);
        written
    }
}
