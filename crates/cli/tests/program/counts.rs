//! `count`, against the listings of cuobjdump and nvdisasm.

use std::collections::BTreeMap;
use std::fs;

use cubinscope_api::FunctionRef;
use cubinscope_api::code::FunctionCode;
use serde_json::Value;

use crate::run::{assert_has, fixture, items, refusal, summary, text};

const TOUR: &str = "cubins/tour.sm_90.cubin";

fn counted(arguments: &[&str]) -> BTreeMap<String, u64> {
    let row = |row: &Value| {
        (row["key"].as_str().unwrap().to_owned(), row["instructions"].as_u64().unwrap())
    };
    items("rows", &[&["count"], arguments].concat()).iter().map(row).collect()
}

/// The opcodes of each function in a listing of `cuobjdump -sass`, without the padding.
fn listed_opcodes(path: &str) -> Vec<(String, Vec<String>)> {
    let listing = fs::read_to_string(fixture(path)).unwrap();
    let opcode = |line: &str| {
        let (_offset, rest) = line.trim().strip_prefix("/*")?.split_once("*/")?;
        let mut words = rest.split([' ', ';', '{']).filter(|word| !word.is_empty());
        words.find(|word| !word.starts_with('@')).map(str::to_owned)
    };
    let function = |part: &str| {
        let mut opcodes: Vec<_> = part.lines().filter_map(opcode).collect();
        while opcodes.pop_if(|last| last == "NOP").is_some() {}
        assert_eq!(opcodes.pop().unwrap(), "BRA");
        (part.lines().next().unwrap().to_owned(), opcodes)
    };
    listing.split("Function : ").skip(1).map(function).collect()
}

#[test]
fn counts_are_those_of_cuobjdump() {
    for name in ["sm_52", "sm_70", "sm_80", "sm_90", "sm_100a", "sm_120", "sm_90.debug"] {
        let cubin = format!("cubins/tour.{name}.cubin");
        let (mut by_opcode, mut loads) = (BTreeMap::new(), BTreeMap::new());
        for (function, opcodes) in listed_opcodes(&format!("cubins/tour.{name}.sass.txt")) {
            for opcode in opcodes {
                if opcode.starts_with("LD") && opcode.contains(".E") {
                    *loads.entry(function.clone()).or_default() += 1;
                }
                *by_opcode.entry(opcode).or_default() += 1;
            }
        }
        assert_eq!(counted(&[&cubin, "--by", "opcode"]), by_opcode, "{name}");
        assert_eq!(counted(&[&cubin, "--by", "kernel", "--match", r"^LD.*\.E"]), loads, "{name}");
        for by in ["class", "kernel", "line", "inlined"] {
            let sum: u64 = counted(&[&cubin, "--by", by]).values().sum();
            assert_eq!(sum, by_opcode.values().sum::<u64>(), "{name} by {by}");
        }
    }
}

#[test]
fn classes_are_named_like_opcodes() {
    let kernels = |file, pattern| {
        Vec::from_iter(counted(&[file, "--by", "kernel", "--match", pattern]).into_keys())
    };
    assert_eq!(kernels(TOUR, "fp64"), ["_Z4dampiPf"]);
    assert_eq!(kernels(TOUR, "tensor"), [""; 0]);
    assert_eq!(kernels("loops/inlined.cubin", "tensor|atomic"), ["norm2"]);
    assert_eq!(
        kernels("loops/timed.cubin", "^(tensor|POPC)"),
        [
            "fixed_hmma_8_chains",
            "fixed_hmma_chain",
            "fixed_hmma_tf32",
            "fixed_imma",
            "population_count",
            "warpgroup_mma"
        ]
    );
    assert_has(&refusal(&["count", TOUR, "--match", "hmma"]), "opcodes are in capitals");
    assert_has(&refusal(&["count", TOUR, "--match", "LDG("]), "no regular expression");
}

#[test]
fn a_line_says_how_wide_its_accesses_are() {
    for (file, accesses) in [
        ("sgemm", "4 × 32-bit global loads"),
        ("sgemm.float2", "2 × 64-bit global loads"),
        ("sgemm.float4", "1 × 128-bit global load"),
    ] {
        let shown =
            text(&["count", &format!("loops/{file}.cubin"), "--by", "line", "--match", "LDG"]);
        assert_has(&shown, &format!("sgemm.cu:20  {accesses}"));
    }
}

#[test]
fn a_loop_is_broken_down_by_line() {
    // Line 30 multiplies an 8 × 8 tile, and lies in the loop of line 27. The stores of C lie in none.
    let of_loop = |place, pattern| {
        counted(&["loops/sgemm.cubin", "--by", "line", "--loop", place, "--match", pattern])
    };
    for place in ["sgemm.cu:27", "05f0", "sgemm.cu:17"] {
        let lines = Vec::from_iter(of_loop(place, "FFMA|STG"));
        assert_eq!(lines, [("/tmp/cubinscope-loops/sgemm.cu:30".to_owned(), 64)], "{place}");
    }
    assert_eq!(of_loop("sgemm.cu:17", "LDG").values().sum::<u64>(), 8);
    assert_eq!(of_loop("sgemm.cu:27", "LDG").len(), 0);
    assert_has(&refusal(&["count", "loops/sgemm.cubin", "--loop", "sgemm.cu:36"]), "`loops` lists");
}

