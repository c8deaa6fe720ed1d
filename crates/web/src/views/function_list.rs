//! The filter and the list of kernels in the sidebar.

use cubinscope_api::words::counted;
use cubinscope_protocol::{Column, FunctionId, FunctionList, FunctionSummary, ListFunctions};
use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::controls::use_virtual_list;
use crate::state::{Move, Page, Scope, use_page};

const ROW_HEIGHT: u32 = 42;

#[derive(PartialEq, Properties)]
pub struct FunctionPickerProps {
    pub scope: Scope,
    pub current: Option<FunctionId>,
    pub onfilter: Callback<String>,
    /// The user chose a function, so the keys that follow are for it.
    pub onopen: Callback<()>,
    /// Goes under the filter.
    pub children: Html,
}

#[component]
pub fn FunctionPicker(props: &FunctionPickerProps) -> Html {
    let FunctionPickerProps { scope, current, onfilter, onopen, children } = props;
    let page = use_page();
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
        let (scroller, active, page) = (scroller.clone(), active.clone(), page.clone());
        let onopen = onopen.clone();
        Callback::from(move |event: KeyboardEvent| {
            let screenful = scroller.visible().len() as i32;
            let step = match event.key().as_str() {
                "ArrowDown" => 1,
                "ArrowUp" => -1,
                "PageDown" => screenful,
                "PageUp" => -screenful,
                "Enter" => {
                    onopen.emit(());
                    return open_row(&page, list.clone(), *active);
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
        let onopen = onopen.clone();
        let (active_setter, open) =
            (active.setter(), page.go_on_event(Move::to_function(function, false)));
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
                onclick={move |_| { active_setter.set(row); onopen.emit(()); open.emit(()) }}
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
            {children.clone()}
            <div class="list-head">
                <span>{total.map(|total| counted(total, "function")).unwrap_or_default()}</span>
                <button class="link" disabled={current.is_none()} onclick={page.go_on_event(Move::Overview)}>
                    {"Overview"}
                </button>
            </div>
            if total == Some(0) && scope.is_complete {
                <p class="empty" role="status">{why_empty(scope)}</p>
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

fn why_empty(scope: &Scope) -> String {
    match scope.filter.trim() {
        "" => format!("The images for {} hold no function.", scope.arch),
        filter => format!("No name for {} contains “{filter}”.", scope.arch),
    }
}

/// Asks for the row afresh, since Enter can come before the list has caught up with the typing.
fn open_row(page: &Page, list: FunctionList, row: u32) {
    let page = page.clone();
    spawn_local(async move {
        let window = page.client.ask(ListFunctions { list, rows: row..row + 1 }).await;
        if let Some(function) = window.ok().and_then(|mut window| window.rows.pop()) {
            page.go(Move::to_function(&function, false));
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
