//! A gate never passes what it did not check.

use std::fs;

use serde_json::Value;

use crate::run::{assert_has, fixture, items, run, scratch, summary, text};

const TOUR: &str = "cubins/tour.sm_90.cubin";
const CLEAN: &str = "inputs/plain.fatbin";
const TRITON: &str =
    "recorded/triton-cache/A357VRPWW346XSNZ57YXABUOMAEPIFTHO2G5MSNBUAXQ3YW2YJHQ/softmax";

/// The reasons of a gate that must end as unchecked, and pass once that is allowed.
#[track_caller]
fn unchecked(arguments: &[&str]) -> String {
    let ran = run(&[arguments, &["--json"]].concat());
    assert_eq!(ran.status, 2, "{arguments:?}: {}", ran.stdout);
    assert_has(&ran.stderr, "--allow-unchecked");
    let answer: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_ne!(answer["failed"], true);
    assert_has(&text(&[arguments, &["--allow-unchecked"]].concat()), "Not checked");
    summary(answer["unchecked"].as_array().unwrap(), &["what", "reason"])
}

fn read(path: &str) -> Vec<u8> {
    fs::read(fixture(path)).unwrap()
}

/// Writes files into a folder of their own, and returns its path.
fn folder(name: &str, files: &[(&str, &[u8])]) -> String {
    let mut path = String::new();
    for (file, bytes) in files {
        path = scratch(&format!("{name}/{file}"), bytes);
    }
    path.rsplit_once('/').unwrap().0.to_owned()
}

#[test]
fn a_damaged_image_is_unchecked_and_without_a_gate_only_a_warning() {
    assert_eq!(run(&["check", "gate/sound.fatbin", "--deny", "spill"]).status, 1);
    assert_has(&unchecked(&["check", "gate/bad.fatbin", "--deny", "spill"]), "image 1 (sm_90)");
    assert_has(
        &unchecked(&["check", "gate/bad.fatbin", "--deny", "spill", "-k", "named"]),
        "damaged",
    );
    let left_out = items("unchecked", &["check", "gate/bad.fatbin"]);
    assert_eq!(summary(&left_out, &["affects_gate"]), "false");
}

#[test]
fn a_failure_outranks_what_is_unchecked() {
    assert_eq!(run(&["check", "gate/bad.fatbin", "--deny", "spill,fp64-in-float"]).status, 1);
}

#[test]
fn a_function_that_could_not_be_read_is_not_called_removed() {
    let diff = ["diff", "gate/sound.fatbin", "gate/bad.fatbin"];
    assert_has(&unchecked(&[&diff[..], &["--exit-code"]].concat()), "no counterpart");
    assert_eq!(summary(&items("functions", &diff), &["status"]), "same");
    assert_has(&text(&[&diff[..], &["--markdown"]].concat()), "| Not checked | Why |");
}

#[test]
fn code_that_is_not_decoded_is_unchecked() {
    // The second byte of `e_flags` is the architecture.
    let mut future = read("cubins/tour.sm_120.cubin");
    future[0x31] = 130;
    let future = scratch("gate/sm130.cubin", future);
    assert_has(&unchecked(&["check", &future, "--deny", "fp64-in-float"]), "this architecture");
    assert!(!text(&["check", &future]).contains("No findings"));
    assert_eq!(run(&["check", &future, "--max-registers", "255"]).status, 0);

    let mut cubin = read(TOUR);
    let words = run(&["sass", TOUR, "-k", "damp"]).stdout;
    assert_has(&words, "DFMA");
    let dfma = [0x2b, 0x7c, 0x04, 0x04, 0x06, 0, 0, 0];
    let at = cubin.windows(dfma.len()).position(|bytes| bytes == dfma).unwrap();
    cubin[at..at + 16].fill(0xff);
    let unknown = scratch("gate/unknown-word.cubin", cubin);
    assert_has(
        &unchecked(&["check", &unknown, "-k", "damp", "--deny", "integer-division"]),
        "`damp`",
    );
}

#[test]
fn images_that_are_not_decoded_are_compared_by_their_bytes() {
    let [old, new] = ["gate/lto.old.fatbin", "gate/lto.new.fatbin"];
    assert_eq!(run(&["diff", old, new, "--exit-code"]).status, 1);
    assert_eq!(
        summary(&items("images", &["diff", old, new]), &["kind", "status"]),
        "lto-ir changed"
    );
    let copy = scratch("gate/lto.copy.fatbin", read(old));
    assert_has(&text(&["diff", old, &copy, "--exit-code"]), "are the same");
}

