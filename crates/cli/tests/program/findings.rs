//! `check` on the code itself. The right answers are the traits that the sources were written to have.

mod causes;
mod given_up;
mod reading;

use serde_json::Value;

use crate::run::{assert_has, fixture, items, refusal, run, scratch, summary, text};

const TOUR: &str = "cubins/tour.sm_90.cubin";

fn findings(arguments: &[&str]) -> Vec<Value> {
    items("findings", &[&["check"], arguments].concat())
}

/// The message and fix of the only finding with this code.
#[track_caller]
fn words(file: &str, code: &str) -> String {
    let mut found = findings(&[file]);
    found.retain(|finding| finding["code"] == code);
    assert_eq!(found.len(), 1, "{found:?}");
    summary(&found, &["message", "fix"])
}

fn status(arguments: &[&str]) -> i32 {
    run(&[&["check"], arguments].concat()).status
}

#[test]
fn each_trait_of_the_tour_is_found_on_its_line_and_nothing_else() {
    let traits = [
        ("damp", "fp64-in-float", 19),
        ("local_histogram", "local-array", 26),
        ("spill", "spill", 46),
        ("unflatten", "integer-division", 34),
    ];
    for arch in ["52", "70", "80", "90", "100a", "120"] {
        let file = format!("cubins/tour.sm_{arch}.cubin");
        let found = findings(&[&file]);
        // On some architectures ptxas ignores the bounds, and nothing spills.
        let printed = std::fs::read_to_string(fixture(&format!("cubins/tour.sm_{arch}.ptxas.txt")));
        let spills = printed.unwrap().lines().any(|line| {
            line.contains("bytes spill stores") && !line.contains(" 0 bytes spill stores")
        });
        let expected = traits.iter().filter(|(kernel, ..)| spills || *kernel != "spill");
        assert_eq!(
            found.len(),
            expected.clone().count(),
            "sm_{arch}: {}",
            summary(&found, &["code", "function"])
        );
        for (kernel, code, line) in expected {
            let finding = found.iter().find(|finding| finding["code"] == *code).expect(code);
            assert_has(finding["function"].as_str().unwrap(), kernel);
            // ptxas bills many spills to the loop's heading.
            let places =
                &finding["source"].as_array().unwrap()[..1 + usize::from(*code == "spill")];
            assert!(places.iter().any(|place| place["line"] == *line), "sm_{arch}: {finding}");
        }
    }
}

/// The source has `0.97` and `0.1`. The builds load them with moves, with `HFMA2` or from a bank.
#[test]
fn stray_fp64_names_its_constants() {
    for sm in ["52", "70", "80", "90", "100a", "120"] {
        let found = findings(&[&format!("cubins/tour.sm_{sm}.cubin"), "--kernel", "damp"]);
        assert_has(found[0]["message"].as_str().unwrap(), "constants 0.97 and 0.1.");
    }
}

/// NVIDIA/raft#3133: a sweep for stray FP64 must pass true double code and `sinf`.
#[test]
fn look_alikes_pass() {
    let codes =
        [("fp64", "fp64-in-float"), ("division", "integer-division"), ("array", "local-array")];
    for file in ["answers/traits.cuda12.fatbin", "answers/traits.cuda13.fatbin"] {
        let found = findings(&[file]);
        for kernel in items("functions", &["resources", file]) {
            let name = kernel["name"].as_str().unwrap();
            let own =
                found.iter().filter(|one| one["function"] == name && one["arch"] == kernel["arch"]);
            let expected =
                codes.iter().find(|(prefix, _)| name.starts_with(prefix)).map_or("", |pair| pair.1);
            assert_eq!(
                summary(&own.cloned().collect::<Vec<_>>(), &["code"]),
                expected,
                "{name} on {}",
                kernel["arch"]
            );
        }
    }
}

#[test]
fn a_loop_counts_for_more() {
    for (kind, in_loop) in [("fp64_", "fp64_in_loop"), ("division_", "division_in_loop")] {
        let found = findings(&["answers/traits.cuda13.fatbin", "--arch", "90", "-k", kind]);
        assert_eq!(summary(&found[..1], &["function", "severity"]), format!("{in_loop} major"));
        assert!(found[1..].iter().all(|finding| finding["severity"] == "minor"));
    }
}

