//! The kernel run without a GPU: the form for its launch, its accesses, and the lanes of one.

mod lanes;

use cubinscope_api::words::{count, counted};
use cubinscope_protocol::{
    AccessRow, HeatChoice, Position, Predict, PredictionReport, PredictionStage, given_argument,
    setting, with_argument,
};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use crate::controls::{Field, prose, tone_class};
use crate::state::{Action, FunctionProps, Move, Page, use_growing_query, use_page};

const LAUNCH_SETTINGS: [&str; 4] =
    [setting::BLOCK, setting::GRID, setting::DYNAMIC_SHARED, setting::ARGUMENTS];

#[component]
pub fn PredictionTab(FunctionProps { current }: &FunctionProps) -> Html {
    let page = use_page();
    let launch = LAUNCH_SETTINGS.map(|name| page.settings.get(name).cloned());
    // A stop holds until the launch is changed.
    let stopped_launch = use_state_eq(|| None);
    let query = Predict {
        function: current.function(),
        file: current.selection().file,
        position: current.selection().position,
        stops: stopped_launch.as_ref() == Some(&launch),
    };
    // Each answer that got further brings the next question.
    let asked_after = use_state_eq(|| 0);
    let answered = use_growing_query(Some(query), *asked_after);
    let slices = answered.as_ref().and_then(|answered| match answered.answer.stage {
        PredictionStage::Running { slices, .. } => Some(slices),
        _ => None,
    });
    use_effect_with(slices, {
        let act = page.act.clone();
        move |&slices| match slices {
            Some(slices) => asked_after.set(slices),
            // The gutters were laid out before there were counts.
            None if *asked_after > 0 => {
                asked_after.set(0);
                act.emit(Action::Changed);
            }
            None => {}
        }
    });
    let Some(state) = answered.as_ref().map(|answered| &answered.answer) else { return html! {} };
    let set_stopped = |launch: Option<[Option<String>; 4]>| {
        let stopped_launch = stopped_launch.setter();
        move |_: MouseEvent| stopped_launch.set(launch.clone())
    };
    let report =
        if let PredictionStage::Ended(report) = &state.stage { Some(report) } else { None };
    html! {
        <div class="prediction">
            {form(&state.arguments, report, &page)}
            {match &state.stage {
                PredictionStage::Refused(reason) => html! { <p class="tone-error" role="alert">{prose(reason)}</p> },
                PredictionStage::Running { percent, .. } => html! {
                    <p class="running">
                        <progress aria-label="Running the kernel" value={percent.to_string()} max="100" />
                        <button class="button" onclick={set_stopped(Some(launch))}>{"Stop"}</button>
                    </p>
                },
                PredictionStage::Ended(report) => html! {
                    <div class="predicted">
                        <div>
                            <p role="status">
                                {&report.verdict}{" "}
                                if report.is_cancelled { <button class="link" onclick={set_stopped(None)}>{"Run again"}</button> }
                            </p>
                            {accesses(report, &page)}
                            {assumptions(&report.assumptions)}
                        </div>
                        <div>{for report.pictures.iter().map(lanes::picture)}</div>
                    </div>
                },
            }}
        </div>
    }
}

fn form(arguments: &[u32], report: Option<&PredictionReport>, page: &Page) -> Html {
    let field = |name: &'static str, label: &'static str, placeholder: Option<String>| {
        let onchange = page.act.reform(move |text| Action::Go(Move::Set(name.into(), text)));
        html! { <Field {label} value={page.settings.get(name).cloned()} {placeholder} is_number=true {onchange} /> }
    };
    let argument = |&index: &u32| {
        let settings = page.settings.clone();
        let onchange = page.act.reform(move |text: Option<String>| {
            let all = with_argument(&settings, index, text.as_deref());
            Action::Go(Move::Set(setting::ARGUMENTS.into(), all))
        });
        let value = given_argument(&page.settings, index).map(str::to_owned);
        let placeholder = Some("?".to_owned());
        html! { <Field key={index} label={format!("Argument {index}")} {value} {placeholder} is_number=true {onchange} /> }
    };
    let onheat = page.act.reform(|event: Event| {
        let chosen = event.target_unchecked_into::<HtmlSelectElement>().value();
        Action::Go(Move::set(setting::HEAT, chosen))
    });
    html! {
        <div class="fields" role="group" aria-label="Launch">
            {field(setting::BLOCK, "Block", report.map(|report| report.block.clone()))}
            {field(setting::GRID, "Grid", report.map(|report| report.grid.clone()))}
            {field(setting::DYNAMIC_SHARED, "Dynamic shared", None)}
            {for arguments.iter().map(argument)}
            if let Some(report) = report {
                <label class="field">
                    <span>{"In the gutter"}</span>
                    <select onchange={onheat}>
                        for HeatChoice { name, label, is_chosen } in &report.heats {
                            <option key={format!("{name} {is_chosen}")} value={name.clone()} selected={*is_chosen}>{label}</option>
                        }
                    </select>
                </label>
            }
        </div>
    }
}

fn accesses(report: &PredictionReport, page: &Page) -> Html {
    let row = |access: &AccessRow| {
        let select = Move::Follow { file: None, position: Some(Position::offset(access.offset)) };
        html! {
            <li>
                <button aria-current={access.is_drawn.then_some("true")} onclick={page.go_on_event(select)}>
                    <span>{&access.place}</span>{" "}
                    <code>{&access.mnemonic}</code>{" "}
                    <span class="muted">{&access.cost}</span>{" "}
                    <b class={tone_class(access.tone)} title="Times the ideal">{&access.ratio}</b>
                </button>
            </li>
        }
    };
    html! {
        <ul class="accesses" aria-label="Accesses, the most wasteful first">
            {for report.accesses.iter().map(row)}
            if report.accesses.is_empty() {
                <li class="muted">{"No access to global or shared memory ran."}</li>
            } else if report.unlisted > 0 {
                <li class="muted">{format!("and {} more", count(report.unlisted))}</li>
            }
        </ul>
    }
}

fn assumptions(sentences: &[String]) -> Html {
    html! {
        if !sentences.is_empty() {
            <details class="assumptions" open=true>
                <summary>{counted(sentences.len() as u32, "assumption")}</summary>
                <ul>for sentence in sentences { <li><p>{prose(sentence)}</p></li> }</ul>
            </details>
        }
    }
}
