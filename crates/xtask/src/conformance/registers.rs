//! Compares our register roles and live counts with those of `nvdisasm -plr`, on real code.

mod answers;
mod scoreboards;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use cubinscope_core::{Function, RegisterSet, Transfer};
use cubinscope_sass::Mnemonic::{self, *};
use cubinscope_sass::{Instruction, Register, RegisterFile};

use crate::corpus::ARCHITECTURES;
use crate::report::{self, Checks, count};
use answers::Marks;
use scoreboards::Audit;

/// `-plr` marks a calling convention on the first ones, and no predicates on the others.
const LEFT_ASIDE: [Mnemonic; 8] = [CALL, CAL, JCAL, RET, P2R, R2P, UP2UR, UR2UP];

#[derive(clap::Args)]
pub struct Args {
    /// Only these architectures, such as 75,90.
    #[arg(long, value_delimiter = ',')]
    sm: Vec<u32>,
    /// How many kinds of mismatch to print for each row, to standard error.
    #[arg(long, default_value_t = 10)]
    show: usize,
    /// Cache nvdisasm's answers, which is the slow part, and compare nothing.
    #[arg(long)]
    prepare: bool,
}

pub fn run(args: Args) -> Result<()> {
    let architectures = if args.sm.is_empty() { &ARCHITECTURES[..] } else { &args.sm };
    let (mut checks, mut audits) = (Checks::default(), Vec::new());
    let title = "Registers against `-plr`";
    let columns = ["Instructions", "Roles", "Plain rows", "Counts", "Rows without calls", "Mean"];
    report::table(title, &[&["GPU"], &columns[..], &["Unexplained"]].concat());
    for &sm in architectures {
        let folder = answers::folder(sm)?;
        if args.prepare {
            continue;
        }
        let mut tally = Tally::default();
        for (tables, cubin) in answers::files(&folder) {
            answers::each_function(&tables, &cubin, |function, marks| tally.add(function, marks))?;
        }
        let mean = tally.our_sum as f64 / tally.their_sum as f64;
        let unexplained = tally.mismatches.values().map(|(times, _)| times).sum();
        checks.check(unexplained == 0, format!("sm_{sm}: every difference has a known cause"));
        report::row(&[
            &format!("sm_{sm}"),
            &count(tally.roles.total),
            &tally.roles.percent(),
            &count(tally.counts.total),
            &tally.counts.percent(),
            &count(tally.rows_without_calls),
            &format!("{:+.1}%", (mean - 1.0) * 100.0),
            &count(unexplained),
        ]);
        tally.print_mismatches(args.show);
        audits.push((sm, tally.scoreboards));
    }
    scoreboards::report(&audits);
    checks.finish()
}

/// How often something held.
#[derive(Clone, Copy, Default)]
struct Score {
    total: usize,
    held: usize,
}

impl Score {
    fn add(&mut self, held: bool) -> bool {
        self.total += 1;
        self.held += usize::from(held);
        held
    }

    fn share(self) -> f64 {
        self.held as f64 / self.total as f64
    }

    /// Rounded down, so that 100% means all.
    fn percent(self) -> String {
        format!("{:.2}%", (self.share() * 1e4).floor() / 1e2)
    }
}

#[derive(Default)]
struct Tally {
    roles: Score,
    /// In kernels with no calls and no guarded writes.
    counts: Score,
    rows_without_calls: usize,
    our_sum: u64,
    their_sum: u64,
    scoreboards: Audit,
    /// For each kind of mismatch that the docs do not explain: how many there are, and the first.
    mismatches: BTreeMap<String, (usize, String)>,
}

