//! Caches and libraries hold many functions of one name.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::run::{
    PROGRAM, assert_has, command, fixture, items, refusal, run, scratch, summary, text,
};

const SPILL_OLD: &str = "namesakes/spill.old.zip";
const SPILL_NEW: &str = "namesakes/spill.new.zip";
const SHUFFLED: [&str; 2] = ["namesakes/shuffled.old.zip", "namesakes/shuffled.new.zip"];

fn gate(new: &str, baseline: &str) -> i32 {
    run(&["check", new, "--baseline", baseline, "--deny", "spill"]).status
}

#[test]
fn a_new_spill_is_not_covered_by_that_of_a_namesake() {
    let saved = scratch("namesakes/baseline.json", text(&["check", SPILL_OLD, "--json"]));
    for baseline in [SPILL_OLD, &saved, "namesakes/spill.old.format-1.json"] {
        assert_eq!((gate(SPILL_NEW, baseline), gate(SPILL_OLD, baseline)), (1, 0), "{baseline}");
    }
}

#[test]
fn a_baseline_is_read_as_people_save_it() {
    let tour = "cubins/tour.sm_90.cubin";
    let json = text(&["check", tour, "--json"]);
    let pretty =
        serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(&json).unwrap());
    let utf16 = "\u{feff}".encode_utf16().chain(json.encode_utf16()).flat_map(u16::to_le_bytes);
    let forms = [
        ("marked.json", format!("\u{feff}{json}").into_bytes()),
        ("powershell.txt", utf16.collect()),
        ("crlf.JSON", pretty.unwrap().replace('\n', "\r\n").into_bytes()),
        ("logged", format!("warning: something\n\n{json}\n\n").into_bytes()),
    ];
    for (name, bytes) in forms {
        assert_eq!(gate(tour, &scratch(&format!("namesakes/{name}"), bytes)), 0, "{name}");
    }
    let cut = scratch("namesakes/cut.json", &json[..json.len() / 2]);
    assert_has(
        &refusal(&["check", tour, "--baseline", &cut]),
        "is not the output of `check --json`",
    );

    for piped in [json.into_bytes(), fs::read(fixture(tour)).unwrap()] {
        let mut program = command(PROGRAM);
        program.args(["check", tour, "--deny", "spill", "--baseline", "-"]);
        let mut child = program.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&piped).unwrap();
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn variants_are_paired_by_their_code_and_not_by_their_order() {
    assert_has(
        &text(&["diff", SHUFFLED[0], SHUFFLED[1], "--exit-code"]),
        "No change in 4 functions",
    );
}

#[test]
fn a_name_that_several_functions_have_is_ambiguous_until_images_are_given() {
    let by_hand = ["diff", SHUFFLED[0], "--old-kernel", "norm", "--new-kernel", "norm"];
    let message = refusal(&by_hand);
    assert_has(&message, "matches 4 functions");
    assert_has(&message, "image 3  num_warps=1");
    let chosen =
        items("functions", &[&by_hand[..], &["--old-image", "0", "--new-image", "1"]].concat());
    assert_eq!(
        (&chosen[0]["before"]["image"], &chosen[0]["after"]["image"]),
        (&0.into(), &1.into())
    );
}

#[test]
fn image_picks_one() {
    for (command, key) in
        [("resources", "functions"), ("sass", "functions"), ("occupancy", "results")]
    {
        let found = items(key, &[command, SHUFFLED[0], "-k", "norm", "--image", "2"]);
        assert_eq!(summary(&found, &["image"]), "2");
    }
    let compared = items("functions", &["diff", SHUFFLED[0], SHUFFLED[1], "--image", "2"]);
    assert_eq!((compared.len(), &compared[0]["after"]["image"]), (1, &2.into()));
    assert_has(&refusal(&["list", SHUFFLED[0], "--image", "4"]), "There is no image 4");
}

#[test]
fn tritons_json_is_found_beside_a_named_cubin() {
    let stem = "recorded/triton-cache/A357VRPWW346XSNZ57YXABUOMAEPIFTHO2G5MSNBUAXQ3YW2YJHQ/softmax";
    let json = fs::read_to_string(fixture(&format!("{stem}.json"))).unwrap();
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    let function = &items("functions", &["resources", &format!("{stem}.cubin")])[0];
    assert_eq!(function["dynamic_shared"], json["shared"]);
    assert_eq!(function["configuration"]["num_warps"], json["num_warps"]);
    assert!(function["member"].is_null());
}

#[test]
fn a_function_inside_a_kernels_section_is_found_by_its_name() {
    let ran = run(&["resources", "cubins/tour.sm_90.cubin", "-k", "slowpath"]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    assert_has(&ran.stderr, "has no section of its own");
}

/// The registers are cuobjdump's, and the settings are in the JSON of Triton and Inductor.
#[test]
fn tritons_variants_are_one_table() {
    for command in ["resources", "occupancy"] {
        let table = run(&[command, "triton/inductor"]).stdout;
        let rows = table.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
        let rows: Vec<_> = rows.filter(|row| row.contains("sm_90a")).collect();
        let expected = [
            "0 sm_90a 28 0 0 0 100% - XBLOCK=1024 num_warps=4",
            "2 sm_90a 14 0 0 0 100% - num_warps=8",
        ];
        assert_eq!(rows, expected, "{table}");
    }
}
