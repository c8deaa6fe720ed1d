//! One decoded instruction.

use std::fmt::Write;

use arrayvec::ArrayString;

use crate::table::{Form, Place, ROLES, Selection, Site, Template};
use crate::{
    Access, Control, Encoding, Mnemonic, Modifier, Modifiers, Opcode, Operand, Register, Role,
    TokenKind,
};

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
        let found = self.selection.as_ref().and_then(|it| it.opcode().find_map(Template::mnemonic));
        found == Some(mnemonic)
    }

    /// Whether the opcode has this modifier.
    pub fn has(&self, modifier: Modifier) -> bool {
        self.opcode().is_some_and(|opcode| opcode.modifiers.has(modifier))
    }

    /// Whether the guard is `@!PT`. The compiler puts such instructions in only to pass time.
    pub fn never_runs(&self) -> bool {
        self.guard().is_some_and(|guard| guard.negated && guard.register.number.is_none())
    }

    /// The opcode without modifiers, such as `FFMA`.
    pub fn mnemonic(&self) -> Option<&'static str> {
        self.selection.as_ref()?.mnemonic()
    }

    /// The opcode's modifiers in order, without their dots: `E` and `128` for `LDG.E.128`.
    pub fn modifiers(&self) -> impl Iterator<Item = &'static str> {
        self.opcode_words().skip(1).map(|modifier| modifier.trim_start_matches('.'))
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

    /// The registers that the word reads and writes, its guard and implicit pairs included. `None` if they are unknown.
    ///
    /// This leaves out what a callee touches, and the predicates that `P2R` and `R2P` move.
    #[inline]
    pub fn accesses(&self) -> Option<impl Iterator<Item = Access> + use<>> {
        self.selection?;
        let form = ROLES.tables(self.sm)?.form(self.encoding.key(self.word))?;
        let guard = self.guard().map(|guard| guard.register).filter(|guard| guard.number.is_some());
        let guard = guard.map(|first| Access { first, count: 1, reads: true, writes: false });
        Some(guard.into_iter().chain(form.select(self.word)?.accesses(self.site())))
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

    fn raw_text(&self) -> ArrayString<34> {
        let mut text = ArrayString::new();
        // The buffer holds the longest text.
        let _ = match self.encoding {
            Encoding::Wide => write!(text, "{:#034x}", self.word),
            Encoding::Raw | Encoding::Bundled => write!(text, "{:#018x}", self.word as u64),
        };
        text
    }

    fn site(&self) -> Site {
        Site::new(self.sm, self.word, self.offset)
    }

    fn parts(&self, place: Place) -> impl Iterator<Item = Operand> {
        let site = self.site();
        let (selection, mut next) = (self.selection, 0);
        std::iter::from_fn(move || selection.as_ref()?.next_at(place, &mut next))
            .zip(0..)
            .map(move |(template, position)| Operand::new(template, site, position))
    }

    fn opcode_words(&self) -> impl Iterator<Item = &'static str> {
        self.parts(Place::Opcode).flat_map(Operand::words)
    }
}
