//! The text of all words of one shape, ready to be filled in.

use std::sync::LazyLock;

use crate::table::Site;
use crate::{Blank, Instruction, Register, RegisterFile, TokenKind, Value};

/// The names of each file's registers by number, and last that of its constant.
static REGISTER_NAMES: LazyLock<[[Short<8>; 257]; 4]> = LazyLock::new(|| {
    RegisterFile::ALL.map(|file| {
        std::array::from_fn(|number| {
            let mut name = Short::EMPTY;
            let register = Value::Register(Register { file, number: number.try_into().ok() });
            register.spell(&mut |_, text| _ = name.take(text.as_bytes()));
            name
        })
    })
});

/// Text with [`Blank`]s in it. Filling it in takes a tenth of the time that decoding a word does.
#[derive(Default)]
pub struct Stencil {
    parts: Vec<(Short<16>, Option<Blank>)>,
}

impl Stencil {
    /// The text as `cuobjdump -sass` spells it. `None` for an unknown word.
    pub fn plain(instruction: &Instruction) -> Option<Self> {
        let mut stencil = instruction.is_known().then(Self::default)?;
        instruction.tokens_with_blanks(|_, text, blank| match blank {
            Some(blank) => stencil.push_blank(blank),
            None => stencil.push_text(text),
        });
        Some(stencil)
    }

    #[inline]
    pub fn push_text(&mut self, text: &str) {
        let mut rest = text.as_bytes();
        if !rest.is_empty()
            && let Some((last, None)) = self.parts.last_mut()
        {
            rest = last.take(rest);
        }
        while !rest.is_empty() {
            let mut part = Short::EMPTY;
            rest = part.take(rest);
            self.parts.push((part, None));
        }
    }

    pub fn push_blank(&mut self, blank: Blank) {
        match self.parts.last_mut() {
            Some((_, last @ None)) => *last = Some(blank),
            _ => self.parts.push((Short::EMPTY, Some(blank))),
        }
    }

    /// Appends the text of a word of the shape.
    #[inline]
    pub fn fill(&self, site: Site, out: &mut Vec<u8>) {
        let names = &*REGISTER_NAMES;
        for (text, blank) in &self.parts {
            text.append_to(out);
            let Some(blank) = blank else { continue };
            match blank.plain_register(site) {
                Some(Register { file, number }) => {
                    names[file as usize][number.map_or(256, usize::from)].append_to(out);
                }
                None => blank.value(site).append_to(out),
            }
        }
    }
}

impl Instruction {
    /// The [`tokens`](Self::tokens), each with its blank if other words of the shape have another text there.
    pub fn tokens_with_blanks(&self, mut emit: impl FnMut(TokenKind, &str, Option<Blank>)) {
        let mut blanks = self.templates().flat_map(Blank::all_in);
        self.tokens(|kind, text| {
            let is_value =
                matches!(kind, TokenKind::Register(_) | TokenKind::Number | TokenKind::Target(_));
            let blank = if is_value { blanks.next() } else { None };
            emit(kind, text, blank.filter(|blank| !blank.is_fixed()));
        });
    }
}

/// A few bytes. Copying all `N` and dropping the spare ones is much faster than a call of `memcpy`.
#[derive(Clone, Copy)]
struct Short<const N: usize> {
    bytes: [u8; N],
    length: u8,
}

impl<const N: usize> Short<N> {
    const EMPTY: Self = Self { bytes: [0; N], length: 0 };

    /// Takes as much as fits, and returns the rest.
    fn take<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let room = &mut self.bytes[self.length.into()..];
        let (taken, rest) = bytes.split_at(bytes.len().min(room.len()));
        room[..taken.len()].copy_from_slice(taken);
        self.length += taken.len() as u8;
        rest
    }

    #[inline]
    fn append_to(&self, out: &mut Vec<u8>) {
        let end = out.len() + usize::from(self.length);
        out.extend_from_slice(&self.bytes);
        out.truncate(end);
    }
}
