//! Asks about every row of every fixture, as the page would.

use std::collections::HashSet;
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
    let list = FunctionList {
        arch: overview.first_arch,
        filter: String::new(),
        sort: Column::Name,
        is_reversed: false,
    };
    let functions = ask(&session, ListFunctions { list, rows: 0..u32::MAX }).rows;
    assert!(!functions.is_empty());
    (session, functions)
}

/// Every pair of a selected row and a row that it lights.
fn lit_pairs(session: &Session, function: FunctionId) -> HashSet<(Lit, Lit)> {
    let details = ask(session, Describe { function });
    let mut pairs = HashSet::new();
    for (file, path) in (0..).zip(details.files.iter().map(|file| &file.path)) {
        let rows_of = |pane| {
            ask(
                session,
                ListRows { pane: PaneId { function, file: Some(file), pane }, rows: 0..u32::MAX },
            )
            .rows
        };
        let panes: Vec<_> = details.panes.iter().map(|it| (it.pane, rows_of(it.pane))).collect();
        let name = |pane: Pane, row: u32| {
            (pane.name().to_owned(), (pane == Pane::SOURCE).then_some(file), row)
        };
        for (pane, rows) in &panes {
            for (row, position) in (0..).zip(rows).filter_map(|(row, it)| Some((row, it.position?)))
            {
                let selection = ask(
                    session,
                    Select { function, file: Some(path.clone()), position: Some(position) },
                );
                assert!(
                    selection.runs(*pane).iter().eq([&(row..row + 1)]),
                    "{position:?} lights itself alone"
                );
                let here = selection
                    .rows
                    .iter()
                    .filter(|lit| lit.pane != Pane::SOURCE || selection.file == Some(file));
                for lit in here {
                    let lit_rows = lit.runs.iter().cloned().flatten();
                    pairs.extend(lit_rows.map(|other| (name(*pane, row), name(lit.pane, other))));
                }
            }
        }
    }
    pairs
}

/// A pane, the file if it is the Source pane, and a row.
type Lit = (String, Option<u32>, u32);

#[test]
fn each_row_that_a_selection_lights_would_light_it_back() {
    let cubins =
        ["tour.sm_52", "tour.sm_90", "tour.sm_90.debug", "tour.sm_120", "caller.sm_90.linked"];
    let others = ["inputs/zstd.fatbin", "inputs/pair.ptx", "profiles/tour.small.ncu-rep"];
    for path in cubins
        .map(|name| format!("cubins/{name}.cubin"))
        .into_iter()
        .chain(others.map(String::from))
    {
        let (mut session, functions) = open(&[&path]);
        let all_panes = Settings::from([(setting::PANES.into(), "source,pseudo,ptx,sass".into())]);
        let request = Describe { function: functions[0].id }.into();
        session.respond(request, all_panes, Vec::new()).unwrap();
        // The spilling kernel is long, and like the others.
        for function in functions.iter().filter(|it| it.short_name != "spill") {
            let pairs = lit_pairs(&session, function.id);
            for (from, to) in &pairs {
                assert!(
                    pairs.contains(&(to.clone(), from.clone())),
                    "{path}, {}: {from:?} lights {to:?}",
                    function.short_name
                );
            }
            // A line lights at least the PTX of its own instructions.
            let from_pane =
                |pane: &'static str| pairs.iter().filter(move |(from, _)| from.0 == pane);
            for (line, instruction) in from_pane("source").filter(|(_, to)| to.0 == "sass") {
                for (_, ptx) in
                    from_pane("sass").filter(|(from, to)| from == instruction && to.0 == "ptx")
                {
                    assert!(
                        pairs.contains(&(line.clone(), ptx.clone())),
                        "{path}: {line:?} and {ptx:?}"
                    );
                }
            }
        }
    }
}

