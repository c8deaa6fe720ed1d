//! What every command has in common: filters, sources, colour, pipes.

use std::fs::{self, File};
use std::io::Read;
use std::process::Stdio;

use crate::run::{
    PROGRAM, assert_has, command, finish, fixture, items, refusal, run, scratch, summary, text,
};

const TOUR: &str = "cubins/tour.sm_90.cubin";
const LINE_19: &str = "tour.cu:19  x[i] = x[i] * 0.97 + 0.1;";

#[test]
fn an_architecture_selects_its_variants() {
    let list =
        |arch| summary(&items("images", &["list", "inputs/pair", "--arch", arch]), &["arch"]);
    assert_eq!(list("sm_90a"), "sm_90a");
    assert_eq!(list("9.0").split(", ").count(), 2);
    let message = refusal(&["list", "inputs/pair", "--arch", "sm_86"]);
    assert_has(&message, "The file has sm_80, sm_90, sm_90a.");
}

#[test]
fn a_kernel_is_found_by_either_name() {
    for name in ["_Z9transposeIfLi32EEviPKT_PS0_", "IfLi32E", "transpose<float, 32>"] {
        let functions = items("functions", &["resources", TOUR, "--kernel", name]);
        assert_eq!(summary(&functions, &["name"]), "_Z9transposeIfLi32EEviPKT_PS0_");
    }
    assert_has(&refusal(&["sass", TOUR, "--kernel", "histgram"]), "are:\n  local_histogram\n");
}

#[test]
fn an_exact_name_wins_over_longer_ones_in_any_image() {
    let ptx = fs::read_to_string(fixture("inputs/pair.ptx")).unwrap();
    let longer = scratch("longer.ptx", ptx.replace("entry reverse", "entry reverse_all"));
    let found = |name| items("images", &["list", &longer, "inputs/pair.ptx", "--kernel", name]);
    assert_eq!(summary(&found("reverse"), &["index"]), "1");
    assert_eq!(summary(&found("revers"), &["index"]), "0, 1");
}

#[test]
fn source_and_ptx_are_interleaved() {
    let listing = text(&["sass", TOUR, "--source", "--ptx", "--source-dir", "."]);
    let (_, after) = listing.split_once(LINE_19).unwrap();
    assert_has(&after[..after.find("tour.cu:2").unwrap()], "F2F.F64.F32");
    assert_has(&listing, "cvt.f64.f32");
    assert_has(&listing, "in warp_sum, inlined at tour.cu:73\n");
}

#[test]
fn a_source_saved_elsewhere_keeps_its_lines() {
    let source = fs::read_to_string(fixture("src/tour.cu")).unwrap().replace('\n', "\r\n");
    let utf16 =
        format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let moved = scratch("moved/deep/Tour.CU", utf16);
    let folder = moved.strip_suffix("deep/Tour.CU").unwrap();
    assert_has(&text(&["sass", TOUR, "--source", "--source-dir", folder]), LINE_19);
    assert_has(&text(&["sass", TOUR, &moved, "--source"]), LINE_19);
}

#[test]
fn every_blank_is_explained() {
    let ran = run(&["sass", TOUR, "--source"]);
    assert_has(&ran.stdout, "tour.cu:19\n");
    assert_has(&ran.stderr, "--source-dir");
    let plain = "cubins/tour.sm_86.no-lines.cubin";
    assert_has(&run(&["sass", plain, "--source"]).stderr, "-lineinfo");
    assert_has(&run(&["ptx", plain]).stderr, "no PTX");
    assert_has(&refusal(&["sass", TOUR, "--source-dir", "nowhere"]), "not a folder");
}

#[test]
fn branches_lead_to_labels() {
    let listing = text(&["sass", TOUR, "--kernel", "reduce"]);
    let (_, target) = listing.split_once("BRA ").unwrap();
    assert_has(&listing, &format!("\n{}:\n", target.lines().next().unwrap()));
    assert_has(&listing, "CALL.REL.NOINC soften\n");
}

#[test]
fn a_load_sets_the_barrier_that_its_user_waits_for() {
    let function = &items("functions", &["sass", TOUR, "--kernel", "damp", "--control"])[0];
    let control = |opcode| {
        let mut instructions = function["instructions"].as_array().unwrap().iter();
        &instructions.find(|found| found["text"].as_str().unwrap().starts_with(opcode)).unwrap()["control"]
    };
    let barrier = control("LDG")["write_barrier"].as_u64().unwrap();
    assert_eq!(control("F2F.F64.F32")["wait_mask"], 1 << barrier);
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let has_colour = |variables: &[&str], flags: &[&str]| {
        let mut program = command(PROGRAM);
        program.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        finish(program.args(["sass", TOUR]).args(flags)).stdout.contains('\x1b')
    };
    assert!(has_colour(&[], &["--color", "always"]) && has_colour(&["CLICOLOR_FORCE"], &[]));
    assert!(!has_colour(&[], &[]) && !has_colour(&["CLICOLOR_FORCE", "NO_COLOR"], &[]));
    assert!(!has_colour(&[], &["--color", "always", "--json"]));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut program = command(PROGRAM);
    program.args(["sass", "cubins", "--json"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = program.spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn standard_input_is_a_file_too() {
    let cubin = File::open(fixture(TOUR)).unwrap();
    let ran = finish(command(PROGRAM).args(["resources", "-"]).stdin(cubin));
    assert_eq!(ran.stdout, text(&["resources", TOUR]));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has(&text(&["completions", shell]), "source-dir");
    }
}
