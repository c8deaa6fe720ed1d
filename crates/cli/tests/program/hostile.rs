//! Damaged files, and files made to waste time or memory or to steer a terminal.

use std::fs;

use crate::run::{
    PROGRAM, Ran, assert_has, command, finish, fixture, items, run, scratch, summary,
};

const ZSTD: u64 = 0x8000;

fn read(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

/// Runs within 10 seconds of CPU time and 1 GiB of address space.
fn run_capped(name: &str, bytes: &[u8]) -> Ran {
    let script = r#"ulimit -t 10 && ulimit -v 1048576 && MALLOC_ARENA_MAX=1 exec "$0" "$@""#;
    finish(command("sh").args(["-c", script, PROGRAM, "sass", "--arch=90", &scratch(name, bytes)]))
}

/// A fatbin of one cubin for sm_90.
fn fatbin(flags: u64, payload: &[u8], claimed: u64) -> Vec<u8> {
    let stored = payload.len() as u64;
    let header = [0x0010_0001_ba55_ed50, 64 + stored];
    let entry = [64 << 32 | 0x0101_0002, stored, stored, 90 << 32, 0, flags, 0, claimed];
    let words = header.into_iter().chain(entry);
    words.flat_map(u64::to_le_bytes).chain(payload.iter().copied()).collect()
}

/// A zstd frame that turns four bytes into 128 KiB, again and again.
fn zstd_zeros(size: u64) -> Vec<u8> {
    let block = |is_last: bool| (128 << 13 | 2 | u32::from(is_last)).to_le_bytes();
    let blocks = (0..size >> 17).rev().flat_map(|left| block(left == 0));
    [0x28, 0xb5, 0x2f, 0xfd, 0, 0x38].into_iter().chain(blocks).collect()
}

fn archive(name: &[u8], member: &[u8]) -> Vec<u8> {
    let header = format!("!<arch>\n#1/{:<45}{:<10}`\n", name.len(), name.len() + member.len());
    [header.as_bytes(), name, member].concat()
}

#[test]
#[cfg(target_os = "linux")]
fn what_passes_a_limit_is_refused_by_name() {
    let cubin = read("cubins/tour.sm_90.cubin");
    let nested = (0..5).fold(cubin.clone(), |inner, _| archive(b"inner", &inner));
    let mut for_another_gpu = fatbin(0, &[], 0);
    for_another_gpu[16 + 0x1c] = 80;
    let bomb = zstd_zeros(64 << 30);
    for (name, bytes, limit) in [
        ("bomb", fatbin(ZSTD, &bomb, 64 << 30), "the size of one image"),
        ("lying-bomb", fatbin(ZSTD, &bomb, 1 << 20), "the compressed image is damaged"),
        ("hollow", fatbin(ZSTD, &zstd_zeros(1 << 17), 500 << 20), "too short for the size"),
        ("bombs", fatbin(ZSTD, &zstd_zeros(400 << 20), 400 << 20).repeat(99), "all images"),
        ("nested", nested, "the nesting of archives"),
        ("long-path", archive(&[b'a'; 5000], &cubin), "the length of a path"),
        ("crowd", for_another_gpu.repeat(500_001), "the number of images"),
    ] {
        let ran = run_capped(name, &bytes);
        assert_eq!(ran.status, 2, "{name}");
        assert_has(&ran.stderr, limit);
    }
}

#[test]
fn a_damaged_image_is_a_warning_and_the_rest_opens() {
    let bytes = [fatbin(ZSTD, b"not a frame.....", 100), read("inputs/lz4.fatbin")].concat();
    let file = scratch("damaged.fatbin", bytes);
    assert_has(&run(&["resources", &file]).stderr, "warning: ");
    assert_eq!(summary(&items("functions", &["resources", &file]), &["image"]), "1, 1, 2, 2");
}

#[test]
fn a_truncated_file_opens_as_far_as_it_goes() {
    let object = read("inputs/pair.o");
    let cut = scratch("cut.o", &object[..object.len() - 100]);
    assert_has(&run(&["list", &cut]).stderr, "truncated");
    assert_eq!(items("images", &["list", &cut]).len(), 3);

    for name in ["cubins/tour.sm_90.cubin", "inputs/pair-1.0-py3-none-any.whl"] {
        let ran = run(&["sass", &scratch("cut", &read(name)[..3000])]);
        assert_eq!(ran.status, 2);
        assert_has(&ran.stderr, "truncated");
    }
}

/// A fixture in which some names hold escapes, a new line, a formula, markup and a change of direction.
fn with_hostile_names(name: &str) -> Vec<u8> {
    let mut bytes = read(name);
    for (plain, hostile) in [
        (&b"unflatten"[..], &b"\x1b[2J\r\n\x07=1"[..]),
        (b"warp_math", b"\x1b]0;\"<b>\\"),
        (b"damp", b"\x1b\xe2\x80\xae"),
        (b"tour.cu", b"\x1b\xc2\x9b|`<b"),
    ] {
        for at in 0..bytes.len() - plain.len() {
            if bytes[at..].starts_with(plain) {
                bytes[at..at + plain.len()].copy_from_slice(hostile);
            }
        }
    }
    bytes
}

#[track_caller]
fn assert_stays_text(arguments: &[&str]) {
    let ran = run(arguments);
    let shown = ran.stdout + &ran.stderr;
    assert!(shown.contains("u{1b}"), "{arguments:?} shows none of the names: {shown}");
    let steering =
        shown.chars().find(|&it| (it.is_control() && !"\n\t".contains(it)) || it == '\u{202e}');
    assert_eq!(steering, None, "{arguments:?}");
    // In PTX, a new line is one.
    let starts_a_line = arguments[0] != "ptx" && shown.contains("\n\\u{7}");
    assert!(!starts_a_line, "{arguments:?} lets a name start a line");
}

#[test]
fn names_and_paths_stay_text() {
    let cubin = with_hostile_names("cubins/tour.sm_90.cubin");
    let file = &*scratch("escapes.a", archive(b"../\x1b[31m\xc2\x9b", &cubin));
    let edited = &*scratch("escapes.cubin", with_hostile_names("diff/edited.cubin"));
    let zip = &*scratch("escapes.zip", "");
    for arguments in [
        &["list", file][..],
        &["resources", file],
        &["resources", file, "--long"],
        &["resources", file, "--csv"],
        &["ptx", file, "--source"],
        &["sass", file, "--source", "--ptx"],
        &["sass", file, "--kernel", "absent"],
        &["cfg", file],
        &["size", file, "--by", "kernel"],
        &["size", file, "--by", "member"],
        &["occupancy", file, "--block-size", "96"],
        &["line", file, "absent.cu:1"],
        &["extract", file, "-o", zip],
        &["check", file, "--all"],
        &["check", file, "--gpu", "T4", "--max-registers", "8"],
        &["check", file, "--baseline", "cubins/tour.sm_90.cubin"],
        &["diff", file, edited],
        &["diff", file, edited, "--ptx"],
        &["diff", file, edited, "--markdown"],
        &["diff", "cubins/tour.sm_90.cubin", file],
        &["diff", file, "--old-kernel", "absent", "--new-kernel", "saxpy"],
    ] {
        assert_stays_text(arguments);
    }
    let names = summary(&items("functions", &["sass", file, "--source"]), &["name"]);
    assert_has(&names, "\x1b[2J\r\n");
}

#[test]
fn so_do_those_in_a_profile() {
    let report = &*scratch("escapes.ncu-rep", with_hostile_names("profiles/tour.small.ncu-rep"));
    for arguments in [
        &["profile", report][..],
        &["profile", report, "--sass"],
        &["profile", report, "--metrics"],
        &["profile", report, "--csv"],
        &["profile", report, "--csv", "--sass"],
        &["profile", report, "--kernel", "absent"],
        &["check", report],
        &["diff", report, "profiles/tour_fixed.small.ncu-rep"],
    ] {
        assert_stays_text(arguments);
    }
}

/// Graphviz refuses a string of more than 16,384 bytes without an escape in it.
#[test]
fn a_graph_has_no_endless_string() {
    let (mut cubin, name) = (read("cubins/callee.sm_90.rdc.cubin"), "k".repeat(60_000));
    // The table of section names moves to the end of the file, with each function's name made longer.
    let number = |at: usize| u64::from_le_bytes(cubin[at..][..8].try_into().unwrap()) as usize;
    let header = |section: usize| number(0x28) + 64 * section;
    let names = header(number(0x38) >> 48);
    let mut table = cubin[number(names + 0x18)..][..number(names + 0x20)].to_vec();
    let sections = (0..number(0x3c) & 0xffff).map(header);
    let code = sections.filter(|&at| table[number(at) & 0xffff_ffff..].starts_with(b".text."));
    for at in code.collect::<Vec<_>>() {
        cubin[at..at + 4].copy_from_slice(&(table.len() as u32).to_le_bytes());
        table.extend(format!(".text.{name}\0").bytes());
    }
    let extent = [cubin.len(), table.len()].map(|number| (number as u64).to_le_bytes());
    cubin[names + 0x18..][..16].copy_from_slice(&extent.concat());
    let file = scratch("long-name.cubin", [cubin, table].concat());
    assert_eq!(items("functions", &["cfg", &file])[0]["name"], name);
    let graph = run(&["cfg", &file]).stdout;
    assert_has(&graph, "kkk…kkk");
    assert!(graph.split(['"', '\\']).all(|piece| piece.len() < 1000));
}
