//! Seeded property tests: however a fixture is damaged, nothing panics or hangs.

mod exercise;

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use exercise::{FIXED_CUBIN, Outcome, exercise};
use fastrand::Rng;

/// Headers are at the start of a file and tables at its end, so half of the damage goes there.
fn place(random: &mut Rng, length: usize) -> usize {
    match random.u8(..4) {
        0 => random.usize(..length.min(128)),
        1 => length - 1 - random.usize(..length.min(1024)),
        _ => random.usize(..length),
    }
}

fn damage(random: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    for _ in 0..random.u8(1..=6) {
        let (at, length) = (place(random, bytes.len()), bytes.len());
        let field = at & !3..length.min((at & !3) + (4 << random.u8(..2)));
        match random.u8(..12) {
            0 => bytes.truncate(at + 1),
            1 | 2 => bytes[field].fill(0xff),
            3 | 4 => bytes[field].fill(0),
            5 | 6 => bytes[at] = random.u8(..),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
    }
    bytes
}

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(path)
}

/// `MORE_DAMAGE=50` makes each test that many times as long.
fn damage_often(path: &Path, rounds: u64) -> Vec<Outcome> {
    let times = std::env::var("MORE_DAMAGE").map_or(1, |times| times.parse().unwrap());
    let original = fs::read(path).unwrap();
    let mut outcomes = Vec::new();
    for seed in 0..rounds * times {
        let bytes = damage(&mut Rng::with_seed(seed), original.clone());
        // Against the undamaged file, most of the code aligns.
        let other = if seed % 2 == 0 { FIXED_CUBIN } else { &original };
        let outcome = catch_unwind(|| exercise(bytes, other));
        outcomes.push(outcome.unwrap_or_else(|_| panic!("{} with seed {seed}", path.display())));
    }
    outcomes
}

fn survivors(outcomes: &[Outcome]) -> usize {
    outcomes.iter().filter(|outcome| outcome.functions > 0).count()
}

#[test]
fn damaged_containers_never_panic() {
    let mut outcomes = Vec::new();
    for file in fs::read_dir(fixture("inputs")).unwrap() {
        outcomes.extend(damage_often(&file.unwrap().path(), 20));
    }
    assert!(survivors(&outcomes) > 200);
}

#[test]
fn damaged_cubins_never_panic_and_get_every_query() {
    let mut outcomes = Vec::new();
    for (name, rounds) in [
        ("cubins/callee.sm_90.rdc.cubin", 150),
        ("cubins/caller.sm_90.linked.cubin", 150),
        ("cubins/tour.sm_52.cubin", 20),
        ("lines/loaded.cubin", 100),
    ] {
        outcomes.extend(damage_often(&fixture(name), rounds));
    }
    outcomes.retain(|outcome| outcome.functions > 0);
    assert!(outcomes.len() > 100);
    assert!(outcomes.iter().filter(|outcome| outcome.was_compared).count() > 50);
    for query in &outcomes[0].unanswered {
        let is_answered = outcomes.iter().any(|outcome| !outcome.unanswered.contains(query));
        assert!(is_answered, "{query} is never answered: give `add_hints` values for its fields");
    }
}

#[test]
fn damaged_text_never_panics() {
    for name in ["inputs/pair.ptx", "src/text.cubin"] {
        assert!(survivors(&damage_often(&fixture(name), 200)) > 10);
    }
}

#[test]
fn damaged_listings_and_caches_never_panic() {
    let mut outcomes = Vec::new();
    for file in fs::read_dir(fixture("pasted")).unwrap() {
        outcomes.extend(damage_often(&file.unwrap().path(), 20));
    }
    assert!(survivors(&outcomes) > 40);
}

#[test]
fn damaged_reports_never_panic() {
    assert!(survivors(&damage_often(&fixture("profiles/tour.small.ncu-rep"), 20)) > 5);
}
