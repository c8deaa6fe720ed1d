//! `predict`, and what `check` and `diff` make of predictions. The counts themselves are compared with
//! a profiler's by `crates/xtask/src/conformance/predict`.

mod gate;
mod mutants;

use serde_json::{Value, json};

use crate::run::{assert_has, items, refusal, summary, text};

const ACCESS: &str = "predict/access.zip";

fn words<'a>(command: &'a str, file: &'a str, flags: &'a str) -> Vec<&'a str> {
    [command, file].into_iter().chain(flags.split(' ').filter(|word| !word.is_empty())).collect()
}

fn predict(file: &str, flags: &str) -> Value {
    items("launches", &words("predict", file, flags)).remove(0)
}

fn list<'a>(launch: &'a Value, key: &str) -> &'a [Value] {
    launch[key].as_array().unwrap()
}

/// The instruction of each access.
fn accessing(launch: &Value) -> Vec<Value> {
    let row = |access: &Value| access["offset"].as_u64().unwrap() as usize / 16;
    list(launch, "accesses")
        .iter()
        .map(|access| launch["instructions"][row(access)].clone())
        .collect()
}

#[test]
fn a_whole_launch_has_the_profilers_counts_and_assumes_nothing() {
    let launch = predict(
        ACCESS,
        "-k copy_strided --grid 2 --block-size 128 --arg 0=ptr --arg 1=ptr --arg 2=33",
    );
    let fields = ["executed", "threads", "sectors", "ideal_sectors", "wavefronts", "estimate"];
    assert_eq!(summary(&accessing(&launch), &fields), "8 256 256 32 0 false, 8 256 32 32 0 false");
    assert_eq!((&launch["assumptions"], &launch["unknowns"]), (&json!([]), &json!([])));
    assert_eq!(
        summary(list(&launch, "findings"), &["code", "basis", "amount"]),
        "uncoalesced predicted 80"
    );
    let line = list(&launch, "lines").iter().find(|line| line["line"] == 13).unwrap();
    assert_eq!((&line["sectors"], &line["ideal_sectors"]), (&json!(288), &json!(64)));
    let example = &launch["accesses"][0]["example"];
    assert_eq!((&example["addresses"][1], &example["argument"]), (&json!(132), &json!(0)));
}

#[test]
fn without_arguments_it_lists_its_assumptions() {
    let launch = predict(ACCESS, "-k move_particles");
    assert_eq!(
        summary(list(&launch, "findings"), &["code"]),
        "uncoalesced, uncoalesced, uncoalesced"
    );
    assert_eq!(summary(list(&launch, "parameters"), &["status"]), "pointer, wanted, unused");
    for part in
        ["256 threads", "1 block", "argument 0 is taken to be the start", "argument 1 is greater"]
    {
        assert_has(&launch["assumptions"].to_string(), part);
    }
    assert_has(
        &predict(ACCESS, "-k saxpy_grid_stride")["assumptions"].to_string(),
        "to run 2 times",
    );
    assert_has(
        &predict(ACCESS, "-k matmul_tiled")["assumptions"].to_string(),
        "reads `threadIdx.y`",
    );
}

#[test]
fn an_unknown_count_names_what_it_waits_for() {
    let strided = predict(ACCESS, "-k copy_strided");
    assert_eq!(summary(&accessing(&strided), &["sectors", "waits_for"]), "null 0, 32 null");
    assert_eq!(
        (&strided["unknowns"][0]["arguments"], &strided["findings"]),
        (&json!([2]), &json!([]))
    );
    let gather = predict(ACCESS, "-k gather");
    assert_eq!(gather["unknowns"][0]["instruction"], gather["accesses"][0]["offset"]);
    assert_has(
        &text(&words("predict", ACCESS, "-k gather")),
        "Depends on the data that `LDG` loads at",
    );
}

