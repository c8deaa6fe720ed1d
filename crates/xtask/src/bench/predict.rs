//! How many warp instructions the emulator runs in a second, with the program's start and its output.

use anyhow::{Context, Result};
use serde_json::Value;

use super::measure::Cost;
use crate::report::{self, Checks, count};
use crate::shell::command;
use crate::tools;

const LEAST_PER_SECOND: f64 = 5e6;
/// What each stresses, its kernel in `tests/fixtures/predict/further.zip`, and its launch.
const JOBS: [(&str, &str, &str); 5] = [
    ("Tensor-core GEMM", "hgemm", "--grid 8x8 --arg 0=1024 --arg 1=4096"),
    (
        "Register-tiled SGEMM",
        "sgemm_register_tiles",
        "--grid 4x4 --block-size 256 --arg 3=512 --arg 4=1024",
    ),
    ("Global loads", "gemv_warp_per_row", "--grid 64 --block-size 256 --arg 3=512 --arg 4=65536"),
    (
        "64-bit divisions",
        "nchw_to_nhwc",
        "--grid 64 --block-size 256 --arg 2=3000000 --arg 3=3 --arg 4=50176",
    ),
    ("Divergent loops", "collatz", "--grid 64 --block-size 256 --arg 1=27 --arg 2=100"),
];

pub fn run() -> Result<()> {
    let program = tools::cubinscope()?;
    report::table("Predicting", &["Kernel", "Warp instructions", "Cost", "Millions per second"]);
    let mut checks = Checks::default();
    for (job, kernel, launch) in JOBS {
        let mut predict = command(&program);
        predict.args([
            "predict",
            "tests/fixtures/predict/further.zip",
            "--json",
            "--kernel",
            kernel,
        ]);
        // Not the debug build of the same kernels.
        predict
            .args(["--image", if kernel == "hgemm" { "3" } else { "2" }])
            .args(launch.split(' '));
        let answer: Value = serde_json::from_str(&tools::output(&mut predict)?)?;
        let instructions = answer["launches"][0]["instructions"].as_array().context("no launch")?;
        let executed: u64 =
            instructions.iter().filter_map(|found| found["executed"].as_u64()).sum();
        let cost = Cost::of(&mut predict)?;
        let rate = executed as f64 / cost.cpu.as_secs_f64();
        checks.check(rate >= LEAST_PER_SECOND, format!("{job}: 5 million instructions a second"));
        report::row(&[
            job,
            &count(executed as usize),
            &cost.to_string(),
            &format!("{:.1}", rate / 1e6),
        ]);
    }
    checks.finish()
}
