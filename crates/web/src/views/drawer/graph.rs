//! The control-flow graph. Its blocks share the selection, and folded ones open in its place.

mod camera;

use std::fmt::Write;
use std::ops::Range;

use cubinscope_protocol::{DrawGraph, Edge, EdgeKind, GraphPart, Node, NodeLine, Pane, Position};
use yew::prelude::*;

use camera::Camera;

use crate::state::{CurrentFunction, FunctionProps, Move, Page, use_page, use_query};

const KINDS: [(EdgeKind, &str, &str); 4] = [
    (EdgeKind::Plain, "plain", "next"),
    (EdgeKind::Taken, "taken", "branch taken"),
    (EdgeKind::Back, "back", "next round"),
    (EdgeKind::Call, "call", "call"),
];

#[component]
pub fn ControlFlow(FunctionProps { current }: &FunctionProps) -> Html {
    // A new key forgets the opened parts, which belong to one function.
    let key = current.key();
    html! { <><GraphView {key} current={current.clone()} /></> }
}

#[component]
fn GraphView(FunctionProps { current }: &FunctionProps) -> Html {
    let page = use_page();
    let opened = use_state(Vec::<GraphPart>::new);
    let camera = Camera::clone(&use_memo((), |()| Camera::default()));
    let query = DrawGraph { pane: current.pane_id(Pane::SASS), part: opened.last().cloned() };
    let drawn = use_query(Some(query));
    let nodes = drawn.iter().flat_map(|drawn| &drawn.answer.nodes);
    let runs = current.selection().runs(Pane::SASS);
    let bounds = |node: &Node| (node.corner, node.size);

    let start = drawn.as_ref().map(|drawn| (drawn.answer.size, drawn.query.part.clone()));
    let selected: Vec<_> =
        nodes.clone().filter(|node| overlap(&node.rows, runs)).map(bounds).collect();
    use_effect_with((start.clone(), nodes.clone().next().map(bounds)), {
        let camera = camera.clone();
        move |(start, first)| {
            if let (Some((size, _)), Some(first)) = (start, first) {
                camera.start(*size, *first);
            }
        }
    });
    use_effect_with((start, selected), {
        let camera = camera.clone();
        move |(_, selected)| camera.reveal(selected)
    });
    use_effect_with((), {
        let camera = camera.clone();
        move |()| camera.listen_to_wheel()
    });

    let open = {
        let opened = opened.clone();
        Callback::from(move |part| opened.set(opened.iter().cloned().chain([part]).collect()))
    };
    let back = {
        let opened = opened.clone();
        move |_| opened.set(opened[..opened.len().saturating_sub(1)].to_vec())
    };
    let button = |label: &'static str, title: &'static str, action: fn(&Camera)| {
        let camera = camera.clone();
        html! { <button class="tool" {title} aria-label={title} onclick={move |_| action(&camera)}>{label}</button> }
    };
    let edges = drawn.iter().flat_map(|drawn| &drawn.answer.edges);
    let kinds = KINDS.iter().filter(|(kind, ..)| edges.clone().any(|edge| edge.kind == *kind));
    html! {
        <div class="graph">
            <div class="graph-tools">
                if !opened.is_empty() {
                    <button class="tool" onclick={back}>{"← Fold"}</button>
                }
                <span class="muted">{drawn.as_ref().map(|drawn| &drawn.answer.summary)}</span>
                <p class="legend">for (_, class, words) in kinds { <span class={*class}>{*words}</span> }</p>
                {button("−", "Zoom out", |camera| camera.zoom_middle(0.8))}
                {button("+", "Zoom in", |camera| camera.zoom_middle(1.25))}
                {button("Fit", "Fit the whole graph", Camera::fit)}
            </div>
            <svg
                ref={camera.frame()}
                role="group"
                aria-label="Blocks. Drag or use the arrow keys to pan; scroll or use + and - to zoom."
                tabindex="0"
                onpointerdown={camera.handler(Camera::press)}
                onpointermove={camera.handler(Camera::drag)}
                onkeydown={camera.handler(Camera::key)}
            >
                <g ref={camera.scene()}>
                    {for edges.clone().map(edge)}
                    {for nodes.map(|found| node(found, overlap(&found.rows, runs), current, &page, &open))}
                </g>
            </svg>
        </div>
    }
}

