//! Real caches. What an operation must become is known from PTX's manual: a load is `LDG`, and `exp` is `MUFU`.

use std::path::Path;
use std::sync::Arc;
use std::{collections::BTreeSet, fs};

use cubinscope_api::ImageKind;
use cubinscope_sass::Mnemonic;

use super::*;
use crate::{Function, Input};

fn add(path: &Path, inputs: &mut Vec<Input>) {
    match fs::read_dir(path) {
        Ok(entries) => entries.for_each(|entry| add(&entry.unwrap().path(), inputs)),
        Err(_) => {
            let name = path.to_str().unwrap().replace('\\', "/");
            inputs.push(Input { name, data: Arc::new(fs::read(path).unwrap()) });
        }
    }
}

fn open(folder: &str, left_out: &str) -> (Workspace, Vec<Function>) {
    let mut inputs = Vec::new();
    add(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(folder),
        &mut inputs,
    );
    inputs.retain(|input| !input.name.ends_with(left_out));
    inputs.sort_by(|a, b| a.name.cmp(&b.name));
    let workspace = Workspace::open(inputs).unwrap();
    let cubins = workspace.images().iter().filter(|image| image.kind == ImageKind::Cubin);
    let functions = cubins.map(|image| workspace.function(image.index, 0).unwrap()).collect();
    (workspace, functions)
}

fn rows_of_text(listing: &StageListing, text: &str) -> BTreeSet<u32> {
    let lines = listing.lines.iter().filter(|line| line.text().contains(text));
    lines.flat_map(|line| line.instructions.iter().copied()).collect()
}

fn rows_of(function: &Function, mnemonic: Mnemonic) -> BTreeSet<u32> {
    let rows = (0..).zip(function.code().iter());
    let rows: BTreeSet<_> =
        rows.filter(|(_, word)| word.is(mnemonic)).map(|(row, _)| row).collect();
    assert!(!rows.is_empty(), "there is no {mnemonic}");
    rows
}

#[test]
fn each_load_and_store_is_tied_to_its_operation_in_every_stage() {
    for folder in ["recorded/triton-cache", "triton/inductor"] {
        let (workspace, functions) = open(folder, "nothing");
        for function in &functions {
            let (loads, stores) =
                (rows_of(function, Mnemonic::LDG), rows_of(function, Mnemonic::STG));
            for stage in Stage::ALL {
                let listing = workspace.stage(function, stage).unwrap().unwrap();
                let [load, store] = match stage {
                    Stage::Llir => ["ld.global", "st.global"],
                    _ => ["tt.load", "tt.store"],
                };
                let (of_load, of_store) =
                    (rows_of_text(&listing, load), rows_of_text(&listing, store));
                assert!(
                    loads.is_subset(&of_load) && stores.is_subset(&of_store),
                    "{folder} {stage:?}"
                );
                assert!(of_load.is_disjoint(&of_store));
            }
        }
    }
}

#[test]
fn columns_tell_the_operations_of_one_line_apart() {
    // Line 12 is `weights = tl.exp(row - tl.max(row, axis=0))`.
    let exp_and_max = |left_out| {
        let (workspace, functions) = open("recorded/triton-cache", left_out);
        let listing = workspace.stage(&functions[0], Stage::Ttgir).unwrap().unwrap();
        let exp = rows_of_text(&listing, "math.exp");
        assert!(!exp.is_disjoint(&rows_of(&functions[0], Mnemonic::MUFU)));
        assert!(
            rows_of(&functions[0], Mnemonic::FMNMX).is_subset(&rows_of_text(&listing, "maxnumf"))
        );
        (listing.is_tied_by_column, exp.is_disjoint(&rows_of_text(&listing, "arith.subf")))
    };
    assert_eq!(exp_and_max("nothing"), (true, true));
    assert_eq!(exp_and_max(".ptx"), (false, false));
}

#[test]
fn a_stage_that_is_not_there_is_none() {
    let (workspace, functions) = open("recorded/triton-cache", ".llir");
    assert!(workspace.stage(&functions[0], Stage::Llir).unwrap().is_none());
}

#[test]
fn inductors_chosen_variant_has_its_constants() {
    let (_, functions) = open("triton/inductor", "nothing");
    let words = functions.iter().map(|function| function.module().triton().unwrap().words());
    assert_eq!(
        Vec::from_iter(words),
        ["XBLOCK=1024 num_warps=4 num_stages=1 shared=0", "num_warps=8 num_stages=1 shared=0"]
    );
}
