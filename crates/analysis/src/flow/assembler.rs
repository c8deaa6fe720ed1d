//! A tiny language for tests: `top: @!P0 R2 R3 = R4; @P1 jump top; exit`.

use cubinscope_sass::{Encoding, Mnemonic, Register};

use super::Flow;
use super::condition::Guard;
use super::convention::Convention;
use super::program::{Program, Step, Transfer};
use super::reconverge::{self, Mark};
use super::registers::Slot;

pub fn register(name: &str) -> Register {
    Register::parse(name).unwrap_or_else(|| panic!("{name} is no register"))
}

fn slot(name: &str) -> Slot {
    Slot::of(register(name)).unwrap()
}

pub fn kernel(text: &str) -> Flow {
    Flow::new(assemble(text, true), Convention::of(Encoding::Wide))
}

pub fn device_function(text: &str) -> Flow {
    Flow::new(assemble(text, false), Convention::of(Encoding::Wide))
}

fn assemble(text: &str, is_kernel: bool) -> Program {
    let lines: Vec<_> = text.split(';').map(str::trim).collect();
    let row_of = |label: &str| {
        let named = || lines.iter().position(|line| line.starts_with(&format!("{label}:")));
        label.parse().ok().or_else(named).unwrap()
    };
    let (mut program, mut marks) = (Program::default(), Vec::new());
    program.is_kernel = is_kernel;
    for (row, line) in lines.iter().enumerate() {
        let mut words = line.split_whitespace();
        let (mut step, mut reads, mut writes) = (Step::PLAIN, Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            let mut number = || row_of(words.next().unwrap());
            match word {
                "=" => writes = std::mem::take(&mut reads),
                "jump" => step.transfer = Transfer::Jump(number() as u32),
                "call" => step.transfer = Transfer::Call(number() as u32),
                "outside" => step.transfer = Transfer::CallOutside,
                "return" => step.transfer = Transfer::Return,
                "exit" => step.transfer = Transfer::Exit,
                "unknown" => step.known = false,
                "nop" => step.is_nop = true,
                "signal" => step.signals_write |= 1 << number(),
                "hold" => step.signals_read |= 1 << number(),
                "wait" => step.drains |= 1 << number(),
                "SSY" | "PBK" | "PCNT" => {
                    let target = number();
                    marks.extend(
                        Mark::of(Mnemonic::parse(word).unwrap(), || Some(target))
                            .map(|mark| (row, mark)),
                    );
                }
                "SYNC" | "BRK" | "CONT" => {
                    step.transfer = Transfer::Unknown;
                    marks.extend(
                        Mark::of(Mnemonic::parse(word).unwrap(), || None).map(|mark| (row, mark)),
                    );
                }
                _ if word.ends_with(':') => {}
                _ if word.starts_with('@') => {
                    let predicate = slot(word.trim_start_matches(['@', '!']));
                    step.guard = Guard::If { predicate, value: !word.contains('!') };
                }
                _ => reads.push(slot(word)),
            }
        }
        if let Guard::If { predicate, .. } = step.guard {
            reads.push(predicate);
        }
        program.push(step, &reads, &writes);
    }
    reconverge::resolve(&mut program, &marks);
    program
}
