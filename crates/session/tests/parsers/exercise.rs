//! Asks a file every query of the page, and what only the command line asks. The fuzz targets use this too.

#[path = "invent.rs"]
mod invent;

use std::collections::BTreeSet;
use std::sync::Arc;

use cubinscope_core::profile::Attribution;
use cubinscope_core::{Function, Input, LineSearch, Workspace};
use cubinscope_protocol::{Answer, FunctionId, Pane, Refusal, Request, Settings};
use cubinscope_session::Session;
use invent::Inventor;

/// Enough to reach every parser, and few enough to keep one input quick.
const MOST: usize = 12;
const LARGEST_IMAGE: u64 = 16 << 20;
/// Some queries need the answers to others, and long jobs go on each time that they are asked.
const ROUNDS: usize = 2;

/// What an input is compared with. It has calls, inlining and PTX.
pub const FIXED_CUBIN: &[u8] =
    include_bytes!("../../../../tests/fixtures/cubins/caller.sm_90.linked.cubin");
const FIXED_KERNEL: &str = "caller";
const SOURCE: &[u8] = include_bytes!("../../../../tests/fixtures/src/caller.cu");

/// What came of one input.
#[derive(Default)]
pub struct Outcome {
    /// How many functions could be read.
    pub functions: usize,
    /// The queries that were put to it and always refused, and those that could not be made up.
    pub unanswered: BTreeSet<&'static str>,
    /// Whether its code was aligned with that of the other build.
    pub was_compared: bool,
}

/// The same bytes get the same questions.
pub fn exercise(bytes: Vec<u8>, other_build: &[u8]) -> Outcome {
    let seed = bytes.iter().fold(0_u64, |sum, &byte| sum.rotate_left(7) ^ u64::from(byte));
    let has_members = [&b"!<"[..], b"PK", b"NVR"].iter().any(|start| bytes.starts_with(start));
    let mut session = match Session::open(String::new(), vec![input("the-input", bytes)]) {
        Ok((_, Some(session))) => session,
        Ok((_, None)) => return Outcome::default(),
        Err(refusal) => {
            let Refusal(message) = refusal;
            assert!(message.contains("the-input") || has_members, "it names no file: {message}");
            let is_sentence = message.ends_with('.') && message.split(' ').count() > 4;
            assert!(
                is_sentence && !message.contains("whole buffer"),
                "it names no cause: {message}"
            );
            return Outcome::default();
        }
    };
    let workspace = session.workspace.clone();
    let functions = read_functions(&workspace);
    for launch in workspace.launches().iter().take(MOST) {
        if let Ok(measurement) = workspace.measure(&[launch]) {
            measurement.lines(Attribution::default());
            measurement.findings();
        }
    }
    let mut inventor = Inventor::new(seed);
    // The analyses are slow, so each input has them run on one function.
    let function = functions.get(inventor.below(functions.len().max(1)));
    add_hints(&mut inventor, function);
    let mut outcome = ask_everything(&mut session, &inventor, function, other_build);
    outcome.functions = functions.len();
    outcome
}

fn input(name: &str, bytes: Vec<u8>) -> Input {
    Input { name: name.to_owned(), data: Arc::new(bytes) }
}

fn read_functions(workspace: &Workspace) -> Vec<Function> {
    let mut all = Vec::new();
    for image in workspace.all_images().iter().take(MOST).filter(|image| image.size < LARGEST_IMAGE)
    {
        let _ = workspace.function_names(image.index);
        let Ok(module) = workspace.module(image.index) else { continue };
        let indexes = 0..module.names().count().min(MOST);
        let functions: Vec<_> =
            indexes.map(|index| Function::new(module.clone(), index).unwrap()).collect();
        for function in &functions {
            check_lines(workspace, function);
            if let Some(&(file, highest_line)) = function.source_files().first() {
                let mut search = LineSearch::new(file, highest_line / 2 + 1);
                search.add(&module, std::slice::from_ref(function));
                assert!(search.answer().files.iter().any(|path| path == file) || file.len() < 3);
            }
        }
        all.extend(functions);
    }
    all
}

