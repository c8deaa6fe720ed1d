//! The filter and the list of kernels in the sidebar.

use std::cell::Cell;
use std::rc::Rc;

use cubinscope_api::words::{count, counted};
use cubinscope_protocol::{
    Column, FilterStatus, FindInList, FunctionId, FunctionSummary, HAS, KernelList, LACKS,
    ListFunctions, ListKernels, ListedFunction, Position, StepFilter,
};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::controls::{FilterBox, Scroller, breakable, prose, use_virtual_list};
use crate::state::{Action, Move, Page, Scope, use_growing_query, use_page};

/// That of an instance with a short difference. Most rows are taller.
const ROW_HEIGHT: u32 = 24;
/// How often a search of the instructions has the lists sorted again.
const LIST_UPDATES: u32 = 20;
const LIST_ID: &str = "functions";
const HINT: &str =
    "By name, by instruction (has:HMMA, has:atomic, no:fp64), or by an address (kernel+0x1a0)";

#[derive(PartialEq, Properties)]
pub struct FunctionPickerProps {
    pub scope: Scope,
    pub current: Option<FunctionId>,
    /// The user is done with the list, so the keys that follow are for the function.
    pub onleave: Callback<()>,
    /// Goes under the filter.
    pub children: Html,
}

#[component]
pub fn FunctionPicker(
    FunctionPickerProps { scope, current, onleave, children }: &FunctionPickerProps,
) -> Html {
    let page = use_page();
    let toggled = use_state_eq(Vec::<String>::new);
    let list = KernelList {
        arch: scope.arch,
        filter: scope.filter.clone(),
        toggled: (*toggled).clone(),
        current: *current,
    };
    let (scroller, window) = use_virtual_list(ROW_HEIGHT, scope.progress, |rows| ListKernels {
        list: list.clone(),
        rows,
    });
    let passing = ListFunctions { list: scope.list(Column::Name, false), rows: 0..0 };
    let passing = use_growing_query(Some(passing), scope.progress).map(|found| found.answer.total);
    let status = use_filter_status(scope);
    let active = use_active_row(&list, scope.progress, &scroller);

    let toggle = Callback::from(move |name: String| {
        let mut names: Vec<_> = toggled.iter().filter(|other| **other != name).cloned().collect();
        if names.len() == toggled.len() {
            names.push(name);
        }
        toggled.set(names);
    });
    let total = window.as_ref().map_or(0, |window| window.answer.total);
    let rows = window.iter().flat_map(|window| (window.answer.start..).zip(&window.answer.rows));
    let active_row =
        rows.clone().find(|(row, _)| *row == *active).map(|(_, listed)| listed.clone());
    let active_id = active_row.as_ref().map(|_| format!("function-{}", *active));
    let onkeydown = {
        let (scroller, active, page) = (scroller.clone(), active.clone(), page.clone());
        let (onleave, toggle) = (onleave.clone(), toggle.clone());
        Callback::from(move |event: KeyboardEvent| {
            let step = |rows: i32| {
                let row = active.saturating_add_signed(rows).min(total.saturating_sub(1));
                scroller.reveal(row..row + 1);
                active.set(row);
            };
            let is_folded = active_row.as_ref().and_then(|listed| listed.group?.is_folded);
            match (event.key().as_str(), &active_row) {
                ("ArrowDown", _) => step(1),
                ("ArrowUp", _) => step(-1),
                ("PageDown", _) => step(scroller.visible().len() as i32),
                ("PageUp", _) => step(-(scroller.visible().len() as i32)),
                // In the filter, these move through its text.
                (key @ ("ArrowRight" | "ArrowLeft"), Some(listed))
                    if list.filter.is_empty() && is_folded == Some(key == "ArrowRight") =>
                {
                    toggle.emit(listed.function.short_name.clone());
                }
                ("Enter", _) => {
                    onleave.emit(());
                    open_row(&page, list.clone(), *active);
                }
                ("Escape", _) if list.current.is_some() => onleave.emit(()),
                _ => return,
            }
            event.prevent_default();
        })
    };

    let options = rows.map(|(row, listed)| {
        let (set_active, onleave) = (active.setter(), onleave.clone());
        let (page, chosen) = (page.clone(), listed.clone());
        let onclick = move |_| {
            set_active.set(row);
            onleave.emit(());
            open(&page, &chosen);
        };
        html! {
            <div key={row} role="presentation">
                {heading(listed, &toggle)}
                <div
                    id={format!("function-{row}")}
                    class={classes!("function", listed.group.map(|_| "instance"), (row == *active).then_some("active"))}
                    title={format!("{}{}", listed.function.short_name, listed.function.arguments)}
                    role="option"
                    aria-selected={(Some(listed.function.id) == *current).to_string()}
                    aria-posinset={(row + 1).to_string()}
                    aria-setsize={total.to_string()}
                    {onclick}
                >
                    <b class={listed.group.map(|_| "unseen")}>{breakable(&listed.function.short_name)}</b>{" "}
                    <span class="traits"><span>{&listed.function.difference}</span>{traits(&listed.function)}</span>
                    if let Some(hit) = listed.hit.as_ref().filter(|hit| !hit.note.is_empty()) {
                        {" "}<span class="hit">{&hit.note}</span>
                    }
                </div>
            </div>
        }
    });
    html! {
        <>
            <FilterBox label="Filter kernels" hint={HINT} list={LIST_ID} active={active_id.clone()} onkeydown={&onkeydown} />
            {children.clone()}
            <div class="list-head">
                <span>{passing.map(|passing| counted(passing, "function"))}</span>
                <button class="link" disabled={current.is_none()} onclick={page.go_on_event(Move::Overview)}>{"Overview"}</button>
            </div>
            if let Some(message) = &status.message {
                <p class="empty" role="status">{prose(message)}</p>
            } else if status.done < status.total {
                <p class="empty" role="status">{format!("Searching: {} of {}", count(status.done), counted(status.total, "function"))}</p>
            } else if passing == Some(0) && scope.is_complete {
                <p class="empty" role="status">{prose(&why_empty(scope))}</p>
            }
            <div
                id={LIST_ID}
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

/// Has the worker read as much code as the filter needs, step by step, while the lists grow.
#[hook]
fn use_filter_status(scope: &Scope) -> Rc<FilterStatus> {
    let page = use_page();
    let status = use_state_eq(Rc::<FilterStatus>::default);
    let setter = status.setter();
    let query = StepFilter { arch: scope.arch, filter: scope.filter.clone() };
    use_effect_with((query, scope.progress, page.client.clone()), move |(query, ..)| {
        let stopped = Rc::new(Cell::new(false));
        let (stop, query) = (stopped.clone(), query.clone());
        spawn_local(async move {
            let mut listed = 0;
            while !stopped.get()
                && let Ok(status) = page.client.ask(query.clone()).await
                && !stopped.get()
            {
                let is_done = status.done == status.total;
                if status.done > listed + status.total / LIST_UPDATES
                    || is_done && status.done > listed
                {
                    listed = status.done;
                    page.act.emit(Action::Changed);
                }
                stopped.set(is_done);
                setter.set(Rc::new(status));
            }
        });
        move || stop.set(true)
    });
    (*status).clone()
}

/// The row that the arrow keys are on: the open function's, or after typing the best match.
#[hook]
fn use_active_row(list: &KernelList, progress: u32, scroller: &Scroller) -> UseStateHandle<u32> {
    let active = use_state_eq(|| 0);
    use_effect_with((list.arch, list.filter.clone()), {
        let (scroller, active) = (scroller.clone(), active.setter());
        move |_| {
            scroller.scroll_to(0);
            active.set(0);
        }
    });
    let found =
        use_growing_query(list.current.map(|_| FindInList { list: list.clone() }), progress);
    let row = found.filter(|found| found.query.list == *list).and_then(|found| found.answer);
    // Each function is followed once, and again when the index is whole or the filter is gone.
    let followed = use_mut_ref(|| None::<(_, bool)>);
    let occasion = Some((list.current, progress == u32::MAX));
    use_effect_with((row, occasion, list.filter.is_empty()), {
        let (scroller, active) = (scroller.clone(), active.setter());
        move |&(row, occasion, is_unfiltered)| {
            let was_cleared = followed.borrow().is_some_and(|(_, was)| is_unfiltered && !was);
            let is_new = followed.borrow().map(|(last, _)| last) != Some(occasion);
            if let Some(row) = row.filter(|_| is_new || was_cleared) {
                scroller.reveal(row..row + 1);
                active.set(row);
            }
            if row.is_some() || !is_new && !is_unfiltered {
                followed.replace(Some((occasion, is_unfiltered)));
            }
        }
    });
    active
}

/// Stands above a group's first row. Each row has the name too, for a screen reader.
fn heading(listed: &ListedFunction, toggle: &Callback<String>) -> Html {
    let Some(group) = listed.group.filter(|group| group.starts_here) else { return html! {} };
    let name = listed.function.short_name.clone();
    let onclick = group.is_folded.map(|_| toggle.reform(move |_| name.clone()));
    html! {
        <div class={classes!("template", onclick.is_some().then_some("foldable"))} aria-hidden="true" {onclick}>
            <strong>{breakable(&listed.function.short_name)}</strong>
            <span>{match group.is_folded {
                Some(true) => format!("all {} ▸", count(group.functions)),
                Some(false) => format!("{} ▾", count(group.functions)),
                None => count(group.functions),
            }}</span>
        </div>
    }
}

fn why_empty(scope: &Scope) -> String {
    match scope.filter.trim() {
        "" => format!("The images for {} hold no function.", scope.arch),
        filter
            if filter.split(' ').any(|word| word.starts_with(HAS) || word.starts_with(LACKS)) =>
        {
            format!("No function for {} passes this filter.", scope.arch)
        }
        filter => format!(
            "No name for {} contains “{filter}”. To search the instructions, type `{HAS}HMMA` or `{LACKS}fp64`.",
            scope.arch
        ),
    }
}

fn open(page: &Page, listed: &ListedFunction) {
    page.go(Move::to_function(&listed.function, false));
    if let Some(offset) = listed.hit.as_ref().and_then(|hit| hit.offset) {
        page.go(Move::Select { file: None, position: Some(Position::offset(offset)) });
    }
}

/// Asks for the row afresh, since Enter can come before the list has caught up with the typing.
fn open_row(page: &Page, list: KernelList, row: u32) {
    let page = page.clone();
    spawn_local(async move {
        let window = page.client.ask(ListKernels { list, rows: row..row + 1 }).await;
        if let Some(listed) = window.ok().and_then(|mut window| window.rows.pop()) {
            open(&page, &listed);
        }
    });
}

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
