//! A sentence on what is selected, or on why nothing goes with it.

use cubinscope_api::accesses_in_words;
use cubinscope_api::words::counted;
use cubinscope_protocol::{FunctionSummary, Pane};
use cubinscope_sass::glossary;

use crate::{RowKey, Session, View};
use cubinscope_core::{Function, LineSearch};

const MOST_ELSEWHERE: usize = 3;

pub(crate) struct Summary {
    pub text: String,
    /// For a line with no code here, other functions that have some.
    pub elsewhere: Vec<FunctionSummary>,
}

impl From<String> for Summary {
    fn from(text: String) -> Self {
        Self { text, elsewhere: Vec::new() }
    }
}

pub(crate) fn summarise(session: &Session, view: &View, key: Option<RowKey>) -> Summary {
    match key {
        None if view.files.is_empty() => {
            "Click an instruction to see what it does.".to_owned().into()
        }
        None => {
            "Click a row in any pane to light up its counterparts in the others.".to_owned().into()
        }
        Some(RowKey::Source { file, line }) => source_line(session, view, file, line),
        Some(RowKey::Text { pane, line }) => text_line(view, pane, line).into(),
        Some(RowKey::Sass { index, offset }) => instruction(view, index, offset).into(),
    }
}

fn source_line(session: &Session, view: &View, file: u32, line: u32) -> Summary {
    let key = RowKey::Source { file, line };
    let ptx = view.tied_lines(&view.ptx_lines, key).len() as u32;
    let sass = view.instructions(key).len() as u32;
    let (ptx_text, sass_text) =
        (counted(ptx, "line") + " of PTX", counted(sass, "SASS instruction"));
    let text = match (ptx, sass) {
        (0, 0) => return without_code(session, view, file, line),
        (_, 0) if view.function.has_source_lines() => {
            format!(
                "{ptx_text} but no SASS: ptxas removed it, or merged it into another line's instructions"
            )
        }
        (_, 0) => ptx_text,
        (0, _) => sass_text,
        _ => format!("{ptx_text} and {sass_text}"),
    };
    let accesses = accesses_in_words(&view.opcodes().tally(view.instructions(key)).accesses());
    if accesses.is_empty() {
        return format!("Line {line} became {text}.").into();
    }
    format!("Line {line} became {text}, with {accesses}.").into()
}

fn without_code(session: &Session, view: &View, file: u32, line: u32) -> Summary {
    let path = &view.files[file as usize];
    let elsewhere = functions_with(session, view, path, line);
    let text = match session.workspace.module(view.id.image as usize) {
        Ok(module) if elsewhere.is_empty() => {
            let functions =
                (0..module.names().count()).map(|index| Function::new(module.clone(), index));
            let mut search = LineSearch::new(path, line);
            search.add(&module, &functions.flatten().collect::<Vec<_>>());
            search.answer().message
        }
        _ => format!("Line {line} has no code in this function."),
    };
    Summary { text, elsewhere }
}

/// The other functions of the same image that have code from a line.
fn functions_with(session: &Session, view: &View, path: &str, line: u32) -> Vec<FunctionSummary> {
    let Ok(module) = session.workspace.module(view.id.image as usize) else { return Vec::new() };
    let has_line = |&function: &usize| {
        let rows = module.source_lines().map_or(&[][..], |table| table.rows(function));
        Function::new(module.clone(), function).is_ok_and(|other| {
            let mut frames = rows.iter().flat_map(|row| other.chain(row.chain));
            frames.any(|frame| frame.line == line && frame.file == path)
        })
    };
    let others = (0..module.names().count()).filter(|&function| function != view.function.index());
    let others = others.filter(has_line).take(MOST_ELSEWHERE);
    others.filter_map(|function| session.summary(&module, function)).collect()
}

fn text_line(view: &View, pane: Pane, line: u32) -> String {
    let title = crate::panes::title(pane);
    let is_tied = view
        .text_pane(pane)
        .is_some_and(|pane| pane.lines.iter().any(|line| !line.instructions.is_empty()));
    match view.instructions(RowKey::Text { pane, line }).len() as u32 {
        _ if !is_tied => format!("{title} line {line}."),
        0 => format!("{title} line {line} has no SASS of its own."),
        count if pane == Pane::PTX => {
            format!("PTX line {line} became {}.", counted(count, "SASS instruction"))
        }
        count => format!("{title} line {line} goes with {}.", counted(count, "SASS instruction")),
    }
}

fn instruction(view: &View, index: usize, offset: u32) -> String {
    if index >= view.length {
        return format!("Offset {offset:#06x} is padding, which never runs.");
    }
    let Some(mnemonic) = view.function.code().get(index).and_then(|word| word.mnemonic()) else {
        return format!("The word at {offset:#06x} could not be decoded.");
    };
    let meaning = glossary::meaning(mnemonic).map(|text| format!(" {text}"));
    let effect = view.function.effect(index).map(|effect| format!(": `{effect}`"));
    format!(
        "`{mnemonic}` at {offset:#06x}{}.{}",
        effect.unwrap_or_default(),
        meaning.unwrap_or_default()
    )
}
