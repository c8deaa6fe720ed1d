//! Line tables that mislead, and sources that do not fit. The right lines are read off `lines/lines.cu`.

use std::fs;

use serde_json::Value;

use crate::run::{assert_has, fixture, items, run, scratch, summary, text};

const OPTIMISED: &str = "lines/lines.fatbin";
const DEBUG: &str = "lines/lines.debug.fatbin";
const MAXWELL: &str = "lines/lines.sm_52.fatbin";
const TOUR: &str = "cubins/tour.sm_90.cubin";

fn outcome(file: &str, place: &str) -> String {
    let answer: Value = serde_json::from_str(&text(&["line", file, place, "--json"])).unwrap();
    summary(&[answer], &["status", "next_line", "message"])
}

#[test]
fn a_line_may_belong_to_a_function_without_line_info() {
    let partial = outcome("lines/partial.cubin", "plain.cu:1");
    assert!(partial.starts_with("no-line-info null"), "{partial}");
    assert_has(&partial, "no line info for 1 function (`helper`), and the line may be theirs");
    assert!(outcome("lines/partial.cubin", "lined.cu:3").starts_with("code"));
    assert_has(&outcome("lines/partial.cubin", "lined.cu:9"), "may be theirs");
    // The compiler's own helpers never have lines.
    assert!(outcome(DEBUG, "other.cu:1").starts_with("unknown-file"));
}

#[test]
fn a_debugger_slides_only_within_a_device_function() {
    let ptx = scratch("lines.ptx", items("images", &["ptx", DEBUG])[0]["text"].as_str().unwrap());
    for file in [DEBUG, OPTIMISED, MAXWELL, &ptx] {
        for host_or_left_out in ["lines.cu:14", "lines.cu:15", "lines.cu:19", "lines.cu:20"] {
            let outside = outcome(file, host_or_left_out);
            assert!(outside.starts_with("no-code null"), "{file}: {outside}");
            assert_has(&outside, "lies in no device function");
            assert!(!outside.contains("slides") && !outside.contains("stub"), "{outside}");
        }
        assert_has(&outcome(file, "lines.cu:10"), "A debugger slides to line 11.");
        assert_has(&outcome(file, "lines.cu:23"), "moves to line 24, where `divide_once` starts");
    }
    let narrowed = text(&["line", DEBUG, "lines.cu:29", "--kernel", "follow"]);
    assert_has(&narrowed, "none of the selected functions");
}

/// Does what a loader does: gives each code section an address, and applies the line tables' relocations.
fn load(mut elf: Vec<u8>, keeps_relocations: bool) -> Vec<u8> {
    const SYMTAB: u64 = 2;
    const RELA: u64 = 4;
    const REL: u64 = 9;
    const FUNC: u8 = 2;
    let original = elf.clone();
    let number = |at: u64, size: usize| {
        original[at as usize..][..size]
            .iter()
            .rev()
            .fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    };
    let mut set =
        |at: u64, value: u64| elf[at as usize..][..8].copy_from_slice(&value.to_le_bytes());
    let header = |section: u64| number(0x28, 8) + section * 64;
    let [kind, offset, size, info] = [(4, 4), (0x18, 8), (0x20, 8), (0x2c, 4)]
        .map(|(at, size)| move |section| number(header(section) + at, size));
    let sections = 0..number(0x3c, 2);
    let symbols = sections.clone().find(|&section| kind(section) == SYMTAB).unwrap();
    let address =
        |symbol: u64| 0xb_0000_0000 + 0x1_0000 * number(symbol + 6, 2) + number(symbol + 8, 8);
    for symbol in (offset(symbols)..offset(symbols) + size(symbols)).step_by(24) {
        if original[symbol as usize + 4] & 15 == FUNC {
            set(symbol + 8, address(symbol));
        }
    }
    for table in sections.filter(|&section| [REL, RELA].contains(&kind(section))) {
        let name = &original[(offset(number(0x3e, 2)) + number(header(info(table)), 4)) as usize..];
        if !name.starts_with(b".debug_line\0") && !name.starts_with(b".nv_debug_line_sass\0") {
            continue;
        }
        let entry_size = if kind(table) == RELA { 24 } else { 16 };
        for entry in (offset(table)..offset(table) + size(table)).step_by(entry_size) {
            let symbol = offset(symbols) + 24 * number(entry + 12, 4);
            set(offset(info(table)) + number(entry, 8), address(symbol));
        }
        if !keeps_relocations {
            set(header(table) + 0x20, 0);
        }
    }
    elf
}

#[test]
fn a_cubin_with_absolute_addresses_reads_as_it_did_before_loading() {
    for plain in ["lines/loaded.cubin", "lines/loaded.debug.cubin"] {
        for keeps_relocations in [true, false] {
            let loaded = load(fs::read(fixture(plain)).unwrap(), keeps_relocations);
            let loaded = scratch("absolute.cubin", loaded);
            assert!(outcome(&loaded, "loaded.cu:6").starts_with("code"));
            for command in [&["sass", "--source", "--ptx"][..], &["resources"], &["cfg"]] {
                let functions = |file| items("functions", &[command, &[file]].concat());
                assert_eq!(functions(&loaded), functions(plain), "{plain} {command:?}");
            }
        }
    }
}

