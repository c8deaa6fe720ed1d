//! The column of control bits.

use cubinscope_api::words::counted;
use cubinscope_protocol::{Cell, Pane};
use cubinscope_sass::Control;

use crate::RowKey;
use crate::annotations::{Gutter, Panes};

const SCOREBOARDS: u8 = 6;

pub(crate) const GUTTER: Gutter = Gutter {
    id: "control",
    title: "Control",
    meaning: "Control bits: the scoreboards waited on, those set until the operands are read and \
              until the result is written, yield (y), and the stall in cycles",
    panes: Panes::Only(&[Pane::SASS]),
    width: 15,
    shown_at_first: false,
    gives_way: None,
    applies: |_, view| view.function.code().has_tables(),
    cell: |_, view, key| {
        let RowKey::Sass { index, .. } = key else { return None };
        let control = view.function.code().get(index)?.control()?;
        Some(Cell { text: control.to_string(), meaning: in_words(control), ..Cell::default() })
    },
};

pub(crate) fn in_words(control: Control) -> String {
    let awaited = (0..SCOREBOARDS).filter(|bit| control.wait_mask >> bit & 1 != 0);
    let awaited: Vec<_> = awaited.map(|bit| bit.to_string()).collect();
    let mut sentences = Vec::new();
    if !awaited.is_empty() {
        let plural = if awaited.len() > 1 { "s" } else { "" };
        sentences.push(format!("Waits on scoreboard{plural} {}.", awaited.join(", ")));
    }
    if let Some(number) = control.read_barrier {
        sentences.push(format!("Holds scoreboard {number} until its operands are read."));
    }
    if let Some(number) = control.write_barrier {
        sentences.push(format!("Holds scoreboard {number} until its result is written."));
    }
    sentences.push(format!("Stalls the warp for {}.", counted(control.stall.into(), "cycle")));
    if control.yields {
        sentences.push("Lets another warp go next.".to_owned());
    }
    sentences.join(" ")
}
