//! One function: its facts, its panes, and what is selected in them.

mod embed;
mod facts;
mod header;
mod links;
mod selection_bar;
mod sources;

use cubinscope_protocol::{Pane, PaneDetails, setting};
use yew::prelude::*;

use self::selection_bar::SelectionBar;
use crate::controls::{Border, Splitter, caption, prose};
use crate::state::{Action, CurrentFunction, Example, Link, Page, use_page};
use crate::views::drawer::Drawer;
use crate::views::pane::PaneView;

/// With less than this for each pane, minor ones give way. Whoever embeds a widget chose its width.
const LEAST_PANE_WIDTH: u32 = 330;
const LEAST_WIDGET_PANE_WIDTH: u32 = 252;
/// So many panes always stay, one above the other if need be.
const FEWEST_PANES: usize = 2;

#[derive(PartialEq, Properties)]
pub struct FunctionViewProps {
    pub current: CurrentFunction,
    /// Whether another function is on its way.
    pub is_busy: bool,
    /// Whether the kernel list stands beside it.
    pub has_list: bool,
    /// In pixels.
    pub width: u32,
    pub link: Link,
}

#[component]
pub fn FunctionView(props: &FunctionViewProps) -> Html {
    let FunctionViewProps { current, is_busy, has_list, width, link } = props;
    let page = use_page();
    let act = page.act.clone();
    use_effect_with(current.clone(), move |current| act.emit(Action::Showed(current.clone())));

    let name = Some(&current.details().summary.short_name);
    let example = Example::named_by(link).filter(|example| example.link().kernel.as_ref() == name);
    let shown = panes_that_fit(current, *width, &page);
    html! {
        <div class="function-view" aria-busy={is_busy.to_string()}>
            {header::header(current, &shown, *has_list, &page)}
            <facts::Facts current={current.clone()} has_list={*has_list} />
            {example.map(caption)}
            <div class="blanks">
                for PaneDetails { title, blank, .. } in shown.iter().filter(|pane| pane.blank.is_some()) {
                    <section role="region" aria-label={title.clone()}>
                        <h2>{title}</h2>
                        <p>{blank.as_deref().map(prose)}</p>
                    </section>
                }
            </div>
            {panes(current, &shown, &page)}
            <SelectionBar current={current.clone()} />
            <Drawer current={current.clone()} />
        </div>
    }
}

/// The panes that the user asked for, or else those of the usual ones that there is room for.
fn panes_that_fit<'a>(
    current: &'a CurrentFunction,
    width: u32,
    page: &Page,
) -> Vec<&'a PaneDetails> {
    let mut shown: Vec<_> = current.details().panes.iter().filter(|pane| pane.is_shown).collect();
    if page.settings.contains_key(setting::PANES) {
        return shown;
    }
    let least = if page.is_widget { LEAST_WIDGET_PANE_WIDTH } else { LEAST_PANE_WIDTH };
    let most = FEWEST_PANES.max((width / least) as usize);
    let can_go = |pane: &&PaneDetails| {
        pane.is_minor && pane.blank.is_none() && current.selection().number_in(pane.pane).is_none()
    };
    while shown.iter().filter(|pane| pane.blank.is_none()).count() > most
        && let Some(index) = shown.iter().position(can_go)
    {
        shown.remove(index);
    }
    shown
}

fn panes(current: &CurrentFunction, shown: &[&PaneDetails], page: &Page) -> Html {
    let filled: Vec<_> = shown.iter().filter(|pane| pane.blank.is_none()).collect();
    let selected_in =
        filled.iter().position(|pane| current.selection().number_in(pane.pane).is_some());
    let main = selected_in.unwrap_or(filled.len().saturating_sub(1));
    let columns = filled.iter().enumerate().map(|(index, &&details)| {
        let (heading, notice) = match details.pane {
            Pane::SOURCE => (sources::picker(current, page), sources::notice(current, page)),
            _ => (html! {}, html! {}),
        };
        html! {
            <key={details.pane.name()}>
                if index > 0 {
                    <Splitter border={Border::BetweenPanes} label={format!("Resize {}", details.title)} />
                }
                <PaneView details={details.clone()} current={current.clone()} is_main={index == main} {heading} {notice} />
            </>
        }
    });
    html! { <div class="panes">{for columns}</div> }
}