/// Plays random drops. Each copy of the source has its number in line 19, and half are of another length.
#[test]
fn text_is_from_the_newest_file_given_for_the_build_or_is_in_doubt() {
    const TEXT: &str = include_str!("../../../tests/fixtures/src/tour.cu");
    const PATHS: [&str; 4] = ["tour.cu", "src/tour.cu", "other/TOUR.CU", "tour.h"];
    const ARRIVALS: [Arrival; 3] =
        [Arrival::ForEarlierBuild, Arrival::WithBuild, Arrival::AfterBuild];
    let mut random = fastrand::Rng::with_seed(1);
    // The first records the size of its source, and the second does not.
    let builds = [("cubins/tour.sm_52.cubin", true), ("cubins/tour.sm_90.cubin", false)];
    for (cubin, has_size) in builds.repeat(30) {
        let (mut session, functions) = open(&[cubin]);
        let function = functions.iter().find(|it| it.short_name == "damp").unwrap().id;
        let recorded = ask(&session, Describe { function }).files.remove(0).path;
        let (mut stage, mut newest) = (0, None);
        for copy in 10..16 {
            stage = (stage + random.usize(..2)).min(ARRIVALS.len() - 1);
            let (arrival, path, is_edited) =
                (ARRIVALS[stage], PATHS[random.usize(..4)], random.bool());
            let assign_to = (random.usize(..4) == 0 && path != "tour.h").then(|| recorded.clone());
            let text =
                TEXT.replace("0.97", &format!("0.{copy}{}", if is_edited { "f" } else { "" }));
            let file = Input { name: path.to_owned(), data: Arc::new(text.into_bytes()) };
            session
                .respond(AddSources { arrival, assign_to }.into(), Settings::new(), vec![file])
                .unwrap();
            if path != "tour.h" {
                newest = Some((copy, is_edited, arrival == Arrival::ForEarlierBuild));
            }

            let shown = ask(&session, Describe { function }).files.remove(0).text;
            let Some((copy, is_edited, is_stale)) = newest else {
                assert_eq!(shown, SourceText::Missing);
                continue;
            };
            let SourceText::Found { doubt, .. } = shown else { panic!("{shown:?}") };
            assert!(session.source_line(&recorded, 19).unwrap().contains(&format!("0.{copy}")));
            let is_warning = matches!(doubt, Some(Doubt::Likely(_)));
            if has_size {
                assert_eq!(
                    (is_warning, doubt.is_some()),
                    (is_edited, is_edited || is_stale),
                    "{doubt:?}"
                );
            } else {
                assert_eq!(is_warning, is_stale, "{doubt:?}");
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
        let line_of = |view: &super::View, number| {
            let line = view.ptx_lines.iter().find(|line| line.number == number)?;
            Some(line.chain.iter().find(|frame| frame.at.file == 0)?.at.line)
        };
        let numbers = inferred.ptx_lines.iter().map(|line| line.number);
        let known: Vec<_> =
            numbers.filter(|&number| line_of(&inferred, number).is_some()).collect();
        assert!(known.len() >= 5);
        for number in known {
            assert_eq!(line_of(&inferred, number), line_of(&recorded, number), "line {number}");
        }
    }
}

#[test]
fn every_instruction_of_the_fixtures_is_explained() {
    for cubin in ["tour.sm_52", "tour.sm_70", "tour.sm_90.debug", "tour.sm_120"] {
        let (session, functions) = open(&[&format!("cubins/{cubin}.cubin")]);
        for function in functions.iter().map(|it| it.id) {
            for instruction in session.view(function).unwrap().function.code().iter() {
                let explanation =
                    ask(&session, Explain { function, offset: instruction.offset() }).unwrap();
                assert!(
                    instruction.mnemonic().and_then(cubinscope_sass::glossary::meaning).is_some(),
                    "{explanation:?}"
                );
                let has_formula = explanation.parts.iter().any(|part| part.term == "Computes");
                assert_eq!(has_formula, explanation.mnemonic.ends_with("LOP3"), "{explanation:?}");
            }
        }
    }
}