#[test]
fn a_call_of_cub_is_broken_down() {
    let tree = items("tree", &["count", "loops/inlined.cubin", "--by", "inlined"]);
    let total = |call: &Value| call["total"]["instructions"].as_u64().unwrap();
    let called: Vec<_> = tree.iter().filter(|call| call["depth"] == 1).collect();
    let is_call = |call: &&&Value, name, line: u32| {
        call["function"].as_str().unwrap().contains(name) && call["call"]["line"] == line
    };
    for (name, line) in [("square", 11), ("square", 12), ("3Sum", 13)] {
        assert!(called.iter().any(|call| is_call(&call, name, line)), "{name}: {called:?}");
    }
    let inlined: u64 = called.iter().map(|call| total(call)).sum();
    assert_eq!(total(&tree[0]), tree[0]["own"]["instructions"].as_u64().unwrap() + inlined);
    // Five shuffles add up a warp, and all of them are billed to the one call.
    let by_call =
        counted(&["loops/inlined.cubin", "--by", "line", "--call-site", "--match", "SHFL"]);
    assert_eq!(Vec::from_iter(by_call), [("/tmp/cubinscope-loops/inlined.cu:13".to_owned(), 5)]);
}

#[test]
fn the_tree_has_spills_and_samples() {
    let report = "profiles/tour.full.ncu-repz";
    let root = &items("tree", &["count", report, "--by", "inlined", "--kernel", "spill"])[0];
    // nvdisasm marks 177 of its instructions as spills.
    assert_eq!(root["total"]["spills"], 177);
    let launch = &items("launches", &["profile", report, "--kernel", "spill"])[0];
    let samples =
        launch["instructions"].as_array().unwrap().iter().filter_map(|it| it["samples"].as_u64());
    assert_eq!(root["total"]["samples"], samples.sum::<u64>());
    assert!(items("tree", &["count", TOUR, "--by", "inlined"])[0]["total"]["samples"].is_null());
}

#[test]
fn sass_leads_with_the_users_line_and_names_the_functions() {
    let arguments = ["sass", "loops/inlined.cubin", "--source-dir", "loops"];
    let shown = text(&[&arguments[..], &["--source"]].concat());
    assert_has(
        &shown,
        "\ninlined.cu:5  return x[i] * x[i];  in square, inlined at inlined.cu:12\n",
    );
    assert_has(
        &shown,
        "\ninlined.cu:13  value = Reduce(storage).Sum(value);  calls BlockReduce::Sum > … > ",
    );
    let shown = text(&[&arguments[..], &["--call-site"]].concat());
    assert!(!shown.contains("inlined.cu:5") && !shown.contains("calls"), "{shown}");
}

#[test]
fn registers_are_listed_by_the_line_that_produced_them() {
    // The 8 × 8 sums of a thread are live in the inner loop. Line 17 clears them, and line 30 adds to them.
    let held = &items("functions", &["registers", "loops/sgemm.cubin", "--at", "sgemm.cu:27"])[0];
    let groups = held["groups"].as_array().unwrap();
    assert_eq!(groups.iter().map(|it| it["general"].as_u64().unwrap()).sum::<u64>(), held["live"]);
    let sums = groups
        .iter()
        .filter(|it| it["source"].as_array().unwrap().iter().any(|at| at["line"] == 30));
    assert!(sums.map(|it| it["general"].as_u64().unwrap()).sum::<u64>() >= 64, "{held}");
    let first = items("functions", &["registers", "loops/sgemm.cubin", "--at", "0x0"]);
    assert_eq!(summary(&first, &["offset", "live"]), "0 1");
    assert_has(&text(&["registers", TOUR, "--kernel", "spill"]), "the peak: 30 live registers and");
}

#[test]
fn the_json_that_is_written_by_hand_has_the_typed_shape() {
    for file in [TOUR, "cubins/tour.sm_52.cubin", "inputs/sm_35.32-bit.cubin"] {
        for flags in [&[][..], &["--source", "--ptx", "--live", "--control"]] {
            for written in items("functions", &[&["sass", file], flags].concat()) {
                let id = FunctionRef {
                    image: written["image"].as_u64().unwrap() as usize,
                    arch: serde_json::from_value(written["arch"].clone()).unwrap(),
                    name: written["name"].as_str().unwrap(),
                    demangled: written["demangled"].as_str().unwrap().into(),
                };
                let instructions = serde_json::from_value(written["instructions"].clone()).unwrap();
                let unsure_at = serde_json::from_value(written["unsure_at"].clone()).unwrap();
                let typed = FunctionCode { id, instructions, unsure_at };
                assert_eq!(serde_json::to_value(typed).unwrap(), written, "{file}");
            }
        }
    }
}