#[test]
fn a_spill_names_the_limit_that_forced_it() {
    let tour = words(TOUR, "spill");
    assert_has(&tour, "Launch bounds of 1024 threads × 2 blocks cap this at 32 registers");
    // Counted in the listing of `nvdisasm`.
    assert_has(&tour, "97 of 149 instructions");
    assert_has(&tour, "`__launch_bounds__(1024, 1)` allows 64 registers");
    assert_has(&words("answers/pressure.flag-40.cubin", "spill"), "`-maxrregcount=40` caps");
    assert_has(
        &words("answers/pressure.one-block.cubin", "spill"),
        "1024 threads × 1 block cap this at 64",
    );
    assert_has(&words("answers/pressure.hardware.cubin", "spill"), "more than the 255 registers");
}

#[test]
fn an_old_toolkit_has_local_memory_but_no_spill_figures() {
    let file = "answers/tour.unmarked.cubin";
    let resources = items("functions", &["resources", file, "-k", "spill"]);
    assert_eq!(summary(&resources, &["toolkit", "spill_stores", "spill_loads"]), "11.8 null null");
    assert_has(&text(&["resources", file, "-k", "spill", "--long"]), "Local memory");
    assert_has(&words(file, "spill"), "local memory");
    assert_has(&words(file, "local-array"), "indexed at run time");
}

#[test]
fn missing_line_info_names_the_switch_of_the_build_system() {
    assert_has(
        &words("cubins/tour.sm_86.no-lines.cubin", "no-line-info"),
        "With nvcc, add `-lineinfo`",
    );
    assert_has(&text(&["check", "recorded/cupy-cache"]), "With CuPy");
    assert_has(&text(&["check", "inputs/pair.dll"]), "With Visual Studio");
    assert_has(&text(&["check", "inputs/libpair.so", "--all"]), "lineinfo=True");
}

/// xmake-io/xmake#5777
#[test]
fn debug_wins_over_line_info() {
    assert_eq!(summary(&findings(&["answers/both-flags.cubin"]), &["code"]), "debug-build");
    assert_has(&words("answers/both-flags.cubin", "debug-build"), "`-G` wins");
    let gate = ["cubins/tour.sm_90.debug.cubin", "--deny", "local-array,integer-division"];
    assert_eq!(status(&gate), 2);
    assert_eq!(status(&[&gate[..], &["--allow-unchecked"]].concat()), 0);
}

#[test]
fn a_function_without_a_source_does_not_ask_for_line_info() {
    assert_eq!(summary(&findings(&["answers/implicit.cubin"]), &["code"]), "debug-build");
}

#[test]
fn a_hasty_build_is_not_blamed_on_the_source() {
    assert_eq!(summary(&findings(&["answers/fast-compile.fatbin"]), &["code"]), "fp64-in-float");
}

/// cupy/cupy#8450
#[test]
fn lines_are_named_when_their_source_is_gone() {
    let gone = text(&["check", "../../www/examples/tour/tour.sm_90.cubin", "-k", "spill"]);
    assert_has(&gone, "tour.cu:46  (59 instructions");
    let found = text(&["check", TOUR, "-k", "spill", "--source-dir", "src"]);
    assert_has(&found, "tour.cu:46  acc[k] = acc[k] *");
}

#[test]
fn the_gate_fails_only_when_asked() {
    assert_eq!(status(&[TOUR]), 0);
    assert_eq!(status(&[TOUR, "--deny", "spill"]), 1);
    assert_eq!(status(&[TOUR, "--deny", "spill", "-k", "saxpy"]), 0);
    assert_eq!(status(&[TOUR, "--max-registers", "32"]), 0);
    assert_eq!(status(&[TOUR, "--max-registers", "31"]), 1);
    assert_has(&refusal(&["check", TOUR, "--deny", "spills"]), "fp64-in-float");
}

/// NVIDIA/cuml#1658
#[test]
fn a_baseline_fails_only_what_is_new_or_worse() {
    let [free, some, more] =
        ["free", "flag-40", "flag-32"].map(|name| format!("answers/pressure.{name}.cubin"));
    let saved = format!("\u{feff}{}", text(&["check", &some, "--json"]).replace('\n', "\r\n"));
    let saved = scratch("baseline.json", saved);
    let gate = |new: &str, old: &str| status(&[new, "--deny", "spill", "--baseline", old]);
    assert_eq!([gate(&some, &free), gate(&more, &some), gate(&more, &saved)], [1, 1, 1]);
    assert_eq!([gate(&some, &some), gate(&some, &more), gate(&some, &saved)], [0, 0, 0]);
    assert_eq!(status(&[&free, "--max-registers", "32", "--baseline", &free]), 0);
    assert_eq!(status(&[&free, "--max-registers", "32", "--baseline", &some]), 1);
    assert_has(
        &refusal(&["check", &free, "--baseline", &scratch("other.json", "{}")]),
        "check --json",
    );
}
