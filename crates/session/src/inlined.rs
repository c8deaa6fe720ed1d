//! What each inlined call costs.

use cubinscope_api::InlinedCall;
use cubinscope_core::{bare_name, short_name};
use cubinscope_protocol::{Answers, ChainFrame, InlinedRow, InlinedTree, ListInlined, Refusal};

use crate::{Session, View};

const MOST_CALLS: usize = 2000;

pub(crate) fn has_calls(view: &View) -> bool {
    view.origins.iter().any(|origin| origin.chain.len() > 1)
}

impl Answers<ListInlined> for Session {
    fn answer(&self, ListInlined { function }: ListInlined) -> Result<InlinedTree, Refusal> {
        let view = self.view(function)?;
        let all = view.function.inlined_calls(self.samples(&view).as_deref());
        let mut calls = Vec::new();
        for found in InlinedCall::largest(&all, MOST_CALLS) {
            let call = found.call.as_ref().and_then(|at| view.source_line(&at.file, at.line));
            let spell = if found.depth == 0 { short_name } else { bare_name };
            calls.push(InlinedRow {
                title: found.function.as_deref().map_or("(unnamed)".to_owned(), spell),
                depth: found.depth,
                call: call.map(|at| ChainFrame { file: at.file, line: at.line, function: None }),
                own: found.own,
                total: found.total,
            });
        }
        Ok(InlinedTree { unlisted: (all.len() - calls.len()) as u32, calls })
    }
}
