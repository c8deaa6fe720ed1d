//! How much spills, and why. The right answers are those of `ptxas -v`, and the flags in `causes.sh`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::{findings, status, words};
use crate::run::{assert_has, fixture, items, run, scratch, summary, text};

fn spill(name: &str) -> String {
    let mut found = findings(&[&format!("causes/{name}")]);
    found.retain(|finding| finding["code"] == "spill");
    summary(&found[..1], &["message", "fix"])
}

/// The bytes that each function stores and loads, in lines such as `name 8 8`.
fn printed_by_ptxas(name: &str) -> Vec<String> {
    let log = fs::read_to_string(fixture(&format!("causes/{name}.ptxas.txt"))).unwrap();
    let lines: Vec<_> = log.lines().collect();
    let function = |pair: &[&str]| {
        let numbers: Vec<_> =
            pair[1].split(' ').filter(|word| word.parse::<u32>().is_ok()).collect();
        format!("{} {} {}", pair[0].rsplit(' ').next().unwrap(), numbers[1], numbers[2])
    };
    lines.chunks(2).map(function).collect()
}

#[test]
fn each_function_and_callee_spills_what_ptxas_says() {
    let all = "attribute callee relocatable virtual setmaxnreg shared shared-only helper choice recursion straight \
               calls calls.relocatable";
    for name in all.split(' ') {
        let mut ours = Vec::new();
        for function in items("functions", &["resources", &format!("causes/{name}.fatbin")]) {
            let callees = function["callees"].as_array().unwrap().iter();
            // ptxas does not list its own helpers.
            let is_listed =
                |callee: &&Value| !callee["name"].as_str().unwrap().starts_with("__cuda_");
            for part in callees.chain([&function]).filter(is_listed) {
                ours.push(summary(
                    std::slice::from_ref(part),
                    &["name", "spill_stores", "spill_loads"],
                ));
            }
        }
        let mut theirs = printed_by_ptxas(name);
        ours.sort();
        theirs.sort();
        assert_eq!(ours, theirs, "{name}");
        assert_eq!(status(&[&format!("causes/{name}.fatbin"), "--deny", "spill"]), 1, "{name}");
    }
}

#[test]
fn a_callee_that_spills_has_a_row_and_a_sentence() {
    let helper = &items("functions", &["resources", "causes/helper.fatbin"])[0]["callees"][0];
    assert!(helper["spill_stores"].as_u64().unwrap() > 0, "{helper}");
    assert_has(&text(&["resources", "causes/virtual.fatbin"]), "Churn::run  (its callee)");
    assert_has(&text(&["resources", "causes/virtual.fatbin", "--long"]), "344 B in callees");
    assert_has(&spill("virtual.fatbin"), "`Churn::run` spills: 172 B stored and 172 B loaded");
}

#[test]
fn the_cause_is_the_limit_that_the_build_was_given() {
    let causes = [
        ("attribute.fatbin", "`__maxnreg__(32)` caps"),
        ("callee.fatbin", "`-maxrregcount=48` caps"),
        ("relocatable.fatbin", "`-maxrregcount=48` caps"),
        ("linked.cubin", "`-maxrregcount=48` caps"),
        ("virtual.fatbin", "A function that is called"),
        ("recursion.fatbin", "A function that is called"),
        ("setmaxnreg.fatbin", "`setmaxnreg` caps these warps at 200"),
        ("shared.fatbin", "Launch bounds of 256 threads"),
        ("least-cap.fatbin", "`-maxrregcount=16` caps this at 24"),
        ("fixed-block.fatbin", "`__maxnreg__(32)`, or a request for"),
        ("choice.fatbin", "ptxas chose to stop at 80"),
    ];
    for (name, cause) in causes {
        assert!(spill(name).starts_with(cause), "{name}: {}", spill(name));
    }
}

