//! A seeded property: damage, cut or hide a part of an input that fails a gate, and the gate does not pass
//! in silence.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use cubinscope_api::FindingCode;
use cubinscope_core::selection::{Filters, Selection, Wanted};
use cubinscope_core::{CheckOptions, Input, Sequential, Workspace};

fn read(path: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(path)).unwrap()
}

/// Checks a folder that holds the file beside a sound one, so that losing all of the file is no error.
fn passes_in_silence(name: &str, bytes: Vec<u8>) -> bool {
    let files = [(name, bytes), ("clean.fatbin", read("loading/cuda13.sm_90.fatbin"))];
    let inputs = files.map(|(name, bytes)| Input { name: name.into(), data: Arc::new(bytes) });
    let workspace = Arc::new(Workspace::open_folder(inputs.into()).unwrap());
    let options = CheckOptions { deny: vec![FindingCode::Spill], ..CheckOptions::default() };
    let selection = Selection::new(workspace, &Filters::default(), Wanted::Everything, &Sequential);
    let report = selection.unwrap().check(&options, None, &Sequential).unwrap();
    !report.failed && !report.unchecked.iter().any(|unchecked| unchecked.affects_gate)
}

fn check(path: &str, rounds: u64) {
    let (original, name) = (read(path), path.rsplit('/').next().unwrap());
    assert!(!passes_in_silence(name, original.clone()));
    let mut silent = Vec::new();
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = original.clone();
        // Headers are at the start of a file and tables at its end.
        let near = bytes.len().min(1 << random.u32(5..12));
        let start = match random.u32(0..3) {
            0 => random.usize(0..near),
            1 => bytes.len() - 1 - random.usize(0..near),
            _ => random.usize(0..bytes.len()),
        };
        let part = start..bytes.len().min(start + (1 << random.u32(0..12)));
        let damage = ["cut", "drop", "zero", "scramble"][random.usize(0..4)];
        match damage {
            "cut" => bytes.truncate(start),
            "drop" => drop(bytes.drain(part.clone())),
            "zero" => bytes[part.clone()].fill(0),
            _ => random.fill(&mut bytes[part.clone()]),
        }
        if passes_in_silence(name, bytes) {
            silent.push(format!("{damage} {part:?}"));
        }
    }
    assert!(silent.is_empty(), "{path} passed after: {silent:?}");
}

#[test]
fn a_damaged_fatbin_never_passes() {
    check("gate/sound.fatbin", 150);
}

#[test]
fn a_damaged_library_or_archive_never_passes() {
    for path in ["gate/libspill.so", "gate/libspill.a", "gate/spill.o", "gate/spill.whl"] {
        check(path, 100);
    }
}

#[test]
fn a_damaged_cubin_never_passes() {
    check("answers/pressure.flag-32.cubin", 300);
}
