//! Runs random programs, and checks every value that they read against the analyses.

use std::collections::HashMap;

use fastrand::Rng;

use crate::flow::assembler::kernel;
use crate::flow::condition::Guard;
use crate::flow::registers::Slot;
use crate::flow::{Flow, Liveness, Transfer};

const REGISTERS: [&str; 8] = ["R2", "R3", "R4", "UR4", "P0", "P1", "P6", "UP0"];
const ROUTINE_ROWS: usize = 12;

/// A kernel and two callees, with loops, guards and recursion.
fn random_program(random: &mut Rng) -> String {
    let line = |row: usize| {
        let start = row - row % ROUTINE_ROWS;
        let end = if start == 0 { "exit" } else { "return" };
        if row == start + ROUTINE_ROWS - 1 {
            return end.to_owned();
        }
        let guards = ["", "", "", "@P0", "@!P0", "@P0", "@!P0", "@P1", "@!P6", "@UP0", "@!UP0"];
        let guard = guards[random.usize(..guards.len())];
        let [first, second, third] = [(); 3].map(|()| REGISTERS[random.usize(..REGISTERS.len())]);
        match random.usize(..14) {
            0 | 1 => format!("{guard} jump {}", start + random.usize(..ROUTINE_ROWS)),
            2 => format!("{guard} call {}", (1 + random.usize(..2)) * ROUTINE_ROWS),
            3 => format!("{guard} {end}"),
            4..7 => format!("{guard} {first} ="),
            7 => format!("{guard} {first} {second} = {third}"),
            _ => format!("{guard} {first} = {second}"),
        }
    };
    // These calls come first so that both callees are routines in every program.
    let mut lines: Vec<_> = (0..3 * ROUTINE_ROWS).map(line).collect();
    lines[1] = format!("@P1 call {ROUTINE_ROWS}");
    lines[ROUTINE_ROWS + 1] = format!("@P6 call {}", 2 * ROUTINE_ROWS);
    lines.join(";")
}

/// Runs one thread, and gives the number of reads of a written register.
fn run(flow: &Flow, liveness: &Liveness, random: &mut Rng, text: &str) -> usize {
    let mut truths: Vec<_> = (0..Slot::COUNT).map(|_| random.bool()).collect();
    // For each written register: the row that wrote it, and a row since then that called it dead.
    let mut values: HashMap<u16, (usize, Option<usize>)> = HashMap::new();
    let (mut row, mut returns, mut checked) = (0, Vec::new(), 0);
    for _ in 0..60 {
        for (&slot, (_, dead)) in &mut values {
            *dead = dead.or((!liveness.before(flow, row).has(Slot(slot))).then_some(row));
        }
        let step = flow.program.steps[row];
        let (runs, guard) = match step.guard {
            Guard::If { predicate, value } => (truths[predicate.index()] == value, Some(predicate)),
            _ => (true, None),
        };
        for slot in flow.program.reads(row).filter(|&slot| runs || Some(slot) == guard) {
            let Some(&(writer, dead)) = values.get(&slot.0) else { continue };
            let register = [slot].into_iter().collect::<crate::flow::RegisterSet>().iter().next();
            let register = register.unwrap();
            assert_eq!(dead, None, "row {row} reads {register} in {text}");
            assert!(flow.writes_reaching(row, register).contains(&writer), "{row} in {text}");
            assert!(flow.reads_fed(writer, register).contains(&row), "{writer} in {text}");
            checked += 1;
        }
        for slot in flow.program.writes(row).filter(|_| runs) {
            values.insert(slot.0, (row, None));
            truths[slot.index()] = random.bool();
        }
        row = match step.transfer {
            Transfer::Jump(target) if runs => target as usize,
            Transfer::Call(target) if runs => {
                returns.push(row + 1);
                target as usize
            }
            Transfer::Return if runs => returns.pop().unwrap(),
            Transfer::Exit if runs => break,
            _ => row + 1,
        };
    }
    checked
}

#[test]
fn no_value_is_read_after_it_was_called_dead() {
    let (mut random, mut checked) = (Rng::with_seed(1), 0);
    for _ in 0..600 {
        let text = random_program(&mut random);
        let flow = kernel(&text);
        let liveness = Liveness::of(&flow);
        checked += (0..4).map(|_| run(&flow, &liveness, &mut random, &text)).sum::<usize>();
    }
    assert!(checked > 10_000, "only {checked} reads were checked");
}
