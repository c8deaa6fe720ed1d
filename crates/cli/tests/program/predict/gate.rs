//! Predicted findings in `check` and `diff`.

use serde_json::{Value, json};

use super::{ACCESS, words};
use crate::run::{Ran, assert_has, items, run, scratch, summary, text};

const REPORT: &str = "profiles/tour.small.ncu-rep";

fn check(flags: &str) -> Ran {
    run(&words("check", ACCESS, flags))
}

fn conflicts(file: &str, flags: &str) -> Vec<Value> {
    let mut findings = items("findings", &words("check", file, flags));
    findings.retain(|finding| finding["code"] == "bank-conflict");
    findings
}

#[test]
fn it_predicts_only_when_it_knows_the_block_size() {
    assert_eq!(conflicts(ACCESS, "-k transpose_plain"), [Value::Null; 0]);
    assert_eq!(
        summary(&conflicts(ACCESS, "-k transpose_plain --block-size 32x8"), &["basis"]),
        "predicted"
    );
    assert_eq!(summary(&conflicts("loops/hgemm.cubin", ""), &["basis", "amount"]), "predicted 40");
}

#[test]
fn the_one_thread_that_starts_a_bulk_copy_is_no_divergence() {
    let findings = items("findings", &words("check", "loops/bulk.cubin", "--block-size 32"));
    assert_eq!(summary(&findings, &["code"]), "bank-conflict");
}

#[test]
fn a_gate_passes_only_what_was_predicted() {
    for (flags, status, cause) in [
        ("-k transpose_plain --block-size 32x8 --deny bank-conflict", 1, "32x the ideal"),
        (
            "-k transpose_padded --block-size 32x8 --deny bank-conflict,uncoalesced",
            0,
            "No findings",
        ),
        ("-k transpose_padded --deny bank-conflict", 2, "--block-size"),
        ("-k copy_strided --block-size 64", 0, "argument 2"),
        ("-k copy_strided --block-size 64 --deny uncoalesced", 2, "argument 2"),
        ("-k copy_strided --block-size 64 --deny uncoalesced --arg 2=1", 0, "No findings"),
        ("-k copy_strided --block-size 64 --deny uncoalesced --arg 2=8", 1, "8x the ideal"),
        ("-k copy_strided --block-size 64 --deny uncoalesced --arg 7=8", 2, "parameters"),
        ("-k gather --block-size 64 --deny uncoalesced", 2, "`LDG`"),
        ("-k triangle_rows --block-size 32 --deny divergence", 1, "threads are active"),
        ("-k transpose_padded --block-size 32x8 --deny bank-conflict --max-steps 9", 2, "too long"),
    ] {
        let ran = check(flags);
        assert_eq!(ran.status, status, "{flags}: {}{}", ran.stdout, ran.stderr);
        assert_has(&ran.stdout.split_whitespace().collect::<Vec<_>>().join(" "), cause);
    }
}

#[test]
fn a_measurement_outranks_a_prediction_and_is_not_covered_by_one() {
    let flags = "-k transpose --block-size 32x32";
    assert_eq!(summary(&conflicts(REPORT, flags), &["basis", "amount"]), "measured 320");
    let cubin = "cubins/tour.sm_90.cubin";
    let saved = scratch("predicted.json", text(&words("check", cubin, &format!("{flags} --json"))));
    let against = |file| {
        run(&[&words("check", file, flags)[..], &["--deny=bank-conflict", "--baseline", &saved]]
            .concat())
    };
    assert_eq!([against(cubin).status, against(REPORT).status], [0, 1]);
}

#[test]
fn a_diff_compares_predictions_only_with_each_other() {
    let lost = |old, new| {
        let functions =
            items("functions", &["diff", old, new, "-k", "transpose", "--block-size", "32x32"]);
        let lost = functions[0]["findings_lost"].as_array().unwrap();
        lost.iter().map(|finding| json!([finding["code"], finding["basis"]])).collect::<Vec<_>>()
    };
    let (old, fixed) = ("cubins/tour.sm_90.cubin", "profiles/tour_fixed.small.ncu-rep");
    let bare = scratch("fixed.zip", "");
    text(&["extract", fixed, "-o", &bare]);
    assert_eq!(lost(old, &bare), [json!(["bank-conflict", "predicted"])]);
    assert_eq!(lost(old, fixed), [Value::Null; 0]);
}
