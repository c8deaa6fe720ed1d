//! The sortable table of functions.

use cubinscope_api::words::{count, exact_bytes};
use cubinscope_protocol::{Column, FunctionSummary, ListFunctions};
use yew::prelude::*;

use super::export::ExportButton;
use crate::controls::use_virtual_list;
use crate::state::{Move, Page, Scope, use_page};
use crate::views::function_list;

const ROW_HEIGHT: u32 = 28;

const COLUMNS: [(Column, &str); 6] = [
    (Column::Name, "Name"),
    (Column::Registers, "Registers"),
    (Column::Shared, "Shared"),
    (Column::Stack, "Stack"),
    (Column::Spills, "Spills"),
    (Column::CodeBytes, "Code"),
];

#[derive(PartialEq, Properties)]
pub struct FunctionTableProps {
    pub scope: Scope,
}

#[component]
pub fn FunctionTable(FunctionTableProps { scope }: &FunctionTableProps) -> Html {
    let page = use_page();
    let sort = use_state_eq(|| Column::Registers);
    let list = scope.list(*sort);
    let (scroller, window) = use_virtual_list(ROW_HEIGHT, scope.progress, |rows| ListFunctions {
        list: list.clone(),
        rows,
    });
    use_effect_with(list, {
        let scroller = scroller.clone();
        move |_| scroller.scroll_to(0)
    });
    let headers = COLUMNS.into_iter().map(|(column, label)| {
        let order = if column == Column::Name { "ascending" } else { "descending" };
        let sort = sort.clone();
        html! {
            <span role="columnheader" aria-sort={(*sort == column).then_some(order)}>
                <button onclick={move |_| sort.set(column)}>{label}</button>
            </span>
        }
    });
    let total = window.as_ref().map_or(0, |window| window.answer.total);
    let rows = window.iter().flat_map(|window| (window.answer.start..).zip(&window.answer.rows));
    html! {
        <section class="function-table">
            <header>
                <h2>{format!("Functions for {}", scope.arch)}</h2>
                <ExportButton scope={scope.clone()} />
            </header>
            <div role="table" aria-label="Functions" aria-rowcount={(total + 1).to_string()}>
                <div role="row" class="head" aria-rowindex="1">{for headers}</div>
                <div role="rowgroup" class="viewport" ref={scroller.viewport()} onscroll={scroller.onscroll()}>
                    {scroller.wrap(rows.map(|(index, function)| row(index, function, &page)))}
                </div>
            </div>
        </section>
    }
}

fn row(index: u32, function: &FunctionSummary, page: &Page) -> Html {
    let cell = |value: Option<u64>, format: fn(u64) -> String| {
        let class = (value.unwrap_or(0) == 0).then_some("muted");
        html! { <span role="cell" {class}>{value.map_or("–".to_owned(), format)}</span> }
    };
    html! {
        <div role="row" key={index} aria-rowindex={(index + 2).to_string()} onclick={page.go_on_event(Move::to_function(function, false))}>
            <span role="cell"><button>{function_list::name(function)}</button></span>
            {cell(function.registers.map(u64::from), count)}
            {cell(function.shared, exact_bytes)}
            {cell(function.stack, exact_bytes)}
            {cell(function.spills, exact_bytes)}
            {cell(function.code_bytes, exact_bytes)}
        </div>
    }
}
