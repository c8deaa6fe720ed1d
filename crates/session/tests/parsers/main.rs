//! Seeded property tests: however a fixture is damaged, nothing panics or hangs.

mod exercise;

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use cubinscope_core::SourceText;
use exercise::exercise;

/// Marsaglia's xorshift.
struct Random(u64);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % end as u64) as usize
    }

    /// Headers are at the start of a file and tables at its end, so half of the damage goes there.
    fn place(&mut self, length: usize) -> usize {
        let near = length.min(1024);
        match self.below(4) {
            0 => self.below(near.min(128)),
            1 => length - 1 - self.below(near),
            _ => self.below(length),
        }
    }

    fn damage(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        for _ in 0..=self.below(6) {
            let (at, length) = (self.place(bytes.len()), bytes.len());
            let field = at & !3..length.min((at & !3) + (4 << self.below(2)));
            match self.below(12) {
                0 => bytes.truncate(at + 1),
                1 | 2 => bytes[field].fill(0xff),
                3 | 4 => bytes[field].fill(0),
                5 | 6 => bytes[at] = self.below(256) as u8,
                _ => bytes[at] ^= 1 << self.below(8),
            }
        }
        bytes
    }
}

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(path)
}

/// Returns how many of the damaged files still had a function.
fn check(path: &Path, rounds: u64) -> usize {
    let original = fs::read(path).unwrap();
    let survives = |&seed: &u64| {
        let bytes = Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)).damage(original.clone());
        let functions = catch_unwind(|| exercise(bytes));
        functions.unwrap_or_else(|_| panic!("{} with seed {seed}", path.display())) > 0
    };
    (1..=rounds).filter(survives).count()
}

#[test]
fn damaged_containers_never_panic() {
    let files = fs::read_dir(fixture("inputs")).unwrap();
    assert!(files.map(|file| check(&file.unwrap().path(), 40)).sum::<usize>() > 400);
}

#[test]
fn damaged_cubins_never_panic() {
    for (name, rounds) in
        [("callee.sm_90.rdc", 300), ("caller.sm_90.linked", 200), ("tour.sm_52", 40)]
    {
        assert!(check(&fixture(&format!("cubins/{name}.cubin")), rounds) > 10);
    }
}

#[test]
fn damaged_text_never_panics() {
    assert!(check(&fixture("inputs/pair.ptx"), 400) > 10);
    assert!(check(&fixture("src/text.cubin"), 400) > 10);
}

#[test]
fn no_encoding_guess_moves_a_line() {
    let mut random = Random(1);
    for _ in 0..2000 {
        let mut bytes = b"int a;\n// ".to_vec();
        bytes.extend((0..random.below(12)).map(|_| 0x80 + random.below(128) as u8));
        bytes.extend(b"\nint b;\n");
        assert_eq!(SourceText::decode(&bytes).line(3), Some("int b;"), "{bytes:x?}");
    }
}
