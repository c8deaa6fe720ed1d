//! What people paste and commit: listings, dumps and logs. And the caches that wrap their cubins.

use std::fs;

use serde_json::Value;

use crate::run::{assert_has, fixture, items, refusal, run, scratch, summary, text};

fn read(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

fn with_margin(text: &str, margin: impl Fn(usize) -> String) -> String {
    text.lines().enumerate().map(|(number, line)| margin(number) + line + "\n").collect()
}

/// Each function's name, architecture and instructions.
fn code(arguments: &[&str]) -> Vec<[Value; 3]> {
    let functions = items("functions", &[&["sass"], arguments].concat());
    let described = |it: &Value| ["name", "arch", "instructions"].map(|key| it[key].clone());
    functions.iter().map(described).collect()
}

#[test]
fn a_listing_has_the_code_of_its_binary() {
    for (listing, binary) in [
        ("pair.cuobjdump.txt", &["inputs/plain.fatbin"][..]),
        ("caller.nvdisasm.txt", &["cubins/caller.sm_90.linked.cubin"]),
        ("damp.sm_52.txt", &["cubins/tour.sm_52.cubin", "-k", "damp"]),
        ("reduce.sm_52.txt", &["cubins/tour.sm_52.cubin", "-k", "reduce"]),
    ] {
        let listing = format!("pasted/{listing}");
        assert_eq!(code(&[&listing]), code(binary), "{listing}");
        let kernels = |file: &[&str]| {
            summary(&items("functions", &[&["resources"], file].concat()), &["name", "kernel"])
        };
        assert_eq!(kernels(&[&listing]), kernels(binary));
    }
    assert_has(&text(&["sass", "pasted/reduce.sm_52.txt"]), "soften");
}

#[test]
fn a_listing_says_what_it_lacks() {
    const LISTING: &str = "pasted/pair.cuobjdump.txt";
    assert_has(&run(&["sass", LISTING]).stderr, "Registers, memory, spills");
    let fields = ["registers", "stack", "shared", "local", "spill_stores", "spill_loads"];
    let functions = items("functions", &["resources", LISTING]);
    assert_eq!(summary(&functions[..1], &fields), "null null null null null null");
    for gate in [["--deny", "spill"], ["--max-registers", "255"]] {
        assert_eq!(run(&[&["check", LISTING], &gate[..]].concat()).status, 2, "{gate:?}");
    }
    // The binary may well have had PTX.
    assert_eq!(run(&["check", "pasted/damp.sm_52.txt", "--gpu", "H100"]).status, 2);
    assert_eq!(run(&["check", LISTING, "--gpu", "A100", "--gpu", "5090"]).status, 0);
}

#[test]
fn a_listing_reads_the_same_however_it_was_saved() {
    let clean = read("pasted/pair.cuobjdump.txt");
    let wide = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let trimmed: String = clean.lines().map(|line| format!("{}\n", line.trim())).collect();
    for (name, bytes) in [
        ("crlf", clean.replace('\n', "\r\n").into_bytes()),
        ("cr", clean.replace('\n', "\r").into_bytes()),
        ("utf-16", wide),
        ("trimmed", trimmed.into_bytes()),
        ("no-break", clean.replace(' ', "\u{a0}").into_bytes()),
        ("quoted", with_margin(&clean, |_| "> ".to_owned()).into_bytes()),
        ("numbered", with_margin(&clean, |number| format!("{number:6}\t")).into_bytes()),
        ("commented", clean.replace('\n', "  // |\n").into_bytes()),
        ("fenced", format!("$ cuobjdump -sass a.out\n```\n{clean}```\nWhy?\n").into_bytes()),
    ] {
        let file = scratch(&format!("pasted/{name}.txt"), bytes);
        assert_eq!(code(&[&file]), code(&["inputs/plain.fatbin"]), "{name}");
    }
}

#[test]
fn a_part_of_a_listing_says_what_is_missing() {
    let whole = read("pasted/damp.sm_52.txt");
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    let part = |name: &str, lines: &[&str]| scratch(&format!("pasted/{name}.sass"), lines.concat());
    assert_has(&run(&["sass", &part("start", &lines[..12])]).stderr, "ends in the middle");
    assert_has(&refusal(&["sass", &part("end", &lines[4..])]), "which GPU it is for");
    let gapped = [&lines[..9], &lines[11..]].concat();
    assert_has(&refusal(&["sass", &part("gapped", &gapped)]), "Copy the function whole");
}

#[test]
fn ptx_opens_from_a_dump_and_from_a_log() {
    let ptx_of = |file: &str| summary(&items("images", &["ptx", file]), &["arch", "text"]);
    assert_eq!(
        ptx_of("pasted/pair.cuobjdump-ptx.txt").trim_end(),
        ptx_of("inputs/plain.fatbin").trim_end()
    );
    let (ptx, noise) = (read("inputs/pair.ptx"), "step {1 of 2} done\n".repeat(1000));
    let log = scratch("pasted/build.log", format!("{noise}{ptx}./a.out\n{noise}"));
    assert_eq!(ptx_of(&log).trim_end(), ptx_of("inputs/pair.ptx").trim_end());
    let twice = scratch("pasted/twice.log", format!("first:\n{ptx}second:\n{ptx}"));
    assert_eq!(items("images", &["list", &twice]).len(), 2);
    let old_mac = scratch("pasted/cr.ptx", ptx.replace('\n', "\r"));
    assert_eq!(ptx_of(&old_mac), ptx_of("inputs/pair.ptx"));
}

#[test]
fn ptx_opens_from_a_log_that_marks_every_line() {
    let words = |file: &str| {
        let text = summary(&items("images", &["ptx", file]), &["text"]);
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let logged = format!(
        "ptxas fatal: Unsupported .version 9.5; current version is 8.5\n{}1 failed\n",
        read("inputs/pair.ptx")
    );
    let margins: [fn(usize) -> String; 3] = [
        |number| format!("2026-01-02T03:04:05.{number:07}Z "),
        |_| "E       ".to_owned(),
        |_| "[rank0]: ".to_owned(),
    ];
    for margin in margins {
        let log =
            scratch("pasted/marked.log", format!("$ pytest\n{}", with_margin(&logged, margin)));
        assert_eq!(words(&log), words("inputs/pair.ptx"), "{}", margin(0));
    }
}

#[test]
fn a_folders_listings_and_logs_do_not_repeat_its_binaries() {
    let copy = |from, to| scratch(&format!("pasted/build/{to}"), fs::read(fixture(from)).unwrap());
    copy("pasted/pair.cuobjdump.txt", "pair.sass");
    copy("pasted/pair.cuobjdump-ptx.txt", "build.log");
    copy("pasted/smooth.nbc", "cached.pickle");
    let folder = copy("inputs/plain.fatbin", "pair.fatbin").replace("/pair.fatbin", "");
    assert_eq!(items("images", &["list", &folder]).len(), 3);
    assert_eq!(run(&["list", &folder]).stderr, "");
}

#[test]
fn caches_give_up_their_cubins() {
    const NUMBA: &str = "pasted/smooth.nbc";
    assert_eq!(
        summary(&items("images", &["list", NUMBA]), &["kind", "arch"]),
        "ptx sm_90a, cubin sm_90a"
    );
    assert_has(&text(&["resources", NUMBA]), "smooth");
    let whole = fs::read(fixture(NUMBA)).unwrap();
    assert_has(&run(&["list", &scratch("pasted/cut.nbc", &whole[..40_000])]).stderr, "truncated");
    assert_eq!(
        summary(&items("functions", &["resources", "pasted/cupy-names.cubin"]), &["registers"]),
        "10, 10"
    );
}

#[test]
fn only_source_is_told_to_be_compiled() {
    let triton = |name| {
        format!("recorded/triton-cache/A357VRPWW346XSNZ57YXABUOMAEPIFTHO2G5MSNBUAXQ3YW2YJHQ/{name}")
    };
    let baseline = scratch("pasted/baseline.json", text(&["check", "inputs/pair", "--json"]));
    let ptx = read("inputs/pair.ptx");
    for (file, what) in [
        ("pasted/ptxas.log".to_owned(), "a compiler's log"),
        ("pasted/k.cubin.h".to_owned(), "the bytes of a C array"),
        ("src/softmax_triton.py".to_owned(), "Python source"),
        ("README.md".to_owned(), "is text, but neither"),
        (triton("softmax.ttir"), "Triton's IR"),
        (triton("softmax.json"), "Triton's description"),
        (baseline, "the baseline of a later check"),
        (
            scratch("pasted/errors.log", "k.cu(3): error: a __global__ function\n"),
            "a compiler's log",
        ),
        (
            scratch("pasted/headless.txt", &ptx[ptx.find(".visible").unwrap()..]),
            "a part of a PTX module",
        ),
        (scratch("pasted/page.cubin", "<!DOCTYPE html>\n<html>"), "a web page"),
    ] {
        let message = refusal(&["list", &file]);
        assert_has(&message, what);
        assert!(!message.to_lowercase().contains("compile it"), "{message}");
    }
    let licence = "// Copyright.\n".repeat(9000);
    assert_has(&refusal(&["list", &scratch("pasted/k.cu", licence)]), "Compile it");
}
