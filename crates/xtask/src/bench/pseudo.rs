//! How many instructions become pseudo-code in a second, with the program's start and its output.

use std::process::Command;

use anyhow::{Context, Result};

use super::measure::{Cost, Spread};
use super::sass::cubins::{self, FIVE};
use crate::report::{self, Checks, count};
use crate::shell::command;
use crate::{tools, wheels};

const LEAST_PER_SECOND: f64 = 500e3;
const TORCH: &str = "torch/lib/libtorch_cuda.so";
/// The image with PyTorch's largest kernel, a scan by `logcumsumexp` of complex numbers.
const LARGEST: usize = 1415;

pub fn run() -> Result<()> {
    let (program, mut checks) = (tools::cubinscope()?, Checks::default());
    report::table("Pseudo-code", &["Cubin and instructions", "Cost", "Instructions per second"]);
    let mut rates = Vec::new();
    for sample in &FIVE {
        let cubin = sample.path()?;
        let mut pseudo = command(&program);
        pseudo.arg("pseudo").arg(&cubin);
        rates.push(measure(&sample.title()?, &mut pseudo, cubins::instructions(&cubin)?)?);
    }
    let median = Spread::of(rates).median;
    checks.check(median >= LEAST_PER_SECOND, "it lifts 500,000 instructions a second");

    let library = wheels::library(TORCH)?;
    let workspace = wheels::open(&library)?;
    let mut functions = Vec::new();
    for index in 0..workspace.module(LARGEST)?.names().count() {
        functions.push(workspace.function(LARGEST, index)?);
    }
    let kernel = functions.iter().max_by_key(|it| it.len()).context("the image is empty")?;
    let mut pseudo = command(&program);
    pseudo.arg("pseudo").arg(&library);
    pseudo.args(["--image", &LARGEST.to_string(), "--kernel", kernel.name()]);
    let title = format!("PyTorch's largest kernel, {}", count(kernel.len()));
    let rate = measure(&title, &mut pseudo, kernel.len())?;
    checks.check(2.0 * rate >= median, "the largest kernel is lifted at half that rate or more");
    checks.finish()
}

/// Prints a row, and gives the rate.
fn measure(title: &str, pseudo: &mut Command, instructions: usize) -> Result<f64> {
    let cost = Cost::of(pseudo)?;
    let rate = instructions as f64 / cost.cpu.as_secs_f64();
    report::row(&[title, &cost.to_string(), &count((rate / 1e4).round() as usize * 10_000)]);
    Ok(rate)
}
