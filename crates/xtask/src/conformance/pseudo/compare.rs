//! Runs a kernel and its new build in the emulator, on the same cases.

use std::sync::Arc;

use anyhow::{Context, Result};
use cubinscope_core::Function;
use cubinscope_emulate::{Fault, Program};

use super::cases::Case;
use super::stand_ins;

const MOST_STEPS: u64 = 2_000_000;
/// The new build is not meant to be as quick.
const MOST_SLOWDOWN: u64 = 8;

#[derive(Clone, PartialEq, Eq)]
pub enum Verdict {
    Same,
    /// The same, once what the emulator cannot know is made up alike for both.
    SameWithStandIns,
    /// Neither writes anything, and they end in the same way.
    NoOutput,
    Different(String),
    NotRun(String),
}

pub struct Comparison {
    pub verdict: Verdict,
    /// The cases that the original ran to their end.
    pub finished: Vec<Case>,
}

pub fn compare(builds: [&Function; 2], cases: &[Case]) -> Result<Comparison> {
    let exact = on_cases(builds, builds.map(Function::program), cases)?;
    if let Verdict::Same | Verdict::Different(_) = exact.verdict {
        return Ok(exact);
    }
    let log = cases.first().context("a kernel has no case")?.log_address();
    let mut made_up = on_cases(builds, builds.map(|it| stand_ins::program(it, log)), cases)?;
    if made_up.verdict == Verdict::Same {
        made_up.verdict = Verdict::SameWithStandIns;
    }
    Ok(made_up)
}

fn on_cases(
    [original, rebuilt]: [&Function; 2],
    programs: [Option<Program>; 2],
    cases: &[Case],
) -> Result<Comparison> {
    let [Some(first), Some(second)] = programs.map(|it| it.map(Arc::new)) else {
        anyhow::bail!("the emulator cannot read {}", original.name());
    };
    let (mut finished, mut has_output) = (Vec::new(), false);
    let (mut obstacle, mut difference) = (None, None);
    for case in cases {
        let expected = case.run(&first, MOST_STEPS);
        if let Err(fault) = expected
            && !matches!(fault, Fault::Trap { .. })
        {
            obstacle = Some(format!("the original {}", describe(original, fault)));
            continue;
        }
        finished.extend(expected.is_ok().then(|| case.clone()));
        let found = match (expected, case.run(&second, MOST_STEPS * MOST_SLOWDOWN)) {
            (Err(_), Err(Fault::Trap { .. })) => continue,
            (Ok(expected), Ok(found)) => {
                has_output |= expected != case.buffers();
                let Some(difference) = case.difference(&expected, &found) else { continue };
                difference
            }
            (_, Err(fault @ Fault::Unknown { .. })) => {
                obstacle = Some(format!("the new build {}", describe(rebuilt, fault)));
                continue;
            }
            (Err(_), Ok(_)) => "it does not trap".to_owned(),
            (_, Err(fault)) => format!("{case}, it {}", describe(rebuilt, fault)),
        };
        difference.get_or_insert(found);
    }
    let verdict = match (difference, obstacle) {
        (Some(difference), _) => Verdict::Different(difference),
        _ if has_output => Verdict::Same,
        (_, Some(obstacle)) => Verdict::NotRun(obstacle),
        _ => Verdict::NoOutput,
    };
    Ok(Comparison { verdict, finished })
}

fn describe(function: &Function, fault: Fault) -> String {
    let at = |row| {
        let opcode = function.code().get(row).and_then(|it| it.opcode_text());
        format!("{} at {:#x}", opcode.unwrap_or_default(), function.code().offset_of(row))
    };
    match fault {
        Fault::Unknown { row } => format!("needs an unknown value for {}", at(row)),
        Fault::OutOfBounds { row } => format!("leaves its buffers with {}", at(row)),
        Fault::Trap { .. } => "traps".to_owned(),
        Fault::Stopped => "does not end".to_owned(),
    }
}
