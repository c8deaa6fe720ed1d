//! Nsight Compute's reports.

use std::fs;

use serde_json::{Value, json};

use super::{FIXED, FULL, PATTERNS, SMALL, counted, counts, expected, expected_counts, launches};
use crate::run::{assert_has, fixture, items, refusal, run, scratch, summary, text};

#[test]
fn durations_and_counts_are_those_of_nvidias_reader() {
    for file in [
        "tour.small.ncu-rep",
        "tour_fixed.small.ncu-rep",
        "tour.full.ncu-repz",
        "tour.basic.ncu-repz",
        "tour.no-lineinfo.ncu-repz",
        "patterns.ncu-repz",
        "patterns.processes.ncu-repz",
        "patterns.graph.ncu-repz",
        "patterns.metrics.ncu-repz",
        "patterns.no-sass.ncu-repz",
    ] {
        let ours = launches(&[&format!("profiles/{file}")]);
        let theirs = expected(file.rsplit_once('.').unwrap().0);
        assert_eq!(ours.len(), theirs.len(), "{file}");
        for (ours, theirs) in ours.iter().zip(&theirs) {
            assert_eq!(ours["name"], theirs["name"], "{file}");
            assert_eq!(ours["duration_ns"].as_f64(), theirs["duration_ns"].as_f64(), "{file}");
            assert_eq!(counts(ours), expected_counts(theirs), "{file}: {}", ours["name"]);
        }
    }
}

#[test]
fn a_range_is_listed_and_says_that_its_samples_have_no_place() {
    const RANGE: &str = "profiles/patterns.range.ncu-repz";
    let (ours, theirs) = (&launches(&[RANGE])[0], &expected("patterns.range")[0]);
    assert_eq!((&ours["kind"], &ours["duration_ns"]), (&json!("range"), &json!(2_044_896)));
    assert_eq!(counted(ours, "lines", &["file", "line"]), theirs["lines"]);
    let ran = run(&["profile", RANGE]);
    assert_has(&ran.stdout, "Duration 2.04 ms");
    assert_has(&ran.stderr, "100.0% of the samples lie in no function");
}

#[test]
fn the_hottest_line_comes_with_its_text_stall_and_cause() {
    let printed = text(&["profile", SMALL, "--kernel", "damp"]);
    let printed = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&printed, "83.9% 1,047 long scoreboard 85% tour.cu:19 x[i] = x[i] * 0.97 + 0.1;");
    assert_has(
        &printed,
        "wait at the conversion (`F2F` at 0100, tour.cu:19) for the load above it",
    );
    assert_has(&printed, "inferred");
    assert_eq!(launches(&[SMALL])[0]["inferred_causes"][0]["waits_for"], json!([0xb0]));
    assert_has(&text(&["profile", SMALL, "--launch", "0", "--sass"]), "F2F.F64.F32 R4, R0");
}

fn findings(report: &str) -> String {
    let all =
        launches(&[report]).into_iter().flat_map(|launch| launch["findings"].as_array().cloned());
    let describe = |found: Value| {
        format!("{} {} {}", found["code"], found["source"][0]["line"], found["amount"])
    };
    all.flatten().map(describe).collect::<Vec<_>>().join(", ").replace('"', "")
}

/// The ratios follow from the source: 32 floats in one bank, a stride of 32 floats, one thread in 8.
#[test]
fn waste_is_found_on_its_line_with_its_ratio() {
    assert_eq!(findings(FULL), "bank-conflict 61 320");
    assert_eq!(findings(FIXED), "");
    assert!(findings(PATTERNS).starts_with("uncoalesced 9 80, divergence 19 80, divergence 18 "));
    assert_eq!(run(&["check", SMALL, "--deny", "bank-conflict"]).status, 1);
    assert_eq!(run(&["check", FIXED, "--deny", "bank-conflict"]).status, 0);
    let ranked = text(&["profile", SMALL, "--launch", "1", "--metric", "bank-conflicts"]);
    assert_has(&ranked, "100.0%  4,063,232");
}

