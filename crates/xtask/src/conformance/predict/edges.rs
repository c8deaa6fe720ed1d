//! The emulator's outputs for `tests/fixtures/edges`, against those that a GPU gave.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use cubinscope_core::Function;
use cubinscope_emulate::{self as emulate, Argument, Fault, Launch, Program};
use sha2::{Digest, Sha256};

use crate::corpus::ARCHITECTURES;
use crate::report::{self, Checks, count};
use crate::shell::root;
use crate::tools::{self, Toolkit};
use crate::wheels;

/// As in `edges.cuh`.
const CASES: usize = 2048;
const THREADS: u32 = 128;
const TABLES: [&str; 6] = ["INT", "LONG", "FLOAT", "DOUBLE", "HALF", "BRAIN"];
const OPERANDS: usize = 3;
const BUDGET: u64 = 10_000_000;
/// Relative to the result, or to 1 if that is more.
const TOLERANCE: f32 = 2e-5;

/// The decoder lacks a few rare forms, and ptxas 12.9 gives `SGXT` a bank that does not exist on sm_70.
const MOST_UNKNOWN: usize = 4;
/// The code that was recorded.
const RECORDED: (u32, &str) = (90, "loaded");

#[derive(Default)]
struct Score {
    equal: usize,
    /// Equal but for which of two NaNs was passed on.
    other_nan: usize,
    approximate: usize,
    /// Each with what went wrong.
    unknown: Vec<String>,
    wrong: Vec<String>,
}

pub fn run(architectures: &[u32], checks: &mut Checks) -> Result<()> {
    let columns = ["GPU", "Operands", "Equal bits", "Other NaN", "Approximate", "Unknown", "Wrong"];
    report::table("Kernels of edge values, against the outputs of an H100", &columns);
    let covered = ARCHITECTURES.into_iter().filter(|&sm| cubinscope_semantics::covers(sm));
    for sm in covered.filter(|sm| architectures.is_empty() || architectures.contains(sm)) {
        let loaded = kernels(&build(sm, false)?, 0)?;
        let operands = operands(&loaded)?;
        for (kind, kernels) in [("loaded", loaded), ("parameters", kernels(&build(sm, true)?, 0)?)]
        {
            let Score { equal, other_nan, approximate, unknown, wrong } =
                score(&kernels, &operands)?;
            for fault in unknown.iter().chain(&wrong) {
                eprintln!("sm_{sm}, {kind}: {fault}");
            }
            checks.check(wrong.is_empty(), format!("sm_{sm}, {kind}: no output is wrong"));
            checks
                .check(unknown.len() <= MOST_UNKNOWN, format!("sm_{sm}, {kind}: few are unknown"));
            if (sm, kind) == RECORDED {
                checks.check(other_nan + unknown.len() == 0, "the recorded code gives equal bits");
            }
            let counts = [equal, other_nan, approximate, unknown.len(), wrong.len()].map(count);
            let [equal, other_nan, approximate, unknown, wrong] = &counts;
            report::row(&[
                &format!("sm_{sm}"),
                kind,
                equal,
                other_nan,
                approximate,
                unknown,
                wrong,
            ]);
        }
    }
    Ok(())
}

fn fixture(name: &str) -> PathBuf {
    root().join("tests/fixtures/edges").join(name)
}

fn build(sm: u32, takes_parameters: bool) -> Result<PathBuf> {
    let sources = [fs::read(fixture("edges.cu"))?, fs::read(fixture("edges.cuh"))?].concat();
    let define = if takes_parameters { "PARAMETERS" } else { "LOADS" };
    let name = format!("conformance/edges/{:.12x}/{define}.sm_{sm}.cubin", Sha256::digest(sources));
    tools::cached(tools::folder(&name), |partial| {
        let mut nvcc = Toolkit::for_sm(sm).command("nvcc")?;
        nvcc.args(["-cubin", "-w", &format!("-arch=sm_{sm}"), "-D", define]);
        tools::output(nvcc.arg(fixture("edges.cu")).arg("-o").arg(partial)).map(drop)
    })
}

fn kernels(path: &Path, image: usize) -> Result<BTreeMap<String, Arc<Program>>> {
    let module = wheels::open(path)?.module(image)?;
    let mut kernels = BTreeMap::new();
    for (index, (name, _)) in module.names().enumerate().filter(|(_, (_, is_kernel))| *is_kernel) {
        let program = Function::new(module.clone(), index)?.program().context("no semantics")?;
        kernels.insert(name.to_owned(), Arc::new(program));
    }
    Ok(kernels)
}

fn launch(blocks: u32, threads: u32, arguments: Vec<Argument>) -> Launch {
    Launch { grid: [blocks, 1, 1], block: [threads, 1, 1], dynamic_shared: Some(0), arguments }
}

