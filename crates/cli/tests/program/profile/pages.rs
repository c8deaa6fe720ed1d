//! What Nsight Compute and nvprof print, as it comes and as people save it again.

use std::fs;

use serde_json::{Value, json};

use super::{FIXED, FULL, PATTERNS, SMALL, counts, expected, expected_counts, launches, unpacked};
use crate::run::{assert_has, fixture, refusal, run, scratch, summary, text};

fn page(name: &str) -> String {
    String::from_utf8(unpacked(&format!("tour.{name}.csv.zst"))).unwrap()
}

fn saved(name: &str, text: impl AsRef<[u8]>) -> String {
    scratch(&format!("profile/{name}.csv"), text)
}

/// The tables of `saxpy` and `damp`.
fn short_source_page() -> String {
    page("source-sass").split_inclusive('\n').take(136).collect()
}

#[test]
fn a_source_page_has_the_counts_of_its_report() {
    let check = |csv: &str, binary, report| {
        let ours = launches(&[csv, "--binary", binary]);
        let theirs = expected(report);
        assert_eq!(summary(&ours, &["name"]), summary(&theirs, &["name"]));
        for (ours, theirs) in ours.iter().zip(&theirs) {
            assert_eq!(counts(ours), expected_counts(theirs), "{csv}: {}", ours["name"]);
        }
    };
    for name in ["source-sass", "source-cuda-sass"] {
        check(&saved(name, page(name)), SMALL, "tour.full");
    }
    // This one has a kernel three times, each with a table for the function that it calls.
    check("profiles/patterns.source.csv", PATTERNS, "patterns");
}

#[test]
fn a_source_page_alone_shows_instructions() {
    let ran = run(&["profile", &saved("alone", short_source_page())]);
    assert_has(&ran.stdout, "0100    FFMA R11, R11, UR6, R15");
    assert_has(&ran.stderr, "--binary");
}

#[test]
fn a_page_of_another_build_is_refused() {
    let csv = saved("other-build", short_source_page());
    let message = refusal(&["profile", &csv, "--binary", FIXED]);
    assert_has(&message, "In `damp(int, float *)`, at offset 0x00c0 the CSV has `HFMA2.MMA R6,");
    assert_has(&refusal(&["profile", &csv, "--binary", PATTERNS]), "has neither `saxpy(");
    let changed = saved("changed", short_source_page().replace("R5, 0x4, R2", "R5, 0x8, R2"));
    assert_has(&refusal(&["profile", &changed, "--binary", SMALL]), "at offset 0x00a0");
    let registers =
        page("details").replace("\"register/thread\",\"18\"", "\"register/thread\",\"40\"");
    assert_has(
        &refusal(&["profile", &saved("registers", registers), "--binary", SMALL]),
        "40 registers",
    );
}

/// The raw page is NVIDIA's rendering of the same report, so it checks every value and unit.
#[test]
fn the_raw_page_agrees_with_its_report() {
    let printed = launches(&[&saved("raw", page("raw")), "--launch", "5"]).remove(0);
    let report = launches(&[FULL, "--launch", "5"]).remove(0);
    assert_eq!(
        summary(std::slice::from_ref(&printed), &["grid", "block", "duration_ns"]),
        "[64,64,1] [32,32,1] 35392"
    );
    let (mut values, mut units) = (0, 0);
    for (name, ours) in report["metrics"].as_object().unwrap() {
        let is_unscaled = ["%", "inst", "sector", "cycle", "warp"]
            .map(Value::from)
            .contains(&printed["units"][name]);
        if let (Some(ours), Some(theirs), true) =
            (ours.as_f64(), printed["metrics"][name].as_f64(), is_unscaled)
        {
            assert!(
                (ours - theirs).abs() <= 0.0051 + 1e-6 * ours.abs(),
                "{name}: {ours} and {theirs}"
            );
            values += 1;
        }
        // NVIDIA's own units for these are odd: stalls in `branches`, wavefronts in `sectors`.
        let is_odd = name.contains("_stalled_")
            || name.starts_with("memory_")
            || name.starts_with("derived");
        if let (Some(ours), Some(theirs), false) =
            (report["units"].get(name), printed["units"].get(name), is_odd)
        {
            assert_eq!(ours, theirs, "{name}");
            units += 1;
        }
    }
    assert!(values > 900 && units > 1000, "only {values} values and {units} units were compared");
}

#[test]
fn the_details_page_is_read_among_the_programs_output() {
    let found = launches(&["profiles/patterns.mixed.csv"]);
    assert_eq!(found.len(), 2);
    assert_eq!(
        summary(&found[..1], &["name", "duration_ns"]),
        "gather(const float *, float *) 27968"
    );
    let details = &launches(&[&saved("details", page("details"))])[0];
    assert_eq!(details["duration_ns"], 14_980);
    assert_eq!(details["metrics"]["gpc__cycles_elapsed.max"], 23_749);
    assert_eq!(details["metrics"]["SM Frequency"], 1_580_000_000);
}