#[test]
fn repeats_are_summed_with_the_functions_that_they_call() {
    let summed = launches(&[PATTERNS, "--sum"]);
    assert_eq!(
        summary(&summed, &["summed", "grid"]),
        "[0] [4096,1,1], [1] [4096,1,1], [2,3,4] null"
    );
    let parts = &expected("patterns")[2..];
    let duration: f64 = parts.iter().map(|part| part["duration_ns"].as_f64().unwrap()).sum();
    assert_eq!(summed[2]["duration_ns"].as_f64(), Some(duration));
    let on_line_27 = |lines: &Value| {
        lines.as_array().unwrap().iter().find(|line| line[1] == 27).unwrap()[2].as_u64().unwrap()
    };
    let samples: u64 = parts.iter().map(|part| on_line_27(&part["lines"])).sum();
    assert_eq!(on_line_27(&counted(&summed[2], "lines", &["file", "line"])), samples);
    assert_eq!(summed[2]["metrics"]["launch__registers_per_thread"], 24);
    assert_eq!(summed[2]["metrics"]["launch__grid_size"], Value::Null);
}

#[test]
fn inlined_code_can_be_billed_to_its_call() {
    let executed = |lines: &Value, keep: &dyn Fn(&Value) -> bool| -> u64 {
        lines
            .as_array()
            .unwrap()
            .iter()
            .filter(|line| keep(line))
            .map(|line| line[3].as_u64().unwrap())
            .sum()
    };
    let billed =
        counted(&launches(&[FULL, "-k", "reduce", "--call-site"])[0], "lines", &["file", "line"]);
    let own = &expected("tour.full")[6]["lines"];
    assert_eq!(
        executed(&billed, &|line| line[0] == "/build/tour/tour.cu"),
        executed(own, &|_| true)
    );
    // Five shuffles and five additions, in 528 blocks of 8 warps.
    assert_eq!(executed(&billed, &|line| line[1] == 73), 10 * 528 * 8);
}

#[test]
fn other_commands_read_the_cubin_and_the_sources() {
    assert_eq!(
        summary(&items("images", &["list", SMALL]), &["kind", "arch", "size"]),
        "cubin sm_90 43296"
    );
    assert_has(&text(&["sass", FULL, "--kernel", "damp", "--source"]), "x[i] = x[i] * 0.97 + 0.1;");
    assert_eq!(items("images", &["list", "profiles/patterns.processes.ncu-repz"]).len(), 2);
    assert_has(&refusal(&["sass", "profiles/patterns.no-sass.ncu-repz"]), "a profile with no code");
}

#[test]
fn blanks_say_how_to_fill_them() {
    let note = |file| run(&["profile", file]).stderr;
    assert_has(&note("profiles/tour.basic.ncu-repz"), "ncu --section SourceCounters");
    assert_has(&note("profiles/patterns.graph.ncu-repz"), "measured as a whole");
    assert_has(&note("profiles/patterns.no-sass.ncu-repz"), "--binary");
    let bare = run(&["profile", "profiles/tour.no-lineinfo.ncu-repz"]);
    assert_has(&bare.stderr, "-lineinfo");
    assert_has(&bare.stdout, "859  long scoreboard 100%  0100    F2F.F64.F32 R4, R0");
}

#[test]
fn a_binary_lends_its_lines_only_to_the_same_code() {
    let lines = |binary| {
        let launches = launches(&["profiles/tour.no-lineinfo.ncu-repz", "--binary", binary]);
        launches[0]["lines"].as_array().unwrap().len()
    };
    assert_eq!((lines(SMALL), lines(FIXED)), (5, 0));
    let joined = text(&["profile", "profiles/patterns.no-sass.ncu-repz", "--binary", PATTERNS]);
    assert_has(&joined, "patterns.cu:10");
}

#[test]
fn a_truncated_report_shows_its_whole_launches() {
    let whole = fs::read(fixture(SMALL)).unwrap();
    let cut = scratch("profile/cut.ncu-rep", &whole[..whole.len() - 1000]);
    assert_eq!(summary(&launches(&[&cut]), &["name"]), "_Z4dampiPf");
    assert_has(&run(&["profile", &cut]).stderr, "truncated");
    assert_has(
        &refusal(&["profile", &scratch("profile/stub.ncu-rep", &whole[..900])]),
        "truncated",
    );

    let packed = fs::read(fixture(FULL)).unwrap();
    let cut = scratch("profile/cut.ncu-repz", &packed[..packed.len() * 9 / 10]);
    assert!((1..7).contains(&launches(&[&cut]).len()));
    let newer = scratch("profile/newer.ncu-rep", b"NVR\0\x02\0\0\0\x08\x08");
    assert_has(&refusal(&["profile", &newer]), "format version 8");
}

