//! `loops`, against an H100's clock and against what the sources fix.

use std::collections::HashMap;
use std::fs;

use serde_json::{Value, json};

use crate::run::{assert_has, fixture, items, text};

const COUNTED: [&str; 2] = ["loops/counted.cuda12.fatbin", "loops/counted.cuda13.fatbin"];

fn loops_of(function: &Value) -> &[Value] {
    function["loops"].as_array().unwrap()
}

fn only_function(arguments: &[&str]) -> Value {
    let mut functions = items("functions", &[&["loops"], arguments].concat());
    assert_eq!(functions.len(), 1);
    functions.remove(0)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn the_floor_is_below_every_measurement_and_close_to_those_of_fixed_latency() {
    let functions = items("functions", &["loops", "loops/timed.cubin"]);
    let outermost: HashMap<_, _> =
        functions.iter().map(|it| (it["name"].as_str().unwrap(), &loops_of(it)[0])).collect();
    let mut close = 0;
    for row in fs::read_to_string(fixture("loops/timed.csv")).unwrap().lines().skip(1) {
        let [kernel, warps, cycles] = row.split(',').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let (floor, measured) = (&outermost[kernel]["floor"], cycles.parse::<f64>().unwrap());
        assert!(number(&outermost[kernel]["issue_cycles"]) <= number(&floor["cycles"]), "{row}");
        assert!(number(&floor["cycles"]) <= measured, "{row}: {floor}");
        if warps == "16" {
            // Four warps share each scheduler, and its units. Only one of them is timed, and it may run a little ahead.
            let slack = 1.01;
            let unit = floor["busiest_unit"]["cycles"].as_f64().unwrap_or(0.0);
            assert!(
                4.0 * unit.max(number(&floor["issue_slots"])) <= measured * slack,
                "{row}: {floor}"
            );
        } else if kernel.starts_with("fixed_") {
            assert!(number(&floor["cycles"]) >= 0.9 * measured, "{row}: {floor}");
            close += 1;
        }
    }
    assert_eq!(close, 35);
}

#[test]
fn the_floor_names_what_the_loop_was_written_to_be_limited_by() {
    for (kernel, limit, unit) in [
        ("fixed_ffma_64", "stalls", "fp32"),
        ("fixed_dfma_8_chains", "unit", "fp64"),
        ("fixed_hmma_8_chains", "unit", "tensor"),
        ("sine_16_chains", "unit", "special-function"),
        ("fixed_three_operands", "register-banks", "fp32"),
        ("fixed_fibonacci", "issue", "integer-multiply"),
    ] {
        let floor = &only_function(&["loops/timed.cubin", "--kernel", kernel])["loops"][0]["floor"];
        assert_eq!(
            [&floor["limited_by"], &floor["busiest_unit"]["unit"]],
            [limit, unit],
            "{kernel}"
        );
    }
}

#[test]
fn trip_counts_and_unrolling_are_those_of_the_source_on_every_architecture() {
    let source = fs::read_to_string(fixture("loops/counted.cu")).unwrap();
    let mut checked = 0;
    for function in COUNTED.iter().flat_map(|file| items("functions", &["loops", file])) {
        let name = function["name"].as_str().unwrap();
        let context = format!("{name} for {}", function["arch"]);
        for found in loops_of(&function) {
            let line =
                source.lines().nth(number(&found["source"][0]["line"]) as usize - 1).unwrap();
            assert!(line.trim().starts_with("for ("), "{context}: {line}");
        }
        let Some((rounds, rest)) = name.strip_prefix('r').and_then(|it| it.split_once("_u")) else {
            continue;
        };
        let unrolled: u64 = rest.split('_').next().unwrap().parse().unwrap();
        let found = &loops_of(&function)[0];
        // A counter that is shifted is not followed, and nothing there tells the copies.
        let is_followed = !name.ends_with("halving") && context != "r1000_u1_wide for \"sm_100\"";
        let trip_count =
            rounds.parse::<u64>().ok().filter(|_| is_followed).map(|all| all / unrolled);
        assert_eq!(found["trip_count"], json!(trip_count), "{context}");
        if is_followed || !found["unrolled"].is_null() {
            assert_eq!(found["unrolled"], unrolled, "{context}");
        }
        checked += 1;
    }
    assert_eq!(checked, 16 * 7);
}

#[test]
fn an_outer_round_holds_all_rounds_of_its_inner_loop() {
    let function = only_function(&["loops/sgemm.cubin"]);
    let [outer, inner] = loops_of(&function) else { panic!("{function}") };
    assert_eq!([&outer["depth"], &inner["depth"], &inner["trip_count"]], [1, 2, 8]);
    // An 8 × 8 tile for each thread, 8 deep: the code has 64 FFMA, and a round runs 512.
    assert_eq!([&outer["opcodes"]["FFMA"], &outer["round"]["flops"]["fp32"]], [64, 1024]);
    let repeats = 7.0 * number(&inner["instructions"]);
    assert_eq!(number(&outer["round"]["instructions"]), number(&outer["instructions"]) + repeats);
    assert_eq!(
        outer["round"]["bytes"],
        json!({"global": {"loaded": 32, "stored": 0}, "shared": {"loaded": 512, "stored": 32}})
    );
    assert_eq!(only_function(&["loops/sgemm.unroll-4.cubin"])["loops"][1]["unrolled"], 4);
}

#[test]
fn the_hot_loop_of_an_hgemm_reads_as_its_source_does() {
    let shown = text(&["loops", "loops/hgemm.cubin", "--source-dir", "loops"]);
    assert_has(&shown, "hgemm.cu:33  for (int k0 = 0, s = 0; k0 < K; k0 += BK, s ^= 1) {");
    assert_has(&shown, "32 HMMA");
    assert_has(&shown, "4 × 128-bit global to shared copies, 12 × 128-bit shared loads");
    // 2 × 128 × 128 × 32 for the block's 256 threads.
    assert_has(&shown, "4,096 tensor");
}

#[test]
fn a_wait_is_no_work_and_a_bulk_copy_has_no_size() {
    let function = only_function(&["loops/bulk.cubin"]);
    let (waits, working): (Vec<_>, Vec<_>) =
        loops_of(&function).iter().partition(|it| it["is_wait"] == true);
    assert_eq!(Vec::from_iter(waits.iter().map(|it| &it["source"][0]["line"])), [16]);
    assert_eq!(working[0]["source"][0]["line"], 9);
    assert_eq!(working[0]["round"]["unsized_work"], json!({"UBLKCP": 1}));
    let shown = text(&["loops", "loops/bulk.cubin"]);
    assert_has(&shown, "1 UBLKCP, whose size is not in the instruction");
    assert_has(&shown, "Loops that only wait");
}

#[test]
fn spills_in_a_loop_are_those_that_ptxas_marked() {
    // nvdisasm marks 97 of this loop's 149 instructions as spills.
    let found = &only_function(&["cubins/tour.sm_90.cubin", "--kernel", "spill"])["loops"][0];
    assert_eq!([&found["instructions"], &found["spills"]["instructions"]], [149, 97]);
    assert_eq!(text(&["loops", "cubins/tour.sm_90.cubin", "--kernel", "damp"]), "No loops.\n");
}
