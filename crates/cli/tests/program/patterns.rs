//! `check --require` and `--forbid`. The right answers are in the listings of cuobjdump.

use std::fs;

use serde_json::Value;

use crate::run::{assert_has, fixture, items, refusal, run, scratch, summary, text};

const TOUR: &str = "cubins/tour.sm_90.cubin";

/// The exit status, and the findings that fail the gate.
fn gate(arguments: &[&str]) -> (i32, Vec<Value>) {
    let ran = run(&[&["check", "--json"], arguments].concat());
    let answer: Value = serde_json::from_str(&ran.stdout).unwrap();
    let mut findings = answer["findings"].as_array().unwrap().clone();
    findings.retain(|finding| finding["severity"] == "error");
    (ran.status, findings)
}

#[test]
fn each_function_is_held_to_each_pattern() {
    let listing = fs::read_to_string(fixture("cubins/tour.sm_90.sass.txt")).unwrap();
    let mut expected = Vec::new();
    for function in listing.split("Function : ").skip(1) {
        let name = function.lines().next().unwrap();
        for required in ["FFMA", "STG"].into_iter().filter(|opcode| !function.contains(opcode)) {
            expected.push(format!("{name} missing-instruction {required} 1"));
        }
        if let found @ 1.. = function.matches(" STL").count() {
            expected.push(format!("{name} forbidden-instruction STL {found}"));
        }
    }
    let (status, findings) = gate(&[
        TOUR,
        "--require",
        "FFMA",
        "--require",
        "STG",
        "--forbid",
        "STL",
        "--forbid",
        "tensor",
    ]);
    let found = summary(&findings, &["function", "code", "pattern", "amount"]);
    let mut found: Vec<_> = found.split(", ").collect();
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!((status, found), (1, expected.iter().map(String::as_str).collect()));
}

#[test]
fn a_class_is_gated_and_its_line_is_named() {
    assert_eq!(gate(&["loops/hgemm.cubin", "--require", "tensor", "--forbid", "fp64|LDL"]).0, 0);
    let ran = run(&["check", TOUR, "--forbid", "fp64", "--source-dir", "src"]);
    assert_eq!(ran.status, 1);
    assert_has(&ran.stdout, "error[forbidden-instruction] damp");
    assert_has(&ran.stdout, "It has 1 DFMA");
    assert_has(&ran.stdout, "tour.cu:19");
    assert_has(&refusal(&["check", TOUR, "--forbid", "tensors"]), "is no class");
}

#[test]
fn what_is_not_decoded_is_unchecked() {
    for file in ["inputs/sm_35.32-bit.cubin", "inputs/pair.ptx"] {
        for flag in ["--require", "--forbid"] {
            assert_eq!(gate(&[file, flag, "HMMA"]), (2, Vec::new()), "{file} {flag}");
            assert_eq!(gate(&[file, flag, "HMMA", "--allow-unchecked"]).0, 0);
        }
    }
    assert_has(&run(&["check", TOUR, "--deny", "forbidden-instruction"]).stderr, "needs --forbid");
}

#[test]
fn one_unknown_word_leaves_in_doubt_only_what_it_could_change() {
    // The first word of `hgemm`, which loads the stack pointer, gets an opcode that does not exist.
    let mut cubin = fs::read(fixture("loops/hgemm.cubin")).unwrap();
    let word = 0x0000_0a00_ff01_7b82_u64.to_le_bytes();
    let at = cubin.windows(word.len()).position(|bytes| bytes == word).unwrap();
    cubin[at..at + 2].copy_from_slice(&[0xff, 0x7f]);
    let file = scratch("patterns/unknown.cubin", cubin);
    for (flag, pattern, status) in [
        ("--require", "HMMA", 0),
        ("--require", "DFMA", 2),
        ("--forbid", "HMMA", 1),
        ("--forbid", "DFMA", 2),
    ] {
        assert_eq!(gate(&[&file, flag, pattern]).0, status, "{flag} {pattern}");
    }
}

#[test]
fn a_baseline_covers_only_its_own_pattern_and_amount() {
    // Loads of 32, 64 and 128 bits: 8, 4 and 2 of them.
    let [narrow, middle, wide] =
        ["", ".float2", ".float4"].map(|it| format!("loops/sgemm{it}.cubin"));
    let status = |file: &str, baseline: &str, flags: &[&str]| {
        gate(&[&[file, "--baseline", baseline], flags].concat()).0
    };
    assert_eq!(status(&wide, &middle, &["--forbid", "LDG"]), 0);
    assert_eq!(status(&narrow, &middle, &["--forbid", "LDG"]), 1);
    assert_eq!(status(&narrow, &middle, &["--require", "LDG.*128"]), 0);
    assert_eq!(status(&narrow, &wide, &["--require", "LDG.*128"]), 1);

    let saved = run(&["check", &middle, "--json", "--forbid", "FFMA", "--require", "HMMA"]).stdout;
    let saved = scratch("patterns/baseline.json", saved);
    assert_eq!(status(&wide, &saved, &["--forbid", "FFMA", "--require", "HMMA"]), 0);
    assert_eq!(status(&wide, &saved, &["--forbid", "LDG"]), 1);
    assert_eq!(status(&wide, &saved, &["--require", "DFMA"]), 1);
    assert!(items("findings", &["check", &wide]).iter().all(|it| it["pattern"].is_null()));
    let covered = format!("covers {}", items("findings", &["check", &wide]).len() + 1);
    assert_has(&text(&["check", &wide, "--baseline", &saved, "--forbid", "FFMA"]), &covered);
}