#[test]
fn an_inlined_loop_is_named_by_its_own_line() {
    let source = fs::read_to_string(fixture("src/spills.cu")).unwrap();
    let line = 1 + source.lines().position(|line| line.contains("round < rounds")).unwrap();
    assert_has(&spill("attribute.fatbin"), &format!("In the loop on line {line},"));
}

#[test]
fn spills_to_shared_memory_are_named() {
    for name in ["shared.fatbin", "shared-only.fatbin"] {
        let kernel = &items("functions", &["resources", &format!("causes/{name}")])[0];
        // The source declares no shared memory of its own.
        assert_eq!(kernel["shared_for_spills"], kernel["shared"]);
        assert_has(&spill(name), "spills to shared memory");
    }
    assert!(!spill("shared-only.fatbin").contains(" 0 B"));
}

#[test]
fn a_large_spill_matters_outside_loops_too() {
    assert_eq!(findings(&["causes/straight.fatbin"])[0]["severity"], "major");
    assert!(!spill("straight.fatbin").contains("cost little"));
}

/// `through_pointer` calls from a loop, and `make` only takes the callee's address.
#[test]
fn a_callees_spills_are_billed_to_each_call() {
    for (file, kernel) in [("calls", "through_pointer"), ("virtual", "make")] {
        let found = findings(&[&format!("causes/{file}.fatbin"), "-k", kernel]);
        assert_has(found[0]["message"].as_str().unwrap(), "paid once for each call");
    }
}

#[test]
fn an_array_is_called_indexed_only_where_the_source_indexes_it() {
    for (file, right) in [
        ("calls", "address_passed array_in_callee mutual"),
        ("calls.relocatable", "by_address indexes odd"),
    ] {
        let found = findings(&[&format!("causes/{file}.fatbin")]);
        let indexed = found.iter().filter(|it| it["message"].as_str().unwrap().contains("indexed"));
        let names = indexed.map(|it| it["demangled"].as_str().unwrap().split('(').next().unwrap());
        assert_eq!(Vec::from_iter(BTreeSet::from_iter(names)).join(" "), right);
    }
    // `indexes` fills 16 floats, and reads two.
    let in_callee = findings(&["causes/calls.fatbin", "-k", "array_in_callee"]);
    assert_has(in_callee[0]["message"].as_str().unwrap(), "2 loads and 4 stores");
}

#[test]
fn an_old_toolkit_leaves_out_no_access_of_an_array() {
    let file = "causes/array.unmarked.cubin";
    let listing = text(&["sass", file]);
    let [loads, stores] = ["LDL", "STL"].map(|mnemonic| listing.matches(mnemonic).count());
    assert_has(&words(file, "local-array"), &format!("{loads} loads and {stores} stores"));
}

/// Each damage hides the marks of a kernel that spills.
#[test]
fn damaged_attributes_are_unknown_and_never_zero() {
    let sound = fs::read(fixture("answers/pressure.flag-32.cubin")).unwrap();
    let find = |part: &[u8]| sound.windows(part.len()).position(|bytes| bytes == part).unwrap();
    let (marks, name) = (find(&[0x03, 0x1b, 32, 0, 0x04, 0x55]) + 4, find(b".nv.info.pressure"));
    let damages: [(usize, &[u8]); 6] = [
        (marks, &[0]),
        (marks + 2, &[0xff, 0xff]),
        (marks + 4, &[9]),
        (marks + 11, &[0x7f]),
        (marks - 4, &[0; 64]),
        (name + 1, b"x"),
    ];
    for (position, bytes) in damages {
        let mut damaged = sound.clone();
        damaged[position..][..bytes.len()].copy_from_slice(bytes);
        let file = scratch("damaged-attributes.cubin", damaged);
        let resources = items("functions", &["resources", &file]);
        assert_eq!(
            summary(&resources, &["spill_stores", "spill_loads"]),
            "null null",
            "at {position}"
        );
        assert_has(&run(&["resources", &file]).stderr, "damaged");
        assert_ne!(status(&[&file, "--deny", "spill"]), 0, "at {position}");
    }
}