/// Rewrites each cell, and quotes it only where it must be, as a spreadsheet does.
fn resaved(csv: &str, separator: char, cell: impl Fn(&str) -> String) -> String {
    let row = |line: &str| {
        let cells = line.trim_end_matches(',').trim_matches('"').split("\",\"").map(&cell);
        let quoted =
            |cell: String| if cell.contains(separator) { format!("\"{cell}\"") } else { cell };
        let mut cells: Vec<_> = cells.map(quoted).collect();
        cells.resize(80, String::new());
        cells.join(&separator.to_string()) + "\r\n"
    };
    csv.lines().map(row).collect()
}

fn in_german(cell: &str) -> String {
    match cell.replace(',', "").parse::<f64>() {
        Ok(_) => cell.replace(',', "_").replace('.', ",").replace('_', "."),
        Err(_) => cell.to_owned(),
    }
}

#[test]
fn a_page_reads_the_same_however_it_was_saved() {
    let details: String = page("details").split_inclusive('\n').take(11).collect();
    for (name, clean) in [("source", short_source_page()), ("details", details)] {
        let read = |kind: &str, bytes: &[u8]| launches(&[&saved(&format!("{name}-{kind}"), bytes)]);
        let reference = read("clean", clean.as_bytes());
        let (first, rest) = clean.split_at(clean.match_indices('\n').nth(4).unwrap().0 + 1);
        let one_cell =
            |line: &str| format!("\"{}\"\n", line.replacen('"', "", 2).replace('"', "\"\""));
        for (kind, text) in [
            ("commas", format!("\u{feff}{}", resaved(&clean, ',', str::to_owned))),
            ("semicolons", format!("sep=;\r\n{}", resaved(&clean, ';', in_german))),
            ("tabs", resaved(&clean, '\t', str::to_owned)),
            ("one-column", clean.lines().map(one_cell).collect()),
            ("carriage-returns", clean.replace('\n', "\r")),
            (
                "mixed",
                format!("==PROF== Connected\n1,2,\"open\n50%{first}step 3, \"b\n7\n{rest}done"),
            ),
        ] {
            assert_eq!(read(kind, text.as_bytes()), reference, "{name}, {kind}");
        }
        let wide = format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>();
        assert_eq!(read("utf-16", &wide), reference);
    }
}

#[test]
fn what_cannot_be_read_exactly_is_refused_by_its_cause() {
    let (source, refused) =
        (short_source_page(), |name, text: String| refusal(&["profile", &saved(name, text)]));
    assert_has(
        &refused("rounded", source.replacen("\"1048576\"", "1.05E+06", 1)),
        "line 3: a spreadsheet has rounded",
    );
    assert_has(
        &refused("intruded", source.replacen("\"0x7fdfff7ac210", "50%\"0x7fdfff7ac210", 1)),
        "line 4: `50%",
    );
    assert_has(
        &refused("text", "==PROF== Connected to process 1\n  Duration  us  14.2\n".into()),
        "no table of metrics",
    );
    assert_has(
        &refused("denied", "==ERROR== ERR_NVGPUCTRPERM - no access\n".into()),
        "not allowed",
    );
    assert_has(&refused("no-address", source.replace("\"Address\",", "")), "its `Address`");
    assert_has(&refused("no-id", page("raw").replacen("\"ID\",", "", 1)), "its `ID`");
    let cut = run(&["profile", &saved("cut", &source[..source.find("F2F").unwrap()])]);
    assert_has(&cut.stderr, "truncated");
    assert!(cut.stdout.contains("saxpy") && !cut.stdout.contains("damp"));
}

#[test]
fn nvprofs_two_layouts_give_the_same_metrics() {
    let found = launches(&["profiles/nvprof.csv"]);
    assert_eq!(found, launches(&["profiles/nvprof.txt"]));
    assert_eq!(
        found[0]["metrics"],
        json!({
            "achieved_occupancy": 0.75,
            "device__attribute_display_name": "Tesla V100-PCIE-16GB (0)",
            "dram_utilization": "Low (2)",
            "flop_count_dp": 8_388_608,
            "gld_efficiency": 25,
            "gld_throughput": 6.41,
        })
    );
    assert_eq!(found[0]["units"], json!({"gld_efficiency": "%", "gld_throughput": "GB/s"}));
    assert_eq!(found[1]["metrics"]["inst_per_warp"], 1345.8);
    assert_has(&text(&["profile", "profiles/nvprof.txt"]), "Achieved occupancy 75.0%");
    let joined = launches(&["profiles/nvprof.txt", "--binary", SMALL]);
    assert_eq!(
        summary(&joined, &["name", "invocations"]),
        "_Z4dampiPf 3, _Z9transposeIfLi32EEviPKT_PS0_ 1"
    );
    let resaved =
        fs::read_to_string(fixture("profiles/nvprof.csv")).unwrap().replace('\n', ",,\r\n");
    assert_eq!(launches(&[&saved("nvprof", resaved)]), found);
}

fn export(name: &str) -> String {
    scratch(&format!("profile/{name}"), unpacked(&format!("{name}.zst")))
}

