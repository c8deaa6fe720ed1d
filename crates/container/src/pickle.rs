//! Python's pickles, in which Numba caches its kernels.
//!
//! Unpickling runs code. This only steps over the opcodes, as `pickletools` documents them, and looks
//! at the strings among their arguments.

use crate::identify::{Format, identify};
use crate::scan::Scanner;
use crate::{Error, Span, elf, fatbin};

const STOP: u8 = b'.';
/// A string any shorter is no image.
const SHORTEST_IMAGE: u64 = 64;

/// How an opcode's argument is stored.
enum Argument {
    Fixed(usize),
    /// After its length, which takes this many bytes.
    Counted(usize),
    Lines(usize),
}

/// Whether these bytes start a pickle of protocol 2 to 5.
pub(crate) fn is_pickle(start: &[u8]) -> bool {
    matches!(start, [0x80, 2..=5, opcode, ..] if argument(*opcode).is_some())
}

pub(crate) fn scan(scanner: &mut Scanner, file: &Span) -> Result<(), Error> {
    const WHAT: &str = "the pickle";
    let bytes = file.read_all()?;
    let truncated = |end| Error::Truncated { what: WHAT, end, size: file.size() };
    let mut position = 0;
    loop {
        let (&opcode, rest) = (bytes.get(position..).and_then(<[u8]>::split_first))
            .ok_or(truncated(position as u64 + 1))?;
        if opcode == STOP {
            return Ok(());
        }
        let unknown = || Error::damaged(WHAT, format!("byte {position} is no opcode"));
        position += 1 + match argument(opcode).ok_or_else(unknown)? {
            Argument::Fixed(size) => size,
            Argument::Lines(count) => {
                rest.split_inclusive(|&byte| byte == b'\n').take(count).map(<[u8]>::len).sum()
            }
            Argument::Counted(width) => {
                let start = (position + 1 + width) as u64;
                let digits = rest.get(..width).ok_or(truncated(start))?;
                let size = digits.iter().rev().fold(0, |size, &byte| size << 8 | u64::from(byte));
                scan_string(scanner, &file.slice(start, size, "a string of the pickle")?)?;
                width + size as usize
            }
        };
    }
}

fn scan_string(scanner: &mut Scanner, string: &Span) -> Result<(), Error> {
    if string.size() < SHORTEST_IMAGE {
        return Ok(());
    }
    match identify(string)? {
        Format::Image(image) => scanner.push(*image),
        Format::Fatbin => fatbin::scan_run(scanner, string),
        Format::Elf if elf::is_cubin(&string.peek(0, SHORTEST_IMAGE as usize)?) => {
            scanner.push(elf::cubin(string)?)
        }
        _ => Ok(()),
    }
}

fn argument(opcode: u8) -> Option<Argument> {
    Some(match opcode {
        b'('
        | b')'
        | b'.'
        | b'0'
        | b'1'
        | b'2'
        | b'N'
        | b'Q'
        | b'R'
        | b']'
        | b'a'
        | b'b'
        | b'd'
        | b'e'
        | b'l'
        | b'o'
        | b's'
        | b't'
        | b'u'
        | b'}'
        | 0x81
        | 0x85..=0x89
        | 0x8f..=0x94
        | 0x97
        | 0x98 => Argument::Fixed(0),
        b'K' | b'h' | b'q' | 0x80 | 0x82 => Argument::Fixed(1),
        b'M' | 0x83 => Argument::Fixed(2),
        b'J' | b'j' | b'r' | 0x84 => Argument::Fixed(4),
        b'G' | 0x95 => Argument::Fixed(8),
        b'C' | b'U' | 0x8a | 0x8c => Argument::Counted(1),
        b'B' | b'T' | b'X' | 0x8b => Argument::Counted(4),
        0x8d | 0x8e | 0x96 => Argument::Counted(8),
        b'F' | b'I' | b'L' | b'P' | b'S' | b'V' | b'g' | b'p' => Argument::Lines(1),
        b'c' | b'i' => Argument::Lines(2),
        _ => return None,
    })
}
