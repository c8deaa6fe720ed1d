//! For each cause of spills that a finding names: applies its fix, compiles again, and sees the spill shrink.

use anyhow::{Context, Result, ensure};
use cubinscope_api::{Finding, FindingCode};
use cubinscope_core::{CheckOptions, Function};

use crate::report::{self, Checks, count};
use crate::shell::root;
use crate::tools::{self, Toolkit};
use crate::wheels;

/// The flags are for `tests/fixtures/src/spills.cu`.
struct Case {
    /// What the message must start with.
    cause: &'static str,
    /// What the fix must say.
    advice: &'static str,
    flags: &'static str,
    /// The flags that follow the advice. `BOUNDS` stands for the launch bounds that it gives.
    mended: &'static str,
}

#[rustfmt::skip]
const CASES: [Case; 14] = [
    Case { cause: "`-maxrregcount=32` caps", advice: "remove the cap",
           flags: "-DCASE=1 -DVALUES=48 -maxrregcount=32", mended: "-DCASE=1 -DVALUES=48" },
    Case { cause: "`__maxnreg__(32)` caps", advice: "remove the cap",
           flags: "-DCASE=1 -DVALUES=48 -maxrregcount=96 -DLIMIT=__maxnreg__(32)",
           mended: "-DCASE=1 -DVALUES=48 -maxrregcount=96" },
    Case { cause: "`-maxrregcount=16` caps this at 24", advice: "remove the cap",
           flags: "-DCASE=1 -DVALUES=28 -maxrregcount=16", mended: "-DCASE=1 -DVALUES=28" },
    Case { cause: "`__maxnreg__(32)`, or a request", advice: "remove the cap",
           flags: "-DCASE=1 -DVALUES=36 -DLIMIT=__block_size__((256,1,1))__maxnreg__(32)",
           mended: "-DCASE=1 -DVALUES=36 -DLIMIT=__block_size__((256,1,1))" },
    Case { cause: "Launch bounds of 512 threads × 4 blocks", advice: "allows 40 registers",
           flags: "-DCASE=1 -DVALUES=48 -DLIMIT=__launch_bounds__(512,4)", mended: "-DCASE=1 -DVALUES=48 BOUNDS" },
    Case { cause: "Launch bounds of 1024 threads × 1 block", advice: "smaller blocks",
           flags: "-DCASE=1 -DVALUES=80 -DLIMIT=__launch_bounds__(1024)",
           mended: "-DCASE=1 -DVALUES=80 -DLIMIT=__launch_bounds__(512)" },
    Case { cause: "It needs more than the 255", advice: "fewer values",
           flags: "-DCASE=1 -DVALUES=270", mended: "-DCASE=1 -DVALUES=135" },
    Case { cause: "`-maxrregcount=48` caps", advice: "remove the cap",
           flags: "-DCASE=2 -DVALUES=80 -maxrregcount=48", mended: "-DCASE=2 -DVALUES=80" },
    Case { cause: "`-maxrregcount=48` caps", advice: "remove the cap",
           flags: "-DCASE=2 -DVALUES=80 -rdc=true -maxrregcount=48", mended: "-DCASE=2 -DVALUES=80 -rdc=true" },
    Case { cause: "A function that is called", advice: "`__forceinline__`",
           flags: "-DCASE=2 -DVALUES=160 -rdc=true", mended: "-DCASE=2 -DVALUES=160 -rdc=true -DINLINING=__forceinline__" },
    Case { cause: "A function that is called", advice: "a direct call",
           flags: "-DCASE=3 -DVALUES=80", mended: "-DCASE=3 -DVALUES=80 -DDIRECT" },
    Case { cause: "`setmaxnreg` caps these warps at 200", advice: "Ask for more",
           flags: "-DCASE=4 -DVALUES=210 -DBUDGET=200", mended: "-DCASE=4 -DVALUES=210 -DBUDGET=232" },
    Case { cause: "Launch bounds of 256 threads", advice: "allows 40 registers",
           flags: "-DCASE=5 -DVALUES=36 -DLIMIT=__launch_bounds__(256,8)", mended: "-DCASE=5 -DVALUES=36 BOUNDS" },
    Case { cause: "ptxas chose to stop", advice: "one block on an SM",
           flags: "-DCASE=6 -DVALUES=20 -DLIMIT=__launch_bounds__(256)", mended: "-DCASE=6 -DVALUES=20 BOUNDS" },
];

pub fn run() -> Result<()> {
    let mut checks = Checks::default();
    report::table("Causes of spills", &["Cause", "Flags", "Bytes before", "Bytes after the fix"]);
    for case in &CASES {
        let before = spills(case.flags)?;
        let worst =
            before.first().with_context(|| format!("nothing spills with {}", case.flags))?;
        let is_named = worst.message.starts_with(case.cause) && worst.fix.contains(case.advice);
        checks.check(
            is_named,
            format!("{} gets \"{}\", not \"{}\"", case.flags, case.cause, worst.message),
        );
        let after = spills(&case.mended.replace("BOUNDS", &bounds_in(&worst.fix)))?;
        let [before, after] =
            [&before, &after].map(|all| all.iter().map(|it| it.amount as usize).sum());
        checks.check(after < before, format!("the fix for {} spills less", case.flags));
        report::row(&[case.cause, &format!("`{}`", case.flags), &count(before), &count(after)]);
    }
    checks.finish()
}

/// The flag that applies the launch bounds which a fix quotes.
fn bounds_in(fix: &str) -> String {
    let quoted = fix.split('`').find(|part| part.starts_with("__launch_bounds__"));
    format!("-DLIMIT={}", quoted.unwrap_or_default().replace(' ', ""))
}

fn spills(flags: &str) -> Result<Vec<Finding>> {
    let cubin = tools::folder("conformance/causes.cubin");
    std::fs::create_dir_all(cubin.parent().context("the folder has a parent")?)?;
    let mut nvcc = Toolkit::for_sm(90).command("nvcc")?;
    // nvcc splits its options at commas.
    nvcc.args(["-cubin", "-gencode", "arch=compute_90a,code=sm_90a"])
        .args(flags.replace(',', "\\,").split(' '));
    let output =
        nvcc.arg(root().join("tests/fixtures/src/spills.cu")).arg("-o").arg(&cubin).output()?;
    ensure!(output.status.success(), "nvcc failed: {}", String::from_utf8_lossy(&output.stderr));
    let workspace = wheels::open(&cubin)?;
    let module = workspace.module(0)?;
    let functions = (0..module.names().count()).map(|index| Function::new(module.clone(), index));
    let functions: Vec<_> = functions.collect::<Result<_, _>>()?;
    let mut findings = workspace.examine(&functions, &CheckOptions::default()).into_findings();
    findings.retain(|finding| finding.code == FindingCode::Spill);
    Ok(findings)
}
