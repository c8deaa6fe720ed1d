//! Folds a graph until it is small enough to lay out and to read: first its loops, then runs of blocks.

use std::collections::BTreeMap;

use cubinscope_analysis::flow::Graph;
use cubinscope_protocol::GraphPart;

/// The blocks of one node.
pub struct Group {
    /// In order.
    pub blocks: Vec<usize>,
    /// The block that stands for it: a loop's header, or else the first.
    pub first: usize,
    /// `None` for one block.
    pub folds: Option<GraphPart>,
    pub is_loop: bool,
}

/// Gives at most `most` groups.
pub fn fold(graph: &Graph, part: &GraphPart, most: usize) -> Vec<Group> {
    let within = part.within.map(|index| index as usize);
    let Some(outer_depth) = within.map_or(Some(0), |index| Some(graph.loops().get(index)?.depth))
    else {
        return Vec::new();
    };
    let (own, children) = (loops_at(graph, outer_depth), loops_at(graph, outer_depth + 1));
    let around =
        |loops: &[Option<usize>], block: usize| loops[graph.blocks()[block].innermost_loop?];
    let anchor = |loops: &[Option<usize>], block: usize| {
        around(loops, block).map_or(block, |found| graph.loops()[found].header)
    };
    let members: Vec<_> = (0..graph.blocks().len())
        .filter(|&block| !graph.blocks()[block].is_padding && around(&own, block) == within)
        .filter(|&block| part.blocks.contains(&(anchor(&children, block) as u32)))
        .collect();
    let groups = |depth: u32| -> Vec<Group> {
        let (loops, mut groups) = (loops_at(graph, depth + 1), BTreeMap::<_, Vec<_>>::new());
        for &block in &members {
            groups.entry(anchor(&loops, block)).or_default().push(block);
        }
        let group = |(first, blocks): (usize, Vec<usize>)| {
            let folded = around(&loops, first).filter(|_| blocks.len() > 1);
            let folds =
                folded.map(|index| GraphPart { within: Some(index as u32), blocks: 0..u32::MAX });
            Group { blocks, first, is_loop: folds.is_some(), folds }
        };
        groups.into_iter().map(group).collect()
    };
    let mut shown = groups(outer_depth);
    if shown.len() > most {
        return runs(shown, part.within, most);
    }
    for depth in outer_depth + 1.. {
        let deeper = groups(depth);
        if deeper.len() > most || shown.len() == members.len() {
            break;
        }
        shown = deeper;
    }
    shown
}

/// For each loop, the one of this depth that is it or lies around it.
fn loops_at(graph: &Graph, depth: u32) -> Vec<Option<usize>> {
    let mut found = Vec::with_capacity(graph.loops().len());
    for (index, inner) in graph.loops().iter().enumerate() {
        found.push(if inner.depth == depth {
            Some(index)
        } else {
            inner.parent.and_then(|up| found[up])
        });
    }
    found
}

fn runs(groups: Vec<Group>, within: Option<u32>, most: usize) -> Vec<Group> {
    // Few long runs take fewer clicks to get through than many short ones.
    let length = groups.len().div_ceil(most).max(most / 2);
    let run = |run: &[Group]| {
        let mut blocks: Vec<_> = run.iter().flat_map(|group| &group.blocks).copied().collect();
        blocks.sort_unstable();
        let (first, last) = (run[0].first, run[run.len() - 1].first);
        let folds = Some(GraphPart { within, blocks: first as u32..last as u32 + 1 });
        Group { blocks, first, folds, is_loop: false }
    };
    groups.chunks(length).map(run).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use cubinscope_core::{Input, Workspace};

    #[test]
    fn opening_every_folded_node_shows_each_block_once() {
        let cubin = include_bytes!("../../../../tests/fixtures/cubins/tour.sm_90.debug.cubin");
        let input = Input { name: "tour.cubin".into(), data: Arc::new(cubin.to_vec()) };
        let (workspace, mut folded_loops) = (Workspace::open(vec![input]).unwrap(), 0);
        for function in 0..workspace.module(0).unwrap().names().count() {
            let function = workspace.function(0, function).unwrap();
            let graph = function.flow().graph();
            let mut pending = vec![GraphPart { within: None, blocks: 0..u32::MAX }];
            let mut times_shown: Vec<_> =
                graph.blocks().iter().map(|block| usize::from(block.is_padding)).collect();
            while let Some(part) = pending.pop() {
                let groups = fold(graph, &part, 4);
                assert!(groups.len() <= 4);
                for group in groups {
                    folded_loops += usize::from(group.is_loop);
                    times_shown[group.first] += usize::from(group.folds.is_none());
                    pending.extend(group.folds);
                }
            }
            assert!(times_shown.iter().all(|&times| times == 1), "{}", function.name());
        }
        assert!(folded_loops > 0);
    }
}
