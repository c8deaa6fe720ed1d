//! Opens every wheel as it is, and compares what is found with what cuobjdump finds.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::report::{self, Checks, count};
use crate::shell::command;
use crate::tools::{self, Toolkit};
use crate::wheels::{self, Role, WHEELS};

#[derive(Deserialize)]
struct Images {
    images: Vec<Image>,
}

#[derive(Deserialize)]
struct Image {
    kind: String,
    arch: Option<String>,
    member: Option<String>,
}

#[derive(Deserialize)]
struct Functions {
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    arch: String,
    name: String,
    registers: Option<u64>,
    stack: Option<u64>,
    shared: u64,
    local: u64,
}

pub fn run() -> Result<()> {
    let program = tools::cubinscope()?;
    let mut checks = Checks::default();
    compare_images(&program, &mut checks)?;
    compare_resources(&program, &mut checks)?;
    checks.finish()
}

fn ask<T: serde::de::DeserializeOwned>(program: &Path, what: &str, file: &Path) -> Result<T> {
    Ok(serde_json::from_str(&tools::output(command(program).args([what, "--json"]).arg(file))?)?)
}

fn compare_images(program: &Path, checks: &mut Checks) -> Result<()> {
    report::table("Images", &["Wheel", "Libraries", "Cubins", "PTX", "Counts and targets equal"]);
    for wheel in WHEELS.iter().filter(|wheel| wheel.members[0].role != Role::Timed) {
        let Images { images } = ask(program, "list", &wheel.path()?)?;
        let (mut cubins, mut ptx, mut is_equal) = (0, 0, true);
        for member in &wheel.members {
            let own = || images.iter().filter(|image| image.member.as_ref() == Some(&member.path));
            let of_kind = |kind| own().filter(|image| image.kind == kind).count();
            let archs: BTreeSet<_> = own().filter_map(gencode_name).collect();
            let found = (of_kind("cubin"), of_kind("ptx"), archs);
            let expected = (member.cubins, member.ptx, member.archs.iter().cloned().collect());
            if found != expected {
                eprintln!("{}: found {found:?}, expected {expected:?}", member.path);
                is_equal = false;
            }
            (cubins, ptx) = (cubins + found.0, ptx + found.1);
        }
        let name = format!("{} ({})", wheel.requirement.replace("==", " "), wheel.pip_platform);
        let [libraries, cubins, ptx] = [wheel.members.len(), cubins, ptx].map(count);
        report::row(&[&name, &libraries, &cubins, &ptx, report::yes_or_no(is_equal)]);
        checks.check(is_equal, format!("{name} has cuobjdump's images"));
    }
    Ok(())
}

fn gencode_name(image: &Image) -> Option<String> {
    Some(image.arch.as_ref()?.replace("sm", if image.kind == "ptx" { "compute" } else { "sm" }))
}

/// Registers, stack, shared and local memory, for each copy of a function.
type Usage = HashMap<(u32, String), Vec<[u64; 4]>>;

fn compare_resources(program: &Path, checks: &mut Checks) -> Result<()> {
    report::table("Resources", &["Library", "Functions", "Different"]);
    // On Linux, cuobjdump finds nothing in a DLL.
    let readable = wheels::members().filter(|(wheel, member)| {
        matches!(member.role, Role::Seed | Role::HeldOut) && wheel.pip_platform != "win_amd64"
    });
    for (wheel, member) in readable {
        let library = wheel.unpack(member)?;
        let answers = tools::cached(library.with_added_extension("res-usage"), |partial| {
            let list = |toolkit: Toolkit| {
                tools::output(toolkit.command("cuobjdump")?.arg("-res-usage").arg(&library))
            };
            Ok(fs::write(partial, list(Toolkit::Cuda13).or_else(|_| list(Toolkit::Cuda12))?)?)
        })?;
        let mut theirs = parse_usage(&fs::read_to_string(answers)?)?;
        let Functions { functions } = ask(program, "resources", &library)?;
        let mut different = 0;
        for function in &functions {
            if !take_copy(&mut theirs, function)? {
                eprintln!("{} {} differs", function.arch, function.name);
                different += 1;
            }
        }
        different = different.max(theirs.values().map(Vec::len).sum());
        checks.check(different == 0, format!("{} has cuobjdump's resources", member.path));
        report::row(&[&member.path, &count(functions.len()), &count(different)]);
    }
    Ok(())
}

/// Removes a copy with the same figures. cuobjdump prints 0 for none, and counts the reserved 1 KiB.
fn take_copy(theirs: &mut Usage, ours: &Function) -> Result<bool> {
    let sm = sm_of(&ours.arch)?;
    let Some(copies) = theirs.get_mut(&(sm, ours.name.clone())) else { return Ok(false) };
    let found = copies.iter().position(|&[registers, stack, shared, local]| {
        let shared = if sm >= 90 { shared.saturating_sub(1024) } else { shared };
        // From sm_90 on, it has no register count for the compiler's helper functions.
        (registers == 0 || Some(registers) == ours.registers)
            && [stack, shared, local] == [ours.stack.unwrap_or(0), ours.shared, ours.local]
    });
    Ok(found.map(|index| copies.swap_remove(index)).is_some())
}

fn sm_of(arch: &str) -> Result<u32> {
    Ok(arch.trim_matches(|letter: char| !letter.is_ascii_digit()).parse()?)
}

fn parse_usage(text: &str) -> Result<Usage> {
    let (mut usage, mut sm, mut lines) = (Usage::new(), 0, text.lines());
    while let Some(line) = lines.next() {
        if let Some(arch) = line.strip_prefix("arch = ") {
            sm = sm_of(arch)?;
        } else if let Some(name) = line.strip_prefix(" Function ") {
            let line = lines.next().context("a function has no figures")?;
            let figure =
                |key| line.split(' ').find_map(|word| word.strip_prefix(key)?.parse().ok());
            let figures =
                ["REG:", "STACK:", "SHARED:", "LOCAL:"].map(|key| figure(key).unwrap_or(0));
            usage.entry((sm, name.trim_end_matches(':').to_owned())).or_default().push(figures);
        }
    }
    Ok(usage)
}
