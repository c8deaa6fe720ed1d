//! `line FILE KERNEL+0xOFFSET`, against what compute-sanitizer and cuda-gdb printed.

use std::fs;

use serde_json::Value;

use crate::run::{assert_has, fixture, items, refusal, summary, text};

const FAULT: &str = "addresses/fault.cubin";

fn answer(file: &str, address: &str) -> Value {
    serde_json::from_str(&text(&["line", file, address, "--json"])).unwrap()
}

fn recorded_lines() -> Vec<String> {
    fs::read_to_string(fixture("addresses/fault.txt")).unwrap().lines().map(str::to_owned).collect()
}

#[test]
fn each_address_of_compute_sanitizer_has_the_line_that_it_names() {
    let frames: Vec<_> = recorded_lines().into_iter().filter(|line| line.contains("+0x")).collect();
    assert_eq!(frames.len(), 8);
    for printed in frames {
        let (address, place) = printed.split_once(" in fault.cu:").unwrap();
        for typed in [&printed, address] {
            let chain = items("source", &["line", FAULT, typed]);
            // A "Device Frame" is a caller of what was inlined there.
            let frame = if printed.contains("Device Frame") { chain.last() } else { chain.first() };
            assert_eq!(frame.unwrap()["line"], place.parse::<u32>().unwrap(), "{typed}");
        }
    }
}

#[test]
fn each_address_of_cuda_gdb_has_the_instruction_that_it_shows() {
    let listed: Vec<_> =
        recorded_lines().into_iter().filter(|line| line.contains(">:\t")).collect();
    assert_eq!(listed.len(), 12);
    let mnemonic = |text: &str| text.split(' ').next().unwrap().to_owned();
    for printed in listed {
        let ours = &answer(FAULT, &printed)["locations"][0]["text"];
        assert_eq!(
            mnemonic(ours.as_str().unwrap()),
            mnemonic(printed.split('\t').nth(1).unwrap()),
            "{printed}"
        );
    }
    let symbol =
        recorded_lines().into_iter().find(|line| line.contains("+ 96 in section")).unwrap();
    assert_eq!(answer(FAULT, &symbol)["source"][0]["line"], 15);
}

#[test]
fn a_chain_names_its_functions_as_the_tools_do() {
    let chain = items("source", &["line", FAULT, "scatter+0x80"]);
    assert_eq!(
        summary(&chain, &["line", "function"]),
        "5 _ZN4demo3putIfEEvPT_iS1_, 10 _ZN4demo7scatterIfLi2EEEvPT_i"
    );
    assert_eq!(items("source", &["line", FAULT, "gather+0xd0"])[0]["function"], "_Z5fetchPKfi");
}

#[test]
fn an_address_without_a_line_says_why() {
    for (file, address, status, cause) in [
        (FAULT, "gather+0x84", "no-code", "starts at 0x84"),
        (FAULT, "gather+0x8000", "no-code", "ends at 0x180"),
        ("cubins/tour.sm_86.no-lines.cubin", "damp+0x10", "no-line-info", "-lineinfo"),
        ("loops/counted.cuda13.fatbin", "nest+0x100", "ambiguous", "architecture"),
    ] {
        let answer = answer(file, address);
        assert_eq!((&answer["status"], &answer["source"]), (&status.into(), &Value::Array(vec![])));
        assert_has(answer["message"].as_str().unwrap(), cause);
    }
    assert_has(&refusal(&["line", FAULT, "gatter+0x10"]), "gather");
}
