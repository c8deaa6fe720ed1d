//! The control-flow graph, laid out.

use std::collections::{BTreeMap, BTreeSet};

use cubinscope_analysis::flow::Graph;
use cubinscope_api::words::counted;
use cubinscope_protocol::{
    Answers, DrawGraph, Edge, EdgeKind, FlowGraph, GraphPart, Node, NodeLine, Refusal,
};
use dagre::graph::GraphOptions;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};

use super::fold::{Group, fold};
use super::{line_of, quote, shorten};
use crate::Session;
use crate::panes::PaneRows;
use cubinscope_core::{Flow, Transfer};

const MOST_NODES: usize = 60;
const MOST_LINES: usize = 5;
const LONGEST_LINE: usize = 44;
/// Laying out takes time in proportion to the edges times the ranks that each one spans.
const MOST_EDGES: usize = 240;
const MARGIN: i32 = 24;

impl Answers<DrawGraph> for Session {
    fn answer(&self, DrawGraph { pane, part }: DrawGraph) -> Result<FlowGraph, Refusal> {
        let pane_rows = self.pane_rows(pane)?;
        let flow = pane_rows.view.function.flow();
        let groups = fold(
            flow.graph(),
            &part.unwrap_or(GraphPart { within: None, blocks: 0..u32::MAX }),
            MOST_NODES,
        );
        let mut nodes: Vec<_> = groups.iter().map(|group| self.node(&pane_rows, group)).collect();
        let mut edges = connect(flow, &groups);
        let blocks = groups.iter().map(|group| group.blocks.len() as u32).sum();
        let mut summary = counted(blocks, "block");
        if groups.iter().any(|group| group.folds.is_some()) {
            summary += ", some of them folded";
        }
        if edges.len() > MOST_EDGES {
            edges.sort_by_key(|&(from, to, _)| from.abs_diff(to));
            summary += &format!("; the {} longest edges are left out", edges.len() - MOST_EDGES);
            edges.truncate(MOST_EDGES);
        }
        if flow.unsure_rows().next().is_some() {
            summary += "; unsure, since some instructions are unknown or lead to unknown places";
        }
        // Every change of a setting asks again, and most change nothing here.
        let sizes: Vec<_> = nodes.iter().map(|node| node.size).collect();
        let layout = pane_rows
            .view
            .cache
            .flow
            .layout
            .get((sizes.clone(), edges.clone()), || Layout::of(&sizes, &edges));
        for (node, &corner) in nodes.iter_mut().zip(&layout.corners) {
            node.corner = corner;
        }
        let ends = nodes.iter().map(|node| [0, 1].map(|axis| node.corner[axis] + node.size[axis]));
        let points = layout.edges.iter().flat_map(|edge| edge.points.iter().copied());
        let size = ends
            .chain(points)
            .fold([0, 0], |size, [x, y]| [size[0].max(x + MARGIN), size[1].max(y + MARGIN)]);
        Ok(FlowGraph { summary, size, nodes, edges: layout.edges.clone() })
    }
}

impl Session {
    fn node(&self, pane_rows: &PaneRows, group: &Group) -> Node {
        let function = &pane_rows.view.function;
        let (graph, code) = (function.flow().graph(), function.code());
        let rows: Vec<_> =
            group.blocks.iter().flat_map(|&block| graph.blocks()[block].rows.clone()).collect();
        let start = graph.blocks()[group.first].rows.start;
        let (offset, loop_depth) = (code.offset_of(start), graph.loop_depth(start));
        let name = function.labels().at(start).map(|label| shorten(&label.name, LONGEST_LINE / 2));
        let name = name.unwrap_or_else(|| format!("{offset:04x}"));
        let blocks = counted(group.blocks.len() as u32, "block");
        let title = match (&group.folds, group.is_loop) {
            (Some(_), true) => format!("{name}: a loop of {blocks}"),
            (Some(_), false) => format!("{name}: {blocks}"),
            (None, _) => format!("{name}: {}", counted(rows.len() as u32, "instruction")),
        };
        let title = if loop_depth == 0 { title } else { format!("{title}, depth {loop_depth}") };
        let lines = self.lines(pane_rows, &rows);
        let letters =
            lines.iter().map(|line| line.text.chars().count()).chain([title.chars().count() + 2]);
        let width = (letters.max().unwrap_or(0) as f64 * Node::LETTER_WIDTH) as i32;
        let size = [width, (lines.len() as i32 + 1) * Node::LINE_HEIGHT]
            .map(|inner| inner + 2 * Node::MARGIN);
        let rows = pane_rows.runs(rows.iter().map(|&row| code.offset_of(row)));
        Node {
            corner: [0, 0],
            size,
            title,
            offset,
            loop_depth,
            lines,
            rows,
            folds: group.folds.clone(),
        }
    }