#[test]
fn nvprofs_names_lead_to_a_value_a_command_or_a_no() {
    let ask =
        |file, name| launches(&[file, "--launch", "0", "--metric", name])[0]["nvprof"][0].clone();
    // `gather` uses 4 bytes of each sector, and a warp's load touches 32 of them.
    const METRICS: &str = "profiles/patterns.metrics.ncu-repz";
    assert_eq!(ask(METRICS, "gld_efficiency")["value"], 12.5);
    assert_eq!(ask(METRICS, "gld_transactions_per_request")["value"], 32.0);
    assert_eq!(ask(METRICS, "flop_count_dp")["value"], 0.0);
    assert_eq!(
        ask(SMALL, "sm_efficiency")["command"],
        "ncu --metrics smsp__cycles_active.avg.pct_of_peak_sustained_elapsed PROGRAM"
    );
    let none = "alu_fu_utilization inst_replay_overhead gst_requested_throughput global_cache_replay_overhead";
    let some = "eligible_warps_per_cycle achieved_occupancy dram_utilization gst_transactions_per_request \
                l2_utilization flop_dp_efficiency gld_throughput l2_read_throughput l2_write_throughput \
                global_hit_rate";
    for (names, has_equivalent) in [(none, false), (some, true)] {
        for name in names.split(' ') {
            let found = ask(METRICS, name);
            assert_eq!(
                (&found["name"], found["equivalent"].is_string()),
                (&json!(name), has_equivalent)
            );
        }
    }
}

#[test]
fn csv_has_a_row_for_each_line() {
    let printed = text(&["profile", SMALL, "--launch", "0", "--csv"]);
    let file = "/build/tour/tour.cu";
    assert_has(
        &printed,
        "launch,kernel,file,line,samples,executed,excess_sectors,bank_conflicts,main_stall,source\n",
    );
    assert_has(
        &printed,
        &format!("0,\"damp(int, float*)\",{file},19,1047,1572864,0,0,long_scoreboard,"),
    );
}

#[test]
fn a_choice_that_matches_nothing_is_refused() {
    assert_has(&refusal(&["profile", SMALL, "--kernel", "dmap"]), "damp");
    assert_has(&refusal(&["profile", SMALL, "--launch", "2"]), "0 to 1");
    assert_has(&refusal(&["profile", SMALL, "--arch", "sm_80"]), "sm_90");
    assert_has(&refusal(&["profile", SMALL, "--metric", "sampels"]), "samples");
}

#[test]
fn the_last_of_a_repeated_metric_counts() {
    assert_has(&text(&["profile", "profiles/duration-twice.ncu-rep"]), "Duration 48.0 µs");
}

#[test]
fn a_name_or_an_image_chooses_launches_as_it_chooses_functions() {
    for query in ["transpose<float, 32>", "transpose<float,32>", "_Z4dampiPf", "Pf", "DAMP"] {
        let names = |command, key| {
            let ran = run(&[command, SMALL, "--kernel", query, "--json"]);
            let answer: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
            summary(answer[key].as_array().map_or(&[], Vec::as_slice), &["name"])
        };
        let (functions, launched) = (names("resources", "functions"), names("profile", "launches"));
        for name in ["_Z4dampiPf", "_Z9transposeIfLi32EEviPKT_PS0_"] {
            assert_eq!(launched.contains(name), functions.contains(name), "{query}");
        }
    }
    const TWO_PROGRAMS: &str = "profiles/patterns.processes.ncu-repz";
    for image in ["0", "1"] {
        assert_eq!(summary(&launches(&[TWO_PROGRAMS, "--image", image]), &["index"]), image);
    }
    assert_has(&refusal(&["profile", TWO_PROGRAMS, "--image", "2"]), "image 0 and image 1");
}
