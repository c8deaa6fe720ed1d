//! Mends two faults in the line tables that ptxas writes. A row holds until the next one, so where
//! ptxas writes none, code goes to whichever line came before it.

use std::collections::HashMap;
use std::ops::Range;

use cubinscope_container::Image;
use cubinscope_cubin::{Amender, Cubin, LineTable, Ptx};
use cubinscope_sass::{Code, Mnemonic};

use super::ptx::embedded;
use crate::{Module, decode_text};

impl Module {
    /// `ptx` are the images that the cubin may have been assembled from.
    pub(crate) fn mend_lines(&self, cubin: &Cubin, ptx: &[Image], table: &mut LineTable) {
        if table.files().len() > 1 {
            self.restore_files(cubin, ptx, table);
        }
        for (index, function) in cubin.functions().iter().enumerate() {
            if !table.rows(index).is_empty() {
                let starts = cubin.callees(function).into_iter().map(|callee| callee.offset);
                attribute_helpers(table, index, self.code(index), &starts.collect::<Vec<_>>());
            }
        }
    }

    /// When line N of one file follows line N of another, ptxas writes no row. Its table of PTX lines
    /// is still right, and the `.loc` directives of the full PTX say where those lines are from.
    fn restore_files(&self, cubin: &Cubin, images: &[Image], table: &mut LineTable) {
        let mut amender = Amender::new(table);
        let mut changes = Vec::new();
        let mut left: Vec<_> = (0..cubin.functions().len()).collect();
        for image in images {
            let (Some(ptx_lines), false) = (self.ptx_lines(), left.is_empty()) else { break };
            let Ok(bytes) = image.read() else { continue };
            let ptx = Ptx::parse(decode_text(&bytes));
            left.retain(|&function| {
                let is_its_ptx = ptx.function_named(&cubin.functions()[function].name).is_some()
                    && embedded(self, function).is_some_and(|own| own.is_copy_of(&ptx));
                if is_its_ptx {
                    changes.push((function, lost_rows(&mut amender, ptx_lines, &ptx, function)));
                }
                !is_its_ptx
            });
        }
        for (function, ranges) in changes {
            table.assign(function, &ranges);
        }
    }
}

/// Where the PTX changes files within one row of the table, while the line's number stays.
fn lost_rows(
    amender: &mut Amender,
    ptx_lines: &LineTable,
    ptx: &Ptx,
    function: usize,
) -> Vec<(Range<u32>, Option<u32>)> {
    let places_at = |offset| -> Vec<_> {
        let frame = ptx_lines.chain(ptx_lines.chain_at(function, offset)).next();
        frame.map(|frame| ptx.chain(frame.line).collect()).unwrap_or_default()
    };
    let mut lost = Vec::new();
    for [ptx_row, next_ptx_row] in ptx_lines.rows(function).array_windows() {
        let table = amender.table();
        let rows = table.rows(function);
        let next = rows.partition_point(|row| row.offset <= ptx_row.offset);
        let (Some(row), Some(next_row)) = (rows[..next].last(), rows.get(next)) else { continue };
        let Some(frame) = table.chain(row.chain).next() else { continue };
        let (at_start, here) = (places_at(row.offset), places_at(ptx_row.offset));
        if let (Some(first), Some(now)) = (at_start.first(), here.first())
            && first.0 != now.0
            && [first.1, now.1] == [frame.line; 2]
        {
            let end = next_row.offset.min(next_ptx_row.offset);
            lost.push((ptx_row.offset..end, amender.chain(&here)));
        }
    }
    lost
}

/// A helper, such as the slow path of a division or the body of `pow`, lies after the function's last
/// line and has no rows. It belongs to the line that calls it, or to none if several lines do.
fn attribute_helpers(table: &mut LineTable, function: usize, code: Code, callees: &[u32]) {
    let rows = table.rows(function);
    let end = rows.last().map_or(0, |row| row.offset);
    let mut helpers = Vec::new();
    for (position, &start) in callees.iter().enumerate() {
        // Before sm_70, a row or a symbol can lie on the scheduling bits before its instruction.
        let index = |offset| code.index_at(offset).unwrap_or(code.len());
        let next = callees.get(position + 1).copied().unwrap_or(end);
        let first_row = rows.partition_point(|row| index(row.offset) < index(start));
        if let Some(row) = rows.get(first_row)
            && index(row.offset) >= index(next)
            && start < next
        {
            helpers.push((index(start), start..next.min(row.offset)));
        }
    }
    if helpers.is_empty() {
        return;
    }
    let mut calls = HashMap::<usize, Vec<u32>>::new();
    for call in (0..code.len()).filter(|&index| code.may_have_target(index)) {
        if let Some(call) = code.get(call)
            && [Mnemonic::CALL, Mnemonic::CAL].into_iter().any(|mnemonic| call.is(mnemonic))
            && let Some(callee) = call.target().and_then(|at| code.index_at(at.try_into().ok()?))
        {
            calls.entry(callee).or_default().push(call.offset());
        }
    }
    let mut ranges: Vec<_> = helpers.iter().map(|(_, range)| (range.clone(), None)).collect();
    table.assign(function, &ranges);
    // The second round is for helpers that helpers call.
    for _ in 0..2 {
        for ((first, _), (_, chain)) in helpers.iter().zip(&mut ranges) {
            let mut callers =
                calls.get(first).into_iter().flatten().map(|&at| table.chain_at(function, at));
            let first_caller = callers.next().flatten();
            *chain = first_caller.filter(|_| callers.all(|caller| caller == first_caller));
        }
        table.assign(function, &ranges);
    }
}