#[test]
fn an_unknown_offset_hides_the_count_but_not_the_pattern() {
    let launch = predict(ACCESS, "-k copy_offset --block-size 32");
    assert_eq!(accessing(&launch)[0]["sectors"], Value::Null);
    let access = &launch["accesses"][0];
    assert_eq!(
        (&access["cost"]["actual"], &access["example"]["relative"]),
        (&json!(4), &json!(true))
    );
}

#[test]
fn a_remedy_is_the_one_that_the_recorded_kernels_use() {
    let transpose = predict(ACCESS, "-k transpose_plain --block-size 32x8");
    let remedy = &transpose["remedies"][0];
    assert_eq!(remedy["padding"], json!({"row_bytes": 128, "padding_bytes": 4}));
    assert_eq!(remedy["swizzle"], json!({"shift": 5, "mask": 31 * 4}));
    assert_eq!(transpose["findings"][0]["fix"], remedy["message"]);
    let matrices = predict(ACCESS, "-k ldmatrix_plain --block-size 32");
    assert_eq!(matrices["remedies"][0]["swizzle"], json!({"shift": 3, "mask": 7 * 16}));
    for fixed in ["-k transpose_padded --block-size 32x8", "-k ldmatrix_swizzled --block-size 32"] {
        let launch = predict(ACCESS, fixed);
        assert_eq!((&launch["remedies"], &launch["findings"]), (&json!([]), &json!([])));
    }
}

#[test]
fn a_large_grid_is_sampled_and_a_long_run_stopped() {
    let launch = |grid| predict(ACCESS, &format!("-k divide --block-size 64 --grid {grid}"));
    assert_eq!(launch("8x8")["sampled"], false);
    let large = launch("1000000x9");
    assert_eq!(
        summary(&list(&large, "instructions")[..1], &["executed", "estimate"]),
        "18000000 true"
    );
    assert_has(&large["assumptions"].to_string(), "is sampled");
    let long =
        predict(ACCESS, "-k matmul_tiled --block-size 16x16 --arg 3=2000000000 --max-steps 20000");
    assert_eq!(long["stopped"], true);
    assert_has(&long["assumptions"].to_string(), "The run stopped");
    assert!(accessing(&long)[0]["sectors"].as_u64().unwrap() > 0);
}

#[test]
fn other_architectures_say_whose_rules_they_use() {
    for sm in ["70", "80", "100a", "120"] {
        let launch =
            predict(&format!("cubins/tour.sm_{sm}.cubin"), "-k transpose --block-size 32x32");
        assert_has(&launch["assumptions"].to_string(), "sm_90's counting rules");
        assert_eq!(
            summary(list(&launch, "findings"), &["code", "amount"]),
            "bank-conflict 320",
            "{sm}"
        );
    }
    assert_has(&refusal(&["predict", "cubins/tour.sm_52.cubin"]), "sm_70 and later");
}

#[test]
fn the_launch_comes_from_a_report_or_from_triton() {
    let profiled = predict("profiles/tour.small.ncu-rep", "-k transpose");
    let measured =
        items("launches", &["profile", "profiles/tour.small.ncu-rep", "-k", "transpose"]);
    assert_eq!(
        [&profiled["grid"], &profiled["block"]],
        [&measured[0]["grid"], &measured[0]["block"]]
    );
    assert_eq!(predict("recorded/triton-cache", "")["block_size_from"], "required");
}

#[test]
fn a_value_that_does_not_fit_is_refused() {
    for (flags, cause) in [
        ("--arg 3=1", "has 3 parameters"),
        ("--arg 2=ptr", "4 bytes, so it is no pointer"),
        ("--arg 2=4294967296", "cannot hold 4294967296"),
        ("--arg 2=-2147483649", "cannot hold"),
        ("--arg 2=bytes:01", "4 bytes, not 1"),
        ("--arg 2", "INDEX=VALUE"),
        ("--grid 0", "4x2"),
    ] {
        assert_has(&refusal(&words("predict", ACCESS, &format!("-k copy_strided {flags}"))), cause);
    }
}
