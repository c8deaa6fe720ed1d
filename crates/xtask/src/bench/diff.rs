//! Comparing two toolkits' builds of a library, and two versions of one very long kernel.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::measure::{Bound, Cost, Race};
use crate::report::{self, Checks, count};
use crate::shell::command;
use crate::tools::{self, Toolkit};
use crate::wheels;

const LIBRARIES: [&str; 2] =
    ["bitsandbytes/libbitsandbytes_cuda128.so", "bitsandbytes/libbitsandbytes_cuda130.so"];
const ARCH: &str = "sm_90";

/// A short kernel and a long one. Each piece is a little more than 2,500 instructions.
const PIECES: [usize; 2] = [10, 80];
const BLOCKS: usize = 50;
const BLOCK_LENGTH: usize = 49;
const VALUES: u64 = 24;
/// A kernel 8 times as long may cost this much more for each instruction. Quadratic growth would be 8.
const LARGEST_GROWTH: f64 = 2.0;

pub fn run() -> Result<()> {
    let program = tools::cubinscope()?;
    let mut race = Race::start("Comparing the CUDA 12.8 and 13.0 builds of bitsandbytes");
    let [old, new] = [wheels::library(LIBRARIES[0])?, wheels::library(LIBRARIES[1])?];
    let mut cuobjdump = Toolkit::Cuda13.command("cuobjdump")?;
    let theirs = Cost::of(cuobjdump.args(["-sass", "-arch", ARCH]).arg(&new))?;
    for flags in [&["diff", "--arch", ARCH][..], &["diff", "--arch", ARCH, "--json"]] {
        let ours = Cost::of(command(&program).args(flags).args([&old, &new]))?;
        race.row(&format!("`{}`", flags.join(" ")), ours, theirs, Bound::times_less_cpu(1.0));
    }
    long_kernels(&program, &mut race.0)?;
    race.0.finish()
}

fn long_kernels(program: &Path, checks: &mut Checks) -> Result<()> {
    let columns = ["Instructions", "Edits", "Changes", "cubinscope", "Growth per instruction"];
    report::table("Aligning two versions of one kernel", &columns);
    let mut shortest = None;
    for pieces in PIECES {
        let mut diff = command(program);
        diff.args(["diff", "--json"]).args([cubin(pieces, false)?, cubin(pieces, true)?]);
        let answer: Value = serde_json::from_str(&tools::output(&mut diff)?)?;
        let number = |path| answer.pointer(path).and_then(Value::as_u64).context("no count");
        let length = number("/functions/0/instructions/after")?;
        let changes = number("/functions/0/changed_instructions")?;
        let cost = Cost::of(&mut diff)?;
        let each = [cost.cpu.as_secs_f64(), cost.memory as f64].map(|all| all / length as f64);
        let mut growth = String::new();
        if let Some([short_time, short_memory]) = shortest.replace(each) {
            let (time, memory) = (each[0] / short_time, each[1] / short_memory);
            checks
                .check(time.max(memory) <= LARGEST_GROWTH, "aligning takes linear time and memory");
            growth = format!("time {time:.1}x, memory {memory:.1}x");
        }
        let [length, added, changes] =
            [length as usize, pieces * BLOCKS, changes as usize].map(count);
        report::row(&[&length, &added, &changes, &cost.to_string(), &growth]);
    }
    Ok(())
}

/// ptxas runs out of memory on a kernel this long. So it assembles pieces, and these are joined.
fn cubin(pieces: usize, is_edited: bool) -> Result<PathBuf> {
    let all = assemble(&format!("pieces.{is_edited}"), &ptx(PIECES[1], BLOCKS, is_edited)?)?;
    let (all, mut joined) = (wheels::open(&all)?, Vec::new());
    for piece in 0..pieces {
        let index = all.module(0)?.find(&format!("piece{piece}")).context("a piece is missing")?;
        let function = all.function(0, index)?;
        let code = function.code();
        let exit = code.iter().filter(|at| at.is(cubinscope_sass::Mnemonic::EXIT)).last();
        let end = exit.context("a piece has no end")?.offset() as usize;
        // Branches are relative, so without its last EXIT a piece runs on into the next.
        joined.extend(if piece + 1 < pieces { &code.bytes()[..end] } else { code.bytes() });
    }

    let shell = assemble("shell", &ptx(1, 1, false)?)?;
    let (mut bytes, function) = (fs::read(&shell)?, wheels::open(&shell)?.function(0, 0)?);
    let find = |part: &[u8]| bytes.windows(part.len()).position(|at| at == part).context("no code");
    // A section's header has its offset, then its size.
    let extent = |numbers: [usize; 2]| numbers.map(|at| (at as u64).to_le_bytes()).concat();
    let own = function.code().bytes();
    let (header, moved) =
        (find(&extent([find(own)?, own.len()]))?, extent([bytes.len(), joined.len()]));
    bytes[header..][..moved.len()].copy_from_slice(&moved);
    let path = tools::folder("bench").join(format!("long.{pieces}.{is_edited}.cubin"));
    fs::write(&path, [bytes, joined].concat())?;
    Ok(path)
}

fn assemble(name: &str, ptx: &str) -> Result<PathBuf> {
    tools::cached(tools::folder("bench").join(format!("{name}.cubin")), |partial| {
        let source = partial.with_extension("ptx");
        fs::write(&source, ptx)?;
        let mut ptxas = Toolkit::Cuda13.command("ptxas")?;
        tools::output(ptxas.args(["-O1", "-arch", ARCH, "-o"]).args([partial, &source]))?;
        Ok(fs::remove_file(source)?)
    })
}

/// Blocks of arithmetic behind branches. There are few opcodes, which is the hard case for aligning.
///
/// The edit adds one instruction to every block.
fn ptx(pieces: usize, blocks: usize, is_edited: bool) -> Result<String> {
    let mut text = format!(".version 8.0\n.target {ARCH}\n.address_size 64\n");
    let mut random = fastrand::Rng::with_seed(1);
    let mut draw = |end: u64| random.u64(..end);
    for piece in 0..pieces {
        writeln!(text, ".entry piece{piece}(.param .u64 data) {{\n.reg .f32 %f<{VALUES}>;")?;
        writeln!(text, ".reg .pred %p;\n.reg .u64 %data;\nld.param.u64 %data, [data];")?;
        for value in 0..VALUES {
            writeln!(text, "ld.global.f32 %f{value}, [%data+{}];", 4 * value)?;
        }
        for block in 0..blocks {
            writeln!(
                text,
                "setp.gt.f32 %p, %f{}, 0f3F800000;\n@%p bra past{block};",
                draw(VALUES)
            )?;
            for step in 0..BLOCK_LENGTH {
                let [to, from, other] = [draw(VALUES), draw(VALUES), draw(VALUES)];
                if is_edited && step == block % BLOCK_LENGTH {
                    writeln!(text, "fma.rn.f32 %f{from}, %f{from}, %f{other}, 0f40400000;")?;
                }
                match draw(8) {
                    0 => writeln!(text, "st.volatile.global.f32 [%data+{}], %f{from};", 4 * other)?,
                    1 | 2 => writeln!(text, "mul.rn.f32 %f{to}, %f{to}, %f{from};")?,
                    3 | 4 => writeln!(text, "add.rn.f32 %f{to}, %f{to}, %f{from};")?,
                    _ => writeln!(text, "fma.rn.f32 %f{to}, %f{from}, %f{other}, %f{to};")?,
                }
            }
            writeln!(text, "past{block}:")?;
        }
        writeln!(text, "ret;\n}}")?;
    }
    Ok(text)
}
