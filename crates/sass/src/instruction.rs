//! One decoded instruction.

use std::fmt::Write;

use arrayvec::ArrayString;

use crate::table::{Form, Place, Selection, Site, Template};
use crate::{
    Blank, Control, Encoding, Mnemonic, Modifier, Modifiers, Opcode, Operand, Register, Role,
    TokenKind, Value,
};

/// `0x` and 32 digits.
const RAW_TEXT_LENGTH: usize = 34;

/// An instruction word and what the tables make of it.
#[derive(Clone, Copy)]
pub struct Instruction {
    word: u128,
    offset: u32,
    sm: u32,
    encoding: Encoding,
    selection: Option<Selection<'static>>,
}

/// The predicate that decides whether an instruction runs: `@P0` or `@!P0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// The predicate register.
    pub register: Register,
    /// Whether the instruction runs when the predicate is false.
    pub negated: bool,
}

impl Instruction {
    #[inline]
    pub(crate) fn new(sm: u32, form: Option<&'static Form>, word: u128, offset: u32) -> Self {
        let selection = form.and_then(|form| form.select(word));
        Self { word, offset, sm, encoding: Encoding::of(sm), selection }
    }

    /// Bytes from the start of the section.
    pub fn offset(&self) -> u32 {
        self.offset
    }

    /// The word, with its control bits from bit 105 up on every architecture.
    pub fn bits(&self) -> u128 {
        self.word
    }

    /// Whether the tables cover this word. If not, its text is its raw bits.
    pub fn is_known(&self) -> bool {
        self.selection.is_some()
    }

    /// The scheduling bits. `None` for an unknown word, whose layout may be anything.
    pub fn control(&self) -> Option<Control> {
        self.is_known().then(|| Control::of(self.word))
    }

    /// The architecture's number.
    pub fn sm(&self) -> u32 {
        self.sm
    }

    /// The mnemonic with its modifiers. `None` for an unknown word.
    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        let mut mnemonic = None;
        let mut modifiers = Modifiers::default();
        for template in self.selection.as_ref()?.opcode() {
            mnemonic = mnemonic.or(template.mnemonic());
            for &modifier in template.modifiers() {
                modifiers.push(modifier);
            }
        }
        Some(Opcode { mnemonic: mnemonic?, modifiers })
    }

    /// The text of the opcode with all its modifiers, such as `LDG.E.128`. `None` for an unknown word.
    pub fn opcode_text(&self) -> Option<String> {
        self.is_known().then(|| self.opcode_words().collect())
    }

    /// Whether this is the instruction's mnemonic.
    #[inline]
    pub fn is(&self, mnemonic: Mnemonic) -> bool {
        self.mnemonic() == Some(mnemonic)
    }

    /// Whether the opcode has this modifier.
    pub fn has(&self, modifier: Modifier) -> bool {
        self.modifiers().has(modifier)
    }

    /// Whether the guard is `@!PT`. The compiler puts such instructions in only to pass time.
    pub fn never_runs(&self) -> bool {
        self.guard().is_some_and(|guard| guard.negated && guard.register.number.is_none())
    }

    /// The opcode without modifiers. `None` for an unknown word.
    #[inline]
    pub fn mnemonic(&self) -> Option<Mnemonic> {
        self.selection.as_ref()?.mnemonic()
    }

    /// The opcode's modifiers in order. An unknown word has none.
    #[inline]
    pub fn modifiers(&self) -> Modifiers {
        self.opcode().map_or_else(Modifiers::default, |opcode| opcode.modifiers)
    }

    /// `None` if the instruction always runs, or is unknown.
    pub fn guard(&self) -> Option<Guard> {
        let guard = self.parts(Place::Guard).next()?;
        Some(Guard { register: guard.registers().next()?, negated: guard.is_inverted() })
    }

    /// The operands that the text shows, left to right.
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.parts(Place::Operand)
    }

    /// The operands that receive results. One that is thrown away is often left out of the text.
    pub fn destinations(&self) -> impl Iterator<Item = Operand> {
        self.operands().take_while(|operand| operand.role() == Some(Role::Destination))
    }

    /// The operands after those.
    pub fn sources(&self) -> impl Iterator<Item = Operand> {
        self.operands().skip_while(|operand| operand.role() == Some(Role::Destination))
    }

    /// The code address that this instruction names, in bytes from the start of the section.
    pub fn target(&self) -> Option<i64> {
        self.selection.as_ref()?.target(self.site())
    }

    /// Appends the text as `cuobjdump -sass` spells it, without the semicolon.
    #[inline]
    pub fn write_text(&self, out: &mut String) {
        self.tokens(|_, text| out.push_str(text));
    }

    /// Yields the same text in typed pieces.
    #[inline]
    pub fn tokens(&self, mut emit: impl FnMut(TokenKind, &str)) {
        match &self.selection {
            Some(selection) => selection.tokens(self.site(), emit),
            None => emit(TokenKind::Unknown, &self.raw_text()),
        }
    }

    fn raw_text(&self) -> ArrayString<RAW_TEXT_LENGTH> {
        let mut text = ArrayString::new();
        // The buffer holds the longest text.
        let _ = match self.encoding {
            Encoding::Wide => write!(text, "{:#034x}", self.word),
            Encoding::Raw | Encoding::Bundled => write!(text, "{:#018x}", self.word as u64),
        };
        text
    }

    /// Those of the parts that the text shows, left to right.
    pub(crate) fn templates(&self) -> impl Iterator<Item = &'static Template> + use<> {
        self.selection.into_iter().flat_map(Selection::templates).map(|(_, template)| template)
    }

    /// The blank of the [`guard`](Self::guard)'s register.
    pub fn guard_blank(&self) -> Option<Blank> {
        self.parts(Place::Guard).next()?.blanks().next()
    }

    /// The blank of the [`target`](Self::target).
    pub fn target_blank(&self) -> Option<Blank> {
        let is_target = |blank: &Blank| matches!(blank.value(self.site()), Value::Target(_));
        self.operands().flat_map(Operand::blanks).find(is_target)
    }

    /// The word and where it lies.
    pub fn site(&self) -> Site {
        Site::new(self.sm, self.word, self.offset)
    }

    fn parts(&self, place: Place) -> impl Iterator<Item = Operand> {
        let site = self.site();
        let (selection, mut next) = (self.selection, 0);
        std::iter::from_fn(move || selection.as_ref()?.next_at(place, &mut next))
            .zip(0..)
            .map(move |(template, position)| Operand::new(template, site, position))
    }

    /// The text of the opcode in pieces, to be shown or hashed: `LDG`, `.E` and `.128`.
    pub fn opcode_words(&self) -> impl Iterator<Item = &'static str> {
        self.parts(Place::Opcode).flat_map(Operand::words)
    }
}
