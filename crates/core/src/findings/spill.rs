//! `spill`: how much, where, and in which loops.

mod cause;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cubinscope_api::words::{count, counted, exact_bytes, file_name, percent};
use cubinscope_api::{Finding, FindingCode, Frame, Loop, Severity};
use cubinscope_sass::Space;

use super::cost::Words;
use crate::function::spills::{RoutineSpills, Spill};
use crate::names::shorten;
use crate::{Function, own_frame, short_name};

const LOOPS_NAMED: usize = 3;
const CALLEES_NAMED: usize = 2;
const WIDEST_CALLEE: usize = 64;
/// So many bytes for each thread matter outside loops too: 64 warps then outgrow any L1 cache.
const LARGE: u64 = 256;
/// The least that an unmarked spill moves.
const REGISTER_BYTES: u64 = 4;

impl Function {
    /// The spills that ptxas counts.
    pub(super) fn counted_spills(&self) -> Option<Finding> {
        let mut routines = self.module().spills(self.index());
        // Every function of such a build saves registers, which says nothing of the release build.
        if self.module().is_unoptimised() {
            routines.retain(|routine| routine.spills.iter().flatten().any(|spill| !spill.is_save));
        }
        let spills: Vec<Spill> =
            routines.iter().flat_map(|it| &it.spills).flatten().copied().collect();
        if spills.is_empty() {
            return self.undecoded_spills();
        }
        let rows: Vec<_> = spills.iter().map(|spill| spill.row).collect();
        let forced: Vec<_> =
            spills.iter().filter(|it| !it.is_save).map(|spill| spill.row).collect();
        let mut sentences = local_amounts(&routines);
        let in_shared = spills.iter().filter(|spill| spill.access.space == Space::Shared).count();
        if in_shared > 0 {
            let resources = self.module().unmeasured_resources(self.index());
            let room = resources.shared_for_spills.filter(|&bytes| bytes > 0);
            sentences.push(format!(
                "It spills to shared memory{}: {} loads and stores{}.",
                if sentences.is_empty() { "" } else { " too" },
                count(in_shared as u64),
                room.map_or_else(String::new, |it| format!(
                    ", which take {} of each block",
                    exact_bytes(it)
                )),
            ));
        }
        let bytes = spills.iter().map(|spill| u64::from(spill.access.bytes)).sum();
        Some(self.spill(&rows, &forced, bytes, &sentences.join(" ")))
    }

    /// The marks are there even where the words are unknown.
    fn undecoded_spills(&self) -> Option<Finding> {
        let code = self.code();
        let rows: Vec<_> =
            self.spill_offsets().iter().filter_map(|&at| code.index_at(at)).collect();
        if rows.iter().all(|&row| code.get(row).is_some_and(|found| found.is_known()))
            && self.module().resources(self.index()).spilled().is_some()
            || rows.is_empty()
        {
            return None;
        }
        let amount = format!("It spills in {}.", counted(rows.len() as u32, "instruction"));
        Some(self.spill(&rows, &rows, REGISTER_BYTES * rows.len() as u64, &amount))
    }

    pub(super) fn unmarked_spills(&self, rows: &[usize]) -> Finding {
        let amount = format!(
            "It keeps values in local memory, with {} at fixed places. These are most likely spills, \
             but toolkits before CUDA 12.6 do not mark them.",
            counted(rows.len() as u32, "instruction")
        );
        // As bytes, at least, so that a baseline from another toolkit can be compared.
        self.spill(rows, rows, REGISTER_BYTES * rows.len() as u64, &amount)
    }

    /// `forced` are the rows that do more than save a caller's registers.
    fn spill(&self, rows: &[usize], forced: &[usize], bytes: u64, amount: &str) -> Finding {
        let Words { message: cause, fix } = self.spill_cause(forced);
        let message = format!("{cause} {amount} {}", self.spills_by_loop(rows, bytes));
        let mut finding = self.finding_at(FindingCode::Spill, rows, Words { message, fix });
        finding.amount = bytes;
        if bytes >= LARGE {
            finding.severity = Severity::Major;
        }
        finding
    }

