//! `extract` writes a zip that opens like the file that it came from.

use std::fs;

use serde_json::Value;

use crate::run::{assert_has, fixture, items, refusal, scratch, summary, text};

#[test]
fn a_kernel_keeps_its_code_and_its_sources() {
    let zip = scratch("reduce.zip", "replaced");
    let filters = ["--kernel", "reduce", "--arch", "sm_80"];
    let extract = ["extract", "cubins", "-o", &zip, "--source-dir", "src", "--json"];
    let told: Value = serde_json::from_str(&text(&[&extract[..], &filters].concat())).unwrap();
    assert_eq!(
        told["sources"].to_string(),
        r#"["/tmp/cubinscope/tour.cu","/tmp/cubinscope/warp_math.cuh"]"#
    );
    assert_has(&told["other_functions"].to_string(), "_Z4dampiPf");
    assert_has(&told["missing_sources"].to_string(), "sm_30_intrinsics.hpp");
    assert_has(
        told["snippet"].as_str().unwrap(),
        r#"src="reduce.zip" kernel="_Z6reduceiPKfPf" arch="sm_80""#,
    );

    let instructions = |file| {
        let arguments = [&["sass", file, "--source", "--ptx"], &filters[..]].concat();
        items("functions", &arguments)[0]["instructions"].clone()
    };
    assert_eq!(instructions(&zip), instructions("cubins"));
    assert_eq!(items("images", &["list", &zip]).len(), 1);
    assert_has(
        &text(&["sass", &zip, "--source"]),
        "warp_math.cuh:4  return value + __shfl_down_sync",
    );
}

#[test]
fn a_cubin_still_finds_the_ptx_of_its_fatbin() {
    let zip = scratch("pair.zip", "");
    assert_has(&text(&["extract", "inputs/pair.dll", "-o", &zip]), "3 files");
    assert_eq!(
        summary(&items("images", &["list", &zip]), &["member"]),
        "code/0/pair.sm_80.cubin, code/0/pair.sm_90a.cubin, code/0/pair.sm_90.ptx"
    );
    let data = std::sync::Arc::new(fs::read(&zip).unwrap());
    let input = cubinscope_core::Input { name: zip, data };
    let workspace = cubinscope_core::Workspace::open(vec![input]).unwrap();
    assert!(workspace.ptx(&workspace.function(1, 0).unwrap()).is_some());
}

#[test]
fn a_failure_leaves_files_as_they_were() {
    let zip = scratch("kept.zip", "kept");
    refusal(&["extract", "inputs/pair", "-o", &zip, "--source-dir", "nowhere"]);
    assert_has(&refusal(&["extract", &zip, "-o", &zip]), "would replace");
    assert_eq!(fs::read(zip).unwrap(), b"kept");
}

#[test]
fn no_input_is_replaced() {
    let folder = format!("{}/extract-inputs", env!("CARGO_TARGET_TMPDIR"));
    let _ = fs::remove_dir_all(&folder);
    let copy =
        |from, to| scratch(&format!("extract-inputs/{to}"), fs::read(fixture(from)).unwrap());
    let cubin = copy("cubins/tour.sm_80.cubin", "build/tour.cubin");
    let json = scratch("extract-inputs/build/tour.json", "{}");
    let (source, other) = (copy("src/tour.cu", "src/tour.cu"), copy("src/pair.cu", "src/pair.cu"));
    let (build, sources) = (format!("{folder}/build"), format!("{folder}/src"));
    let roundabout = format!("{sources}/../build/tour.cubin");
    for (input, output) in [
        (&build, &cubin),
        (&cubin, &roundabout),
        (&cubin, &json),
        (&cubin, &source),
        (&cubin, &other),
    ] {
        let before = fs::read(output).unwrap();
        let message = refusal(&["extract", input, "-o", output, "--source-dir", &sources]);
        assert_has(&message, "would replace");
        assert_eq!(fs::read(output).unwrap(), before, "{output}");
    }
    assert_eq!(fs::read_dir(&sources).unwrap().count(), 2, "something was left behind");

    let inside = format!("{build}/cut.zip");
    text(&["extract", &build, "-o", &inside]);
    assert_eq!(items("images", &["list", &inside]).len(), 1);
    assert_has(&refusal(&["extract", &build, "-o", &inside]), "would replace");
}

#[test]
fn source_in_comments_does_not_leave() {
    const PTX: &str = "pasted/pair.with-source.ptx";
    let ptx_of = |file: &str| summary(&items("images", &["ptx", file]), &["text"]);
    assert_has(&ptx_of(PTX), "x[threadIdx.x] *= factor;");
    let zip = scratch("comments.zip", "");
    text(&["extract", PTX, "-o", &zip, "--no-sources"]);
    let (before, after) = (ptx_of(PTX), ptx_of(&zip));
    assert_eq!(before.lines().count(), after.lines().count());
    for (before, after) in before.lines().zip(after.lines()) {
        assert_eq!(after, if before.starts_with("//pair.cu:") { "" } else { before });
    }
}

#[test]
fn a_listing_leaves_with_its_code_and_without_its_paths() {
    const LISTING: &str = "pasted/caller.nvdisasm.txt";
    let zip = scratch("listing.zip", "");
    text(&["extract", LISTING, "-o", &zip]);
    let code = |file| summary(&items("functions", &["sass", file]), &["name", "instructions"]);
    assert_eq!(code(&zip), code(LISTING));
    let input =
        cubinscope_core::Input { data: std::sync::Arc::new(fs::read(&zip).unwrap()), name: zip };
    let bytes = cubinscope_core::Workspace::open(vec![input]).unwrap().image_bytes(0).unwrap();
    assert!(!String::from_utf8(bytes).unwrap().contains("caller.cu"));
}