fn check_lines(workspace: &Workspace, function: &Function) {
    let (files, code) = (function.source_files(), function.code());
    for row in 0..code.len().min(32) {
        for frame in function.chain(function.chain_id(code.offset_of(row))) {
            assert!(files.iter().any(|&(file, lines)| file == frame.file && lines >= frame.line));
        }
    }
    if let Some(ptx) = workspace.ptx(function) {
        for number in ptx.numbers().take(32) {
            let mut text = String::new();
            ptx.tokens(number, |_, piece| text.push_str(piece));
            assert_eq!(text, ptx.line(number));
        }
    }
}

fn add_hints(inventor: &mut Inventor, function: Option<&Function>) {
    inventor.hint("u32", [0, 0, 0, 0, 1, 1, 2, 3, 5, 8, 16, 32, 0x80, 256, 100_000, u32::MAX]);
    inventor.hint("str", ["", "", "", "a", "R2", "é", "H100", "12.4", "16x16"]);
    inventor.hint("Range", [0..40, 0..40, 3..9, 5..5, 30..u32::MAX]);
    inventor.hint("Pane", ["source", "ptx", "sass", "sass", "ttgir"].map(Pane::named));
    let Some(function) = function else {
        inventor.hint("arch", ["sm_90"]);
        return;
    };
    let image = function.module().image();
    inventor.hint(
        "FunctionId",
        [FunctionId { image: image.index as u32, index: function.index() as u32 }],
    );
    inventor.hint("arch", image.gencode());
    inventor.hint("name", [function.name()]);
    let address = format!("{}+0x10", function.name());
    inventor.hint("filter", ["", "", "a", "é", "has:LD no:fp64", "has:(", &address]);
    inventor.hint("address", [address]);
    for (path, highest_line) in function.source_files().into_iter().take(2) {
        inventor.hint("str", [path]);
        inventor.hint("u32", [highest_line, highest_line.saturating_sub(1)]);
    }
}

/// Fields of a link, each set or not by chance.
fn settings(inventor: &Inventor, function: Option<&Function>) -> Settings {
    let name = function.map_or("", Function::name);
    let choices: [(&str, &[&str]); 18] = [
        ("lanes", &["1"]),
        ("control", &["1"]),
        ("trace", &["R2.0x40", "P0.0x0", "UR4.0xffffffff"]),
        ("loop", &["0x0", "0x100", "0xffffffff"]),
        ("gpu", &["H100", "sm_52"]),
        ("driver", &["11.0"]),
        ("block", &["96", "0", "4294967295"]),
        ("dynamic-shared", &["48K", "18446744073709551615"]),
        ("drawer", &["prediction"]),
        ("grid", &["2x2", "0"]),
        ("args", &["0=64", "99=ptr;0=bytes:ff"]),
        ("launch", &["0", "1", "99"]),
        ("sum", &["1"]),
        ("heat", &["executed", "bank-conflicts"]),
        ("inline", &["call-site"]),
        ("code", &["ptx", "sass"]),
        ("strict", &["addresses,labels,scheduling,registers"]),
        ("panes", &["source,ptx,sass,ttgir"]),
    ];
    let mut settings = vec![("compare", ["newer", "older"][inventor.below(2)])];
    for (field, values) in choices {
        if inventor.below(2) == 0 {
            settings.push((field, values[inventor.below(values.len())]));
        }
    }
    // Functions of other names are compared only when they are paired by hand.
    if inventor.below(2) == 0 {
        settings[0].1 = "newer";
        settings.extend([("old-kernel", name), ("new-kernel", FIXED_KERNEL)]);
    }
    settings.into_iter().map(|(field, value)| (field.to_owned(), value.to_owned())).collect()
}

fn ask_everything(
    session: &mut Session,
    inventor: &Inventor,
    function: Option<&Function>,
    other_build: &[u8],
) -> Outcome {
    let queries = inventor.variants::<Request>();
    let mut outcome =
        Outcome { unanswered: queries.iter().copied().collect(), ..Outcome::default() };
    let settings = settings(inventor, function);
    for (number, name) in (0..ROUNDS).flat_map(|_| queries.iter().enumerate()) {
        let Some(request) = inventor.variant(number) else { continue };
        let given = match request {
            Request::OpenOther(_) => vec![input("other", other_build.to_vec())],
            Request::AddSources(_) => vec![input("caller.cu", SOURCE.to_vec())],
            _ => Vec::new(),
        };
        if let Ok(answer) = session.respond(request, settings.clone(), given) {
            outcome.unanswered.remove(name);
            outcome.was_compared |= matches!(answer, Answer::ListAligned(rows) if rows.total > 0);
        }
    }
    outcome
}
