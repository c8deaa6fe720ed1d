//! `cubinscope diff`. What counts as a change is tested in the core.

use serde_json::json;

use crate::run::{assert_has, items, refusal, run, summary, text};

const TOUR: &str = "cubins/tour.sm_90.cubin";
const EDITED: &str = "diff/edited.cubin";
const DATA: &str = "diff/data.cubin";

#[test]
fn the_three_levels_are_printed_in_order() {
    let printed = text(&["diff", TOUR, EDITED, "--kernel", "damp"]);
    let parts = ["1 function: 1 changed.", "21 → 16", "edited.cu:37 (was 19)", "F2F.F64.F32"];
    let places =
        parts.map(|part| printed.find(part).unwrap_or_else(|| panic!("{part}:\n{printed}")));
    assert!(places.is_sorted(), "{printed}");
    assert!(!text(&["diff", TOUR, EDITED, "--level", "lines"]).contains("F2F.F64.F32"));
}

#[test]
fn only_exit_code_makes_a_change_a_failure() {
    let status = |new, flags: &[&str]| run(&[&["diff", TOUR, new], flags].concat()).status;
    assert_eq!(status(EDITED, &[]), 0);
    assert_eq!(status(EDITED, &["--exit-code"]), 1);
    assert_eq!(status(EDITED, &["--exit-code", "--kernel", "saxpy"]), 0);
    assert_eq!(status("diff/spaced.cubin", &["--exit-code", "--strict", "all"]), 0);
    assert_eq!(status(DATA, &["--exit-code", "--json"]), 1);
}

#[test]
fn json_has_each_side_as_resources_has_it() {
    let functions = items("functions", &["diff", TOUR, EDITED]);
    assert_eq!(summary(&functions[..1], &["status", "changed_instructions"]), "changed 48");
    assert_eq!(summary(&functions[2..3], &["status", "changed_instructions"]), "same 0");
    for (side, file) in [("before", TOUR), ("after", EDITED)] {
        assert_eq!(functions[0][side], items("functions", &["resources", file, "-k", "spill"])[0]);
    }
    let spill =
        &items("functions", &["diff", TOUR, EDITED, "--level", "code", "--context", "0"])[0];
    let rows = spill["rows"].as_array().unwrap();
    let edited = rows.iter().find(|row| row["after"]["status"] == "edited").unwrap();
    assert_eq!(
        [&edited["before"]["marked"], &edited["after"]["marked"]],
        [&json!(["1"]), &json!(["3"])]
    );
}

#[test]
fn like_architectures_meet_unless_the_user_says_otherwise() {
    let arches = |arguments: &[&str]| {
        let functions = items("functions", &[&["diff", "-k", "literal"], arguments].concat());
        let arch = |function: &serde_json::Value| json!({"old": function["before"]["arch"], "new": function["after"]["arch"]});
        summary(&Vec::from_iter(functions.iter().map(arch)), &["old", "new"])
    };
    assert_eq!(arches(&[DATA, "diff/data.fatbin"]), "null sm_90, sm_80 sm_80");
    assert_eq!(arches(&[DATA, "diff/data.fatbin", "--new-arch", "sm_90"]), "sm_80 sm_90");
    assert_eq!(
        arches(&["diff/data.fatbin", "--old-arch", "90", "--new-arch", "80"]),
        "sm_90 sm_80"
    );
    assert_has(&refusal(&["diff", DATA, TOUR, "--old-arch", "sm_90"]), "The file has sm_80.");
    assert_has(&refusal(&["diff", DATA]), "Give a second file");
}

#[test]
fn files_with_nothing_in_common_offer_pairing_by_hand() {
    let printed = text(&["diff", TOUR, DATA]);
    assert_has(&printed, "Nothing in common");
    assert_has(&printed, "--old-kernel NAME --new-kernel NAME");
    let by_hand = ["diff", TOUR, DATA, "--old-kernel", "damp", "--new-kernel", "literal"];
    assert_has(&text(&by_hand), "damp → literal");
    assert_has(&refusal(&["diff", TOUR, "--old-kernel", "s", "--new-kernel", "damp"]), "matches");
}

#[test]
fn markdown_has_a_table_and_a_fenced_diff() {
    let printed = text(&["diff", TOUR, EDITED, "--markdown", "--color", "always"]);
    assert_has(&printed, "| `damp` | changed | 7 | 21 → 16 | 10 → 8 |");
    assert_has(&printed, "```diff\n");
    assert!(printed.lines().any(|line| line.starts_with("- ") && line.contains("DFMA")));
    assert!(!printed.contains('\x1b'));
}

fn sgemm(old: &str, new: &str, flags: &[&str]) -> String {
    let [old, new] = [old, new].map(|edit| format!("loops/sgemm{edit}.cubin"));
    text(&[&["diff", &old, &new], flags].concat())
}

#[test]
fn loops_are_compared_for_equal_work() {
    let json: serde_json::Value =
        serde_json::from_str(&sgemm("", ".unroll-4", &["--json"])).unwrap();
    let [outer, inner] = &json["functions"][0]["loops"].as_array().unwrap()[..] else {
        panic!("{json}")
    };
    assert_eq!(outer["rounds"], json!({"before": 1, "after": 1}));
    assert_eq!(inner["rounds"], json!({"before": 4, "after": 1}));
    assert_eq!(
        inner["instructions"]["before"],
        4 * inner["before"]["instructions"].as_u64().unwrap()
    );

    // With the inner loop unrolled whole there is more code, and less of it runs.
    let printed = sgemm("", ".unroll-8", &["--color", "always"]);
    assert_has(&printed, "\x1b[32m634 → 565");
    assert!(printed.contains("338 → 801") && !printed.contains("\x1b[31m338"), "{printed}");
    assert_has(&printed, "gone: unrolled whole");
    assert_has(&sgemm("", ".unroll-8", &["--markdown"]), "| `sgemm.cu:17` | 634 → 565 |");
}

#[test]
fn a_change_of_width_is_named() {
    let printed = sgemm(".float4", ".float2", &[]);
    assert_has(&printed, "2 × 128-bit global loads became 4 × 64-bit global loads");
    assert_has(&printed, "1 LDG.128 became 2 LDG.64");
    assert_has(&sgemm(".float4", ".float2", &["--ptx"]), "2 ld.v4 became 4 ld.v2");
}

#[test]
fn by_default_what_only_moved_is_folded_and_long_code_left_out() {
    assert!(sgemm("", ".unroll-8", &[]).lines().count() < 40);
    assert!(sgemm("", ".unroll-8", &["--level", "code"]).lines().count() > 800);
    let has_folded_moves = |flags| sgemm(".float4", ".float2", flags).contains(" moved @@");
    assert!(has_folded_moves(&["--markdown"]));
    assert!(!has_folded_moves(&["--markdown", "--level", "code"]));
}
