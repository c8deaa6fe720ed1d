//! How much of the wheels is lifted, into how many statements, and how many functions need a `goto`.

use std::collections::BTreeMap;

use anyhow::Result;
use cubinscope_api::FunctionPseudo;

use crate::report::{self, Checks, count};
use crate::wheels::{self, Role};

const FIRST_SM: u32 = 70;
const OPCODES_NAMED: usize = 12;

#[derive(Clone, Copy, Default)]
struct Tally {
    functions: usize,
    without_goto: usize,
    instructions: usize,
    unlifted: usize,
    statements: usize,
}

impl Tally {
    fn add(&mut self, function: &FunctionPseudo) {
        // Every line of a body counts, declarations too, unless it is only a brace.
        let is_statement = |line: &&str| line.starts_with(' ') && line.trim() != "}";
        self.functions += 1;
        self.without_goto += usize::from(function.gotos == 0);
        self.instructions += function.instructions as usize;
        self.unlifted += function.unlifted as usize;
        self.statements += function.text.lines().filter(is_statement).count();
    }

    /// Instructions lifted, statements for each instruction, and functions without a `goto`.
    fn shares(&self) -> [f64; 3] {
        let of = |part: usize, whole: usize| part as f64 / whole as f64;
        [
            1.0 - of(self.unlifted, self.instructions),
            of(self.statements, self.instructions),
            of(self.without_goto, self.functions),
        ]
    }

    fn print(&self, name: &str) {
        let [lifted, statements, without_goto] = self.shares();
        let shares =
            format!("{:.3}% | {statements:.2} | {:.1}%", 100.0 * lifted, 100.0 * without_goto);
        report::row(&[name, &count(self.functions), &count(self.instructions), &shares]);
    }
}

pub fn measure(every: usize, checks: &mut Checks) -> Result<()> {
    let columns =
        ["Library", "Functions", "Instructions", "Lifted", "Statements for each", "Without goto"];
    report::table("Pseudo-code of the wheels, from sm_70 on", &columns);
    let (mut all, mut left) = (Tally::default(), BTreeMap::<String, usize>::new());
    for (wheel, member) in wheels::members().filter(|it| it.1.role != Role::CountOnly) {
        let (path, mut own) = (wheel.unpack(member)?, Tally::default());
        let workspace = wheels::open(&path)?;
        let is_covered = |it: &&cubinscope_api::Image| {
            it.kind == cubinscope_api::ImageKind::Cubin
                && it.arch.is_some_and(|arch| arch.sm >= FIRST_SM)
        };
        for image in workspace.images().iter().filter(is_covered).step_by(every) {
            let module = workspace.module(image.index)?;
            for index in 0..module.names().count() {
                let function = cubinscope_core::Function::new(module.clone(), index)?;
                let function = function.pseudo();
                own.add(&function);
                all.add(&function);
                for line in function.text.lines().filter_map(|line| line.split_once("asm(\"")) {
                    *left.entry(line.1.split([' ', '.', '"']).take(1).collect()).or_default() += 1;
                }
            }
        }
        if own.functions > 0 {
            own.print(&member.path);
        }
    }
    all.print("All");
    let mut left: Vec<_> = left.into_iter().map(|(opcode, count)| (count, opcode)).collect();
    left.sort_unstable_by(|a, b| b.cmp(a));
    let named: Vec<_> =
        left.iter().take(OPCODES_NAMED).map(|it| format!("{} {}", count(it.0), it.1)).collect();
    println!("\nLeft as SASS: {}", named.join(", "));
    let [lifted, statements, without_goto] = all.shares();
    checks.check(lifted >= 0.999, "99.9% of instructions are lifted");
    checks.check(statements <= 0.5, "there is at most one statement for two instructions");
    checks.check(without_goto >= 0.8, "80% of functions have no goto");
    Ok(())
}
