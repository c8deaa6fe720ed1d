//! Asks about every row of every fixture, as the page would.

use std::path::Path;
use std::sync::Arc;

use cubinscope_protocol::*;

use crate::Session;
use cubinscope_core::Input;

fn ask<Q: Query>(session: &Session, query: Q) -> Q::Answer
where
    Session: Answers<Q>,
{
    session.answer(query).unwrap()
}

fn open(paths: &[&str]) -> (Session, Vec<FunctionSummary>) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures");
    let input = |path: &&str| Input {
        name: path.to_string(),
        data: Arc::new(std::fs::read(fixtures.join(path)).unwrap()),
    };
    let opened = Session::open(String::new(), paths.iter().map(input).collect()).unwrap();
    let (Opened::Binary(overview), Some(session)) = opened else {
        panic!("{paths:?} hold no code")
    };
    let list =
        FunctionList { arch: overview.first_arch, filter: String::new(), sort: Column::Name };
    let functions = ask(&session, ListFunctions { list, rows: 0..u32::MAX }).rows;
    assert!(!functions.is_empty());
    (session, functions)
}

fn rows(session: &Session, function: FunctionId, pane: Pane) -> Vec<Row> {
    ask(session, ListRows { listing: PaneId { function, file: Some(0), pane }, rows: 0..u32::MAX })
        .rows
}

#[test]
fn selection_is_the_same_from_either_end() {
    for cubin in ["tour.sm_52", "tour.sm_90.debug", "tour.sm_120", "caller.sm_90.linked"] {
        let (session, functions) = open(&[&format!("cubins/{cubin}.cubin"), "src/tour.cu"]);
        // The spilling kernel is long, and like the others.
        for function in functions.iter().filter(|it| it.short_name != "spill").map(|it| it.id) {
            let details = ask(&session, Describe { function });
            let select = |file: u32, place| {
                let file = details.files.get(file as usize).map(|file| file.path.clone());
                ask(&session, Select { function, file, place })
            };
            for (row, place) in (0..)
                .zip(rows(&session, function, Pane::Sass))
                .filter_map(|(row, it)| Some((row, it.place?)))
            {
                let selection = select(0, Some(place));
                assert!(selection.rows[Pane::Sass as usize].iter().eq([&(row..row + 1)]));
                for frame in selection.chain {
                    let back =
                        select(frame.file, Some(Place { pane: Pane::Source, number: frame.line }));
                    let is_selected =
                        back.rows[Pane::Sass as usize].iter().any(|run| run.contains(&row));
                    assert!(is_selected, "{cubin}: {} at {:#x}", details.demangled, place.number);
                }
            }
        }
    }
}

/// Both fixtures hold the same PTX, but only the fatbin's copy has the compiler's `.loc` lines.
#[test]
fn the_source_lines_inferred_for_a_cubins_ptx_are_those_of_loc() {
    let (fatbin, functions) = open(&["inputs/zstd.fatbin"]);
    let bytes = fatbin.workspace.image_bytes(functions[0].id.image as usize).unwrap();
    let input = Input { name: "alone".to_owned(), data: Arc::new(bytes) };
    let alone = Session::open(String::new(), vec![input]).unwrap().1.unwrap();
    for FunctionSummary { id, .. } in functions {
        let (recorded, inferred) =
            (fatbin.view(id).unwrap(), alone.view(FunctionId { image: 0, ..id }).unwrap());
        assert!(recorded.ptx.as_ref().unwrap().has_source_lines());
        assert!(!inferred.ptx.as_ref().unwrap().has_source_lines());
        let lines = inferred.ptx_lines.iter().map(|&(line, _)| super::Spot::Ptx { line });
        let known: Vec<_> = lines.filter(|&spot| inferred.line_in(0, spot).is_some()).collect();
        assert!(known.len() >= 5);
        for spot in known {
            assert_eq!(inferred.line_in(0, spot), recorded.line_in(0, spot), "{spot:?}");
        }
    }
}

#[test]
fn every_instruction_of_the_fixtures_is_explained() {
    for cubin in ["tour.sm_52", "tour.sm_70", "tour.sm_90.debug", "tour.sm_120"] {
        let (session, functions) = open(&[&format!("cubins/{cubin}.cubin")]);
        for function in functions.iter().map(|it| it.id) {
            for instruction in session.view(function).unwrap().listing.code().iter() {
                let explanation =
                    ask(&session, Explain { function, offset: instruction.offset() }).unwrap();
                assert!(
                    instruction.mnemonic().and_then(cubinscope_sass::glossary::meaning).is_some(),
                    "{explanation:?}"
                );
                let has_formula = explanation.parts.iter().any(|part| part.0 == "Computes");
                assert_eq!(has_formula, explanation.mnemonic.ends_with("LOP3"), "{explanation:?}");
            }
        }
    }
}
