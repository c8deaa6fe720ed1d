//! Asks a file everything that a front end asks. The fuzz targets use this too.

use std::sync::Arc;

use cubinscope_core::profile::Attribution;
use cubinscope_core::{Function, Input, Workspace};
use cubinscope_protocol::{
    Answers, Describe, DescribeLaunch, DrawGraph, FunctionId, ListFindings, ListLive, ListRows,
    Pane, PaneId, PlotPressure,
};
use cubinscope_session::Session;

/// Enough to reach every parser, and few enough to keep one input quick.
const MOST: usize = 12;

/// Returns how many functions could be read.
pub fn exercise(bytes: Vec<u8>) -> usize {
    let size = bytes.len();
    let input = Input { name: "file".into(), data: Arc::new(bytes) };
    let session = match Session::open(String::new(), vec![input]) {
        Ok((_, Some(session))) => session,
        Ok((_, None)) => return 0,
        Err(refusal) => {
            assert!(refusal.0.contains("file") || refusal.0.contains(": "), "{refusal:?}");
            return 0;
        }
    };
    let workspace = &session.workspace;
    let mut functions = Vec::new();
    for image in workspace.all_images().iter().take(MOST).filter(|image| image.size < 16 << 20) {
        let _ = workspace.function_names(image.index);
        let Ok(module) = workspace.module(image.index) else { continue };
        for index in 0..module.names().count().min(MOST) {
            exercise_function(workspace, &workspace.function(image.index, index).unwrap());
            functions.push(FunctionId { image: image.index as u32, index: index as u32 });
        }
    }
    for launch in workspace.launches().iter().take(MOST) {
        if let Ok(measurement) = workspace.measure(&[launch]) {
            measurement.lines(Attribution::default());
            measurement.findings();
        }
    }
    // The analyses are slow, so each input has them run on one function.
    if let Some(&function) = functions.get(size % functions.len().max(1)) {
        show(&session, function);
    }
    functions.len()
}

fn show(session: &Session, function: FunctionId) {
    let pane_id = |pane| PaneId { function, file: Some(0), pane };
    let _ = session.answer(Describe { function });
    let _ = session.answer(DescribeLaunch { function: Some(function) });
    let _ = session.answer(ListFindings { function });
    let _ = session.answer(PlotPressure { function });
    let _ = session.answer(ListLive { pane: pane_id(Pane::SASS), number: None });
    let _ = session.answer(DrawGraph { pane: pane_id(Pane::SASS), part: None });
    for pane in [Pane::SOURCE, Pane::PTX, Pane::SASS] {
        let _ = session.answer(ListRows { pane: pane_id(pane), rows: 0..32 });
    }
}

fn exercise_function(workspace: &Workspace, listing: &Function) {
    let files = listing.source_files();
    let code = listing.code();
    for row in 0..code.len().min(32) {
        for frame in listing.chain(listing.chain_id(code.offset_of(row))) {
            assert!(files.iter().any(|&(file, lines)| file == frame.file && lines >= frame.line));
        }
    }
    if let Some(ptx) = workspace.ptx(listing) {
        for number in ptx.numbers().take(32) {
            let mut text = String::new();
            ptx.tokens(number, |_, piece| text.push_str(piece));
            assert_eq!(text, ptx.line(number));
        }
    }
}