    fn spills_by_loop(&self, rows: &[usize], bytes: u64) -> String {
        let graph = self.flow().graph();
        let mut in_loop = BTreeMap::<usize, usize>::new();
        for around in rows.iter().flat_map(|&row| graph.loops_around(row)) {
            *in_loop.entry(around).or_default() += 1;
        }
        let mut loops: Vec<_> =
            in_loop.into_iter().map(|(index, spills)| (&graph.loops()[index], spills)).collect();
        loops.sort_by_key(|(found, spills)| {
            Reverse((found.depth, Finding::weight_of(*spills as u64, found.instructions as u64)))
        });
        let described =
            if self.has_source_lines() && !loops.is_empty() { self.loops() } else { Vec::new() };
        let mut sentences: Vec<_> = (loops.iter().take(LOOPS_NAMED))
            .map(|(found, spills)| {
                format!(
                    "In the loop {}, {} of {} instructions ({}) are spill traffic.",
                    self.place_of_loop(found.header, &described),
                    count(*spills as u64),
                    count(found.instructions as u64),
                    percent(*spills as u64, found.instructions as u64),
                )
            })
            .collect();
        match loops.len().saturating_sub(LOOPS_NAMED) {
            0 if loops.is_empty() => sentences.push(self.spills_outside_loops(rows, bytes)),
            0 => {}
            more => sentences.push(format!("It is in {} too.", counted(more as u32, "more loop"))),
        }
        sentences.join(" ")
    }

    fn spills_outside_loops(&self, rows: &[usize], bytes: u64) -> String {
        if rows.iter().any(|&row| self.is_in_loop(row)) {
            return "It is in a function that a loop calls.".to_owned();
        }
        // A callee may be recursive, or be called through a pointer from a loop, or not at all.
        let graph = self.flow().graph();
        if !self.is_kernel() || rows.iter().all(|&row| graph.routine_of(row) > 0) {
            return "It is paid once for each call.".to_owned();
        }
        if bytes < LARGE {
            return "None of it is in a loop, so it may cost little.".to_owned();
        }
        let (spills, all) = (rows.len() as u64, self.code().unpadded_len() as u64);
        format!(
            "None of it is in a loop, but every thread moves that much, in {} of {} instructions ({}).",
            count(spills),
            count(all),
            percent(spills, all)
        )
    }

    /// `on line 12`, or `at tile.cuh:12` for a loop that was inlined from another file.
    fn place_of_loop(&self, header: usize, described: &[Loop]) -> String {
        let offset = self.code().offset_of(self.flow().graph().blocks()[header].rows.start);
        let source =
            described.iter().find(|found| found.header == offset).map_or(&[][..], |it| &it.source);
        let Some(own) = own_frame(source.iter().map(|frame| frame.file.as_str())) else {
            return format!("at {offset:#06x}");
        };
        let Frame { file, line, .. } = &source[own];
        if source.last().is_some_and(|outermost| outermost.file == *file) {
            format!("on line {line}")
        } else {
            format!("at {}:{line}", file_name(file))
        }
    }
}

/// A sentence for the section's own function, and for the callees that spill most.
fn local_amounts(routines: &[RoutineSpills]) -> Vec<String> {
    let mut spilling: Vec<_> = routines.iter().filter_map(|it| Some((it, it.bytes()?))).collect();
    spilling.retain(|(_, bytes)| *bytes != (0, 0));
    spilling.sort_by_key(|(routine, bytes)| (routine.callee.is_some(), Reverse(*bytes)));
    let named = CALLEES_NAMED + spilling.iter().filter(|it| it.0.callee.is_none()).count();
    let mut sentences = Vec::new();
    for &(routine, (stores, loads)) in spilling.iter().take(named) {
        let subject = match &routine.callee {
            Some(name) => format!("Its callee `{}`", shorten(&short_name(name), WIDEST_CALLEE)),
            None => "It".to_owned(),
        };
        let (stores, loads) = (exact_bytes(stores), exact_bytes(loads));
        sentences.push(format!("{subject} spills: {stores} stored and {loads} loaded."));
    }
    if spilling.len() > named {
        sentences.push(format!(
            "That is so in {} too.",
            counted((spilling.len() - named) as u32, "more callee")
        ));
    }
    sentences
}
