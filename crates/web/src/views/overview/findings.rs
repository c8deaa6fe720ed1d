//! The worst findings of an architecture.

use cubinscope_api::FindingCode;
use cubinscope_api::words::{count, counted, file_name};
use cubinscope_protocol::{Position, Sweep, SweepProgress, SweptFinding, Tab, setting};
use yew::prelude::*;

use crate::controls::{breakable, finding_tag, function_name, location_name, unchecked_list};
use crate::state::{Move, Page, Scope, use_growing_query, use_page};

const SHOWN_AT_FIRST: u32 = 5;
const SHOWN_AT_MOST: u32 = 200;

#[derive(PartialEq, Properties)]
pub struct WorstFindingsProps {
    pub scope: Scope,
}

#[component]
pub fn WorstFindings(WorstFindingsProps { scope }: &WorstFindingsProps) -> Html {
    let page = use_page();
    let is_asked_for = use_state_eq(|| false);
    let code = FindingCode::ALL
        .into_iter()
        .find(|code| page.settings.get(setting::FINDING).is_some_and(|name| name == code.name()));
    let most = use_state_eq(|| SHOWN_AT_FIRST);
    // Each answer that got further brings the next question.
    let checked = use_state_eq(|| 0);
    let query = Sweep { arch: scope.arch, is_asked_for: *is_asked_for, code, most: *most };
    let is_wanted = scope.is_complete && !scope.arch.is_ptx;
    let answered = use_growing_query(is_wanted.then_some(query), *checked);
    use_effect_with(answered.as_ref().map_or(0, |found| found.answer.done), move |&done| {
        checked.set(done)
    });
    let Some(answered) = answered.filter(|found| is_wanted && found.query.arch == scope.arch)
    else {
        return html! {};
    };
    let sweep = &answered.answer;
    // It may have been chosen for another architecture.
    let absent = code.filter(|&code| sweep.counts.iter().all(|it| it.code != code));
    let more = if *most == SHOWN_AT_FIRST { SHOWN_AT_MOST } else { SHOWN_AT_FIRST };
    html! {
        <section class="worst-findings">
            <header>
                <h2>{"Findings"}</h2>
                <div role="group" aria-label="Show findings of one kind">
                    for it in &sweep.counts { {chip(it.code, it.count, code, &page)} }
                    {absent.map(|absent| chip(absent, 0, code, &page))}
                </div>
                {state(sweep, &is_asked_for)}
            </header>
            {unchecked_list("Not checked", &sweep.unchecked)}
            <ul aria-label="Findings, the most severe first">
                for it in &sweep.worst { {row(it, &page)} }
            </ul>
            if sweep.rows > SHOWN_AT_FIRST {
                <button class="link" onclick={let most = most.setter(); move |_| most.set(more)}>
                    {format!("Show {} {}", if more < sweep.rows { "the worst" } else { "all" }, count(more.min(sweep.rows)))}
                </button>
            }
        </section>
    }
}

fn chip(kind: FindingCode, number: u32, chosen: Option<FindingCode>, page: &Page) -> Html {
    let is_chosen = chosen == Some(kind);
    let change = if is_chosen {
        Move::unset(setting::FINDING)
    } else {
        Move::set(setting::FINDING, kind.name())
    };
    html! {
        <button class="chip" aria-pressed={is_chosen.to_string()} onclick={page.go_on_event(change)}>
            {format!("{} {}", kind.title(), count(number))}
        </button>
    }
}

fn state(sweep: &SweepProgress, is_asked_for: &UseStateHandle<bool>) -> Html {
    let (go_on, is_asked_for) = (sweep.is_waiting, is_asked_for.clone());
    let can_stop = *is_asked_for;
    let onclick = move |_| is_asked_for.set(go_on);
    html! {
        if sweep.is_waiting {
            <button class="button" {onclick}>{format!("Check {}", counted(sweep.total - sweep.done, "function"))}</button>
        } else if sweep.done < sweep.total {
            <progress aria-label="Checking functions" value={sweep.done.to_string()} max={sweep.total.to_string()} />
            if can_stop { <button class="button" {onclick}>{"Stop"}</button> }
        } else if sweep.counts.is_empty() && !sweep.unchecked.is_empty() {
            <span class="muted">{"None in what could be checked."}</span>
        } else if sweep.counts.is_empty() {
            <span class="muted">{format!("None in {}.", counted(sweep.total, "function"))}</span>
        }
    }
}

fn row(SweptFinding { finding: found, function, instances }: &SweptFinding, page: &Page) -> Html {
    let location = found.source.first();
    let moves = [
        Move::to_function(function, false),
        Move::Select {
            file: location.map(|location| location.file.clone()),
            position: location.map(|location| Position::line(location.line)),
        },
        Move::open_tab(Tab::Findings),
    ];
    let whole = file_name(found.member.as_deref().unwrap_or(&page.overview.name)).to_owned();
    let page = page.clone();
    html! {
        <li>
            <button onclick={move |_| for step in &moves { page.go(step.clone()); }}>
                {finding_tag(found)}
                <span class="where" title={found.demangled.clone()}>
                    if found.function.is_empty() {
                        <b>{whole}</b>
                    } else {
                        if *instances == 1 && function.difference == function.arguments {
                            <b>{breakable(&function.short_name)}</b>
                        } else {
                            {function_name(function)}
                        }
                        <span class="muted">
                            {location.map(|location| format!(" {}", location_name(location)))}
                            if *instances > 1 { <i>{format!(" and {} more", count(instances - 1))}</i> }
                        </span>
                    }
                </span>
                <span class="why">{found.message.replace('`', "")}</span>
            </button>
        </li>
    }
}
