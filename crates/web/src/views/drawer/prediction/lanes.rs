//! An access's lanes against the banks or the sectors. Lanes in one column of banks wait for each other.

use cubinscope_protocol::{AccessPicture, LaneMark, LanePlot};
use yew::prelude::*;

use crate::controls::{prose, tone_class};

const LANES: u32 = 32;

pub fn picture(picture: &AccessPicture) -> Html {
    html! {
        <div class="access-picture">
            <p>{prose(&picture.caption)}</p>
            <div class="lane-plots">{for picture.plots.iter().map(plot)}</div>
            if let Some(remedy) = &picture.remedy { <p><b>{"Fix: "}</b>{prose(remedy)}</p> }
        </div>
    }
}

/// Its units are bytes across and lanes down, stretched to any size.
fn plot(plot: &LanePlot) -> Html {
    let width = plot.columns * plot.column_bytes;
    let upright = |column: &u32| format!("M{} 0v{LANES}", column * plot.column_bytes);
    let columns: String = (1..plot.columns).map(|column| upright(&column)).collect();
    let groups = (0..LANES).step_by(plot.group.max(1) as usize).skip(1);
    let groups = groups.map(|lane| format!("M0 {lane}h{width}"));
    let borders: String = plot.gaps.iter().map(upright).chain(groups).collect();
    let mark = |LaneMark { lane, start, bytes, is_wasteful, meaning }: &LaneMark| {
        html! {
            <rect class={is_wasteful.then_some("wasteful")} x={start.to_string()} y={lane.to_string()} width={bytes.to_string()} height="1">
                <title>{meaning}</title>
            </rect>
        }
    };
    html! {
        <figure class="lane-plot">
            <figcaption class={tone_class(plot.tone)}>{&plot.title}</figcaption>
            <span class="down" aria-hidden="true">{"Lanes 0 to 31"}</span>
            <svg role="img" aria-label={plot.title.clone()} viewBox={format!("0 0 {width} {LANES}")} preserveAspectRatio="none">
                <path class="columns" d={columns} />
                <path class="borders" d={borders} />
                {for plot.marks.iter().map(mark)}
            </svg>
            <span class="across">{&plot.axis}</span>
        </figure>
    }
}
