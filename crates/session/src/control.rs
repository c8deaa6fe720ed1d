//! The column of scheduling bits.

use cubinscope_api::words::counted;
use cubinscope_protocol::{Cell, Pane};
use cubinscope_sass::Control;

use crate::Spot;
use crate::annotations::Gutter;

pub(crate) const GUTTER: Gutter = Gutter {
    id: "control",
    title: "Control",
    meaning: "Scheduling bits: the barriers waited for (B), those set until the operands are read (R) \
              and the result is written (W), yield (Y), and the stall in cycles",
    panes: &[Pane::Sass],
    width: 18,
    shown_at_first: false,
    applies: |_, view| view.listing.code().has_tables(),
    cell: |_, view, spot| {
        let Spot::Sass { index, .. } = spot else { return None };
        let control = view.listing.code().get(index)?.control()?;
        Some(Cell { text: in_brief(control), meaning: in_words(control), ..Cell::default() })
    },
};

fn awaited(control: Control) -> Vec<String> {
    (0..6).filter(|bit| control.wait_mask >> bit & 1 != 0).map(|bit| bit.to_string()).collect()
}

fn in_brief(control: Control) -> String {
    let field = |letter, value: Option<String>| {
        value.map(|value| format!("{letter}{value}")).unwrap_or_default()
    };
    let wait = field('B', (control.wait_mask != 0).then(|| awaited(control).concat()));
    let read = field('R', control.read_barrier.map(|number| number.to_string()));
    let write = field('W', control.write_barrier.map(|number| number.to_string()));
    format!(
        "{wait:7} {read:2} {write:2} {} {:2}",
        if control.yields { 'Y' } else { ' ' },
        control.stall
    )
}

pub(crate) fn in_words(control: Control) -> String {
    let awaited = awaited(control);
    let plural = if awaited.len() > 1 { "s" } else { "" };
    let sentences = [
        (!awaited.is_empty()).then(|| format!("Waits for barrier{plural} {}.", awaited.join(", "))),
        control
            .read_barrier
            .map(|number| format!("Holds barrier {number} until its operands are read.")),
        control
            .write_barrier
            .map(|number| format!("Holds barrier {number} until its result is written.")),
        Some(format!("Stalls the warp for {}.", counted(control.stall.into(), "cycle"))),
        control.yields.then(|| "Lets another warp go next.".to_owned()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
