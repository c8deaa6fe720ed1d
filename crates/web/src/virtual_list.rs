//! Lists of any length, of which only the rows near the viewport are fetched and drawn.
//!
//! ```text
//! viewport   scrolls
//! └ spacer   as tall as all rows would be, up to MAX_HEIGHT
//!   └ rows   the fetched window, shifted to where it belongs
//! ```

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use cubinscope_protocol::{Query, Window};
use web_sys::HtmlElement;
use yew::prelude::*;

use crate::client::{Answered, use_growing_query};
use crate::platform::{observe_size, set_style};

/// Browsers clamp or ignore heights from about 16 million pixels. Longer lists scroll faster instead.
const MAX_HEIGHT: f64 = 8_000_000.0;

/// Windows start and end at multiples of this many rows, at least so far beyond the viewport.
const CHUNK: u32 = 32;

/// The elements of a list, and the arithmetic between rows and pixels.
#[derive(Clone)]
pub struct Scroller(Rc<Parts>);

struct Parts {
    viewport: NodeRef,
    spacer: NodeRef,
    rows: NodeRef,
    row_height: f64,
    total: Cell<u32>,
    start: Cell<u32>,
    wanted: UseStateSetter<Range<u32>>,
}

/// Fetches the window that the viewport needs. The caller draws it with [`Scroller::wrap`], inside an
/// element that has [`Scroller::viewport`] and [`Scroller::onscroll`].
#[hook]
pub fn use_virtual_list<Q, T, F>(
    row_height: u32,
    progress: u32,
    query: F,
) -> (Scroller, Option<Rc<Answered<Q>>>)
where
    Q: Query<Answer = Window<T>>,
    F: FnOnce(Range<u32>) -> Q,
{
    let wanted = use_state_eq(|| 0..3 * CHUNK);
    let scroller = Scroller(use_memo((), |()| Parts {
        viewport: NodeRef::default(),
        spacer: NodeRef::default(),
        rows: NodeRef::default(),
        row_height: row_height.into(),
        total: Cell::new(0),
        start: Cell::new(0),
        wanted: wanted.setter(),
    }));
    let window = use_growing_query(Some(query((*wanted).clone())), progress);
    let extent = window.as_ref().map(|window| (window.answer.total, window.answer.start));

    let laid_out = scroller.clone();
    use_effect_with(extent, move |extent| {
        let (total, start) = extent.unwrap_or_default();
        laid_out.0.total.set(total);
        laid_out.0.start.set(start);
        laid_out.lay_out();
    });
    let observed = scroller.clone();
    use_effect_with((), move |()| {
        observe_size(observed.viewport().cast(), move || observed.lay_out())
    });
    (scroller, window)
}

impl PartialEq for Scroller {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Scroller {
    pub fn viewport(&self) -> NodeRef {
        self.0.viewport.clone()
    }

    pub fn onscroll(&self) -> Callback<Event> {
        let scroller = self.clone();
        Callback::from(move |_| scroller.lay_out())
    }

    pub fn wrap(&self, rows: impl Iterator<Item = Html>) -> Html {
        html! {
            <div class="spacer" ref={&self.0.spacer}>
                <div class="rows" ref={&self.0.rows}>{for rows}</div>
            </div>
        }
    }

    /// The rows that are wholly in view.
    pub fn visible(&self) -> Range<u32> {
        let Some(viewport) = self.0.viewport.cast::<HtmlElement>() else { return 0..0 };
        let top = f64::from(viewport.scroll_top()) * self.speed(&viewport);
        let bottom = top + f64::from(viewport.client_height());
        (top / self.0.row_height).ceil() as u32..(bottom / self.0.row_height) as u32
    }

    /// Scrolls so that `row` is the first in view.
    pub fn scroll_to(&self, row: u32) {
        if let Some(viewport) = self.0.viewport.cast::<HtmlElement>() {
            let top = f64::from(row) * self.0.row_height / self.speed(&viewport);
            viewport.set_scroll_top(top as i32);
            self.lay_out();
        }
    }

    /// Brings rows into view, or their start if they do not fit. A near miss moves as little as it can.
    pub fn reveal(&self, rows: Range<u32>) {
        let visible = self.visible();
        let (height, length) = (visible.len() as u32, rows.len() as u32);
        if length > height {
            if !(visible.start..visible.start + height / 2).contains(&rows.start) {
                self.scroll_to(rows.start.saturating_sub(2));
            }
        } else if rows.start + 2 < visible.start || rows.end > visible.end + 2 {
            self.scroll_to(rows.start.saturating_sub((height - length) / 3));
        } else if rows.start < visible.start {
            self.scroll_to(rows.start);
        } else if rows.end > visible.end {
            self.scroll_to(rows.end - height);
        }
    }

    fn full_height(&self) -> f64 {
        f64::from(self.0.total.get()) * self.0.row_height
    }

    /// Pixels of rows that pass for each pixel scrolled.
    fn speed(&self, viewport: &HtmlElement) -> f64 {
        let height = f64::from(viewport.client_height());
        ((self.full_height() - height) / (MAX_HEIGHT - height)).max(1.0)
    }

    fn lay_out(&self) {
        let Parts { viewport, spacer, rows, row_height, start, wanted, .. } = &*self.0;
        let [Some(viewport), Some(spacer), Some(rows)] =
            [viewport, spacer, rows].map(NodeRef::cast::<HtmlElement>)
        else {
            return;
        };
        let pixels = |length: f64| format!("{}px", length as i64);
        set_style(&spacer, "--row", &pixels(*row_height));
        set_style(&spacer, "height", &pixels(self.full_height().min(MAX_HEIGHT)));
        let skipped = f64::from(viewport.scroll_top()) * (self.speed(&viewport) - 1.0);
        set_style(&rows, "top", &pixels(f64::from(start.get()) * row_height - skipped));
        let visible = self.visible();
        let end = (visible.end / CHUNK + 2) * CHUNK;
        wanted.set((visible.start / CHUNK).saturating_sub(1) * CHUNK..end.max(3 * CHUNK));
    }
}
