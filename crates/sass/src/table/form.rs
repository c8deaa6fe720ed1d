//! The words that share a key, and how their text is put together.

use std::fmt;
use std::sync::Arc;

use super::choice::Test;
use super::{Choice, Input, Piece, Site, SyntaxError, Template, expected};
use crate::{Encoding, Mnemonic, TokenKind, Value};

pub(crate) const MAX_PARTS: usize = 28;

/// Where a part stands in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// `@!P0`
    Guard,
    /// The mnemonic, or some modifiers.
    Opcode,
    /// One operand.
    Operand,
    /// In the role tables: registers that are read.
    Reads,
    /// In the role tables: registers that are written.
    Writes,
}

impl Place {
    /// The word that starts such a part's line.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Guard => "guard",
            Self::Opcode => "opcode",
            Self::Operand => "operand",
            Self::Reads => "reads",
            Self::Writes => "writes",
        }
    }
}

/// The keys that a form covers. Written `0223`, or `1380/1f7e` where some bits are free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Header {
    /// The value of the fixed bits.
    pub key: usize,
    /// The fixed bits.
    pub mask: usize,
}

impl Header {
    /// The mask of a form that has a single key.
    pub const ALL_FIXED: usize = Encoding::KEYS - 1;

    /// Reads the text after `form`: the keys, then the architectures, such as `0223 sm 75 80`.
    pub fn parse(text: &str) -> Result<(Self, impl Iterator<Item = u32>), SyntaxError> {
        let line = text.lines().next().unwrap_or_default();
        let (keys, architectures) = line.split_once(" sm").unwrap_or((line, ""));
        let hex =
            |digits| usize::from_str_radix(digits, 16).ok().filter(|&bits| bits < Encoding::KEYS);
        let (key, mask) = match keys.split_once('/') {
            Some((key, mask)) => (hex(key), hex(mask)),
            None => (hex(keys), Some(Self::ALL_FIXED)),
        };
        let (key, mask) = key.zip(mask).ok_or_else(|| expected("a key", line))?;
        Ok((
            Self { key, mask },
            architectures.split_ascii_whitespace().filter_map(|sm| sm.parse().ok()),
        ))
    }

    /// Every key that is covered.
    pub fn keys(self) -> impl Iterator<Item = usize> {
        let free = Self::ALL_FIXED & !self.mask;
        std::iter::successors(Some(free), move |&subset| {
            subset.checked_sub(1).map(|below| below & free)
        })
        .map(move |subset| self.key | subset)
    }
}

impl fmt::Display for Header {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:04x}", self.key)?;
        if self.mask != Self::ALL_FIXED {
            write!(formatter, "/{:04x}", self.mask)?;
        }
        Ok(())
    }
}

/// A guard, an opcode and operands, each chosen by a few bits.
#[derive(Debug)]
pub struct Form {
    parts: Box<[(Place, Arc<Choice>)]>,
    illegal: Box<[Illegal]>,
    /// The choices that do not cover every word. Few forms have any.
    incomplete: Box<[Arc<Choice>]>,
    /// `None` if it depends on the word.
    mnemonic: Option<Mnemonic>,
    may_have_target: bool,
}

/// Words that NVIDIA's disassembler refuses. Written `76 !80 24-31=0xff`.
#[derive(Debug, Default)]
struct Illegal {
    mask: u128,
    value: u128,
    tests: Vec<(Test, bool)>,
}

impl Illegal {
    fn parse(text: &str) -> Result<Self, SyntaxError> {
        let mut illegal = Self::default();
        for condition in text.split(' ') {
            let answer = !condition.starts_with('!');
            match condition.trim_start_matches('!').parse()? {
                Input::Bit(position) => {
                    illegal.mask |= 1 << position;
                    illegal.value |= u128::from(answer) << position;
                }
                test => illegal.tests.push((Test::of(&test), answer)),
            }
        }
        Ok(illegal)
    }

    #[inline]
    fn matches(&self, word: u128) -> bool {
        word & self.mask == self.value
            && self.tests.iter().all(|(test, answer)| test.holds(word) == *answer)
    }
}

impl Form {
    /// Reads the lines below a form's header. `named` looks up the choices that they refer to.
    pub fn parse(
        body: &str,
        mut named: impl FnMut(&str, Place) -> Option<Arc<Choice>>,
    ) -> Result<Self, SyntaxError> {
        let (mut parts, mut illegal) = (Vec::new(), Vec::new());
        for line in body.lines().map(str::trim) {
            let (keyword, rest) = line.split_once(' ').ok_or_else(|| expected("a part", line))?;
            if keyword == "illegal" {
                illegal.push(Illegal::parse(rest)?);
                continue;
            }
            let place = [Place::Guard, Place::Opcode, Place::Operand, Place::Reads, Place::Writes]
                .into_iter()
                .find(|p| p.keyword() == keyword);
            let place = place.ok_or_else(|| expected("a part", line))?;
            let choice = match rest.strip_prefix('?') {
                Some(name) => {
                    named(name, place).ok_or_else(|| expected("the name of a choice", name))?
                }
                None => Arc::new(Choice::fixed(Template::parse(rest, place)?)),
            };
            parts.push((place, choice));
        }
        if parts.len() > MAX_PARTS {
            return Err(expected("fewer parts", body));
        }
        let templates = parts.iter().flat_map(|(_, choice)| choice.templates());
        let may_have_target = templates.flat_map(Template::pieces).any(Piece::is_target);
        let choices = parts.iter().map(|(_, choice)| choice);
        let incomplete = choices.filter(|choice| !choice.is_complete()).cloned().collect();
        let mnemonic = match parts.iter().find(|(place, _)| *place == Place::Opcode) {
            Some((_, first)) if first.templates().len() == 1 => first.templates()[0].mnemonic(),
            _ => None,
        };
        let (parts, illegal) = (parts.into(), illegal.into());
        Ok(Self { parts, illegal, incomplete, mnemonic, may_have_target })
    }

