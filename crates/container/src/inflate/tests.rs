//! `miniz_oxide` deflates, and is the judge of damaged streams.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use miniz_oxide::deflate::compress_to_vec;

use super::*;
use crate::Scan;

/// Noise, runs, short patterns, far repeats and skewed bytes, which make every kind of block and code.
fn mixed(random: &mut Rng, size: usize) -> Vec<u8> {
    let mut bytes = vec![random.u8(..)];
    while bytes.len() < size {
        let count = 1 << random.u8(..13);
        let reach = 1 << random.u8(..16);
        let distance = random.usize(1..=bytes.len().min(reach));
        match random.u8(..4) {
            0 => bytes.extend((0..count).map(|_| random.u8(..))),
            1 => bytes.extend((0..count).map(|_| random.u64(..).trailing_zeros() as u8)),
            _ => (0..count).for_each(|_| bytes.push(bytes[bytes.len() - distance])),
        }
    }
    bytes.truncate(size);
    bytes
}

fn member(stored: Vec<u8>, size: usize) -> Inflated {
    Inflated::new(Span::new(Arc::new(stored)), size as u64, 0, Cursors::default())
}

fn read(member: &Inflated, offset: usize, size: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; size];
    member.read_exact_at(offset as u64, &mut bytes).map(|()| bytes)
}

#[test]
fn reads_in_any_order_equal_the_original() {
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let size = [1, 40, 3000, 200_000][seed as usize % 4] + usize::from(seed == 7) * 2_500_000;
        let original = mixed(random, size);
        let stored = compress_to_vec(&original, seed as u8 % 11);
        let member = Inflated { interval: 7_000, ..member(stored, size) };
        for _ in 0..20 {
            let offset = random.usize(..size);
            let length = random.usize(..=(size - offset).min(50_000));
            assert!(
                read(&member, offset, length).unwrap() == original[offset..][..length],
                "{seed}"
            );
            if random.bool() {
                lock(&member.cursors.0).clear();
            }
        }
        assert_eq!(member.crc().unwrap(), crc32fast::hash(&original), "{seed}");
        assert!(lock(&member.passed).checkpoints.len() >= size / 7_000);
        assert!(read(&member, 0, size).unwrap() == original, "{seed}");
    }
}

#[test]
fn a_damaged_stream_is_an_error_or_reads_as_it_does_elsewhere() {
    let mut agreed = 0;
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let size = 1 << random.u8(4..13);
        let mut stored = compress_to_vec(&mixed(random, size), random.u8(..10));
        let at = random.usize(..stored.len());
        match random.u8(..4) {
            0 => stored.truncate(at),
            _ => stored[at] ^= 1 << random.u8(..8),
        }
        let theirs = miniz_oxide::inflate::decompress_to_vec(&stored);
        let ours = read(&member(stored, size), 0, size);
        match theirs {
            Ok(theirs) if theirs.len() >= size => {
                assert!(ours.unwrap() == theirs[..size], "{seed}");
                agreed += 1;
            }
            Ok(_) => assert!(ours.is_err(), "{seed}"),
            Err(_) => {}
        }
    }
    assert!(agreed > 300, "{agreed}");
}

#[test]
fn a_member_shorter_than_it_claims_is_an_error() {
    assert!(read(&member(compress_to_vec(b"short", 6), 100), 50, 4).is_err());
    assert!(read(&member(Vec::new(), 100), 0, 1).is_err());
}

struct Metered(Vec<u8>, AtomicU64);

impl ReadAt for Metered {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.1.fetch_add(buffer.len() as u64, Relaxed);
        self.0.read_exact_at(offset, buffer)
    }
}

#[test]
fn fatbins_are_listed_from_the_pass_that_reached_the_end() {
    const ENTRY_SIZE: u64 = 300_000;
    let (random, mut fatbins) = (&mut Rng::with_seed(1), Vec::new());
    for _ in 0..10 {
        fatbins.extend(crate::fatbin::MAGIC.into_iter().chain((2 * ENTRY_SIZE).to_le_bytes()));
        for _ in 0..2 {
            let start =
                [2, 0, 1, 1, 64, 0, 0, 0].into_iter().chain((ENTRY_SIZE - 64).to_le_bytes());
            fatbins.extend(start.chain([0; 48]).chain((64..ENTRY_SIZE).map(|_| random.u8(..))));
        }
        fatbins.extend([0; 200]);
    }
    let stored = Arc::new(Metered(compress_to_vec(&fatbins, 1), AtomicU64::new(0)));
    let member = Inflated::new(Span::new(stored.clone()), fatbins.size(), 0, Cursors::default());
    let (entries, heard) = std::sync::mpsc::channel();
    let member = member.on_entry(move |arch| entries.send(arch).unwrap());
    member.crc().unwrap();
    assert_eq!(heard.try_iter().count(), 20);
    let mut scan = Scan::default();
    scan.add(None, Span::new(Arc::new(member)));
    assert_eq!((scan.images.len(), scan.warnings.len()), (20, 0));
    assert!(stored.1.load(Relaxed) < stored.size() * 21 / 20);
}
