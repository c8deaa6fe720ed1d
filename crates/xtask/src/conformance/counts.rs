//! Compares `count` with the instructions that cuobjdump lists, on cubins of every library and target.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use cubinscope_api::{Counts, Image, ImageKind};

use crate::report::{self, Checks, count};
use crate::shell::command;
use crate::tools::{self, Toolkit};
use crate::wheels::{self, Role};

/// The decoder's oldest architecture.
const OLDEST_SM: u32 = 50;
/// Tried on both sides, so it is one that needs no regular expression here.
const LOADS: &str = "LD";

#[derive(clap::Args)]
pub struct Args {
    /// How much to take of each library's cubins for each target. One cubin is taken in any case.
    #[arg(long, default_value_t = 1)]
    megabytes: u64,
}

/// By function, and then by the opcode with its modifiers.
type Listed = BTreeMap<String, BTreeMap<String, u64>>;

pub fn run(args: Args) -> Result<()> {
    let (program, mut checks) = (tools::cubinscope()?, Checks::default());
    let columns =
        ["Library", "Targets", "Cubins", "Functions", "Instructions", "Cubins that differ"];
    report::table("Counts against cuobjdump", &columns);
    for (wheel, member) in wheels::members().filter(|(_, member)| member.role == Role::HeldOut) {
        let library = wheel.unpack(member)?;
        let workspace = wheels::open(&library)?;
        let chosen = choose(workspace.images(), args.megabytes << 20);
        let (mut cubins, mut functions, mut instructions, mut different) = (0, 0, 0, 0);
        for image in chosen.values().flatten() {
            let name = format!("{} {}.json", member.path.replace('/', " "), image.index);
            let answers =
                tools::cached(tools::folder("conformance/counts").join(name), |partial| {
                    fs::write(partial, workspace.image_bytes(image.index)?)?;
                    let list = |toolkit: Toolkit| {
                        tools::output(toolkit.command("cuobjdump")?.arg("-sass").arg(partial))
                    };
                    let listing = list(Toolkit::Cuda13).or_else(|_| list(Toolkit::Cuda12))?;
                    Ok(fs::write(partial, serde_json::to_string(&parse(&listing)?)?)?)
                })?;
            let listed: Listed = serde_json::from_str(&fs::read_to_string(answers)?)?;
            if !agrees(&program, &library, image.index, &listed)? {
                eprintln!("{}: image {} differs", member.path, image.index);
                different += 1;
            }
            cubins += 1;
            functions += listed.len();
            instructions += listed.values().flat_map(BTreeMap::values).sum::<u64>() as usize;
        }
        checks.check(different == 0, format!("{} has cuobjdump's counts", member.path));
        let [targets, cubins, functions, instructions, different] =
            [chosen.len(), cubins, functions, instructions, different].map(count);
        report::row(&[&member.path, &targets, &cubins, &functions, &instructions, &different]);
    }
    checks.finish()
}

/// For each target, the largest cubins that fit, or else its smallest.
fn choose(images: &[Image], budget: u64) -> BTreeMap<String, Vec<&Image>> {
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    for image in images.iter().filter(|image| image.kind == ImageKind::Cubin) {
        if let Some(target) = image.arch.filter(|target| target.sm >= OLDEST_SM) {
            by_target.entry(target.to_string()).or_default().push(image);
        }
    }
    for images in by_target.values_mut() {
        images.sort_by_key(|image| std::cmp::Reverse(image.size));
        let (smallest, mut left) = (images[images.len() - 1], budget);
        // The smallest are empty, and a library has hundreds of them.
        images.retain(|image| {
            let fits = image.size <= left && left > budget / 10;
            left -= if fits { image.size } else { 0 };
            fits
        });
        if images.is_empty() {
            images.push(smallest);
        }
    }
    by_target
}

fn agrees(program: &Path, library: &Path, image: usize, listed: &Listed) -> Result<bool> {
    let (mut by_opcode, mut by_kernel, mut loads) =
        (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for (function, opcodes) in listed {
        for (opcode, count) in opcodes {
            *by_opcode.entry(opcode.clone()).or_default() += count;
            *by_kernel.entry(function.clone()).or_default() += count;
            if opcode.contains(LOADS) {
                *loads.entry(function.clone()).or_default() += count;
            }
        }
    }
    let ours = |flags: &[&str]| -> Result<BTreeMap<String, u64>> {
        let mut count = command(program);
        count.args(["count", "--json", "--image", &image.to_string()]).args(flags).arg(library);
        let counts: Counts = serde_json::from_str(&tools::output(&mut count)?)?;
        Ok(counts.rows.into_iter().map(|row| (row.key, row.instructions)).collect())
    };
    Ok(ours(&["--by", "opcode"])? == by_opcode
        && ours(&["--by", "kernel"])? == by_kernel
        && ours(&["--by", "kernel", "--match", LOADS])? == loads)
}

/// Leaves out the padding: the `NOP`s at the end, and the branch to itself before them.
fn parse(listing: &str) -> Result<Listed> {
    let mut listed = Listed::new();
    for function in listing.split("Function : ").skip(1) {
        let mut instructions: Vec<_> = function.lines().filter_map(instruction).collect();
        while instructions.pop_if(|(_, words)| words[0] == "NOP").is_some() {}
        instructions.pop_if(|(offset, words)| is_branch_to_itself(*offset, words));
        let name = function.lines().next().context("a function has no name")?;
        let opcodes = listed.entry(name.to_owned()).or_default();
        for (_, words) in instructions {
            *opcodes.entry(words[0].to_owned()).or_default() += 1;
        }
    }
    Ok(listed)
}

/// Before sm_70, a branch to the first instruction of a group names the group's control word.
fn is_branch_to_itself(offset: u32, words: &[&str]) -> bool {
    const GROUP_BYTES: u32 = 32;
    const CONTROL_WORD_BYTES: u32 = 8;
    let is_first = offset % GROUP_BYTES == CONTROL_WORD_BYTES;
    let target = if is_first { offset - CONTROL_WORD_BYTES } else { offset };
    words == ["BRA", &format!("{target:#x}")]
}

/// Its offset, and its words from the opcode on.
fn instruction(line: &str) -> Option<(u32, Vec<&str>)> {
    let (offset, rest) = line.trim().strip_prefix("/*")?.split_once("*/")?;
    let words = rest.split("/*").next()?.split([' ', ';', '{', '}']);
    let words: Vec<_> = words.filter(|word| !word.is_empty() && !word.starts_with('@')).collect();
    (!words.is_empty()).then_some((u32::from_str_radix(offset, 16).ok()?, words))
}