impl Tally {
    fn add(&mut self, function: &Function, rows: &[Marks]) -> Result<()> {
        let (code, flow, liveness) = (function.code(), function.flow(), function.liveness());
        self.scoreboards.add(function);
        let is_call = |row| matches!(flow.transfer(row), Transfer::Call(_) | Transfer::CallOutside);
        // `-plr` takes a `CALL` that only jumps for a call too.
        let has_calls = !function.is_kernel()
            || (0..flow.len()).any(is_call)
            || code.iter().any(|instruction| instruction.is(CALL));
        let has_guarded_writes = (code.iter().enumerate()).any(|(row, instruction)| {
            instruction.guard().is_some() && !flow.writes(row).is_empty()
        });
        let mut written = Vec::new();
        for marks in rows {
            written.extend(marks.writes());
            let row = code.index_at(marks.offset).context("-plr has a row that we lack")?;
            let instruction = code.get(row).context("the row was just found")?;
            let aside = instruction.mnemonic().is_some_and(|name| LEFT_ASIDE.contains(&name));
            if !aside && !is_call(row) {
                let names = |set: RegisterSet| set.iter().collect::<Vec<_>>();
                let (reads, writes) = (flow.reads(row), flow.writes(row));
                let theirs = (marks.reads(), true_writes(&instruction, marks));
                let is_equal = (names(reads), names(writes)) == theirs;
                let is_explained = (marked(reads), marked(writes)) == theirs;
                self.roles.add(is_equal && flow.knows_registers(row));
                if !is_explained || !flow.knows_registers(row) {
                    let ours = format!("we read [{reads:?}] and write [{writes:?}]");
                    self.note(
                        instruction.opcode_text().unwrap_or("unknown".to_owned()),
                        &instruction,
                        marks,
                        ours,
                    );
                }
            }
            if has_calls {
                continue;
            }
            let occupied = liveness.occupied(flow, row);
            let ours = RegisterFile::ALL.map(|file| occupied.count(file));
            self.rows_without_calls += 1;
            self.our_sum += u64::from(occupied.count(RegisterFile::General));
            self.their_sum += u64::from(marks.count(RegisterFile::General));
            if !has_guarded_writes
                && !self.counts.add(ours == RegisterFile::ALL.map(|file| marks.count(file)))
                && marked(occupied) != marks.after_writes(&written)
            {
                let kind = format!("counts in {}", function.name());
                self.note(kind, &instruction, marks, format!("we have [{occupied:?}]"));
            }
        }
        Ok(())
    }

    fn note(&mut self, kind: String, instruction: &Instruction, marks: &Marks, ours: String) {
        let example = || {
            let (mut text, bits) = (String::new(), instruction.bits());
            instruction.write_text(&mut text);
            (0, format!("{bits:#034x} at {:#x}  {text}  {ours}, -plr has {marks}", marks.offset))
        };
        self.mismatches.entry(kind).or_insert_with(example).0 += 1;
    }

    fn print_mismatches(&self, most: usize) {
        let mut kinds: Vec<_> = self.mismatches.iter().collect();
        kinds.sort_by_key(|(_, (times, _))| std::cmp::Reverse(times));
        for (kind, (times, example)) in kinds.iter().take(most) {
            eprintln!("  {kind} x{times}  {example}");
        }
    }
}

/// The registers that `-plr` can mark. It leaves out the uniform ones below `UR4` and above `UR62`.
fn marked(registers: RegisterSet) -> Vec<Register> {
    let is_marked = |register: &Register| {
        register.file != RegisterFile::Uniform || matches!(register.number, Some(4..=62))
    };
    registers.iter().filter(is_marked).collect()
}

/// `-plr` marks the predicate that turns a load off as written too, which it is not.
fn true_writes(instruction: &Instruction, marks: &Marks) -> Vec<Register> {
    let mut writes = marks.writes();
    if matches!(instruction.mnemonic(), Some(LD | LDG | LDGSTS)) {
        let is_result =
            |register| instruction.destinations().any(|it| it.register() == Some(register));
        writes.retain(|&register| !register.file.holds_predicates() || is_result(register));
    }
    writes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::root;

    #[test]
    fn the_fixtures_agree_with_plr_and_with_their_scoreboards() {
        for build in ["sm_52", "sm_90", "sm_120"] {
            let path = |end: &str| root().join(format!("tests/fixtures/cubins/tour.{build}.{end}"));
            let mut tally = Tally::default();
            let add = |function: &Function, marks: &[Marks]| tally.add(function, marks);
            answers::each_function(&path("plr.txt"), &path("cubin"), add).unwrap();
            tally.print_mismatches(10);
            let Audit { results, operands, off_by_one, .. } = tally.scoreboards;
            for score in [tally.roles, tally.counts, results, operands] {
                assert!(score.total > 0, "{build}");
                assert_eq!(score.held, score.total, "{build}");
            }
            assert!(off_by_one.share() < 0.7, "{build}");
        }
    }
}
