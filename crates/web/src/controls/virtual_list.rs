//! Lists of any length, of which only the rows near the viewport are fetched and drawn.
//!
//! ```text
//! viewport   scrolls
//! └ spacer   as tall as all rows would be, up to MAX_HEIGHT
//!   └ rows   the fetched window, shifted to where it belongs
//! ```
//!
//! A row that wraps is taller than the rest. That shows only once it is drawn, and then the list scrolls
//! so that the row at its top stays where it was.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use cubinscope_protocol::{Query, Window};
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::platform::{observe_size, set_style};
use crate::state::{Answered, use_growing_query};

/// Browsers clamp or ignore heights from about 16 million pixels. Longer lists scroll faster instead.
const MAX_HEIGHT: f64 = 8_000_000.0;

/// Windows start and end at multiples of this many rows, at least so far beyond the viewport.
const CHUNK: u32 = 32;

/// Rows that are at most so many rows out of view are brought in with the least movement.
const NEAR_ROWS: f64 = 6.0;
/// Rows that do not all fit are shown with so many before their start, or after the foremost.
const CONTEXT_ROWS: f64 = 2.0;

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
    /// By row, the pixels that it has beyond `row_height`.
    extra_heights: RefCell<BTreeMap<u32, f64>>,
    /// The rows to keep in view as sizes settle, until the user scrolls.
    revealed: RefCell<Option<Revealed>>,
    /// Where the list last scrolled itself to.
    scrolled_to: Cell<i32>,
}

struct Revealed {
    rows: Range<u32>,
    foremost: u32,
    /// Where the view was before. A passing size, such as a pane's first, must leave no trace.
    from: Anchor,
}