#[test]
fn a_gate_that_cannot_fire_says_what_it_lacks() {
    for (code, lack) in [
        ("needs-jit", "--gpu"),
        ("no-image-for-gpu", "--gpu"),
        ("driver-too-old", "--driver"),
        ("too-many-registers", "--max-registers"),
        ("launch-too-large", "--block-size"),
        ("bank-conflict", "profile"),
    ] {
        assert_has(&unchecked(&["check", CLEAN, "--deny", code]), lack);
    }
    assert_has(&unchecked(&["check", "inputs/pair.ptx", "--deny", "spill"]), "only PTX");
    assert_has(&unchecked(&["check", "inputs/pair.ptx", "--max-registers", "64"]), "only PTX");
    let basic = ["check", "profiles/tour.basic.ncu-repz", "--deny", "divergence"];
    assert_has(&unchecked(&basic), "divergence");
}

#[test]
fn what_could_not_have_affected_the_gate_does_not_count() {
    let files = [
        ("README.md", &b"# Kernels\n"[..]),
        ("host.o", &read("inputs/host-only.o")),
        ("pair.fatbin", &read(CLEAN)),
    ];
    for input in [&folder("gate-harmless", &files), "inputs/pair-1.0-py3-none-any.whl"] {
        assert_eq!(items("unchecked", &["check", input, "--deny", "spill"]).len(), 0);
    }
    assert_eq!(run(&["check", "inputs/pair.ptx", "--gpu", "H100"]).status, 0);
    assert_eq!(run(&["check", "recorded/triton-cache", "--deny", "spill"]).status, 0);
}

#[test]
fn a_named_file_that_holds_nothing_is_unchecked() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
    for (name, contents) in [("empty.cubin", ""), ("pointer.so", pointer)] {
        let file = scratch(&format!("gate/{name}"), contents);
        assert_has(&unchecked(&["check", CLEAN, &file, "--deny", "spill"]), name);
    }
}

#[test]
fn tritons_json_cut_short_is_a_warning_and_unchecked() {
    let (cubin, json) = (read(&format!("{TRITON}.cubin")), read(&format!("{TRITON}.json")));
    let json = String::from_utf8(json).unwrap().replace("\"shared\": ", "\"shared\": 900000");
    let whole = folder("gate-json", &[("k.json", json.as_bytes()), ("k.cubin", &cubin)]);
    assert_eq!(run(&["check", &whole]).status, 1);
    let cut = folder("gate-cut-json", &[("k.json", &json.as_bytes()[..500]), ("k.cubin", &cubin)]);
    assert_has(&run(&["check", &cut]).stderr, "k.json: Triton's JSON is damaged");
    assert_has(&unchecked(&["check", &cut, "--gpu", "H100"]), "k.json");
    let lone = scratch("gate-no-json/k.cubin", cubin);
    assert_has(&unchecked(&["check", &lone, "--deny", "launch-too-large"]), "--dynamic-shared");
}

#[test]
fn findings_say_how_they_are_known_and_only_measurements_are_compared_with_measurements() {
    let report = "profiles/tour.small.ncu-rep";
    let found = run(&["check", report, "--json"]).stdout;
    let found: Value = serde_json::from_str(&found).unwrap();
    let found = summary(found["findings"].as_array().unwrap(), &["code", "basis"]);
    assert_has(&found, "bank-conflict measured");
    assert_has(&found, "fp64-in-float code");
    for function in items("functions", &["diff", report, TOUR]) {
        assert_eq!(function["findings_lost"], Value::Array(Vec::new()));
    }
}

#[test]
fn occupancy_is_that_of_the_recorded_launch() {
    let report = "gate/small-blocks.ncu-rep";
    let recorded = &items("launches", &["profile", report])[0]["metrics"];
    let ours = &items("results", &["occupancy", report])[0];
    let theirs = recorded["sm__maximum_warps_per_active_cycle_pct"].as_f64().unwrap();
    assert!((100.0 * ours["occupancy"].as_f64().unwrap() - theirs).abs() < 0.01);
    assert_eq!(ours["block_size_from"], "profile");
}
