//! Our answers against what NVIDIA's tools printed for the same cubins.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::run::{fixture, items};

/// Something about each instruction, by function and offset.
type ByInstruction<T> = BTreeMap<(String, u64), T>;

/// Each cubin that has a file with this ending beside it, and that file's text.
fn references(ending: &str) -> Vec<(String, String)> {
    let found: Vec<_> = (fs::read_dir(fixture("cubins")).unwrap())
        .filter_map(|file| {
            let path = file.unwrap().path();
            let cubin = match path.file_name()?.to_str()?.strip_suffix(ending)? {
                "softmax" => "recorded/triton-cache".to_owned(),
                name => format!("cubins/{name}.cubin"),
            };
            Some((cubin, fs::read_to_string(path).unwrap()))
        })
        .collect();
    assert!(found.len() >= 9);
    found
}

fn ours(cubin: &str) -> ByInstruction<Value> {
    let mut found = ByInstruction::new();
    for function in items("functions", &["sass", cubin, "--source", "--ptx"]) {
        for instruction in function["instructions"].as_array().unwrap() {
            let name = function["name"].as_str().unwrap().to_owned();
            found.insert((name, instruction["offset"].as_u64().unwrap()), instruction.clone());
        }
    }
    found
}

/// Each instruction's text, and the `//## File` lines that hold for it. nvdisasm lets the last source line run
/// on through the compiler's helpers, which in these fixtures belong to their one call.
fn theirs(listing: &str, is_of_source: bool) -> ByInstruction<(&str, Vec<Value>)> {
    let (mut found, mut function) = (ByInstruction::new(), "");
    let (mut chain, mut is_chain_used) = (Vec::new(), false);
    let mut calls = BTreeMap::new();
    for line in listing.lines() {
        if let Some(name) = line.strip_prefix("Function : ").or(line.strip_prefix(".text.")) {
            function = name.trim_end_matches(':');
            chain.clear();
        } else if is_of_source && line.starts_with("$__internal") {
            chain = calls.remove(line.trim_end_matches(':')).unwrap_or_default();
        } else if let Some(place) = line.strip_prefix("//## File \"") {
            if std::mem::take(&mut is_chain_used) {
                chain.clear();
            }
            let (file, rest) = place.split_once("\", line ").unwrap();
            let line: u32 = rest.split(' ').next().unwrap().parse().unwrap();
            chain.push(json!({ "file": file, "line": line }));
        } else if let Some((offset, text)) =
            line.strip_prefix("/*").and_then(|rest| rest.split_once("*/"))
        {
            let offset = u64::from_str_radix(offset, 16).unwrap();
            found.insert((function.to_owned(), offset), (text, chain.clone()));
            is_chain_used = true;
            if let Some((_, callee)) = text.split_once("`(") {
                calls.insert(callee.split(')').next().unwrap(), chain.clone());
            }
        }
    }
    found
}

#[track_caller]
fn compare(ending: &str, check: impl Fn(&Value, &str, &[Value]) -> (Value, Value)) {
    for (cubin, listing) in references(ending) {
        let (ours, theirs) = (ours(&cubin), theirs(&listing, ending == ".gi.txt"));
        assert!(!theirs.is_empty() && ours.keys().eq(theirs.keys()), "{cubin}: other offsets");
        for ((place, instruction), (text, chain)) in ours.iter().zip(theirs.values()) {
            let (found, expected) = check(instruction, text, chain);
            assert_eq!(found, expected, "{cubin} {place:x?}");
        }
    }
}

#[test]
fn text_equals_that_of_cuobjdump() {
    let bare = |text: &str| json!(text.replace([' ', ';'], ""));
    compare(".sass.txt", |ours, text, _| (bare(ours["text"].as_str().unwrap()), bare(text)));
}

#[test]
fn source_chains_equal_those_of_nvdisasm() {
    compare(".gi.txt", |ours, _, chain| {
        let frames = ours["source"].as_array().unwrap().iter();
        (frames.map(|at| json!({"file": at["file"], "line": at["line"]})).collect(), json!(chain))
    });
}

#[test]
fn ptx_lines_equal_those_of_nvdisasm() {
    compare(".gp.txt", |ours, _, chain| {
        (ours["ptx_line"].clone(), chain.last().map_or(Value::Null, |place| place["line"].clone()))
    });
}

#[test]
fn resources_equal_those_of_ptxas() {
    for (cubin, log) in references(".ptxas.txt") {
        let functions = items("functions", &["resources", &cubin]);
        let kernels = functions.iter().filter(|function| function["kernel"] == true);
        assert_eq!(kernels.count(), log.matches("Compiling entry function").count(), "{cubin}");
        // ptxas says nothing of its own helpers.
        let is_helper = |function: &&Value| function["name"].to_string().contains("__cuda_");
        for function in functions.iter().filter(|function| !is_helper(function)) {
            let heading =
                format!("Function properties for {}\n", function["name"].as_str().unwrap());
            let (_, rest) = log.split_once(&heading).unwrap();
            let report = rest.split("Function properties").next().unwrap();
            let figure = |unit: &str| {
                let (before, _) = report.split_once(unit)?;
                before.rsplit(' ').next()?.parse::<u64>().ok()
            };
            let expected = [
                ("registers", figure(" registers")),
                ("stack", figure(" bytes cumulative stack").or(figure(" bytes stack frame"))),
                ("shared", figure(" bytes smem").or(Some(0))),
                ("spill_stores", figure(" bytes spill stores")),
                ("spill_loads", figure(" bytes spill loads")),
            ];
            // ptxas does not print the registers of a device function.
            for (field, expected) in expected.into_iter().filter(|(_, figure)| figure.is_some()) {
                assert_eq!(function[field].as_u64(), expected, "{cubin}: {field} of {heading}");
            }
        }
    }
}
