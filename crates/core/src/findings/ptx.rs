//! The findings that PTX shows before it is assembled. Spills and registers are not among them.

mod body;
mod doubles;

use std::collections::BTreeMap;

use cubinscope_analysis::findings::{Division, QUARTER_TURN_PER_2_64};
use cubinscope_api::{Finding, FindingCode, Location, Severity, Site};
use cubinscope_cubin::ptx::Statement;

use self::body::{Body, is_number};
use super::cost::{Words, in_loops};
use super::{Language, division, fp64, is_system_header, local};
use crate::{Function, PtxView};

/// After a division of 64 bits comes a short cut of 32, within so many statements.
const SHORT_CUT_REACH: usize = 6;
/// How many copies and additions lie between a count of rounds and its mask.
const ROUND_COUNT_STEPS: usize = 3;
/// One less than the factors by which loops are unrolled.
const UNROLL_MASKS: [&str; 5] = ["1", "3", "7", "15", "31"];
/// Where a float's exponent starts.
const EXPONENT_SHIFT: &str = "23";
/// The most statements between the two ends of the slow path of `sinf`.
const REDUCTION_REACH: usize = 120;

impl Function {
    pub(super) fn ptx_findings(&self, ptx: &PtxView) -> Vec<Finding> {
        let (body, language) = (Body::of(ptx.statements()), Language::of(self));
        let looped = |rows: &[usize]| {
            in_loops(rows.iter().filter(|&&row| body.is_in_loop(row)).count(), rows.len())
        };
        let each = |rows: &[usize]| rows.iter().map(|&row| (row, 1)).collect::<Vec<_>>();
        let mut found = Vec::from_iter(self.doomed_setmaxnreg(ptx));
        let mut add = |code, costs: &[(usize, u64)], words| {
            found.push(self.finding_in_ptx(code, (ptx, &body), costs, words));
        };
        if let Some(stray) = doubles::stray_fp64(&body) {
            let words = fp64::words(&stray, &looped(&stray.rows), language);
            add(FindingCode::Fp64InFloat, &each(&stray.rows), words);
        }
        if !self.module().is_unoptimised() {
            let divisions = divisions(&body);
            if !divisions.is_empty() {
                let words = division::words(&divisions, |row| body.is_in_loop(row), language);
                add(FindingCode::IntegerDivision, &division::costs(&divisions), words);
            }
            let rows = array_accesses(&body);
            let loads = rows.iter().filter(|&&row| body.statements[row].mnemonic == "ld").count();
            if loads > 0 {
                let accesses = local::loads_and_stores(loads, rows.len() - loads);
                let message = format!(
                    "{}: {accesses}{}. ptxas may yet turn a small one into selects.",
                    local::INDEXED,
                    looped(&rows)
                );
                add(
                    FindingCode::LocalArray,
                    &each(&rows),
                    Words { message, fix: language.known_indexes().to_owned() },
                );
            }
        }
        found
    }

    fn finding_in_ptx(
        &self,
        code: FindingCode,
        (ptx, body): (&PtxView, &Body),
        costs: &[(usize, u64)],
        words: Words,
    ) -> Finding {
        let is_in_loop = costs.iter().any(|&(row, _)| body.is_in_loop(row));
        let mut by_loop = BTreeMap::<_, u64>::new();
        for &(row, cost) in costs.iter().filter(|cost| body.is_in_loop(cost.0) == is_in_loop) {
            let rows = body.innermost_loop(row).unwrap_or(0..body.statements.len());
            *by_loop.entry((rows.start, rows.len())).or_default() += cost;
        }
        let shares =
            by_loop.into_iter().map(|((_, whole), cost)| Finding::weight_of(cost, whole as u64));
        let severity = if is_in_loop { Severity::Major } else { Severity::Minor };
        let finding = Finding {
            amount: costs.len() as u64,
            weight: shares.max().unwrap_or(0),
            ..Finding::new(code, severity, words.message, words.fix)
        };
        let lines = costs.iter().map(|&(row, _)| (body.statements[row].line, body.is_in_loop(row)));
        self.locate_in_ptx(finding, ptx, lines)
    }

