//! What was released keeps working, and what users stored with it still opens. `released/record.py`
//! made the fixtures with each release's own program.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::run::{assert_has, fixture, items, run, scratch, summary};

fn releases() -> Vec<String> {
    let paths = fs::read_dir(fixture("released")).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> =
        paths.filter(|path| path.is_dir()).map(|path| path.display().to_string()).collect();
    assert!(!folders.is_empty());
    folders
}

/// Each field's path and kind, such as `.images[].index number`. One that was `null` may now be anything.
fn add_fields(value: &Value, path: &str, fields: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    fields.extend([format!("{path} {kind}"), format!("{path} null")]);
    for item in value.as_array().into_iter().flatten() {
        add_fields(item, &format!("{path}[]"), fields);
    }
    for (key, item) in value.as_object().into_iter().flatten() {
        add_fields(item, &format!("{path}.{key}"), fields);
    }
}

#[test]
fn every_command_flag_and_json_field_still_exists() {
    let out = scratch("promised.zip", "");
    let mut broken = Vec::new();
    for release in releases() {
        let interface = fs::read_to_string(format!("{release}/interface.txt")).unwrap();
        for record in format!("\n{interface}").split("\n$ ").skip(1) {
            let mut promised = record.lines();
            let command = promised.next().unwrap();
            let words: Vec<_> =
                command.split(' ').map(|word| if word == "OUT" { &out } else { word }).collect();
            let ran = run(&words);
            let mut kept = BTreeSet::from([format!("exit {}", ran.status)]);
            if let Ok(answer) = serde_json::from_str(&ran.stdout) {
                add_fields(&answer, "", &mut kept);
            }
            // Columns may be added at the end.
            let is_kept = |promise: &str| match promise.strip_prefix("header ") {
                Some(columns) => ran.stdout.starts_with(columns),
                None => kept.contains(promise),
            };
            for promise in promised.filter(|promise| !is_kept(promise)) {
                broken.push(format!("`{command}` no longer gives `{promise}` {}", ran.stderr));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn a_stored_bundle_opens_whole() {
    for release in releases() {
        for (name, original, source) in [
            ("fatbin", "inputs/zstd.fatbin", "__global__ void scale("),
            ("triton", "recorded/triton-cache", "tl.load("),
        ] {
            let bundle = format!("{release}/{name}.zip");
            let same = |key, command: &[&str], fields: &[&str]| {
                let answer = |file| {
                    let items = items(key, &[command, &[file]].concat());
                    items.chunks(1).map(|item| summary(item, fields)).collect::<BTreeSet<_>>()
                };
                assert_eq!(answer(&bundle), answer(original), "{bundle}: {command:?}");
            };
            same("images", &["list"], &["kind", "arch"]);
            same("functions", &["sass", "--source", "--ptx"], &["arch", "name", "instructions"]);
            same("results", &["occupancy"], &["name", "arch", "block_size", "dynamic_shared"]);
            let ran = run(&["sass", &bundle, "--source"]);
            assert_has(&ran.stdout, source);
            assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
        }
    }
}

#[test]
fn a_stored_baseline_excuses_what_it_holds_and_nothing_else() {
    for release in releases() {
        let baseline = format!("{release}/baseline.json");
        let gate = |file, most_registers| {
            let limits = ["--gpu", "T4", "--max-registers", most_registers];
            let denied = ["--deny", "spill,local-array,fp64-in-float,integer-division"];
            [&["check", file, "--baseline", &baseline][..], &limits, &denied].concat()
        };
        let unchanged = gate("cubins/tour.sm_90.cubin", "20");
        assert_eq!(items("findings", &unchanged), [] as [Value; 0]);
        let stricter = run(&gate("cubins/tour.sm_90.cubin", "16"));
        assert_eq!(stricter.status, 1, "{}", stricter.stderr);
        assert_has(&stricter.stdout, "saxpy");
        assert!(!stricter.stdout.contains("[spill]"), "{}", stricter.stdout);
    }
}
