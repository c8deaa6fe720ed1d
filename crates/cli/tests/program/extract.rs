//! `extract` writes a zip that opens like the file that it came from.

use std::fs;

use serde_json::Value;

use crate::run::{assert_has, items, refusal, scratch, summary, text};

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
