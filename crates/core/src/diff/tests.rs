//! Real edits, as `tests/fixtures/diff/build.sh` compiled them, and edits of their bytes.

mod mutants;

use std::sync::Arc;

use cubinscope_api::diff::{Fate, Status};

use super::*;
use crate::Input;

macro_rules! fixtures {
    ($($name:ident = $file:literal,)*) => {
        $(const $name: &[u8] = include_bytes!(concat!("../../../../tests/fixtures/", $file));)*
    };
}

fixtures! {
    TOUR = "cubins/tour.sm_90.cubin",
    SPACED = "diff/spaced.cubin",
    EDITED = "diff/edited.cubin",
    FAST = "diff/fast.cubin",
    DURATIONS = "profiles/tour.small.expected.jsonl",
    FIXED_DURATIONS = "profiles/tour_fixed.small.expected.jsonl",
    DATA = "diff/data.cubin",
    SHIFTED = "diff/shifted.cubin",
    DATA_PTX = "diff/data.ptx",
    SHIFTED_PTX = "diff/shifted.ptx",
    PROFILE = "profiles/tour.small.ncu-rep",
    FIXED_PROFILE = "profiles/tour_fixed.small.ncu-rep",
}

fn open(bytes: &[u8]) -> Workspace {
    Workspace::open(vec![Input { name: "build".into(), data: Arc::new(bytes.to_vec()) }]).unwrap()
}

fn compare_with(old: &[u8], new: &[u8], options: &Options) -> Vec<Summary> {
    let workspaces = [&open(old), &open(new)];
    let plan = Plan::new(workspaces, [None, None]);
    let identities = [0, 1].map(|side| {
        let images = plan.images(side).into_iter();
        images.flat_map(|image| workspaces[side].module(image).unwrap().all_identities()).collect()
    });
    let (pairs, comparer) = (plan.pair(&identities), Comparer { workspaces, options });
    batches(&pairs).flat_map(|batch| comparer.summaries(batch).unwrap()).collect()
}

fn compare(old: &[u8], new: &[u8]) -> Vec<Summary> {
    compare_with(old, new, &Options::default())
}

/// The names of the functions that are not the same, with their status.
fn differing(summaries: &[Summary]) -> Vec<String> {
    let differing = summaries.iter().filter(|summary| summary.status != Status::Same);
    let mut names: Vec<_> =
        differing.map(|at| format!("{} {}", at.title(), at.status.name())).collect();
    names.sort();
    names
}

fn named<'a>(summaries: &'a [Summary], name: &str) -> &'a Summary {
    summaries.iter().find(|summary| summary.title() == name).unwrap()
}

/// The old and new text of each row that is marked.
fn marked_rows(old: &[u8], new: &[u8], name: &str) -> Vec<[String; 2]> {
    let pair = named(&compare(old, new), name).pair();
    let comparer = Comparer { workspaces: [&open(old), &open(new)], options: &Options::default() };
    let (_, detail) = comparer.detail(&pair).unwrap().unwrap();
    let rows =
        (0..detail.row_count()).map(|row| detail.row(row)).map(|row| [row.before, row.after]);
    let marked = rows.filter(|halves| halves.iter().flatten().any(|half| half.fate != Fate::Same));
    marked
        .map(|halves| halves.map(|half| half.map(|half| half.text()).unwrap_or_default()))
        .collect()
}

/// A copy in which the one occurrence of some bytes is replaced.
fn patched(bytes: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let found: Vec<_> = memchr::memmem::find_iter(bytes, from).collect();
    assert_eq!(found.len(), 1, "{from:x?}");
    [&bytes[..found[0]], to, &bytes[found[0] + from.len()..]].concat()
}

#[test]
fn blank_lines_and_line_info_change_nothing() {
    let summaries = compare(SPACED, TOUR);
    assert_eq!(headline(&summaries), "No change in 7 functions.");
    assert!(summaries.iter().all(|at| at.changed_instructions == 0 && at.lines.is_empty()));
}

#[test]
fn an_edit_is_found_on_its_line_after_every_line_has_moved() {
    let summaries = compare(TOUR, EDITED);
    assert_eq!(differing(&summaries), ["damp changed", "spill changed"]);
    let [line] = &named(&summaries, "damp").lines[..] else { panic!("one line changed") };
    assert_eq!(line.title(), "edited.cu:37 (was 19)");
    assert!(line.message.contains("2 F2F") && line.message.contains("1 DFMA"), "{}", line.message);
    assert!(line.gained.iter().any(|gained| gained.opcode == "FFMA" && gained.count == 1));
}

