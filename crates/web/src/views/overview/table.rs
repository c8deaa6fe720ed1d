//! The sortable table of functions.

use cubinscope_api::words::{count, exact_bytes, percent};
use cubinscope_protocol::{Column, FunctionSummary, ListFunctions, setting};
use yew::prelude::*;

use super::export::ExportButton;
use crate::controls::{function_name, use_virtual_list};
use crate::state::{Move, Page, Scope, use_page};

const ROW_HEIGHT: u32 = 28;

/// Each with its name in links, and its heading.
const COLUMNS: [(Column, &str, &str); 7] = [
    (Column::Name, "name", "Name"),
    (Column::Registers, "registers", "Registers"),
    (Column::Shared, "shared", "Shared"),
    (Column::Stack, "stack", "Stack"),
    (Column::Spills, "spills", "Spills"),
    (Column::CodeBytes, "code", "Code"),
    (Column::Occupancy, "occupancy", "Occupancy"),
];

#[derive(PartialEq, Properties)]
pub struct FunctionTableProps {
    pub scope: Scope,
}

#[component]
pub fn FunctionTable(FunctionTableProps { scope }: &FunctionTableProps) -> Html {
    let page = use_page();
    let named = COLUMNS
        .into_iter()
        .find(|(_, name, _)| page.settings.get(setting::SORT).is_some_and(|sort| sort == name));
    let sort = named.map_or(Column::Registers, |(column, ..)| column);
    let is_reversed = page.is_on(setting::REVERSE);
    let list = scope.list(sort, is_reversed);
    let (scroller, window) = use_virtual_list(ROW_HEIGHT, scope.progress, |rows| ListFunctions {
        list: list.clone(),
        rows,
    });
    use_effect_with(list.clone(), {
        let scroller = scroller.clone();
        move |_| scroller.scroll_to(0)
    });
    let mut shown = window.iter().flat_map(|window| &window.answer.rows);
    let has_occupancy = shown.any(|function| function.occupancy.is_some());
    let columns =
        COLUMNS.into_iter().filter(|(column, ..)| has_occupancy || *column != Column::Occupancy);
    let headers = columns.map(|(column, name, label)| {
        let order =
            if (column == Column::Name) != is_reversed { "ascending" } else { "descending" };
        let page = page.clone();
        let onclick = move |_| {
            page.go(Move::set(setting::SORT, name));
            page.go(Move::switch(setting::REVERSE, sort == column && !is_reversed));
        };
        html! {
            <span role="columnheader" aria-sort={(sort == column).then_some(order)}>
                <button {onclick}>{label}</button>
            </span>
        }
    });
    let total = window.as_ref().map_or(0, |window| window.answer.total);
    let rows = window.iter().flat_map(|window| (window.answer.start..).zip(&window.answer.rows));
    html! {
        <section class={classes!("function-table", has_occupancy.then_some("has-occupancy"))}>
            <header>
                <h2>{format!("Functions for {}", scope.arch)}</h2>
                <ExportButton {list} is_ready={scope.is_complete} />
            </header>
            <div role="table" aria-label="Functions" aria-rowcount={(total + 1).to_string()}>
                <div role="row" class="head" aria-rowindex="1">{for headers}</div>
                <div role="rowgroup" class="viewport" ref={scroller.viewport()} onscroll={scroller.onscroll()}>
                    {scroller.wrap(rows.map(|(index, function)| row(index, function, has_occupancy, &page)))}
                </div>
            </div>
        </section>
    }
}

fn row(index: u32, function: &FunctionSummary, has_occupancy: bool, page: &Page) -> Html {
    let cell = |value: Option<u64>, format: fn(u64) -> String| {
        let class = (value.unwrap_or(0) == 0).then_some("muted");
        html! { <span role="cell" {class}>{value.map_or("–".to_owned(), format)}</span> }
    };
    html! {
        <div role="row" key={index} aria-rowindex={(index + 2).to_string()} onclick={page.go_on_event(Move::to_function(function, false))}>
            <span role="cell"><button>{function_name(function)}</button></span>
            {cell(function.registers.map(u64::from), count)}
            if let Some(dynamic) = function.dynamic_shared.filter(|&bytes| bytes > 0) {
                <span role="cell" class="two-parts">
                    {exact_bytes(function.shared.unwrap_or(0))}{" "}<small>{format!("+ {} dynamic", exact_bytes(dynamic))}</small>
                </span>
            } else {
                {cell(function.shared, exact_bytes)}
            }
            {cell(function.stack, exact_bytes)}
            if function.spills.is_none() && function.stack > Some(0) {
                <span role="cell" title="This toolkit does not mark spills, so any that there are lie in the stack">{"unknown"}</span>
            } else {
                {cell(function.spills, exact_bytes)}
            }
            {cell(function.code_bytes, exact_bytes)}
            if has_occupancy {
                <span role="cell">{function.occupancy.map_or("–".to_owned(), |(warps, most)| percent(warps.into(), most.into()))}</span>
            }
        </div>
    }
}
