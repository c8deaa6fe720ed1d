//! Which lines of a file lie in a device function, as far as a line table shows.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::{FrameRef, Function};

/// The lines of one function, from the first that has code to the last.
#[derive(Clone)]
pub(super) struct Extent {
    /// Mangled. `-G` does not name what it inlines, and neither do old toolkits.
    pub function: Option<String>,
    pub is_kernel: bool,
    pub lines: RangeInclusive<u32>,
}

/// The extents in `path` of a function and of what was inlined into it. `chains` are those of its
/// code in order, each innermost first.
pub(super) fn find<'a>(
    path: &str,
    function: &Function,
    callee: Option<&str>,
    chains: &[&[FrameRef<'a>]],
) -> Vec<Extent> {
    let outermost = || chains.iter().filter_map(|chain| chain.last());
    let Some(entry) = outermost().next() else { return Vec::new() };
    // Unoptimised code is in the order of its source, so it ends on its closing brace.
    let last =
        outermost().next_back().filter(|last| last.file == entry.file && last.line >= entry.line);
    let end =
        last.filter(|_| function.module().is_debug_build()).map_or(u32::MAX, |last| last.line);
    let is_own =
        |frame: &FrameRef| frame.file == entry.file && (entry.line..=end).contains(&frame.line);

    #[derive(PartialEq, Eq, Hash)]
    enum Owner<'a> {
        Function,
        /// Inlined at this file and line.
        Inlined(&'a str, u32, Option<&'a str>),
        /// Inlined without a chain, after this many rows of the function's own.
        Unmarked(usize),
    }
    let mut extents = HashMap::<Owner, (usize, Extent)>::new();
    let mut own_rows = 0;
    for chain in chains {
        own_rows += usize::from(chain.last().is_some_and(is_own));
        for (depth, frame) in chain.iter().enumerate().filter(|(_, frame)| frame.file == path) {
            let (owner, name) = match chain.get(depth + 1) {
                Some(call) => {
                    (Owner::Inlined(call.file, call.line, frame.function), frame.function)
                }
                None if is_own(frame) => (Owner::Function, callee.or(Some(function.name()))),
                None => (Owner::Unmarked(own_rows), None),
            };
            let is_kernel = owner == Owner::Function && callee.is_none() && function.is_kernel();
            let order = extents.len();
            let (_, extent) = extents.entry(owner).or_insert_with(|| {
                let lines = frame.line..=frame.line;
                (order, Extent { function: name.map(str::to_owned), is_kernel, lines })
            });
            extent.lines =
                frame.line.min(*extent.lines.start())..=frame.line.max(*extent.lines.end());
        }
    }
    let mut extents: Vec<_> = extents.into_values().collect();
    extents.sort_by_key(|(order, _)| *order);
    extents.into_iter().map(|(_, extent)| extent).collect()
}