#[test]
fn a_changed_constant_marks_only_the_instructions_that_hold_it() {
    let rows = marked_rows(TOUR, EDITED, "spill");
    assert_eq!(rows.len(), 48, "the loop is unrolled 48 times");
    for [old, new] in rows {
        assert!(
            old.starts_with("FFMA") && old.ends_with(", 1") && new.ends_with(", 3"),
            "{old} {new}"
        );
    }
}

#[test]
fn fast_math_shrinks_the_division_and_grows_damp() {
    let summaries = compare(TOUR, FAST);
    let counts = |name| named(&summaries, name).figures()[2].text.clone();
    // What cuobjdump lists, without the NOPs and the endless branch that pad a section.
    assert_eq!([counts("reduce"), counts("damp")], ["160 → 45", "21 → 26"]);
    let lines = named(&summaries, "reduce").lines.iter();
    let most = lines.max_by_key(|at| at.instructions.before.saturating_sub(at.instructions.after));
    assert_eq!(most.unwrap().title(), "tour.cu:65");
}

#[test]
fn hashes_in_names_and_places_in_banks_are_no_change() {
    for (old, new) in [(DATA, SHIFTED), (DATA_PTX, SHIFTED_PTX)] {
        assert_eq!(differing(&compare(old, new)), ["extra added", "switches changed"]);
    }
}

#[test]
fn code_that_shifts_a_jump_table_marks_only_itself() {
    let rows = marked_rows(DATA, SHIFTED, "switches");
    assert!(rows.iter().any(|[_, new]| new.starts_with("MEMBAR")), "{rows:?}");
    assert!(
        rows.iter().flatten().all(|text| !text.contains("BRX") && !text.contains("c[0x2]")),
        "{rows:?}"
    );
}

#[test]
fn data_outside_the_code_changes_just_the_kernel_that_reads_it() {
    let edits: [(&[u8], &[u8], &str); 5] = [
        (&6.5f32.to_le_bytes(), &7.5f32.to_le_bytes(), "weighs"),
        (&1.7f64.to_le_bytes(), &3.4f64.to_le_bytes(), "literal"),
        (&0x1122_3344u32.to_le_bytes(), &0x1122_3345u32.to_le_bytes(), "looks_up"),
        (b"hello", b"jello", "prints"),
        (&0x7fc1_2345u32.to_le_bytes(), &0x7fc1_2346u32.to_le_bytes(), "masks"),
    ];
    for (from, to, kernel) in edits {
        let summaries = compare(DATA, &patched(DATA, from, to));
        assert_eq!(differing(&summaries), [format!("{kernel} changed")]);
    }
}

#[test]
fn builds_with_no_name_in_common_say_so() {
    let summaries = compare(TOUR, DATA);
    assert!(has_nothing_in_common(&summaries));
    assert!(headline(&summaries).starts_with("Nothing in common"));
}

#[test]
fn the_ptx_in_two_cubins_can_be_compared() {
    let summaries = compare_with(TOUR, EDITED, &Options { ptx: true, ..Options::default() });
    assert_eq!(differing(&summaries), ["damp changed", "spill changed"]);
    assert_eq!(named(&summaries, "spill").changed_instructions, 48);
}

#[test]
fn two_profiles_give_durations_and_samples_by_line() {
    let summaries = compare(PROFILE, FIXED_PROFILE);
    let transpose = named(&summaries, "transpose<float, 32>");
    let recorded = [DURATIONS, FIXED_DURATIONS].map(|answers| {
        let launches = serde_json::Deserializer::from_slice(answers).into_iter::<serde_json::Value>();
        let mut launches = launches.map(Result::unwrap);
        launches.find(|launch| launch["name"].to_string().contains("transpose")).unwrap()["duration_ns"].as_f64()
    });
    let ours = transpose.versions.each_ref().map(|at| at.as_ref().unwrap().duration_ns);
    assert_eq!(ours.map(|nanoseconds| Some(nanoseconds? as f64)), recorded);
    let line = transpose.lines.iter().find(|line| line.title() == "tour_fixed.cu:61").unwrap();
    let samples = line.samples.unwrap();
    assert!(samples.before > 2 * samples.after, "{samples:?}");
}
