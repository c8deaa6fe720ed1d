//! What `resources` offers beyond the figures of `ptxas -v`.

use std::collections::BTreeSet;
use std::fs;

use crate::run::{assert_has, fixture, items, summary, text};

const TOUR: &str = "cubins/tour.sm_80.cubin";

#[test]
fn sorting_spans_the_images() {
    let sorted =
        items("functions", &["resources", TOUR, "cubins/tour.sm_90.cubin", "--sort", "stack"]);
    assert_eq!(
        summary(&sorted[..4], &["arch", "stack"]),
        "sm_80 192, sm_90 184, sm_80 128, sm_90 128"
    );
}

#[test]
fn constant_banks_are_those_that_ptxas_prints() {
    let printed = fs::read_to_string(fixture("cubins/tour.sm_80.ptxas.txt")).unwrap();
    for kernel in items("functions", &["resources", TOUR]) {
        let (_, after) =
            printed.split_once(&format!("'{}'", kernel["name"].as_str().unwrap())).unwrap();
        let usage = after.lines().find(|line| line.contains("Used")).unwrap();
        assert_has(usage, &format!("{} bytes cmem[0]", kernel["constant_banks"]["0"]));
    }
}

#[test]
fn csv_has_a_row_for_each_function() {
    let csv = text(&["resources", TOUR, "--csv", "--sort", "spills"]);
    let rows: Vec<_> = csv.lines().collect();
    assert_eq!(rows.len(), 8);
    assert!(rows[0].starts_with("image,arch,member,name,demangled,kernel,registers,stack,"));
    assert!(
        rows[1].starts_with(
            "0,sm_80,,_Z5spilliPKfPf,\"spill(int, float const*, float*)\",true,32,192,"
        )
    );
    let unsorted = text(&["resources", TOUR, "--csv"]);
    assert_eq!(BTreeSet::from_iter(unsorted.lines()), BTreeSet::from_iter(rows));
}
