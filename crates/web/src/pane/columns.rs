//! Which gutters a pane has room for. The code comes first.

use std::rc::Rc;

use cubinscope_protocol::{Gutter, Pane};
use web_sys::Element;
use yew::prelude::*;

use crate::app::use_session;
use crate::platform::observe_size;

/// In this order gutters give way, unless the user asked for them.
const SPARE: [&str; 4] = ["count", "live", "flow", "stalls"];
const LETTER_PIXELS: usize = 7;
/// The line number or offset, with its margins.
const NUMBER_LETTERS: usize = 9;

/// A gutter in a pane of some width.
#[derive(PartialEq)]
pub struct Column {
    pub gutter: Gutter,
    pub is_visible: bool,
}

impl Column {
    /// Its width in letters. Cells line up by being padded, since the font has one width.
    pub fn width(&self) -> usize {
        self.gutter.title.len().max(self.gutter.width.into())
    }
}

#[hook]
pub fn use_columns(pane: Pane, gutters: &[Gutter], viewport: NodeRef) -> Rc<[Column]> {
    let settings = use_session().settings;
    let letters = use_state_eq(|| usize::MAX);
    use_effect_with(viewport, {
        let letters = letters.setter();
        move |viewport| {
            let element = viewport.cast::<Element>();
            let width = element.clone();
            let measure = move || {
                let pixels = width.as_ref().map_or(0, Element::client_width);
                letters.set(pixels as usize / LETTER_PIXELS);
            };
            measure();
            observe_size(element, measure)
        }
    });
    let gutters = gutters.iter().filter(|gutter| gutter.pane == pane).cloned();
    let mut columns: Vec<_> =
        gutters.map(|gutter| Column { is_visible: gutter.shown, gutter }).collect();
    let for_code = if pane == Pane::Sass { 38 } else { 32 };
    for id in SPARE.into_iter().filter(|&id| !settings.contains_key(id)) {
        // A drawing that the user asked for shrinks to fit.
        let fixed =
            columns.iter().filter(|column| column.is_visible && column.gutter.id != "lanes");
        let taken: usize = fixed.map(|column| column.width() + 2).sum();
        if let Some(column) = columns.iter_mut().find(|column| column.gutter.id == id) {
            column.is_visible &= NUMBER_LETTERS + taken + for_code <= *letters;
        }
    }
    columns.into()
}
