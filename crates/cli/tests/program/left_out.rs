//! What an open leaves out is said, and a gate does not pass over it.

use std::fs;
use std::path::Path;

use cubinscope_container::ZipWriter;
use serde_json::Value;

use crate::run::{assert_has, fixture, items, refusal, run, scratch, summary};

const SOUND: &str = "inputs/libpair.so";
const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
const GZIP: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x03\0\0\0\0\0\0\0\0\0";

fn read(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

/// What a gate that the sound code passes could not check.
#[track_caller]
fn unchecked(files: &[&str]) -> String {
    let ran = run(&[&["check", "--json", "--deny", "spill"], files].concat());
    let answer: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let mut unchecked = answer["unchecked"].as_array().unwrap().clone();
    unchecked.retain(|unchecked| unchecked["affects_gate"] == true);
    assert_eq!(ran.status, if unchecked.is_empty() { 0 } else { 2 }, "{files:?}");
    summary(&unchecked, &["what", "reason"])
}

/// A new folder with a sound library and these files.
fn folder(name: &str, files: &[(&str, &[u8])]) -> String {
    let folder = format!("{}/left-out/{name}", env!("CARGO_TARGET_TMPDIR"));
    let _ = fs::remove_dir_all(&folder);
    for (path, bytes) in [("libpair.so", &read(SOUND)[..])].iter().chain(files) {
        scratch(&format!("left-out/{name}/{path}"), bytes);
    }
    folder
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = ZipWriter::new(&mut bytes);
    for (path, contents) in members {
        writer.add(path, contents).unwrap();
    }
    writer.finish().unwrap();
    bytes
}

fn position(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

#[test]
fn a_named_file_is_never_skipped_in_silence() {
    for (name, bytes, reason) in [
        ("empty", &b""[..], "it is empty"),
        ("pointer", LFS_POINTER.as_bytes(), "git lfs pull"),
        ("noise", b"\x01\x02\x03\x04", "not a CUDA binary"),
        ("text.cubin", b"Not Found", "it is text"),
    ] {
        assert_has(&unchecked(&[SOUND, &scratch(&format!("left-out/{name}"), bytes)]), reason);
    }
    let empty = format!("{}/left-out/no-files", env!("CARGO_TARGET_TMPDIR"));
    fs::create_dir_all(&empty).unwrap();
    assert_has(&unchecked(&[SOUND, &empty]), "a folder with no files");
    let zip = scratch("left-out/tile.zip", "");
    assert_has(&run(&["extract", "verdicts/tile.o", "-o", &zip]).stderr, "leaves out 1 image");
    for harmless in ["README.md", "inputs/host-only.o"] {
        assert_has(&run(&["list", SOUND, harmless]).stderr, harmless);
        assert_eq!(unchecked(&[SOUND, harmless]), "");
    }
    assert_eq!(run(&["list", SOUND, "src/pair.cu", "src/softmax_triton.py"]).stderr, "");
}

#[test]
fn what_is_named_like_code_or_is_packed_counts_in_a_folder_and_in_an_archive() {
    for (name, bytes) in [
        ("libempty.so.1.2", &b""[..]),
        ("k.cubin", LFS_POINTER.as_bytes()),
        ("k.o", b"BC\xc0\xde"),
        ("pkg.tar.gz", GZIP),
        ("k.cubin.gz", GZIP),
        ("libthin.a", b"!<thin>\n"),
        ("slim.o", &read("inputs/flto.o")),
        ("k_cubin.h", &read("pasted/k.cubin.h")),
    ] {
        assert_has(&unchecked(&[&folder("packed", &[(name, bytes)])]), name);
        let wheel = zip(&[("libpair.so", &read(SOUND)), (name, bytes)]);
        assert_has(&unchecked(&[&scratch("left-out/packed.whl", wheel)]), name);
    }
}

#[test]
fn what_could_hold_no_code_does_not_count() {
    let import_library_entry = [&b"\0\0\xff\xff\0\0"[..], &[1; 30]].concat();
    let files = [
        ("README.md", &b"# Pair"[..]),
        ("__init__.py", b""),
        ("py.typed", b""),
        ("logo.png", LFS_POINTER.as_bytes()),
        ("iris.csv.gz", GZIP),
        ("libdevice.10.bc", b"BC\xc0\xde"),
        ("libc.so", b"/* GNU ld script */\nGROUP ( libc.so.6 )"),
        ("cudart.dll", &import_library_entry),
        ("host.o", &read("inputs/host-only.o")),
    ];
    let folder = folder("harmless", &files);
    assert_eq!((&*unchecked(&[&folder]), &*run(&["list", &folder]).stderr), ("", ""));
}

#[test]
fn a_package_says_that_its_members_were_not_opened() {
    let conda = zip(&[("metadata.json", b"{}"), ("pkg-k-1.0.tar.zst", b"\x28\xb5\x2f\xfd....")]);
    let member = |name: &str, size: usize| format!("{name:<48}{size:<10}`\n").into_bytes();
    let deb = [
        b"!<arch>\n",
        &member("debian-binary", 4)[..],
        b"2.0\n",
        &member("data.tar.gz", GZIP.len()),
        GZIP,
    ];
    for (name, bytes, member) in
        [("k.conda", conda, "pkg-k-1.0.tar.zst"), ("k.deb", deb.concat(), "data.tar.gz")]
    {
        let message = refusal(&["list", &scratch(&format!("left-out/{name}"), bytes)]);
        assert_has(&message, &format!("Its member {member} is compressed"));
    }
}

#[test]
fn a_file_cut_anywhere_in_its_code_is_not_passed() {
    for name in ["libpair.so", "pair.dll", "pair.obj", "liblinked.a", "lz4.fatbin", "pair.ptx"] {
        let whole = read(&format!("inputs/{name}"));
        let last_member = whole.windows(2).rposition(|window| window == b"`\n");
        let between_members = last_member.filter(|_| name.ends_with(".a")).map(|end| end - 58);
        for size in [whole.len() / 2, whole.len() * 3 / 4].into_iter().chain(between_members) {
            let cut = scratch(&format!("left-out/cut-{name}"), &whole[..size]);
            assert_has(&unchecked(&[SOUND, &cut]), "cut-");
        }
    }
}

#[test]
fn a_fatbin_that_was_cleared_is_missed() {
    let cleared = |name: &str| {
        let mut bytes = read(name);
        let start = position(&bytes, b"\x50\xed\x55\xba");
        let size = u64::from_le_bytes(bytes[start + 8..start + 16].try_into().unwrap());
        bytes[start..start + 16 + size as usize].fill(0);
        unchecked(&[SOUND, &scratch("left-out/cleared", bytes)])
    };
    assert_has(&cleared("inputs/pair.o"), "registers 1 fatbin and holds 0");
    assert_has(&cleared("verdicts/tile.o"), "registers 2 fatbins and holds 1");
    assert_has(&cleared("inputs/pair.dll"), "its section for device code is empty");
}

#[test]
fn a_zip_members_crc_is_checked() {
    let mut deflated = zip(&[("libpair.so", &read(SOUND))]);
    let directory = position(&deflated, b"PK\x01\x02");
    deflated[directory + 16] ^= 1;
    let mut stored = read("inputs/zip64.zip");
    let unused_field = position(&stored, b"\x50\xed\x55\xba") + 16 + 0x30;
    stored[unused_field] ^= 1;
    for bytes in [deflated, stored] {
        let file = scratch("left-out/crc.zip", bytes);
        assert_has(&unchecked(&[&file]), "does not match the CRC");
        assert_eq!(items("images", &["list", &file]).len(), 3);
    }
}

#[test]
#[cfg(unix)]
fn links_are_followed_and_a_file_counts_once() {
    use std::os::unix::fs::symlink;

    let top = folder("links", &[]);
    let top = Path::new(&top);
    symlink("libpair.so", top.join("alias.so")).unwrap();
    fs::hard_link(top.join("libpair.so"), top.join("same.so")).unwrap();
    symlink(".", top.join("loop")).unwrap();
    symlink(fixture("recorded/cupy-cache"), top.join("cache")).unwrap();
    symlink("nowhere", top.join("NOTES.md")).unwrap();
    let name = top.to_str().unwrap();
    let rows = items("rows", &["size", name, "--by", "member"]);
    assert_eq!(rows.len(), 3);
    assert_has(&summary(&rows, &["key", "count"]), "libpair.so 3");
    assert_eq!(items("images", &["list", SOUND, SOUND]).len(), 3);
    assert_eq!(unchecked(&[name]), "");
    symlink("nowhere", top.join("lib")).unwrap();
    assert_has(&unchecked(&[name]), "lib it could not be read");
}