fn overlap(rows: &[Range<u32>], runs: &[Range<u32>]) -> bool {
    rows.iter().any(|rows| {
        runs.get(runs.partition_point(|run| run.end <= rows.start))
            .is_some_and(|run| run.start < rows.end)
    })
}

/// A curve that rounds off each corner, and a head.
fn edge(Edge { kind, points }: &Edge) -> Html {
    let [[first_x, first_y], .., [last_x, last_y]] = points[..] else { return html! {} };
    let mut path = format!("M{first_x} {first_y}");
    for corner in points.windows(3) {
        let [[x, y], before, after] = [corner[1], corner[0], corner[2]];
        let near =
            |[other_x, other_y]: [i32; 2]| format!("{} {}", (x + other_x) / 2, (y + other_y) / 2);
        let _ = write!(path, "L{}Q{x} {y} {}", near(before), near(after));
    }
    let [from_x, from_y] = points[points.len() - 2];
    let angle = f64::from(last_y - from_y).atan2(f64::from(last_x - from_x)).to_degrees() as i32;
    let class = KINDS.iter().find(|(other, ..)| other == kind).map(|(_, class, _)| *class);
    html! {
        <g class={classes!("edge", class)}>
            <path d={format!("{path}L{last_x} {last_y}")} />
            <polygon points="0,0 -8,-3.5 -8,3.5" transform={format!("translate({last_x} {last_y}) rotate({angle})")} />
        </g>
    }
}

fn node(
    node: &Node,
    is_selected: bool,
    current: &CurrentFunction,
    page: &Page,
    open: &Callback<GraphPart>,
) -> Html {
    let select = |pane, number| {
        page.go_on_event(Move::Select {
            file: current.path(),
            position: Some(Position { pane, number }),
        })
    };
    let activate = match node.folds.clone() {
        Some(part) => open.reform(move |()| part.clone()),
        None => select(Pane::SASS, node.offset),
    };
    let onkeydown = {
        let activate = activate.clone();
        move |event: KeyboardEvent| {
            if matches!(event.key().as_str(), "Enter" | " ") {
                activate.emit(());
            }
        }
    };
    let baseline = |line: usize| (Node::MARGIN + 12 + line as i32 * Node::LINE_HEIGHT).to_string();
    let lines = node.lines.iter().zip(1..).map(|(NodeLine { text, line }, at)| {
        let onclick = line.filter(|_| node.folds.is_none()).map(|line| {
            select(Pane::SOURCE, line).reform(|event: MouseEvent| event.stop_propagation())
        });
        html! { <text class={onclick.as_ref().map(|_| "line")} x={Node::MARGIN.to_string()} y={baseline(at)} {onclick}>{text}</text> }
    });
    let depth = (node.loop_depth > 0).then(|| format!("depth-{}", node.loop_depth.min(3)));
    html! {
        <g
            class={classes!("node", depth, node.folds.as_ref().map(|_| "folded"))}
            transform={format!("translate({} {})", node.corner[0], node.corner[1])}
            role="button"
            tabindex="0"
            aria-current={is_selected.then_some("true")}
            onclick={activate.reform(drop)}
            {onkeydown}
        >
            <rect width={node.size[0].to_string()} height={node.size[1].to_string()} rx="5" />
            <text class="title" x={Node::MARGIN.to_string()} y={baseline(0)}>
                {node.folds.as_ref().map(|_| "+ ")}{&node.title}
            </text>
            {for lines}
        </g>
    }
}
