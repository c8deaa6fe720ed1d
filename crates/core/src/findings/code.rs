//! Findings from a function's instructions, in words.

use cubinscope_analysis::findings::{self, DataFlow, Literal, LocalUse, Suspects};
use cubinscope_api::words::{counted, exact_bytes};
use cubinscope_api::{Finding, FindingCode, Severity};
use cubinscope_cubin::Constant;

use crate::Function;

/// A loop is taken to run this many times.
const ROUNDS: u64 = 16;
/// What one of each costs, in plain instructions. These only order the findings.
pub(super) const LOCAL_ACCESS_COST: u64 = 8;
const FP64_COST: u64 = 16;
const DIVISION_COST: u64 = 16;

impl Function {
    /// What the function's instructions show, the weightiest first.
    pub fn findings(&self) -> Vec<Finding> {
        if findings::is_builtin(self.name()) && !self.is_kernel() {
            return Vec::new();
        }
        let (code, callees) = (self.code(), self.callees());
        let spills = self.spill_rows();
        let mut suspects = Suspects::of(code);
        suspects.divides |=
            callees.iter().any(|callee| callee.name.ends_with("16") || callee.name.ends_with("64"));
        // Such a build keeps every variable in memory, and divides even by constants the long way.
        if self.module().is_unoptimised() {
            (suspects.divides, suspects.loads_local) = (false, false);
        }
        let mut found = Vec::from_iter(self.marked_spill(&spills));
        if suspects != Suspects::default() {
            let callees: Vec<_> = (callees.iter())
                .filter_map(|callee| Some((code.index_at(callee.offset)?, &*callee.name)))
                .collect();
            let data = DataFlow::new(code, self.flow(), &callees);
            found.extend(suspects.widens.then(|| self.stray_fp64(&data)).flatten());
            found.extend(suspects.divides.then(|| self.divisions(&data)).flatten());
            let local = suspects.loads_local.then(|| findings::local_use(&data, &spills));
            found.extend(local.and_then(|local| self.local_memory(local)));
        }
        found.sort_by_key(Finding::rank);
        found
    }

    /// A finding at these rows, which matters more the deeper in loops they lie.
    pub(super) fn weigh(
        &self,
        code: FindingCode,
        rows: &[usize],
        cost: u64,
        (message, fix): (String, String),
    ) -> Finding {
        let depth = |&row: &usize| self.flow().graph().loop_depth_with_callers(row);
        let severity =
            if rows.iter().any(|row| depth(row) > 0) { Severity::Major } else { Severity::Minor };
        let finding = Finding {
            amount: rows.len() as u64,
            weight: rows.iter().map(|row| cost * ROUNDS.pow(depth(row).min(4))).sum(),
            ..Finding::new(code, severity, message, fix)
        };
        let machine_code = self.code();
        self.locate_in_loops(
            finding,
            rows.iter().map(|row| (machine_code.offset_of(*row), depth(row) > 0)),
        )
    }

    /// `, 3 of them in loops`, or nothing.
    pub(super) fn share_in_loops(&self, rows: &[usize]) -> String {
        let graph = self.flow().graph();
        match rows.iter().filter(|&&row| graph.loop_depth_with_callers(row) > 0).count() {
            0 => String::new(),
            1 if rows.len() == 1 => ", in a loop".to_owned(),
            all if all == rows.len() => ", all in loops".to_owned(),
            some => format!(", {some} of them in loops"),
        }
    }

    fn stray_fp64(&self, data: &DataFlow) -> Option<Finding> {
        let stray = findings::stray_fp64(data)?;
        let round_trip = if stray.narrows { "and back" } else { "only to be compared or rounded" };
        let cause = match (stray.has_parameter, stray.has_function) {
            (true, _) => "A `double` parameter takes part",
            (false, true) => {
                "The usual cause is a literal without `f`, or a double function such as `exp`"
            }
            (false, false) => "The usual cause is a literal without `f`",
        };
        let message = format!(
            "A float is widened to double {round_trip}, in {}{}{}. {cause}. GeForce and most \
             workstation GPUs run FP64 at 1/32 or 1/64 of the FP32 rate.",
            counted(stray.rows.len() as u32, "FP64 instruction"),
            self.share_in_loops(&stray.rows),
            self.with_constants(&stray.literals),
        );
        let mut fix = "Write literals with `f` (`0.5f`, `float(M_PI)`)".to_owned();
        if stray.has_function {
            fix += ", and call the float functions (`expf`, `sqrtf`, `powf`)";
        }
        fix += if stray.has_parameter { ". Pass the parameter as a `float`." } else { "." };
        Some(self.weigh(FindingCode::Fp64InFloat, &stray.rows, FP64_COST, (message, fix)))
    }

