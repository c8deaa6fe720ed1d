//! How a finding looks, wherever it is listed.

use cubinscope_api::words::{counted, file_name};
use cubinscope_api::{Finding, Location, Severity, Unchecked};
use yew::prelude::*;

use crate::controls::format::prose;

/// Its kind, coloured by how much it matters.
pub fn finding_tag(finding: &Finding) -> Html {
    let meaning = match finding.severity {
        Severity::Error => "It does not run",
        Severity::Major => "It costs time in a loop, or throughout",
        Severity::Minor => "It costs time once",
        Severity::Note => "It costs no time",
    };
    html! { <span class={classes!("tag", finding.severity.name())} title={meaning}>{finding.code.title()}</span> }
}

/// The cause, then `places`, then the fix.
pub fn finding_entry(finding: &Finding, places: Html) -> Html {
    html! {
        <li class="finding">
            {finding_tag(finding)}
            <div>
                <p>{prose(&finding.message)}</p>
                {places}
                <p><b>{"Fix: "}</b>{prose(&finding.fix)}</p>
            </div>
        </li>
    }
}

pub fn location_name(location: &Location) -> String {
    format!("{}:{}", file_name(&location.file), location.line)
}

/// What an answer does not cover.
pub fn unchecked_list(title: &str, unchecked: &[Unchecked]) -> Html {
    const OPEN_AT_MOST: usize = 3;
    html! {
        if !unchecked.is_empty() {
            <details class="caution unchecked" open={unchecked.len() <= OPEN_AT_MOST}>
                <summary><span role="alert">{format!("{title}: {}", counted(unchecked.len() as u32, "part"))}</span></summary>
                <ul tabindex="0">
                    for part in unchecked { <li>{prose(&part.message())}</li> }
                </ul>
            </details>
        }
    }
}
