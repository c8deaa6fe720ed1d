//! The tree of inlined calls, with what each costs.

use std::collections::HashMap;

use cubinscope_api::Cost;
use cubinscope_api::words::{count, counted};
use cubinscope_protocol::{InlinedRow, ListInlined, Pane, Position};
use yew::prelude::*;

use crate::state::{CurrentFunction, FunctionProps, Move, Page, use_page, use_query};

/// A call starts unfolded if it has one in so many of the instructions, or of the samples.
const UNFOLDED_SHARE: u64 = 4;
/// Deeper calls are not indented further.
const DEEPEST_INDENT: usize = 24;

type Measure = fn(&Cost) -> Option<u64>;

const MEASURES: [(&str, Measure); 3] = [
    ("Instructions", |cost| Some(cost.instructions)),
    ("Spills", |cost| cost.spills),
    ("Samples", |cost| cost.samples),
];

/// A measure that the function has some of.
struct Column {
    title: &'static str,
    measure: Measure,
    whole: u64,
}

#[component]
pub fn InlinedTab(FunctionProps { current }: &FunctionProps) -> Html {
    let page = use_page();
    let tree = use_query(Some(ListInlined { function: current.function() }));
    // Whether each row that the user clicked is unfolded.
    let chosen = use_state(HashMap::<usize, bool>::new);
    let Some(tree) = tree else { return html! {} };
    let calls = &tree.answer.calls;
    let columns = columns(calls);
    let leads_to_selection = leads_to_selection(calls, current);

    let (mut rows, mut folded_at) = (Vec::new(), u32::MAX);
    for (index, call) in calls.iter().enumerate() {
        if call.depth > folded_at {
            continue;
        }
        let is_large = |column: &Column| {
            (column.measure)(&call.total) >= Some(column.whole.div_ceil(UNFOLDED_SHARE))
        };
        let at_first = call.depth == 0 || leads_to_selection[index] || columns.iter().any(is_large);
        let is_unfolded = chosen.get(&index).copied().unwrap_or(at_first);
        folded_at = if is_unfolded { u32::MAX } else { call.depth };
        let chosen = chosen.clone();
        let onclick = move |_| {
            let mut all = (*chosen).clone();
            all.insert(index, !is_unfolded);
            chosen.set(all);
        };
        let has_callees = calls.get(index + 1).is_some_and(|next| next.depth > call.depth);
        let indent = "  ".repeat(DEEPEST_INDENT.min(call.depth as usize));
        rows.push(html! {
            <tr key={index} class={is_selected(call, current).then_some("selected")}>
                {for columns.iter().map(|column| cells(call, column))}
                <th scope="row">
                    <span aria-hidden="true">{indent}</span>
                    if has_callees {
                        <button aria-expanded={is_unfolded.to_string()} {onclick}>{&call.title}</button>
                    } else {
                        <span class="leaf">{&call.title}</span>
                    }
                    {call_site(call, current, &page)}
                </th>
            </tr>
        });
    }
    html! {
        <table class="inlined">
            <caption>
                {"Each call with all that is inlined into it, and what its own lines became."}
                if tree.answer.unlisted > 0 {
                    {format!(" Not listed: {}.", counted(tree.answer.unlisted, "smaller call"))}
                }
            </caption>
            <thead>
                <tr>
                    for column in &columns {
                        <th scope="col">{column.title}</th>
                        <th scope="col" class="own">{"Own"}</th>
                    }
                    <th scope="col">{"Function, and the line that calls it"}</th>
                </tr>
            </thead>
            <tbody>{for rows}</tbody>
        </table>
    }
}

fn columns(calls: &[InlinedRow]) -> Vec<Column> {
    let mut whole = Cost::default();
    for call in calls.iter().filter(|call| call.depth == 0) {
        whole += call.total;
    }
    let column = |(title, measure): (_, Measure)| {
        Some(Column { title, measure, whole: measure(&whole).filter(|&whole| whole > 0)? })
    };
    MEASURES.into_iter().filter_map(column).collect()
}

fn is_selected(call: &InlinedRow, current: &CurrentFunction) -> bool {
    let selection = current.selection();
    call.call.as_ref().is_some_and(|at| {
        (selection.file, selection.number_in(Pane::SOURCE)) == (Some(at.file), Some(at.line))
    })
}

/// For each call, whether it or one inside it is made on the selected line.
fn leads_to_selection(calls: &[InlinedRow], current: &CurrentFunction) -> Vec<bool> {
    let (mut leads, mut path) = (vec![false; calls.len()], Vec::new());
    for (index, call) in calls.iter().enumerate() {
        path.truncate(call.depth as usize);
        path.push(index);
        if is_selected(call, current) {
            for &caller in &path {
                leads[caller] = true;
            }
        }
    }
    leads
}

fn cells(call: &InlinedRow, Column { measure, whole, .. }: &Column) -> Html {
    let [total, own] = [call.total, call.own].map(|cost| measure(&cost).unwrap_or(0));
    let width = format!("{:.1}%", total as f64 * 100.0 / *whole as f64);
    let figure = |amount: u64| (amount > 0).then(|| count(amount));
    html! {
        <>
            <td class="total">
                <svg aria-hidden="true"><rect {width} height="100%" rx="2" /></svg>
                {figure(total)}
            </td>
            <td class="own muted">{figure(own)}</td>
        </>
    }
}

fn call_site(call: &InlinedRow, current: &CurrentFunction, page: &Page) -> Option<Html> {
    let at = call.call.as_ref()?;
    let file = current.details().files.get(at.file as usize)?;
    let position = Some(Position::line(at.line));
    let onclick = page.go_on_event(Move::Follow { file: Some(file.path.clone()), position });
    Some(html! { <button class="link" {onclick}>{format!("{}:{}", file.label, at.line)}</button> })
}