    /// The source lines of some rows, or without any their first and last instructions.
    fn lines(&self, pane_rows: &PaneRows, rows: &[usize]) -> Vec<NodeLine> {
        let places: BTreeSet<_> = rows.iter().filter_map(|&row| line_of(pane_rows, row)).collect();
        let places = Vec::from_iter(places);
        let line = |at: usize| match places.get(at) {
            Some(&place) => NodeLine {
                text: format!(
                    "{} {}",
                    place.line,
                    quote(self, &pane_rows.view, place, LONGEST_LINE)
                ),
                line: (Some(place.file) == pane_rows.file).then_some(place.line),
            },
            None => {
                let row = pane_rows.row_of(pane_rows.view.function.code().offset_of(rows[at]));
                let text = row.map(|row| pane_rows.text(row)).unwrap_or_default();
                NodeLine { text: shorten(text.trim(), LONGEST_LINE), line: None }
            }
        };
        match if places.is_empty() { rows.len() } else { places.len() } {
            count @ ..=MOST_LINES => (0..count).map(line).collect(),
            count => {
                let gap =
                    NodeLine { text: format!("… {} more", count + 1 - MOST_LINES), line: None };
                (0..MOST_LINES - 2).map(line).chain([gap, line(count - 1)]).collect()
            }
        }
    }
}

/// At most one edge from each group to each other.
fn connect(flow: &Flow, groups: &[Group]) -> Vec<(usize, usize, EdgeKind)> {
    let graph = flow.graph();
    let mut group_of = vec![None; graph.blocks().len()];
    for (index, group) in groups.iter().enumerate() {
        for &block in &group.blocks {
            group_of[block] = Some(index);
        }
    }
    let mut edges = BTreeMap::new();
    for (block, from) in graph.blocks().iter().zip(&group_of) {
        let &Some(from) = from else { continue };
        let last = block.rows.end - 1;
        let kind = |next: usize| match flow.transfer(last) {
            _ if closes_loop(graph, last, next) => EdgeKind::Back,
            Transfer::Jump(_)
                if block.successors.len() > 1 && graph.blocks()[next].rows.start != last + 1 =>
            {
                EdgeKind::Taken
            }
            _ => EdgeKind::Plain,
        };
        let call =
            block.callee.map(|callee| (graph.routines()[callee].blocks.start, EdgeKind::Call));
        for (next, kind) in block.successors.iter().map(|&next| (next, kind(next))).chain(call) {
            if let Some(to) = group_of[next].filter(|&to| to != from || groups[to].folds.is_none())
            {
                edges.entry((from, to)).or_insert(kind);
            }
        }
    }
    edges.into_iter().map(|((from, to), kind)| (from, to, kind)).collect()
}

fn closes_loop(graph: &Graph, row: usize, next: usize) -> bool {
    graph.loops_around(row).any(|around| graph.loops()[around].header == next)
}

/// All that a layout depends on: the sizes of the nodes, and the edges.
pub(super) type Shape = (Vec<[i32; 2]>, Vec<(usize, usize, EdgeKind)>);

pub(super) struct Layout {
    corners: Vec<[i32; 2]>,
    edges: Vec<Edge>,
}

impl Layout {
    fn of(sizes: &[[i32; 2]], edges: &[(usize, usize, EdgeKind)]) -> Self {
        let options = GraphOptions { directed: true, multigraph: true, compound: true };
        let mut graph = dagre::graph::Graph::with_options(options);
        for (index, &[width, height]) in sizes.iter().enumerate() {
            let label =
                NodeLabel { width: width.into(), height: height.into(), ..NodeLabel::default() };
            graph.set_node(index.to_string(), Some(label));
        }
        // A loop's way back is laid out as if it led down, so that its header is on top.
        let ends = |&(from, to, kind): &(usize, usize, EdgeKind)| match kind {
            EdgeKind::Back => (to.to_string(), from.to_string(), Some("back")),
            _ => (from.to_string(), to.to_string(), None),
        };
        for (from, to, name) in edges.iter().filter(|edge| edge.0 != edge.1).map(ends) {
            graph.set_edge(from, to, Some(EdgeLabel::default()), name);
        }
        let (marginx, marginy) = (MARGIN.into(), MARGIN.into());
        let spacing = LayoutOptions {
            nodesep: 44.0,
            edgesep: 14.0,
            ranksep: 30.0,
            marginx,
            marginy,
            ..LayoutOptions::default()
        };
        if !sizes.is_empty() {
            dagre::layout(&mut graph, Some(spacing));
        }
        let corner = |(index, size): (usize, &[i32; 2])| {
            let middle = graph.node(&index.to_string()).and_then(|node| node.x.zip(node.y));
            let (x, y) = middle.unwrap_or_default();
            [x as i32 - size[0] / 2, y as i32 - size[1] / 2]
        };
        let corners: Vec<_> = sizes.iter().enumerate().map(corner).collect();
        let route = |edge: &(usize, usize, EdgeKind)| {
            let ((from, to, name), kind) = (ends(edge), edge.2);
            let Some(label) = graph.edge(&from, &to, name) else {
                let ([x, y], [width, height]) = (corners[edge.0], sizes[edge.0]);
                let points = [(0, height - 8), (20, height - 8), (20, 8), (0, 8)];
                return Edge {
                    kind,
                    points: points.map(|(right, down)| [x + width + right, y + down]).into(),
                };
            };
            let mut points: Vec<_> =
                label.points.iter().map(|at| [at.x as i32, at.y as i32]).collect();
            if kind == EdgeKind::Back {
                points.reverse();
            }
            Edge { kind, points }
        };
        Self { edges: edges.iter().map(route).collect(), corners }
    }
}
