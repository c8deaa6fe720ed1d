//! Occupancy against one figure, as steps.

use cubinscope_api::words::percent;
use yew::prelude::*;

pub struct Plot<'a> {
    pub title: &'static str,
    /// The last value of each step, and its warps.
    pub points: &'a [(u32, u32)],
    pub current: u64,
    pub warps: u32,
    pub max_warps: u32,
    pub format: fn(u64) -> String,
    /// Gets the last value of the step that was clicked.
    pub onpick: Callback<u32>,
}

impl Plot<'_> {
    /// Lengths are percentages, so the plot fills any box and its text keeps its size.
    pub fn view(&self) -> Html {
        let end = self.points.last().map_or(1, |&(value, _)| u64::from(value).max(1));
        let across = |value: u64| length(value.min(end), end);
        let height = |warps: u32| length(warps.into(), self.max_warps.into());
        let down = |warps: u32| height(self.max_warps.saturating_sub(warps));
        let starts = std::iter::once(0).chain(self.points.iter().map(|&(value, _)| value));
        let steps = starts.zip(self.points).map(|(start, &(value, warps))| {
            let (x, width) = (across(start.into()), across((value - start).into()));
            let hint = format!("Up to {}: {}", (self.format)(value.into()), self.share(warps));
            html! {
                <g class="step" onclick={self.onpick.reform(move |_| value)}>
                    <title>{hint}</title>
                    <rect class="reach" x={x.clone()} width={width.clone()} height="100%" />
                    <rect x={x.clone()} y={down(warps)} {width} height={height(warps)} />
                    <line x1={x} x2={across(value.into())} y1={down(warps)} y2={down(warps)} />
                </g>
            }
        });
        let (x, now) = (across(self.current), (self.format)(self.current));
        let label = format!(
            "Occupancy against {}: {} at {now}",
            self.title.to_lowercase(),
            self.share(self.warps)
        );
        html! {
            <figure class="plot">
                <figcaption>{self.title}{" "}<b>{now}</b></figcaption>
                <div class="up" aria-hidden="true"><span>{"100%"}</span><span>{"50%"}</span><span>{"0"}</span></div>
                <svg role="img" aria-label={label}>
                    for y in ["0%", "25%", "50%", "75%", "100%"] { <line class="rule" x2="100%" y1={y} y2={y} /> }
                    {for steps}
                    <line class="current" x1={x.clone()} x2={x.clone()} y1={down(self.warps)} y2="100%" />
                    <circle class="current" cx={x} cy={down(self.warps)} r="4.5" />
                </svg>
                <div class="along" aria-hidden="true">
                    for value in [0, end.div_ceil(2), end] { <span>{(self.format)(value)}</span> }
                </div>
            </figure>
        }
    }

    fn share(&self, warps: u32) -> String {
        percent(warps.into(), self.max_warps.into())
    }
}

/// In whole numbers, since printing a float would add much to the page's size.
fn length(part: u64, whole: u64) -> String {
    let hundredths = part * 10_000 / whole.max(1);
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}