/// The row at the top of the view, and how many of its pixels are above it.
#[derive(Clone, Copy)]
struct Anchor {
    row: u32,
    hidden: f64,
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
    T: PartialEq + 'static,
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
        extra_heights: RefCell::default(),
        revealed: RefCell::default(),
        scrolled_to: Cell::new(0),
    }));
    let window = use_growing_query(Some(query((*wanted).clone())), progress);

    let drawn = scroller.clone();
    use_effect_with(window.clone(), move |window| {
        drawn.0.total.set(window.as_ref().map_or(0, |window| window.answer.total));
        drawn.0.start.set(window.as_ref().map_or(0, |window| window.answer.start));
        drawn.measure();
    });
    let observed = scroller.clone();
    use_effect_with((), move |()| {
        let stops = [&observed.0.viewport, &observed.0.rows].map(|node| {
            let scroller = observed.clone();
            observe_size(node.cast(), move || scroller.measure())
        });
        move || {
            for stop in stops {
                stop();
            }
        }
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
        Callback::from(move |_| {
            scroller.notice_scrolling();
            scroller.place_rows();
        })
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
        let view = self.view();
        let first = self.row_at(view.start);
        first + u32::from(self.top_of(first) + 1.0 < view.start)..self.row_at(view.end)
    }

    /// Scrolls so that `row` is the first in view.
    pub fn scroll_to(&self, row: u32) {
        self.0.revealed.take();
        self.set_top(self.top_of(row));
        self.place_rows();
    }

    /// Brings rows into view, or their start if they do not fit.
    pub fn reveal(&self, rows: Range<u32>) {
        self.reveal_with(rows.clone(), rows.start);
    }

    /// Brings rows into view, or if they do not fit, the earliest part of them that has `foremost`.
    pub fn reveal_with(&self, rows: Range<u32>, foremost: u32) {
        self.notice_scrolling();
        let revealed = Revealed { rows, foremost, from: self.anchor() };
        self.bring_into_view(&revealed);
        self.0.revealed.replace(Some(revealed));
        self.place_rows();
    }

    fn anchor(&self) -> Anchor {
        let top = self.view().start;
        let row = self.row_at(top);
        Anchor { row, hidden: top - self.top_of(row) }
    }

    fn bring_into_view(&self, Revealed { rows, foremost, .. }: &Revealed) {
        let (view, near) = (self.view(), NEAR_ROWS * self.0.row_height);
        let (top, bottom) = (self.top_of(rows.start), self.top_of(rows.end));
        let (height, length) = (view.end - view.start, bottom - top);
        if length > height {
            let context = (CONTEXT_ROWS * self.0.row_height).min(height / 4.0);
            let mut start = view.start;
            if !(start..start + height / 2.0).contains(&top) {
                start = top - context;
            }
            let needed = self.top_of(foremost + 1) + context - height;
            self.set_top(start.max(needed.min(self.top_of(*foremost))));
        } else if top + near < view.start || bottom > view.end + near {
            let above = (height - length) / 3.0;
            self.set_top(top - above + above % self.0.row_height);
        } else if top < view.start {
            self.set_top(top);
        } else if bottom > view.end {
            self.set_top(bottom - height);
        }
    }

    fn notice_scrolling(&self) {
        let Some(viewport) = self.0.viewport.cast::<Element>() else { return };
        let (top, expected) =
            (viewport.scroll_top(), self.0.scrolled_to.replace(viewport.scroll_top()));
        // A list that got shorter, or a view that got taller, is pulled back by the browser.
        let was_pulled_back =
            top < expected && top + viewport.client_height() >= viewport.scroll_height() - 1;
        if top != expected && !was_pulled_back {
            self.0.revealed.take();
        }
    }

    fn top_of(&self, row: u32) -> f64 {
        let extra: f64 = self.0.extra_heights.borrow().range(..row).map(|(_, extra)| extra).sum();
        f64::from(row) * self.0.row_height + extra
    }

    fn row_at(&self, mut pixels: f64) -> u32 {
        for (&row, &extra) in self.0.extra_heights.borrow().iter() {
            let usual_bottom = f64::from(row + 1) * self.0.row_height;
            if pixels < usual_bottom {
                break;
            } else if pixels < usual_bottom + extra {
                return row;
            }
            pixels -= extra;
        }
        (pixels / self.0.row_height) as u32
    }

    /// Pixels of rows that pass for each pixel scrolled.
    fn speed(&self, viewport: &Element) -> f64 {
        let height = f64::from(viewport.client_height());
        ((self.top_of(self.0.total.get()) - height) / (MAX_HEIGHT - height)).max(1.0)
    }

    /// The pixels of rows that are in view.
    fn view(&self) -> Range<f64> {
        let Some(viewport) = self.0.viewport.cast::<Element>() else { return 0.0..0.0 };
        let top = f64::from(viewport.scroll_top()) * self.speed(&viewport);
        top..top + f64::from(viewport.client_height())
    }

    fn set_top(&self, pixels: f64) {
        if let Some(viewport) = self.0.viewport.cast::<Element>() {
            let top = (pixels / self.speed(&viewport)).round() as i32;
            // Even setting it to what it is would end a fling.
            if top != viewport.scroll_top() {
                viewport.set_scroll_top(top);
            }
            self.0.scrolled_to.set(viewport.scroll_top());
        }
    }

    /// Reads the heights of the rows that are drawn.
    fn measure(&self) {
        let Parts { spacer, rows, row_height, start, total, extra_heights, .. } = &*self.0;
        let (Some(spacer), Some(rows)) = (spacer.cast::<HtmlElement>(), rows.cast::<Element>())
        else {
            return;
        };
        self.notice_scrolling();
        let anchor = self.0.revealed.borrow().as_ref().map_or_else(|| self.anchor(), |it| it.from);

        set_style(&spacer, "--row", &pixels(*row_height));
        let drawn =
            std::iter::successors(rows.first_element_child(), Element::next_element_sibling);
        for (row, element) in (start.get()..).zip(drawn) {
            let extra = element.get_bounding_client_rect().height().round() - row_height;
            if extra > 0.0 {
                extra_heights.borrow_mut().insert(row, extra);
            } else {
                extra_heights.borrow_mut().remove(&row);
            }
        }
        set_style(&spacer, "height", &pixels(self.top_of(total.get()).min(MAX_HEIGHT)));

        self.set_top((self.top_of(anchor.row) + anchor.hidden).min(self.top_of(anchor.row + 1)));
        if let Some(revealed) = &*self.0.revealed.borrow() {
            self.bring_into_view(revealed);
        }
        self.place_rows();
    }

    /// Puts the drawn rows where they belong, and asks for those that the view needs.
    fn place_rows(&self) {
        let Parts { viewport, rows, start, wanted, .. } = &*self.0;
        let (Some(viewport), Some(rows)) = (viewport.cast::<Element>(), rows.cast()) else {
            return;
        };
        let skipped = self.view().start - f64::from(viewport.scroll_top());
        set_style(&rows, "top", &pixels(self.top_of(start.get()) - skipped));
        let visible = self.visible();
        let end = (visible.end / CHUNK + 2) * CHUNK;
        wanted.set((visible.start / CHUNK).saturating_sub(1) * CHUNK..end.max(3 * CHUNK));
    }
}

fn pixels(length: f64) -> String {
    format!("{}px", length as i64)
}
