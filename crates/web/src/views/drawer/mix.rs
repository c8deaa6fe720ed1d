//! The kinds of instruction in the function, and in the selected line.

use cubinscope_api::words::count;
use cubinscope_protocol::{CountMix, MixPart, MnemonicCount, Pane};
use yew::prelude::*;

use crate::state::{FunctionProps, use_query};

#[component]
pub fn MixTab(FunctionProps { current }: &FunctionProps) -> Html {
    let position = current.selection().position.filter(|position| position.pane != Pane::SASS);
    let mix = use_query(Some(CountMix {
        function: current.function(),
        file: current.selection().file,
        position,
    }));
    let Some(mix) = mix else { return html! {} };
    let line = mix.query.position.map(|position| match position.pane {
        Pane::SOURCE => format!("Line {}", position.number),
        pane => format!(
            "{} line {}",
            current.pane(pane).map_or("", |pane| &pane.title),
            position.number
        ),
    });
    let total = mix.answer.iter().map(|part| part.count).sum();
    let widest = mix.answer.first().map_or(1, |part| part.count);
    html! {
        <table class="mix">
            <caption>{"Instructions in the code, however often each runs. Select a line to see its part."}</caption>
            <thead>
                <tr>
                    <th scope="col">{"Kind"}</th>
                    <td />
                    <th scope="col">{"Count"}</th>
                    <th scope="col">{"Share"}</th>
                    if let Some(line) = &line { <th scope="col">{line}</th> }
                    <th scope="col" class="mnemonics">{"Instructions"}</th>
                </tr>
            </thead>
            <tbody>{for mix.answer.iter().map(|part| row(part, total, widest, line.is_some()))}</tbody>
        </table>
    }
}

fn row(part: &MixPart, total: u32, widest: u32, has_selection: bool) -> Html {
    let width = |count: u32| format!("{}%", (u64::from(count) * 100).div_ceil(widest.into()));
    let share = match (u64::from(part.count) * 100 + u64::from(total) / 2) / u64::from(total) {
        0 => "<1%".to_owned(),
        percent => format!("{percent}%"),
    };
    html! {
        <tr class={format!("work-{}", part.work.class)}>
            <th scope="row">{&part.work.title}</th>
            <td class="bar">
                <svg aria-hidden="true">
                    <rect class={has_selection.then_some("unselected")} width={width(part.count)} height="100%" rx="2" />
                    <rect width={width(part.selected)} height="100%" rx="2" />
                </svg>
            </td>
            <td>{count(part.count)}</td>
            <td class="muted">{share}</td>
            if has_selection { <td><b>{(part.selected > 0).then(|| count(part.selected))}</b></td> }
            <td class="mnemonics">
                for MnemonicCount { mnemonic, count: times } in &part.mnemonics {
                    <span><code>{mnemonic}</code>{format!(" {}", count(*times))}</span>{" "}
                }
            </td>
        </tr>
    }
}
