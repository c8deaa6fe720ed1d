//! What ptxas gave up on. The right answers are its own messages, which `causes.sh` recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::{findings, status};
use crate::run::{assert_has, fixture};

/// The kernels of which ptxas said these words, and how many kernels there are.
fn warned_of(name: &str, words: &str) -> (BTreeSet<String>, usize) {
    let log = fs::read_to_string(fixture(&format!("causes/{name}.ptxas.txt"))).unwrap();
    let warned = log.lines().filter(|line| line.contains(words));
    (warned.map(|line| line.split(' ').next().unwrap().to_owned()).collect(), log.lines().count())
}

/// Each kernel that has the finding, with its message.
fn found_in(name: &str, code: &str) -> BTreeMap<String, String> {
    let found = findings(&[&format!("causes/{name}.fatbin")]).into_iter();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    found
        .filter(|it| it["code"] == code)
        .map(|it| (text(&it["function"]), text(&it["message"])))
        .collect()
}

fn kernels_in(name: &str, code: &str) -> BTreeSet<String> {
    found_in(name, code).into_keys().collect()
}

#[test]
fn the_findings_are_those_that_ptxas_warns_of() {
    let builds = ["wgmma.cuda12", "wgmma.cuda13", "roles.cuda12", "roles.cuda13", "roles.capped"];
    for name in builds {
        for (code, words) in
            [("wgmma-serialized", "are serialized"), ("setmaxnreg-ignored", "' ignored")]
        {
            assert_eq!(kernels_in(name, code), warned_of(name, words).0, "{name}");
        }
    }
    let (serialized, all) = warned_of("wgmma.cuda13", "are serialized");
    assert!(all >= 20 && (8..=all / 2).contains(&serialized.len()));
}

#[test]
fn each_has_its_likely_cause() {
    let serialized = found_in("wgmma.cuda13", "wgmma-serialized");
    assert_has(&serialized["print_inside"], "the call at wgmma.cu:");
    assert_has(&serialized["split"], "not inlined");
    assert_has(&serialized["crowded"], "do not fit");
    assert_has(&serialized["write_overlapped"], "read or written");
    let ignored = found_in("roles.cuda13", "setmaxnreg-ignored");
    assert_has(&ignored["threads_only"], "how many registers the kernel starts with");
    assert_has(&ignored["too_few"], "below what one instruction needs");
    assert_has(&found_in("roles.relocatable", "setmaxnreg-ignored")["bounded"], "relocatable");
}

/// The machine code of a source that waits after each product is the same as what ptxas makes.
#[test]
fn without_line_info_none_is_missed_and_a_doubt_is_said() {
    let serialized = warned_of("wgmma.cuda13", "are serialized").0;
    let bare = found_in("wgmma.no-ptx", "wgmma-serialized");
    assert!(serialized.iter().all(|kernel| bare.contains_key(kernel)), "{bare:?}");
    assert!(bare.values().all(|message| message.contains("Unless the source waits")));
    let others: Vec<_> = bare.keys().filter(|kernel| !serialized.contains(*kernel)).collect();
    assert_eq!(others, ["each_awaited", "write_between"]);
    assert!(!kernels_in("wgmma.ptx-beside", "wgmma-serialized").contains("each_awaited"));
}

#[test]
fn setmaxnreg_needs_the_ptx_and_ptx_alone_shows_a_missing_count() {
    assert_eq!(status(&["causes/roles.no-ptx.fatbin", "--deny", "setmaxnreg-ignored"]), 2);
    assert_eq!(
        status(&["causes/roles.no-ptx.fatbin", "--deny", "setmaxnreg-ignored", "-k", "capped"]),
        0
    );
    let doomed = kernels_in("roles.ptx", "setmaxnreg-ignored");
    assert_eq!(Vec::from_iter(doomed), ["threads_only", "unbounded"]);
}