    /// Whether any of its words names a code address.
    pub fn may_have_target(&self) -> bool {
        self.may_have_target
    }

    /// All that [`select`](Self::select) and the choices ask of a word, but for [`illegal_bits`](Self::illegal_bits).
    pub(super) fn tests(&self) -> impl Iterator<Item = &Test> {
        let illegal = self.illegal.iter().flat_map(|illegal| &illegal.tests).map(|(test, _)| test);
        self.parts.iter().flat_map(|(_, choice)| choice.tests()).chain(illegal)
    }

    /// The single bits that can make a word illegal.
    pub(super) fn illegal_bits(&self) -> u128 {
        self.illegal.iter().fold(0, |bits, illegal| bits | illegal.mask)
    }

    /// The choice of each part, left to right.
    pub fn parts(&self) -> impl Iterator<Item = (Place, &Choice)> {
        self.parts.iter().map(|(place, choice)| (*place, &**choice))
    }

    /// `None` if the form does not cover the word.
    #[inline]
    pub fn select(&self, word: u128) -> Option<Selection<'_>> {
        let is_covered = !self.illegal.iter().any(|illegal| illegal.matches(word))
            && self.incomplete.iter().all(|choice| choice.select(word).is_some());
        is_covered.then_some(Selection { form: self, word })
    }
}

/// A word with the form that covers it. A part's template is picked when it is asked for, since most
/// callers want only the mnemonic.
#[derive(Clone, Copy)]
pub struct Selection<'f> {
    form: &'f Form,
    word: u128,
}

impl<'f> Selection<'f> {
    /// The templates of the opcode, left to right. Some may be empty.
    #[inline]
    pub fn opcode(&self) -> impl Iterator<Item = &'f Template> {
        let parts = self.form.parts.iter().filter(|(place, _)| *place == Place::Opcode);
        parts.filter_map(|(_, choice)| choice.template(self.word))
    }

    /// The opcode without modifiers.
    #[inline]
    pub fn mnemonic(&self) -> Option<Mnemonic> {
        self.form.mnemonic.or_else(|| self.opcode().find_map(Template::mnemonic))
    }

    /// The first code address among the operands.
    pub fn target(&self, site: Site) -> Option<i64> {
        if !self.form.may_have_target {
            return None;
        }
        let operands = self.templates().filter(|(place, _)| *place == Place::Operand);
        let mut pieces = operands.flat_map(|(_, template)| template.pieces());
        pieces.find_map(|piece| match piece.value(site)? {
            Value::Target(target) => Some(target),
            _ => None,
        })
    }

    /// The parts that are not omitted, left to right.
    #[inline]
    pub fn templates(self) -> impl Iterator<Item = (Place, &'f Template)> {
        (self.form.parts.iter())
            .filter_map(move |(place, choice)| Some((*place, choice.template(self.word)?)))
            .filter(|(_, template)| !template.pieces().is_empty())
    }

    /// The first of them from part `next` on that stands at `place`. `next` moves past it.
    #[inline]
    pub fn next_at(&self, place: Place, next: &mut usize) -> Option<&'f Template> {
        loop {
            let (at, choice) = self.form.parts.get(*next)?;
            *next += 1;
            if *at == place
                && let Some(template) = choice.template(self.word)
                && !template.pieces().is_empty()
            {
                return Some(template);
            }
        }
    }

    /// Yields the text in typed pieces.
    #[inline]
    pub fn tokens(&self, site: Site, mut emit: impl FnMut(TokenKind, &str)) {
        let mut previous = None;
        let mut space_due = false;
        for (place, template) in self.templates() {
            match (previous.replace(place), place) {
                (Some(Place::Operand), _) => {
                    emit(
                        TokenKind::Punctuation,
                        if std::mem::take(&mut space_due) { " , " } else { ", " },
                    );
                }
                (Some(Place::Guard), _) | (_, Place::Operand) => emit(TokenKind::Punctuation, " "),
                _ => {}
            }
            for piece in template.pieces() {
                if std::mem::take(&mut space_due) {
                    emit(TokenKind::Punctuation, " ");
                }
                let value = match piece {
                    Piece::Text(kind, text) => {
                        emit(*kind, text);
                        continue;
                    }
                    Piece::Fixed(value) => *value,
                    Piece::Field(field) => field.value(site),
                };
                value.spell(&mut emit);
                space_due = value.takes_space();
            }
        }
    }
}
