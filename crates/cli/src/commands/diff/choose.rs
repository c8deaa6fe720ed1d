//! The pairs of functions that the flags ask for.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, bail, ensure};
use cubinscope_core::diff::{Member, Pair, Plan};
use cubinscope_core::{TargetImages, Workspace, demangle, short_name};

use super::Args;
use crate::parallel::{self, Emit};
use crate::selection::suggest;
use crate::status;

const SIDES: [&str; 2] = ["old", "new"];
const MOST_CANDIDATES: usize = 8;

pub fn pairs(args: &Args, workspaces: [&Workspace; 2]) -> Result<Vec<Pair>> {
    let arches = [&args.old_arch, &args.new_arch].map(|own| own.or(args.filters.arch));
    for ((workspace, arch), side) in workspaces.into_iter().zip(arches).zip(SIDES) {
        let shelves = TargetImages::group(workspace.images());
        ensure!(!shelves.is_empty(), "The {side} build has no cubin and no PTX to compare.");
        let mut images = shelves.iter().map(|shelf| &workspace.images()[shelf.images[0]]);
        if let Some(arch) = arch.filter(|arch| !images.any(|image| image.is_for(*arch))) {
            let names: Vec<_> = shelves.iter().map(|shelf| shelf.gencode.to_string()).collect();
            bail!("No image of the {side} build is for {}. It has {}.", arch, names.join(", "));
        }
    }
    let plan = Plan::new(workspaces, arches);
    if let Some(note) = &plan.note {
        status::note(format_args!("{note} Choose others with --old-arch and --new-arch."));
    }
    let members =
        [members(workspaces[0], &plan.images(0))?, members(workspaces[1], &plan.images(1))?];
    if let (Some(old), Some(new)) = (&args.old_kernel, &args.new_kernel) {
        return by_hand(&plan, [the_one(&members[0], old)?, the_one(&members[1], new)?]);
    }
    let mut pairs = plan.pair(workspaces, &members);
    if let Some(text) = &args.filters.kernel {
        let names = matching(members.iter().flatten(), text)?;
        pairs.retain(|pair| pair.iter().flatten().any(|member| names.contains(&member.name)));
    }
    Ok(pairs)
}

/// An image that cannot be read is a warning, unless none can.
fn members(workspace: &Workspace, images: &[usize]) -> Result<Vec<Member>> {
    let (mut members, failures) = (Vec::new(), AtomicUsize::new(0));
    let work = |image, _: &mut _, emit: Emit<_>| match Member::all(workspace, image) {
        Ok(found) => emit(found),
        Err(error) => crate::selection::skip(error, &failures, images.len()),
    };
    parallel::in_order("Reading", images, work, |found| {
        members.extend(found);
        Ok(())
    })?;
    if failures.load(Relaxed) > 0 {
        status::warn("What could not be read was not compared.");
    }
    Ok(members)
}

/// An exact mangled name, or else every name that contains the text.
fn matching<'a>(
    members: impl Iterator<Item = &'a Member>,
    text: &str,
) -> Result<BTreeSet<&'a String>> {
    let names: HashSet<_> = members.map(|member| &member.name).collect();
    let is_exact = names.iter().any(|name| *name == text);
    let fits = |name: &&String| match is_exact {
        true => *name == text,
        false => name.contains(text) || demangle(name).contains(text),
    };
    let found: BTreeSet<_> = names.iter().copied().filter(fits).collect();
    ensure!(
        !found.is_empty(),
        "No function matches `{text}`. {}",
        suggest(text, names.into_iter())
    );
    Ok(found)
}

/// Every copy of the one function that the text names.
fn the_one<'a>(members: &'a [Member], text: &str) -> Result<Vec<&'a Member>> {
    let mut names = matching(members.iter(), text)?;
    if names.iter().any(|name| short_name(name) == text) {
        names.retain(|name| short_name(name) == text);
    }
    if names.len() > 1 {
        let shown = names.iter().take(MOST_CANDIDATES);
        let lines: Vec<_> =
            shown.map(|name| format!("{name}  {:.100}", short_name(name))).collect();
        bail!(
            "`{text}` matches {} functions. Give one's mangled name:\n{}",
            names.len(),
            lines.join("\n")
        );
    }
    Ok(members.iter().filter(|member| names.contains(&member.name)).collect())
}

/// One pair for each architecture that has both.
fn by_hand(plan: &Plan, copies: [Vec<&Member>; 2]) -> Result<Vec<Pair>> {
    let within = |shelves: &[TargetImages; 2]| {
        [0, 1].map(|side| {
            let is_on_shelf = |member: &&&Member| shelves[side].images.contains(&member.image);
            copies[side].iter().find(is_on_shelf).map(|&member| member.clone())
        })
    };
    let pairs = plan.pairings.iter().map(within).filter(|pair| pair.iter().all(Option::is_some));
    let pairs: Vec<_> = pairs.collect();
    ensure!(
        !pairs.is_empty(),
        "No architecture has both. Name one for each with --old-arch and --new-arch."
    );
    Ok(pairs)
}