/// Runs all cases at once, and gives the last buffer.
fn run_whole(program: &Arc<Program>, mut buffers: Vec<Vec<u8>>) -> Result<Vec<u8>, Fault> {
    let arguments = (0..buffers.len()).map(Argument::Pointer).collect();
    let launch = launch(CASES as u32 / THREADS, THREADS, arguments);
    emulate::run(program, &launch, &mut buffers, BUDGET)?;
    Ok(buffers.pop().unwrap_or_default())
}

fn operands(kernels: &BTreeMap<String, Arc<Program>>) -> Result<Vec<u8>> {
    let buffer = vec![0; TABLES.len() * OPERANDS * CASES * size_of::<u64>()];
    Ok(run_whole(kernels.get("operands").context("no kernel makes the operands")?, vec![buffer])?)
}

fn outputs(name: &str, program: &Arc<Program>, operands: &[u8]) -> Result<Vec<u8>, Fault> {
    let Some(table) = TABLES.iter().position(|table| name.ends_with(table)) else {
        return Ok(operands.to_vec());
    };
    if program.parameter_sizes().len() <= OPERANDS {
        return run_whole(program, vec![operands.to_vec(), vec![0; CASES * size_of::<u64>()]]);
    }
    let (words, _) = operands.as_chunks::<{ size_of::<u64>() }>();
    let mut outputs = Vec::new();
    for case in 0..CASES {
        let operand =
            |at: usize| Argument::Bytes(words[(table * OPERANDS + at) * CASES + case].to_vec());
        let arguments = (0..OPERANDS).map(operand).chain([Argument::Pointer(0)]).collect();
        let mut buffers = [vec![0; size_of::<u64>()]];
        emulate::run(program, &launch(1, 1, arguments), &mut buffers, BUDGET)?;
        outputs.append(&mut buffers[0]);
    }
    Ok(outputs)
}

fn score(kernels: &BTreeMap<String, Arc<Program>>, operands: &[u8]) -> Result<Score> {
    let recorded = fs::read_to_string(fixture("outputs.txt"))?;
    let recorded: BTreeMap<_, _> =
        recorded.lines().filter_map(|line| line.split_once(' ')).collect();
    let mut score = Score::default();
    for (name, program) in kernels {
        let expected =
            *recorded.get(&**name).with_context(|| format!("{name} was not recorded"))?;
        match outputs(name, program, operands) {
            Ok(ours) => score.add(name, &ours, expected)?,
            Err(fault @ Fault::Unknown { .. }) => score.unknown.push(format!("{name}: {fault}")),
            Err(fault) => score.wrong.push(format!("{name}: {fault}")),
        }
    }
    Ok(score)
}

impl Score {
    /// Outputs that differ are saved, to be compared with the `outputs.npz` of `record.py`.
    fn add(&mut self, name: &str, ours: &[u8], expected: &str) -> Result<()> {
        let expected = expected.split(' ').map(|word| u32::from_str_radix(word, 16));
        let expected = expected.collect::<Result<Vec<_>, _>>()?;
        let values = || ours.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
        let plain =
            values().map(|bits| if f64::from_bits(bits).is_nan() { u64::MAX } else { bits });
        let plain: Vec<_> = plain.flat_map(u64::to_le_bytes).collect();
        let are_near = |(ours, &theirs): (u64, _)| {
            is_near(f32::from_bits(ours as u32), f32::from_bits(theirs))
        };
        if name.starts_with("approximate") && values().zip(&expected).all(are_near) {
            self.approximate += 1;
        } else if expected[0] == crc32fast::hash(ours) {
            self.equal += 1;
        } else if expected[1..] == [crc32fast::hash(&plain)] {
            self.other_nan += 1;
        } else {
            let folder = tools::folder("conformance/edges");
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(name), ours)?;
            self.wrong
                .push(format!("{name}: the outputs differ; ours are in {}", folder.display()));
        }
        Ok(())
    }
}

fn is_near(ours: f32, theirs: f32) -> bool {
    ours.to_bits() == theirs.to_bits() || (ours - theirs).abs() <= TOLERANCE * theirs.abs().max(1.0)
}

#[test]
fn the_committed_builds_give_the_recorded_outputs() -> Result<()> {
    let path = fixture("edges.fatbin");
    for image in 0..wheels::open(&path)?.images().len() {
        let kernels = kernels(&path, image)?;
        let score = score(&kernels, &operands(&kernels)?)?;
        assert_eq!([score.wrong, score.unknown].concat(), [""; 0], "image {image}");
        assert!(score.equal > 200);
    }
    Ok(())
}
