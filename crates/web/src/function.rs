//! One function: its facts, the three panes, and what is selected in them.

mod embed;
mod facts;
mod links;
mod selection_bar;
mod sources;

use std::rc::Rc;

use cubinscope_protocol::{
    Describe, FunctionDetails, FunctionId, Pane, PaneId, Select, Selection, SourceFile,
};
use yew::prelude::*;

use crate::app::{Action, Session, use_session};
use crate::client::{Answered, use_query};
use crate::drawer::Drawer;
use crate::examples::Example;
use crate::format::prose;
use crate::link::Link;
use crate::pane::{self, PaneView};
use crate::profile::HeatBar;
use crate::splitter::{Border, Splitter};
use selection_bar::SelectionBar;

#[derive(PartialEq, Properties)]
pub struct FunctionProps {
    pub function: FunctionId,
    pub link: Link,
}

/// A function and a selection in it.
#[derive(Clone, PartialEq)]
pub struct Shown {
    described: Rc<Answered<Describe>>,
    selected: Rc<Answered<Select>>,
}

impl Shown {
    pub fn details(&self) -> &FunctionDetails {
        &self.described.answer
    }

    pub fn function(&self) -> FunctionId {
        self.described.query.function
    }

    pub fn selection(&self) -> &Selection {
        &self.selected.answer
    }

    /// The source file on show.
    pub fn file(&self) -> Option<&SourceFile> {
        self.details().files.get(self.selection().file? as usize)
    }

    pub fn path(&self) -> Option<String> {
        self.file().map(|file| file.path.clone())
    }

    pub fn listing(&self, pane: Pane) -> PaneId {
        PaneId { function: self.function(), file: self.selection().file, pane }
    }

    /// Why a pane has nothing to show.
    pub fn blank(&self, pane: Pane) -> Option<&str> {
        self.details().blanks[pane as usize].as_deref()
    }
}

#[component]
pub fn FunctionView(FunctionProps { function, link }: &FunctionProps) -> Html {
    let (session, function) = (use_session(), *function);
    let described = use_query(Some(Describe { function }));
    let select = Select { function, file: link.file.clone(), place: link.place };
    let selected = use_query(Some(select));
    // The two answers arrive one after the other. Until they agree, the last pair that did stays up.
    let last_shown = use_mut_ref(|| None);
    match (described, selected) {
        (Some(described), Some(selected))
            if described.query.function == selected.query.function =>
        {
            last_shown.replace(Some(Shown { described, selected }));
        }
        (None, _) => drop(last_shown.take()),
        _ => {}
    }
    let (shown, act) = (last_shown.borrow().clone(), session.act.clone());
    use_effect_with(shown.clone(), move |shown| {
        shown.iter().for_each(|shown| act.emit(Action::Showed(shown.clone())));
    });
    let Some(shown) = shown else {
        return html! { <p class="blank muted waiting">{"Decoding…"}</p> };
    };

    let example = Example::named_by(link);
    let name = Some(&shown.details().summary.short_name);
    let example = example.filter(|example| example.link().kernel.as_ref() == name);
    let blanks = Pane::ALL.into_iter().filter(|&pane| !link.hidden[pane as usize]);
    let blanks = blanks.filter_map(|pane| Some((pane, shown.blank(pane)?)));
    html! {
        <div class="function-view" aria-busy={(shown.function() != function).to_string()}>
            {facts::header(&shown, link.hidden, &session)}
            if let Some(example) = example {
                <p class="answer"><strong>{example.question}</strong>{" "}{prose(example.answer)}</p>
            }
            <HeatBar shown={shown.clone()} />
            <div class="blanks">
                for (pane, reason) in blanks {
                    <section role="region" aria-label={pane::title(pane)}>
                        <h2>{pane::title(pane)}</h2>
                        <p>{prose(reason)}</p>
                    </section>
                }
            </div>
            {panes(&shown, link.hidden, &session)}
            <SelectionBar shown={shown.clone()} />
            <Drawer shown={shown.clone()} />
        </div>
    }
}

fn panes(shown: &Shown, hidden: [bool; 3], session: &Session) -> Html {
    let open = Pane::ALL.into_iter();
    let open = open.filter(|&pane| !hidden[pane as usize] && shown.blank(pane).is_none());
    let columns = open.enumerate().map(|(position, pane)| {
        let PaneId { function, file, .. } = shown.listing(pane);
        let (heading, notice, file) = match pane {
            Pane::Source => (sources::picker(shown, session), sources::notice(shown, session), file),
            _ => (html! {}, html! {}, None),
        };
        // A new key starts the pane afresh, at the top and with no search.
        let key = format!("{} {} {}", function.image, function.index, file.unwrap_or(0));
        html! {
            <key={pane::title(pane)}>
                if position > 0 {
                    <Splitter border={Border::BetweenPanes} label={format!("Resize {}", pane::title(pane))} />
                }
                <section class={classes!("pane", pane::class(pane))} role="region" aria-label={pane::title(pane)}>
                    <PaneView {key} {pane} shown={shown.clone()} {heading} {notice} />
                </section>
            </>
        }
    });
    html! { <div class="panes">{for columns}</div> }
}
