//! Disassembling one cubin.

pub mod cubins;

use anyhow::Result;

use self::cubins::{FIVE, SMALL, Sample};
use super::measure::{Cost, Spread};
use crate::report::{self, Checks};
use crate::shell::command;
use crate::tools::{self, Toolkit};

const TIMES_LESS_CPU: f64 = 80.0;

pub fn run() -> Result<()> {
    let (program, mut checks) = (tools::cubinscope()?, Checks::default());
    let columns = ["Cubin and instructions", "`sass`", "cuobjdump", "Less CPU", "`sass --json`"];
    report::table("`sass` beside `cuobjdump -sass`", &columns);
    let measure = |sample: &Sample| {
        let cubin = sample.path()?;
        let (ours, theirs) = Cost::in_turns(
            command(&program).arg("sass").arg(&cubin),
            Toolkit::for_sm(sample.sm()?).command("cuobjdump")?.arg("-sass").arg(&cubin),
        )?;
        let json = Cost::of(command(&program).args(["sass", "--json"]).arg(&cubin))?;
        let ratio = ours.times_less_than(theirs);
        let [ours, theirs, json] = [ours, theirs, json].map(|cost| cost.to_string());
        report::row(&[&sample.title()?, &ours, &theirs, &format!("{ratio:.0}x"), &json]);
        anyhow::Ok(ratio)
    };
    let spread = Spread::of(FIVE.iter().map(measure).collect::<Result<_>>()?);
    measure(&SMALL)?;
    println!("\nOver the five large ones, {spread}.");
    checks.check(spread.median >= TIMES_LESS_CPU, format!("it takes {TIMES_LESS_CPU}x less CPU"));
    checks.finish()
}