#[test]
fn every_way_to_print_the_totals_gives_the_same_launch() {
    for name in ["details.txt", "raw.txt", "names.txt", "label-names.txt", "label-names.csv"] {
        let found = launches(&[&export(&format!("tour.{name}")), "--binary", SMALL]);
        assert_eq!(
            summary(&found, &["name", "grid", "block", "duration_ns"]),
            "_Z4dampiPf [16384,1,1] [256,1,1] 14210, \
             _Z9transposeIfLi32EEviPKT_PS0_ [64,64,1] [32,32,1] 35490",
            "{name}"
        );
    }
}

#[test]
fn a_summary_has_each_kernels_mean() {
    for name in ["per-gpu.csv", "per-gpu.txt", "per-kernel.csv", "per-kernel.txt"] {
        let found = launches(&[&export(&format!("patterns.{name}")), "--kernel", "branchy"]);
        assert_eq!(
            summary(&found, &["name", "grid", "invocations", "duration_ns"]),
            "branchy(int, float *) [4096,1,1] 1 14110",
            "{name}"
        );
    }
}

#[test]
fn a_source_page_cut_after_any_row_is_cut_short() {
    for name in ["source-sass", "source-cuda-sass"] {
        let whole = page(name);
        let theirs = expected("tour.full");
        for (end, _) in whole.match_indices('\n').skip(4).step_by(23).take(8) {
            let csv = saved(&format!("{name}-rows"), &whole[..=end]);
            let ran = run(&["profile", &csv, "--binary", SMALL, "--json"]);
            assert!(!ran.stderr.contains("not recorded from"), "{name}, {end}: {}", ran.stderr);
            let answer: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
            let ours = answer["launches"].as_array().cloned().unwrap_or_default();
            for (ours, theirs) in ours.iter().zip(&theirs) {
                assert_eq!(counts(ours), expected_counts(theirs), "{name}, {end}");
            }
        }
    }
    let rows: String = short_source_page().split_inclusive('\n').take(20).collect();
    assert_has(&refusal(&["profile", &saved("first-rows", rows), "--binary", SMALL]), "cut short");
}

/// As a GeForce card reports it, where FP64 goes through the texture queue.
#[test]
fn a_stall_is_explained_by_the_instruction_that_stalls() {
    let swapped = short_source_page()
        .replace("stall_long_sb", "stall_other")
        .replace("stall_tex", "stall_long_sb")
        .replace("stall_other", "stall_tex");
    let csv = saved("tex-throttle", swapped);
    for binary in [&["--binary", SMALL][..], &[]] {
        let printed = text(&[&["profile", &csv, "--kernel", "damp"], binary].concat());
        assert_has(&printed, "FP64 instructions wait here");
        assert!(!printed.contains("fetches"), "{printed}");
    }
}

/// The kernel has no barrier of its block, and does nothing but wait for `wgmma`.
#[test]
fn a_wait_for_matrix_products_is_explained_as_one() {
    const REPORT: &str = "profiles/warpgroup.ncu-repz";
    let page = String::from_utf8(unpacked("warpgroup.source.csv.zst")).unwrap();
    let as_gmma = page.replace("stall_barrier", "stall_gmma");
    let as_arrive = page.replace("stall_barrier", "stall_warpgroup_arrive");
    let page = saved("warpgroup", page);
    for input in [REPORT, &page, &saved("gmma", as_gmma), &saved("arrive", as_arrive)] {
        let printed = text(&["profile", input]);
        assert_has(&printed, "waits for its warpgroup's matrix product");
        assert!(!printed.contains("work before"), "{printed}");
    }
    // Of the 764 samples at HGMMA, the page's columns hold 377.
    let stalls_at_product = |input| {
        let launch = launches(&[input]).remove(0);
        let rows = launch["instructions"].as_array().unwrap();
        rows.iter().find(|row| row["offset"] == 0x160).unwrap()["stalls"].clone()
    };
    assert_eq!(stalls_at_product(REPORT)["warpgroup_arrive"], 387);
    assert_eq!(stalls_at_product(&page)["other"], 387);
}

#[test]
fn the_pages_of_one_run_list_each_launch_once() {
    let folder = |name: &str, pages: [(&str, String); 2]| {
        let paths = pages.map(|(file, text)| saved(&format!("{name}/{file}"), text));
        paths[0].rsplit_once('/').unwrap().0.to_owned()
    };
    let theirs = expected("tour.full");
    for (name, [source, raw]) in [("source-first", ["a", "b"]), ("raw-first", ["b", "a"])] {
        let run = folder(name, [(source, page("source-sass")), (raw, page("raw"))]);
        assert_eq!(launches(&[&run]).len(), theirs.len());
        for (ours, theirs) in launches(&[&run, "--binary", SMALL]).iter().zip(&theirs) {
            assert_eq!(counts(ours), expected_counts(theirs));
            let [ours, theirs] = [ours, theirs].map(|it| it["duration_ns"].as_f64().unwrap());
            assert!((ours - theirs).abs() < 0.001 * theirs, "{ours} and {theirs}");
        }
    }
    let other_run = page("source-sass").replace("\"32768\"", "\"65536\"");
    let apart = folder("two-runs", [("a", other_run), ("b", page("raw"))]);
    assert_eq!(launches(&[&apart]).len(), 2 * theirs.len());
}