    /// `, with the double constants 0.97 and 0.1`, or nothing.
    fn with_constants(&self, literals: &[Literal]) -> String {
        let value = |literal: &Literal| match *literal {
            Literal::Value(value) => Some(value),
            Literal::InBank { bank, offset } => {
                match self.module().constant(self.index(), bank, offset.try_into().ok()?)? {
                    Constant::Literal { bytes } => Some(f64::from_le_bytes(*bytes.first_chunk()?)),
                    _ => None,
                }
            }
        };
        let mut texts = Vec::new();
        for text in literals.iter().filter_map(value).map(|value| format!("{value:?}")) {
            texts.extend((!texts.contains(&text)).then_some(text));
        }
        match &texts[..] {
            [] => String::new(),
            [only] => format!(", with the double constant {only}"),
            [first, second] => format!(", with the double constants {first} and {second}"),
            [first, second, ..] => format!(", with double constants such as {first} and {second}"),
        }
    }

    fn divisions(&self, data: &DataFlow) -> Option<Finding> {
        let divisions = Some(findings::divisions(data)).filter(|found| !found.is_empty())?;
        let rows: Vec<_> = divisions.iter().map(|division| division.row).collect();
        let is_wide = divisions.iter().any(|division| division.is_wide);
        let message = format!(
            "An integer is divided by a value that is known only at run time, in {}{}. The GPU has \
             no divider, so `/` and `%` take about 20 instructions{}.",
            counted(rows.len() as u32, "place"),
            self.share_in_loops(&rows),
            if is_wide { ", and with 64 bits, as here, a call of 60 or more" } else { "" },
        );
        let fix = format!(
            "Make the divisor a constant or a template argument, shift by a power of two, or pass a \
             multiplier that the host works out (`cuda::fast_mod_div`).{}",
            if is_wide { " Use 32-bit indexes where they are enough." } else { "" }
        );
        let cost = if is_wide { 2 * DIVISION_COST } else { DIVISION_COST };
        Some(self.weigh(FindingCode::IntegerDivision, &rows, cost, (message, fix)))
    }

    fn local_memory(&self, local: LocalUse) -> Option<Finding> {
        let resources = self.module().unmeasured_resources(self.index());
        let marks_spills = self.module().marks_spills();
        let (rows, cause, fix) = match local {
            LocalUse { indexed, fixed, .. } if !indexed.is_empty() => (
                // Where spills are not marked, a fixed place may be one.
                if marks_spills { [indexed, fixed].concat() } else { indexed },
                "An array is indexed at run time, which registers cannot be, so it lives in local memory",
                "Give every index a value that the compiler knows, with `#pragma unroll` on loops of a \
                 fixed length, or move the array to shared memory.",
            ),
            // A device function saves its caller's registers in the same way.
            LocalUse { fixed, .. } if fixed.is_empty() || !self.is_kernel() => return None,
            LocalUse { fixed, takes_address: false, .. } if !marks_spills => {
                return Some(self.unmarked_spill(&fixed));
            }
            LocalUse { takes_address: true, .. } if !marks_spills => return None,
            LocalUse { fixed, .. } => (
                fixed,
                "An array or struct lives in local memory, since its address is passed on or it is `volatile`",
                "Pass it by value, or let the functions that take its address be inlined.",
            ),
        };
        let frame = resources.stack.filter(|&bytes| bytes > 0);
        let message = format!(
            "{cause}: {} of it{}{}. This is not a spill, and more registers would not help.",
            match rows.len() {
                1 => "1 load".to_owned(),
                several => format!("{several} loads and stores"),
            },
            self.share_in_loops(&rows),
            frame.map_or_else(String::new, |bytes| format!(
                ", with a stack of {}",
                exact_bytes(bytes)
            )),
        );
        let finding =
            self.weigh(FindingCode::LocalArray, &rows, LOCAL_ACCESS_COST, (message, fix.into()));
        Some(finding)
    }
}
