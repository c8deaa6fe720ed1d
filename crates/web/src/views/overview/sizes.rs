//! Where the bytes go.

use cubinscope_api::words::{counted, size};
use cubinscope_protocol::{Grouping, ListSizes, Share, setting};
use yew::prelude::*;

use crate::controls::breakable;
use crate::state::{Move, Scope, use_growing_query, use_page};

#[derive(PartialEq, Properties)]
pub struct SizeChartProps {
    pub scope: Scope,
}

#[component]
pub fn SizeChart(SizeChartProps { scope }: &SizeChartProps) -> Html {
    let page = use_page();
    let overview = &page.overview;
    let groupings = [
        (Grouping::Architecture, "Architecture", overview.architectures.len() > 1),
        (Grouping::Member, "File", overview.members > 1),
        (Grouping::Template, "Template", true),
        (Grouping::Kernel, "Kernel", true),
    ];
    let groupings = groupings.into_iter().filter(|&(.., useful)| useful);
    let asked = page.setting::<String>(setting::SIZES).unwrap_or_default();
    let chosen = groupings.clone().find(|(_, label, _)| label.eq_ignore_ascii_case(&asked));
    let by = chosen.or(groupings.clone().next()).map_or(Grouping::Kernel, |(by, ..)| by);
    let sizes = use_growing_query(Some(ListSizes { by, arch: scope.arch }), scope.progress);
    let tabs = groupings.map(|(grouping, label, _)| {
        let onclick = page.go_on_event(Move::set(setting::SIZES, label.to_ascii_lowercase()));
        html! {
            <button class="chip" aria-pressed={(by == grouping).to_string()} {onclick}>
                {label}
            </button>
        }
    });
    html! {
        <section class="sizes">
            <header>
                <h2>{"Where the bytes go"}</h2>
                <div role="group" aria-label="Group sizes by">{for tabs}</div>
            </header>
            {for sizes.iter().map(|sizes| chart(&sizes.query, &sizes.answer))}
            if is_zipped(sizes.as_ref().map_or(&[], |sizes| &sizes.answer), overview.bytes) {
                <p class="muted">{"“Stored” is the size inside each library, before the archive was zipped."}</p>
            }
        </section>
    }
}

fn is_zipped(shares: &[Share], file_bytes: u64) -> bool {
    shares.iter().filter_map(|share| share.stored_bytes).sum::<u64>() > file_bytes
}

fn chart(query: &ListSizes, shares: &[Share]) -> Html {
    let by_image = matches!(query.by, Grouping::Architecture | Grouping::Member);
    let stored = |share: &Share| share.stored_bytes.unwrap_or(share.bytes);
    let total = shares.iter().map(stored).sum::<u64>().max(1);
    let widest = shares.iter().map(|share| share.bytes.max(stored(share))).max().unwrap_or(0);
    let width = |bytes: u64| format!("{}%", (bytes * 100).div_ceil(widest.max(1)));
    if widest == 0 {
        return html! { <p class="muted">{format!("No machine code is known for {}.", query.arch)}</p> };
    }
    html! {
        <div class="chart" tabindex="0" role="group" aria-label="Sizes">
            <table>
                <thead>
                    <tr>
                        <th scope="col">{if by_image { "Device code".to_owned() } else { format!("Code for {}", query.arch) }}</th>
                        <td class="bar" />
                        <th scope="col">{if by_image { "Stored" } else { "Size" }}</th>
                        <th scope="col">{"Share"}</th>
                        if by_image { <th scope="col">{"Unpacked"}</th> }
                        <td class="wide-only" />
                    </tr>
                </thead>
                <tbody>
                    for share in shares {
                        <tr>
                            <th scope="row" title={share.name.clone()}>{breakable(&share.name)}</th>
                            <td class="bar">
                                <svg aria-hidden="true">
                                    <rect class="unpacked" width={width(share.bytes)} height="100%" rx="2" />
                                    <rect width={width(stored(share))} height="100%" rx="2" />
                                </svg>
                            </td>
                            <td>{size(stored(share))}</td>
                            <td>{format!("{}%", (stored(share) * 100 + total / 2) / total)}</td>
                            if by_image { <td>{size(share.bytes)}</td> }
                            <td class="muted wide-only">{counted(share.count, if by_image { "image" } else { "function" })}</td>
                        </tr>
                    }
                </tbody>
            </table>
        </div>
    }
}
