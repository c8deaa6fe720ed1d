//! How wide a pane asks to be, and which gutters it has room for. The code comes first.

use std::rc::Rc;

use cubinscope_protocol::{Gutter, PaneDetails};
use yew::prelude::*;

use crate::controls::use_width;
use crate::platform::set_style;

/// In hundredths of a pixel, for the widest of the usual fonts.
const CODE_LETTER: u32 = 725;
const GUTTER_LETTER: u32 = 665;
/// The pixels of a row's margins and of the scroll bar.
const MARGINS: u32 = 38;
/// The share of the spare room that a pane asks for beyond that for its gutters, in pixels.
const ROOM_TO_GROW: u32 = 60;

/// A gutter in a pane of some width.
#[derive(PartialEq)]
pub struct GutterColumn {
    pub gutter: Gutter,
    pub is_visible: bool,
}

impl GutterColumn {
    /// Cells line up by being padded, since the font has one width. A heading is in narrower type.
    pub fn letters(&self) -> usize {
        (self.gutter.title.len() * 2).div_ceil(3).max(self.gutter.width.into())
    }

    fn pixels(&self) -> u32 {
        (self.letters() as u32 + 1) * GUTTER_LETTER / 100
    }
}

#[hook]
pub fn use_columns(details: &PaneDetails, digits: usize, pane: NodeRef) -> Rc<[GutterColumn]> {
    let width = use_width(pane.clone()).unwrap_or(0);
    let column =
        |gutter: &Gutter| GutterColumn { is_visible: gutter.is_shown, gutter: gutter.clone() };
    let mut columns: Vec<_> = details.gutters.iter().map(column).collect();
    let (mut spare, fixed): (Vec<_>, Vec<_>) = columns
        .iter_mut()
        .filter(|column| column.is_visible)
        .partition(|column| column.gutter.gives_way.is_some());

    let code = (u32::from(details.letters) * CODE_LETTER + digits as u32 * GUTTER_LETTER) / 100;
    let needed = MARGINS + code + fixed.iter().map(|column| column.pixels()).sum::<u32>();
    let wanted = ROOM_TO_GROW + spare.iter().map(|column| column.pixels()).sum::<u32>();
    use_effect_with((needed, wanted), move |(needed, wanted)| {
        if let Some(pane) = pane.cast() {
            set_style(&pane, "--needed", &format!("{needed}px"));
            set_style(&pane, "--wanted", &wanted.to_string());
        }
    });

    let mut left = width.saturating_sub(needed);
    spare.sort_by_key(|column| std::cmp::Reverse(column.gutter.gives_way));
    for column in spare {
        match left.checked_sub(column.pixels()) {
            Some(rest) => left = rest,
            None => column.is_visible = false,
        }
    }
    columns.into()
}
