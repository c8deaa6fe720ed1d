//! Findings that are worth reading: true, in the user's language, few, and the costliest first.

use ruzstd::decoding::StreamingDecoder;

use super::{findings, status, words};
use crate::run::{assert_has, fixture, items, scratch, summary, text};

/// The start of a kernel's name says what it was written to have.
fn trait_of(kernel: &str) -> &'static str {
    let codes =
        [("fp64", "fp64-in-float"), ("division", "integer-division"), ("array", "local-array")];
    codes.iter().find(|(start, _)| kernel.starts_with(start)).map_or("", |pair| pair.1)
}

#[test]
fn integers_that_pass_through_fp64_are_found_and_the_librarys_own_are_not() {
    for file in ["causes/idioms.fatbin", "causes/idioms.relocatable.fatbin"] {
        let found = findings(&[file]);
        for kernel in items("functions", &["resources", file]) {
            let is_own = |it: &&serde_json::Value| {
                it["function"] == kernel["name"] && it["arch"] == kernel["arch"]
            };
            let own: Vec<_> = found.iter().filter(is_own).cloned().collect();
            assert_eq!(
                summary(&own, &["code"]),
                trait_of(kernel["name"].as_str().unwrap()),
                "{kernel}"
            );
        }
    }
}

#[test]
fn ptx_alone_shows_what_it_can_and_nothing_false() {
    for (file, at_least) in [("causes/idioms.ptx.fatbin", 7), ("causes/traits.ptx.fatbin", 16)] {
        let mut found = findings(&[file]);
        found.retain(|finding| finding["code"] != "no-line-info");
        for finding in &found {
            assert_eq!(
                finding["code"],
                trait_of(finding["function"].as_str().unwrap()),
                "{finding}"
            );
        }
        assert!(found.len() >= at_least, "{}", summary(&found, &["function"]));
    }
    let looped = findings(&["causes/idioms.ptx.fatbin", "-k", "both_widths"]);
    assert_eq!(summary(&looped, &["severity", "amount"]), "major 2");
    assert_has(looped[0]["source"][0]["file"].as_str().unwrap(), "idioms.cu");
}

#[test]
fn a_wide_division_is_placed_apart_from_the_others() {
    for file in ["causes/idioms.fatbin", "causes/idioms.relocatable.fatbin"] {
        let found = findings(&[file, "-k", "both_widths"]);
        let message = found[0]["message"].as_str().unwrap();
        assert_has(message, "2 places, 1 of them in loops");
        assert_has(message, "which holds for 1 place, outside any loop");
    }
}

/// Two toolkits build one source. `cuobjdump -sass` shows 58 `LDL` in each.
#[test]
fn an_instruction_that_moved_to_another_line_is_not_called_new() {
    let files = ["causes/moved.cuda12.fatbin", "causes/moved.cuda13.fatbin"];
    assert_eq!(files.map(|file| text(&["sass", file]).matches("LDL").count()), [58, 58]);
    let printed = text(&["diff", files[0], files[1], "--level", "lines"]);
    assert_has(&printed, "2 LDL moved here from line 4");
    assert!(!printed.contains("became 2 LDL"), "{printed}");
}

#[test]
fn a_fix_is_in_the_language_of_the_kernel() {
    let numba = words("numba/a.ptx", "fp64-in-float") + &words("numba/a.ptx", "integer-division");
    assert_has(&numba, "`float32(0.3)`");
    assert!(!numba.contains("0.5f") && !numba.contains("template"), "{numba}");
    let triton =
        text(&["occupancy", "recorded/triton-cache", "--registers", "64", "-k", "softmax"]);
    assert_has(&triton, "`maxnreg=56`");
    assert!(!triton.contains("__launch_bounds__"), "{triton}");
}

#[test]
fn a_division_outside_loops_waits_to_be_asked_for() {
    let tour = "cubins/tour.sm_90.cubin";
    let usual = text(&["check", tour]);
    assert!(!usual.contains("[integer-division]"), "{usual}");
    assert_has(&usual.replace('\n', " "), "divisions outside loops, in 1 function");
    assert_has(&text(&["check", tour, "--all"]), "[integer-division] unflatten");
    assert_eq!(status(&[tour, "--deny", "integer-division"]), 1);
}

#[test]
fn instances_of_a_template_are_one_finding_until_all_are_asked_for() {
    let kernel = |size: u32, padding: usize| {
        let padding = "add.s32 %r1, %r1, 1;\n".repeat(padding);
        format!(
            ".entry _Z4foldILi{size}EEvv()\n{{\n$L1:\ndiv.s32 %r1, %r1, %r2;\n{padding}@%p1 bra $L1;\nret;\n}}\n"
        )
    };
    let ptx = format!(
        ".version 8.0\n.target sm_80\n{}{}{}",
        kernel(1, 400),
        kernel(2, 30),
        kernel(3, 100)
    );
    let file = scratch("instances.ptx", ptx);
    let joined = text(&["check", &file]);
    assert_eq!(joined.matches("[integer-division]").count(), 1, "{joined}");
    // The shortest loop leads, since its division is the largest share.
    assert_has(&joined, "[integer-division] fold<2>");
    assert_has(&joined, "Also in 2 more instances");
    assert_eq!(text(&["check", &file, "--all"]).matches("[integer-division]").count(), 3);
}

#[test]
fn a_profile_weighs_by_samples() {
    let report = "profiles/tour.full.ncu-repz";
    let found = findings(&[report, "-k", "damp"]);
    let stray = found.iter().find(|finding| finding["code"] == "fp64-in-float").unwrap();
    let plain = &findings(&["cubins/tour.sm_90.cubin", "-k", "damp"])[0];
    assert_ne!(stray["weight"], plain["weight"]);
    let launch = &items("launches", &["profile", report, "-k", "damp"])[0];
    let samples = |is_meant: &dyn Fn(&serde_json::Value) -> bool| -> u64 {
        let instructions = launch["instructions"].as_array().unwrap().iter();
        instructions
            .filter(|it| is_meant(&it["offset"]))
            .map(|it| it["samples"].as_u64().unwrap())
            .sum()
    };
    let offsets = stray["sites"][0]["offsets"].as_array().unwrap();
    let share = samples(&|offset| offsets.contains(offset)) as f64 / samples(&|_| true) as f64;
    let weight = stray["weight"].as_f64().unwrap() / 1e6;
    // Its first instruction waits for a load, and those samples are the load's.
    assert!(weight > 0.0 && weight < share, "{weight} and {share}");
}

/// The recording is of an H100, which has 132 multiprocessors, and of a grid of 4,096 blocks.
#[test]
fn a_grid_that_leaves_multiprocessors_idle_is_found() {
    let packed = std::fs::File::open(fixture("profiles/tour.raw.csv.zst")).unwrap();
    let recorded = std::io::read_to_string(StreamingDecoder::new(packed).unwrap()).unwrap();
    let small_grids = |blocks: u32| {
        let table =
            scratch("grid.csv", recorded.replace("(4096, 1, 1)", &format!("({blocks}, 1, 1)")));
        let mut found = findings(&[&table, "cubins/tour.sm_90.cubin", "-k", "saxpy"]);
        found.retain(|finding| finding["code"] == "small-grid");
        summary(&found, &["severity", "basis", "amount"])
    };
    assert_eq!([64, 131, 132].map(small_grids), ["major measured 68", "minor measured 1", ""]);
}
