//! The filter and the list of kernels in the sidebar.

use cubinscope_protocol::{Column, FunctionId, FunctionList, FunctionSummary, ListFunctions};
use wasm_bindgen_futures::spawn_local;
use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use crate::app::{Session, use_session};
use crate::format;
use crate::link::Move;
use crate::virtual_list::use_virtual_list;
use crate::workspace::Scope;

const ROW_HEIGHT: u32 = 42;

#[derive(PartialEq, Properties)]
pub struct FunctionPickerProps {
    pub scope: Scope,
    pub current: Option<FunctionId>,
    pub onfilter: Callback<String>,
}

#[component]
pub fn FunctionPicker(props: &FunctionPickerProps) -> Html {
    let FunctionPickerProps { scope, current, onfilter } = props;
    let session = use_session();
    let list = scope.list(Column::Name);
    let (scroller, window) = use_virtual_list(ROW_HEIGHT, scope.progress, |rows| ListFunctions {
        list: list.clone(),
        rows,
    });
    // The row that the arrow keys are on.
    let active = use_state_eq(|| 0_u32);
    use_effect_with(list.clone(), {
        let (scroller, active) = (scroller.clone(), active.setter());
        move |_| {
            scroller.scroll_to(0);
            active.set(0);
        }
    });

    let total = window.as_ref().map(|window| window.answer.total);
    let onkeydown = {
        let (scroller, active, session) = (scroller.clone(), active.clone(), session.clone());
        Callback::from(move |event: KeyboardEvent| {
            let page = scroller.visible().len() as i32;
            let step = match event.key().as_str() {
                "ArrowDown" => 1,
                "ArrowUp" => -1,
                "PageDown" => page,
                "PageUp" => -page,
                "Enter" => {
                    // Out of the filter, so that the keys that follow are commands again.
                    let _ = scroller.viewport().cast::<HtmlElement>().map(|list| list.focus());
                    return open_row(&session, list.clone(), *active);
                }
                _ => return,
            };
            event.prevent_default();
            let row = active.saturating_add_signed(step).min(total.unwrap_or(0).saturating_sub(1));
            scroller.reveal(row..row + 1);
            active.set(row);
        })
    };
    let oninput = onfilter
        .reform(|event: InputEvent| event.target_unchecked_into::<HtmlInputElement>().value());

    let rows = window.iter().flat_map(|window| (window.answer.start..).zip(&window.answer.rows));
    let drawn = rows.clone().any(|(row, _)| row == *active);
    let active_id = drawn.then(|| format!("function-{}", *active));
    let options = rows.map(|(row, function)| {
        let (active_setter, open) =
            (active.setter(), session.mover(Move::to_function(function, false)));
        html! {
            <div
                key={row}
                id={format!("function-{row}")}
                class={classes!("function", (row == *active).then_some("active"))}
                title={format!("{}{}", function.short_name, function.arguments)}
                role="option"
                aria-selected={(Some(function.id) == *current).to_string()}
                aria-posinset={(row + 1).to_string()}
                aria-setsize={total.unwrap_or(0).to_string()}
                onclick={move |_| { active_setter.set(row); open.emit(()) }}
            >
                <b>{&function.short_name}</b>
                <span class="traits"><span>{&function.arguments}</span>{traits(function)}</span>
            </div>
        }
    });
    html! {
        <>
            <input
                class="filter"
                type="search"
                role="searchbox"
                aria-label="Filter kernels"
                aria-controls="functions"
                aria-activedescendant={active_id.clone()}
                placeholder="Filter kernels"
                spellcheck="false"
                {oninput}
                onkeydown={&onkeydown}
            />
            <div class="list-head">
                <span>{total.map(|total| format::counted(total, "function")).unwrap_or_default()}</span>
                <button class="link" disabled={current.is_none()} onclick={session.mover(Move::Overview)}>
                    {"Overview"}
                </button>
            </div>
            if total == Some(0) && scope.is_complete {
                <p class="empty" role="status">{scope.why_empty()}</p>
            }
            <div
                id="functions"
                class="viewport"
                role="listbox"
                tabindex="0"
                aria-label="Kernels"
                aria-activedescendant={active_id}
                ref={scroller.viewport()}
                onscroll={scroller.onscroll()}
                {onkeydown}
            >
                {scroller.wrap(options)}
            </div>
        </>
    }
}

impl Scope {
    pub fn list(&self, sort: Column) -> FunctionList {
        FunctionList { arch: self.arch.clone(), filter: self.filter.clone(), sort }
    }

    fn why_empty(&self) -> String {
        match self.filter.trim() {
            "" => format!("The images for {} hold no function.", self.arch),
            filter => format!("No name for {} contains “{filter}”.", self.arch),
        }
    }
}

/// Asks for the row afresh, since Enter can come before the list has caught up with the typing.
fn open_row(session: &Session, list: FunctionList, row: u32) {
    let session = session.clone();
    spawn_local(async move {
        let window = session.client.ask(ListFunctions { list, rows: row..row + 1 }).await;
        if let Some(function) = window.ok().and_then(|mut window| window.rows.pop()) {
            session.go(Move::to_function(&function, false));
        }
    });
}

/// A function's name on one line, with its own name standing out from the rest.
pub fn name(function: &FunctionSummary) -> Html {
    html! {
        <span class="name" title={format!("{}{}", function.short_name, function.arguments)}>
            <b>{&function.short_name}</b>{&function.arguments}
        </span>
    }
}

/// Instances of a template differ only in their arguments, so this leaves those most of the line.
fn traits(function: &FunctionSummary) -> Html {
    html! {
        <>
            if !function.is_kernel {
                <i>{" device"}</i>
            }
            if function.stack.is_some_and(|bytes| bytes > 0) {
                <i class="tone-warning">{" stack"}</i>
            }
            if let Some(registers) = function.registers {
                <i>{format!(" {registers} regs")}</i>
            }
        </>
    }
}
