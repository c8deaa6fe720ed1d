//! A seeded property: whatever the code, a prediction ends within its caps on time and memory.

#![cfg(target_os = "linux")]

use std::fs;
use std::sync::Arc;

use cubinscope_core::{Input, Workspace};

use crate::run::{PROGRAM, command, finish, fixture, scratch};

const WORD: usize = 16;
/// `CUBINSCOPE_MUTANTS` asks for more.
const ROUNDS: u64 = 3;

/// A cubin, and where in it each instruction lies.
fn cubin(path: &str, image: usize) -> (Vec<u8>, Vec<usize>) {
    let input = Input { name: path.into(), data: Arc::new(fs::read(fixture(path)).unwrap()) };
    let workspace = Workspace::open(vec![input]).unwrap();
    let (bytes, mut places) = (workspace.image_bytes(image).unwrap(), Vec::new());
    let mut searched = 0;
    for index in 0..workspace.module(image).unwrap().names().count() {
        let function = workspace.function(image, index).unwrap();
        let code: Vec<_> =
            function.code().iter().flat_map(|found| found.bits().to_le_bytes()).collect();
        searched +=
            bytes[searched..].windows(code.len()).position(|window| window == code).unwrap();
        places.extend((searched..).step_by(WORD).take(function.code().unpadded_len()));
    }
    (bytes, places)
}

/// Flipped bits change operands and targets, and copies put any instruction anywhere.
fn mutate(bytes: &mut [u8], places: &[usize], random: &mut fastrand::Rng) {
    for _ in 0..places.len() / random.usize(8..60) {
        let [at, other] = [(); 2].map(|()| places[random.usize(..places.len())]);
        if random.bool() {
            bytes.copy_within(other..other + WORD, at);
        } else {
            bytes[at + random.usize(1..12)] ^= 1 << random.u32(..8);
        }
    }
}

#[test]
fn mutated_code_neither_hangs_nor_panics() {
    let rounds = std::env::var("CUBINSCOPE_MUTANTS").map_or(ROUNDS, |text| text.parse().unwrap());
    let script = r#"ulimit -t 20 && ulimit -v 1048576 && MALLOC_ARENA_MAX=1 exec "$0" "$@""#;
    let sources =
        [("predict/access.zip", 0), ("cubins/tour.sm_120.cubin", 0), ("edges/edges.fatbin", 0)];
    let further = [0, 2, 14, 16].map(|image| ("predict/further.zip", image));
    for (path, image) in sources.into_iter().chain(further) {
        let (original, places) = cubin(path, image);
        for seed in 0..rounds {
            let mut bytes = original.clone();
            mutate(&mut bytes, &places, &mut fastrand::Rng::with_seed(seed));
            let file = scratch("mutant.cubin", bytes);
            let block = ["33x3", "7", "64"][seed as usize % 3];
            let flags = ["--json", "--max-steps=30000", "--grid=2", "--block-size", block];
            let ran =
                finish(command("sh").args(["-c", script, PROGRAM, "predict", &file]).args(flags));
            assert_eq!(ran.status, 0, "{path}, image {image}, seed {seed}: {}", ran.stderr);
        }
    }
}