    /// Gives a finding this function, and the source of some lines of PTX, each with whether it lies in a loop.
    pub(super) fn locate_in_ptx(
        &self,
        finding: Finding,
        ptx: &PtxView,
        lines: impl Iterator<Item = (u32, bool)>,
    ) -> Finding {
        let mut in_loops = BTreeMap::<Location, u32>::new();
        for (line, is_in_loop) in lines {
            let own = ptx
                .chain(line)
                .reduce(|inner, outer| if is_system_header(inner.0) { outer } else { inner });
            if let Some((file, line)) = own {
                *in_loops.entry(Location { file: file.to_owned(), line }).or_default() +=
                    u32::from(is_in_loop);
            }
        }
        let site =
            |(location, in_loops)| Site { location: Some(location), offsets: Vec::new(), in_loops };
        let mut sites: Vec<_> = in_loops.into_iter().map(site).collect();
        sites.sort_by_key(|site| std::cmp::Reverse(site.in_loops));
        let source = sites.iter().filter_map(|site| site.location.clone()).collect();
        Finding { source, sites, ..self.locate(finding, []) }
    }
}

fn divisions(body: &Body) -> Vec<Division> {
    let mut found: Vec<Division> = Vec::new();
    for (row, statement) in body.statements.iter().enumerate() {
        let ("div" | "rem", [_, _, divisor]) = (&*statement.mnemonic, &statement.operands[..])
        else {
            continue;
        };
        let is_wide = statement.has("s64") || statement.has("u64");
        let is_integer =
            is_wide || ["s16", "u16", "s32", "u32"].iter().any(|kind| statement.has(kind));
        if !is_integer
            || divisor.iter().all(|word| body.is_constant(word))
            || counts_rounds(body, row)
        {
            continue;
        }
        match found.last_mut() {
            Some(last)
                if last.is_wide != is_wide
                    && row - last.row <= SHORT_CUT_REACH
                    && body.has_label_between(last.row, row) =>
            {
                last.is_wide = true;
            }
            _ => found.push(Division { row, is_wide }),
        }
    }
    found
}

/// To unroll a loop with a run-time step, the compiler divides its length by the step and masks the quotient.
fn counts_rounds(body: &Body, division: usize) -> bool {
    let statement = &body.statements[division];
    if !statement.is("div", "u32") && !statement.is("div", "u64") || !body.has_loop_after(division)
    {
        return false;
    }
    let is_step = |row: &usize| matches!(&*body.statements[*row].mnemonic, "add" | "cvt" | "mov");
    let mut uses = body.users(division);
    for _ in 0..ROUND_COUNT_STEPS {
        uses.extend(uses.clone().into_iter().filter(is_step).flat_map(|row| body.users(row)));
        uses.sort_unstable();
        uses.dedup();
    }
    uses.into_iter().map(|row| &body.statements[row]).any(|user| {
        user.mnemonic == "and"
            && user.operands.iter().flatten().any(|word| UNROLL_MASKS.contains(&&**word))
    })
}

/// All loads and stores of local memory, if the address of one is worked out at run time.
fn array_accesses(body: &Body) -> Vec<usize> {
    let is_local = |it: &Statement| it.is("ld", "local") || it.is("st", "local");
    let mut rows = Vec::new();
    for (row, statement) in body.statements.iter().enumerate() {
        if is_local(statement) {
            rows.push(row);
        } else if let Some(start) = reduction_start(body, row) {
            rows.truncate(rows.partition_point(|&access| access < start));
        }
    }
    let is_indexed = |&row: &usize| {
        let statement = &body.statements[row];
        let address = statement.operands.get(usize::from(statement.mnemonic == "ld"));
        address.into_iter().flatten().any(|word| !is_number(word) && !body.is_fixed_address(word))
    };
    if rows.iter().any(is_indexed) { rows } else { Vec::new() }
}

/// For huge arguments, `sinf` and its kin take the exponent, index a scratch array with it, and scale
/// the remainder. Gives the first of those rows, if `row` is the last.
fn reduction_start(body: &Body, row: usize) -> Option<usize> {
    doubles::literals(&body.statements[row]).find(|&factor| factor == QUARTER_TURN_PER_2_64)?;
    (row.saturating_sub(REDUCTION_REACH)..row).rfind(|&earlier| {
        let statement = &body.statements[earlier];
        matches!(&*statement.mnemonic, "shr" | "bfe")
            && statement.operands.get(2).is_some_and(|shift| shift == &[EXPONENT_SHIFT])
    })
}