#[test]
fn the_ptx_in_a_cubin_gets_its_source_from_the_instructions() {
    let ptx = text(&["ptx", TOUR, "--kernel", "damp", "--source", "--source-dir", "src"]);
    let (before, _) = ptx.split_once("fma.rn.f64").unwrap();
    let comment = before.lines().rfind(|line| line.starts_with("// ")).unwrap();
    assert_eq!(comment, "// tour.cu:19  x[i] = x[i] * 0.97 + 0.1;");
    assert_has(&run(&["ptx", "inputs/plain.fatbin", "--source"]).stderr, "build with -lineinfo");
}

#[test]
fn a_source_that_cannot_be_the_compiled_text_is_warned_of() {
    let whole = fs::read_to_string(fixture("src/tour.cu")).unwrap();
    let warnings = |folder: &str, bytes: &[u8], arguments: &[&str]| {
        let file = scratch(&format!("{folder}/tour.cu"), bytes);
        let ran = run(&[arguments, &["--source-dir", file.trim_end_matches("tour.cu")]].concat());
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        ran.stderr
    };
    let short: String = whole.split_inclusive('\n').take(18).collect();
    for command in [
        &["sass", TOUR, "--source"][..],
        &["ptx", TOUR, "--source"],
        &["cfg", TOUR],
        &["check", TOUR],
        &["line", TOUR, "tour.cu:9"],
    ] {
        let warnings = warnings("short", short.as_bytes(), command);
        assert_eq!(
            warnings.matches("has 18 lines, but the binary names line").count(),
            1,
            "{command:?}"
        );
    }
    // This one records its source's size.
    const SIZED: &str = "cubins/tour.sm_70.cubin";
    let (edited, with_crlf) = (format!("\n{whole}"), whole.replace('\n', "\r\n"));
    for command in
        [&["sass", SIZED, "--source"][..], &["loops", SIZED], &["line", SIZED, "tour.cu:9"]]
    {
        assert_has(&warnings("edited", edited.as_bytes(), command), "3,412 bytes, not 3,411");
        assert!(!warnings("crlf", with_crlf.as_bytes(), command).contains("warning"));
    }
    assert_eq!(warnings("whole", whole.as_bytes(), &["line", TOUR, "tour.cu:900"]), "");
    assert_has(&warnings("binary", b"\x7fELF\0", &["sass", TOUR, "--source"]), "is not text");
}

#[test]
fn a_source_in_another_encoding_is_read_once_that_is_named() {
    let source = fs::read_to_string(fixture("src/tour.cu")).unwrap();
    let (before, after) = source.split_once("0.97 + 0.1;").unwrap();
    let gbk =
        [before.as_bytes(), b"0.97 + 0.1; // \xcf\xdf\xb3\xcc\xbf\xe9", after.as_bytes()].concat();
    let file = scratch("gbk/tour.cu", gbk);
    let arguments = ["line", TOUR, "tour.cu:19", "--source-dir", file.trim_end_matches("tour.cu")];
    let unnamed = run(&arguments);
    assert_has(&unnamed.stdout, "0.97 + 0.1; // \u{fffd}");
    assert_has(&unnamed.stderr, "--encoding");
    let named = run(&[&arguments[..], &["--encoding", "gbk"]].concat());
    assert_has(&named.stdout, "0.97 + 0.1; // 线程块");
    assert_eq!(named.stderr, "");
}

/// The line above the first instruction after `marker`, in the text of `sass --source`.
fn heading(file: &str, kernel: &str, marker: &str) -> String {
    let listing = text(&["sass", file, "--kernel", kernel, "--source"]);
    let marked = listing.find(marker).unwrap_or_else(|| panic!("no {marker} in {listing}"));
    let instruction = marked + listing[marked..].find("\n  0").unwrap();
    let is_heading = |line: &&str| line.contains(".cu") || line.starts_with("no source line");
    let heading = listing[..instruction].lines().rfind(is_heading).unwrap();
    heading.split("  ").next().unwrap().to_owned()
}

#[test]
fn a_helper_belongs_to_the_one_line_that_calls_it() {
    for file in [OPTIMISED, MAXWELL] {
        assert_eq!(heading(file, "divide_once", "slowpath:"), "lines.cu:25");
        assert_eq!(heading(file, "divide_twice", "slowpath:"), "no source line");
        assert_eq!(heading(file, "divide_twice", "accurate_pow:"), "lines.cu:31");
    }
}

#[test]
fn the_same_line_number_in_another_file_is_another_line() {
    for file in [OPTIMISED, MAXWELL] {
        let functions = items("functions", &["sass", file, "--kernel", "follow", "--source"]);
        let chain_of = |mnemonic: &str| {
            let mut instructions = functions[0]["instructions"].as_array().unwrap().iter();
            let found = instructions.find(|it| it["text"].as_str().unwrap().starts_with(mnemonic));
            let chain = summary(found.unwrap()["source"].as_array().unwrap(), &["file", "line"]);
            chain.replace("/tmp/cubinscope-lines/", "")
        };
        assert_eq!(chain_of("FMUL"), "shared_line.cuh 5, lines.cu 4");
        assert_eq!(chain_of("STG"), "lines.cu 5");
        assert_eq!(chain_of("EXIT"), "lines.cu 6");
        assert!(outcome(file, "lines.cu:5").starts_with("code"));
    }
}
