//! The searchable table of a launch's metrics.

use cubinscope_api::words::{count, counted};
use cubinscope_protocol::{ListMetrics, MetricRow, setting};
use yew::prelude::*;

use super::LaunchProps;
use super::notes;
use crate::controls::FilterBox;
use crate::state::{use_page, use_query};

/// A full set has thousands.
const FIRST_ROWS: u32 = 200;

#[component]
pub fn MetricTable(&LaunchProps { function }: &LaunchProps) -> Html {
    let search = use_page().setting(setting::METRIC).unwrap_or_default();
    let most = use_state_eq(|| FIRST_ROWS);
    let listed = use_query(Some(ListMetrics { function, search, most: *most }));
    let Some(listed) = listed else { return html! {} };
    let metrics = &listed.answer;
    html! {
        <div class="metrics">
            <div class="metric-search">
                <FilterBox name={setting::METRIC} label="Search the metrics" placeholder="Search, by nvprof's names too" />
                <span class="muted" role="status">{counted(metrics.total, "metric")}</span>
            </div>
            {notes(&metrics.nvprof)}
            if !metrics.rows.is_empty() {
                <table aria-label="Metrics">
                    <thead><tr><th scope="col">{"Metric"}</th><th scope="col">{"Value"}</th><th scope="col">{"Unit"}</th></tr></thead>
                    <tbody>
                        for MetricRow { name, label, value, unit } in &metrics.rows {
                            <tr>
                                <th scope="row"><code>{name}</code>{" "}<span class="muted">{label}</span></th>
                                <td>{value}</td>
                                <td class="muted">{unit}</td>
                            </tr>
                        }
                    </tbody>
                </table>
            }
            if metrics.total as usize > metrics.rows.len() {
                <button class="button" onclick={move |_| most.set(u32::MAX)}>{format!("Show all {}", count(metrics.total))}</button>
            }
        </div>
    }
}
