//! One row of the table of functions.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use cubinscope_api::diff::{FIGURES, Figure, LineChange, LoopChange, Status, Trend};
use cubinscope_api::words::{count, counted, exact_bytes, listed, percent};
use cubinscope_api::{
    Basis, Finding, FunctionResources, Identity, ImageBuild, Occupancy, Resources,
};

use super::detail::Side;
use super::{Detail, Options, Pair};
use crate::names::stable_name;
use crate::profile::words::duration;
use crate::{CheckOptions, Function, Workspace, short_name};

/// What became of one function.
pub struct Summary {
    pub status: Status,
    pub versions: [Option<FunctionBuild>; 2],
    /// The rows of the alignment that are marked. All of them if only one build has the function.
    pub changed_instructions: usize,
    pub lines: Vec<LineChange>,
    /// Those that changed.
    pub loops: Vec<LoopChange>,
    /// If any did: the instructions of the longest round that does equal work in both builds.
    hot_loop: Figure,
    /// Those of a kind that the other build has none of.
    pub findings_lost: Vec<Finding>,
    pub findings_gained: Vec<Finding>,
    /// Sentences on changes that no row shows, and on what could not be compared.
    pub notes: Vec<String>,
    /// What tells it from others of its name, if there are any: `num_warps=4 image=3`.
    pub variant: String,
}

/// One build of a function.
pub struct FunctionBuild {
    pub described: FunctionResources,
    /// Its position within its image.
    pub index: usize,
    /// Without padding.
    pub instructions: u64,
    pub occupancy: Option<Occupancy>,
    /// The mean of its launches.
    pub duration_ns: Option<u64>,
}

impl FunctionBuild {
    fn of(side: &Side, options: &Options) -> Option<Self> {
        let Side { workspace, function, measurement, .. } = side;
        let launch =
            workspace.launch(function, &options.launch).ok().filter(|_| function.is_kernel());
        let instructions = match side.is_ptx() {
            true => side.ptx().map_or(0, |(rows, _)| rows.mnemonics.iter().flatten().count()),
            false => function.code().unpadded_len(),
        };
        let module = function.module();
        Some(Self {
            described: module.function_resources(function.index(), Arc::new(module.build()))?,
            index: function.index(),
            instructions: instructions as u64,
            occupancy: launch.map(|launch| launch.occupancy()),
            duration_ns: (measurement.as_ref())
                .and_then(|sum| Some(sum.duration_ns()? / sum.launches.len() as u64)),
        })
    }
}

impl Summary {
    pub(super) fn of(sides: [Option<Side>; 2], options: &Options) -> Self {
        let is_plain = |side: &Side| !options.ptx && !side.is_ptx() && side.measurement.is_none();
        match sides {
            [Some(old), Some(new)]
                if !(is_plain(&old)
                    && is_plain(&new)
                    && old.context().is_identical_to(&new.context())) =>
            {
                Self::with_detail([old, new], options).0
            }
            sides => Self::outline(sides.each_ref().map(Option::as_ref), options),
        }
    }

    /// All that can be said without aligning.
    fn outline(sides: [Option<&Side>; 2], options: &Options) -> Self {
        let versions = sides.map(|side| FunctionBuild::of(side?, options));
        let mut notes = Vec::new();
        let (status, changed) = match &versions {
            [Some(old), Some(new)] => {
                let [before, after] = [old, new].map(|version| &version.described.resources);
                // PTX records no resources.
                let are_cubins = before.code_size.and(after.code_size).is_some();
                let figures = |at: &Resources| (at.registers, at.stack, at.shared);
                notes.extend(other_changes(before, after).filter(|_| are_cubins));
                notes.extend(triton_changes(&old.described.build, &new.described.build));
                let differs = are_cubins && figures(before) != figures(after) || !notes.is_empty();
                (if differs { Status::Changed } else { Status::Same }, 0)
            }
            [Some(old), None] => (Status::Removed, old.instructions),
            [None, new] => (Status::Added, new.as_ref().map_or(0, |new| new.instructions)),
        };
        let (lines, findings_lost, findings_gained) = Default::default();
        let changed_instructions = changed as usize;
        Self {
            status,
            versions,
            changed_instructions,
            lines,
            loops: Vec::new(),
            hot_loop: Figure::default(),
            findings_lost,
            findings_gained,
            notes,
            variant: String::new(),
        }
    }

    pub(super) fn with_detail(sides: [Side; 2], options: &Options) -> (Self, Detail) {
        let mut summary = Self::outline(sides.each_ref().map(Some), options);
        let workspaces = sides.each_ref().map(|side| side.workspace);
        let detail = Detail::new(sides, options);
        summary.changed_instructions = detail.alignment.changes();
        if summary.changed_instructions > 0 {
            summary.status = Status::Changed;
            summary.add_loops(detail.loops());
        }
        summary.lines = detail.lines().into_iter().map(|line| line.0).collect();
        let functions = detail.functions();
        let is_comparable = |finding: &Finding| match finding.basis {
            // Some findings are not looked for in a debug build, and must not pass for lost.
            Basis::Code | Basis::Predicted => {
                summary.status == Status::Changed
                    && functions[0].module().is_debug_build()
                        == functions[1].module().is_debug_build()
                    && (finding.basis == Basis::Code
                        || is_measured(workspaces, functions, finding) == [false; 2])
            }
            Basis::Measured => is_measured(workspaces, functions, finding) == [true; 2],
        };
        let check = CheckOptions { launch: options.launch, ..CheckOptions::default() };
        let [old, new] = [0, 1].map(|side| {
            let mut findings = if summary.status == Status::Changed {
                workspaces[side].examine(std::slice::from_ref(functions[side]), &check).findings
            } else {
                workspaces[side].measured_findings(functions[side])
            };
            findings.retain(is_comparable);
            findings
        });
        let predicted = |side: usize| workspaces[side].predicted(functions[side], &check);
        let only_in = |side: usize, own: &[Finding], other: &[Finding]| -> Vec<Finding> {
            let is_alone = |finding: &&Finding| {
                other.iter().all(|at| at.code != finding.code)
                    && (finding.basis != Basis::Predicted
                        || predicted(1 - side).sees_as_much_as(&predicted(side), finding.code))
            };
            own.iter().filter(is_alone).cloned().collect()
        };
        (summary.findings_lost, summary.findings_gained) =
            (only_in(0, &old, &new), only_in(1, &new, &old));
        summary.notes.extend(limits(&detail, options).map(str::to_owned));
        (summary, detail)
    }

    fn add_loops(&mut self, mut loops: Vec<LoopChange>) {
        let comparable = loops.iter().filter(|change| change.is_equal_work);
        let hottest =
            comparable.max_by_key(|change| change.instructions.after).map(LoopChange::figures);
        loops.retain(|change| !change.message.is_empty());
        if let Some([instructions, _]) = hottest.filter(|_| !loops.is_empty()) {
            self.hot_loop = instructions;
        }
        self.loops = loops;
    }

    /// The new build's, if it has the function.
    pub fn latest(&self) -> Option<&FunctionBuild> {
        self.versions.iter().flatten().last()
    }

    /// What to give [`Comparer::detail`](super::Comparer::detail).
    pub fn pair(&self) -> Pair {
        let identity = |at: &FunctionBuild| Identity {
            image: at.described.build.image,
            index: at.index,
            name: at.described.name.as_str().into(),
            ..Identity::default()
        };
        self.versions.each_ref().map(|version| version.as_ref().map(identity))
    }

    /// The name without parameters, or both names if they differ.
    pub fn name(&self) -> String {
        let plain = |version: &FunctionBuild| short_name(&stable_name(&version.described.name));
        let mut names: Vec<_> = self.versions.iter().flatten().map(plain).collect();
        names.dedup();
        names.join(" → ")
    }

    /// The [`name`](Self::name) and the variant.
    pub fn title(&self) -> String {
        format!("{} {}", self.name(), self.variant).trim_end().to_owned()
    }

    /// `sm_90`, or `sm_80 → sm_90`.
    pub fn arch(&self) -> String {
        let mut names: Vec<_> =
            self.versions.iter().flatten().map(|at| at.described.build.arch.to_string()).collect();
        names.dedup();
        names.join(" → ")
    }

    /// Whether there is anything to show: a change, or a measurement.
    pub fn is_notable(&self) -> bool {
        self.status != Status::Same
            || self.versions.iter().flatten().any(|at| at.duration_ns.is_some())
    }

    /// One cell for each of [`FIGURES`].
    pub fn figures(&self) -> [Figure; FIGURES.len()] {
        let less = |value: fn(&FunctionBuild) -> Option<u64>, spell| {
            self.figure(value, spell, Trend::Better)
        };
        let hundredths = |version: &FunctionBuild| {
            let occupancy = version.occupancy.as_ref()?;
            Some(
                10_000 * u64::from(occupancy.warps_per_sm)
                    / u64::from(occupancy.max_warps_per_sm.max(1)),
            )
        };
        let mut instructions = less(|at| Some(at.instructions), count);
        // Unrolling makes more code that runs fewer instructions, and it is the loop that counts.
        if ![Trend::Steady, instructions.trend].contains(&self.hot_loop.trend) {
            instructions.trend = Trend::Steady;
        }
        [
            less(|at| at.duration_ns, duration),
            self.hot_loop.clone(),
            instructions,
            less(|at| at.described.resources.registers.map(u64::from), count),
            less(|at| at.described.resources.spilled(), exact_bytes),
            less(|at| at.described.resources.stack.map(u64::from), exact_bytes),
            less(|at| at.described.all_shared(), exact_bytes),
            self.figure(hundredths, |part| percent(part, 10_000), Trend::Worse),
        ]
    }

    fn figure(
        &self,
        value: fn(&FunctionBuild) -> Option<u64>,
        spell: fn(u64) -> String,
        fall: Trend,
    ) -> Figure {
        let values: Vec<_> = self.versions.iter().flatten().map(value).collect();
        let mut texts: Vec<_> = values.iter().map(|at| at.map_or("?".to_owned(), spell)).collect();
        texts.dedup();
        let trend = match values[..] {
            [Some(old), Some(new)] if texts.len() == 2 => {
                match (new < old) == (fall == Trend::Better) {
                    true => Trend::Better,
                    false => Trend::Worse,
                }
            }
            _ => Trend::Steady,
        };
        let is_known = values.iter().any(Option::is_some);
        Figure { text: if is_known { texts.join(" → ") } else { String::new() }, trend }
    }

    /// `+spill`, `-fp64-in-float`
    pub fn finding_changes(&self) -> Vec<Figure> {
        let lists =
            [(&self.findings_gained, '+', Trend::Worse), (&self.findings_lost, '-', Trend::Better)];
        let mut changes = Vec::new();
        for (findings, sign, trend) in lists {
            for finding in findings {
                let change = Figure { text: format!("{sign}{}", finding.code.name()), trend };
                changes.extend((!changes.contains(&change)).then_some(change));
            }
        }
        changes
    }
}

fn is_measured(
    workspaces: [&Workspace; 2],
    functions: [&Function; 2],
    finding: &Finding,
) -> [bool; 2] {
    [0, 1].map(|side| workspaces[side].is_measured(functions[side], finding.code))
}

/// What changes a launch, and has no column in the table.
fn other_changes(old: &Resources, new: &Resources) -> impl Iterator<Item = String> {
    let [old, new] = [old, new].map(|at| {
        let shape = |shape: Option<[u32; 3]>| shape.map(|[x, y, z]| format!("{x} × {y} × {z}"));
        [
            ("The parameters", at.parameters.filter(|&bytes| bytes > 0).map(exact_bytes)),
            ("Local memory", at.local.map(exact_bytes)),
            ("The barriers", at.barriers.map(count)),
            ("The launch bounds", shape(at.max_threads)),
            ("The block size", shape(at.required_threads)),
            ("The cluster", shape(at.cluster)),
        ]
    });
    old.into_iter().zip(new).filter(|(old, new)| old != new).map(|((what, old), (_, new))| {
        let [old, new] = [old, new].map(|value| value.unwrap_or("none".to_owned()));
        format!("{what} went from {old} to {new}.")
    })
}

/// Only where both builds have Triton's JSON.
fn triton_changes(old: &ImageBuild, new: &ImageBuild) -> Vec<String> {
    let mut notes = Vec::new();
    if let (Some(old), Some(new)) = (&old.configuration, &new.configuration)
        && old != new
    {
        notes.push(format!("The configuration went from {} to {}.", old.words(), new.words()));
    }
    if let (Some(old), Some(new)) = (old.dynamic_shared, new.dynamic_shared)
        && old != new
    {
        let [old, new] = [old, new].map(exact_bytes);
        notes.push(format!("Dynamic shared memory went from {old} to {new}."));
    }
    notes
}

fn limits(detail: &Detail, options: &Options) -> impl Iterator<Item = &'static str> {
    let layer = match detail.is_ptx() {
        [false, false] if options.ptx => {
            Some("The SASS is compared, since a build has no PTX for this function.")
        }
        [true, false] | [false, true] => {
            Some("One build has only PTX and the other only SASS, so no row can match.")
        }
        _ => None,
    };
    let lines = match detail.has_lines() {
        _ if detail.alignment.changes() == 0 || detail.is_ptx().contains(&true) => None,
        [true, false] => Some(
            "The new build has no line info. Build it with `-lineinfo` to see changes by line.",
        ),
        [false, true] => Some(
            "The old build has no line info. Build it with `-lineinfo` to see changes by line.",
        ),
        _ => None,
    };
    let renaming = detail.alignment.distrusts_renaming.then_some(
        "Renamed registers count here, since an unknown instruction or jump hides some of the data flow.",
    );
    let debug = match detail.functions().map(|function| function.module().is_debug_build()) {
        [true, false] => {
            Some("Only the old build is a debug build (`-G`), so findings are not compared.")
        }
        [false, true] => {
            Some("Only the new build is a debug build (`-G`), so findings are not compared.")
        }
        _ => None,
    };
    [layer, debug, lines, renaming].into_iter().flatten()
}

/// Puts the most changed first, and tells apart those that share a name.
pub fn sort(summaries: &mut [Summary]) {
    let mut namesakes = HashMap::<_, Vec<_>>::new();
    for (position, summary) in summaries.iter().enumerate() {
        let Some(FunctionResources { name, build, .. }) = summary.latest().map(|at| &at.described)
        else {
            continue;
        };
        let options = build.configuration.as_ref().map(|it| it.words()).unwrap_or_default();
        let key = (stable_name(name).into_owned(), build.arch);
        namesakes.entry(key).or_default().push((position, options, build.image));
    }
    for group in namesakes.into_values().filter(|group| group.len() > 1) {
        let mut users = HashMap::<_, usize>::new();
        for (_, options, _) in &group {
            *users.entry(options).or_default() += 1;
        }
        for (position, options, image) in &group {
            summaries[*position].variant = match users[options] {
                1 if !options.is_empty() => options.clone(),
                _ => format!("{options} image={image}").trim_start().to_owned(),
            };
        }
    }
    summaries.sort_by_key(|at| (at.status, Reverse((at.changed_instructions, at.is_notable()))));
}

/// Whether both builds have functions, and none is in both.
pub fn has_nothing_in_common(summaries: &[Summary]) -> bool {
    let has = |status| summaries.iter().any(|summary| summary.status == status);
    has(Status::Added) && has(Status::Removed) && !has(Status::Changed) && !has(Status::Same)
}

/// `8 functions: 2 changed, 1 added and 5 the same.`
pub fn headline(summaries: &[Summary]) -> String {
    let [changed, added, removed, same] =
        Status::ALL.map(|status| summaries.iter().filter(|at| at.status == status).count() as u32);
    if has_nothing_in_common(summaries) {
        let [old, new] = [removed, added].map(|functions| counted(functions, "function"));
        return format!(
            "Nothing in common: no name is in both the old build ({old}) and the new ({new})."
        );
    }
    match (changed + added + removed, same) {
        (0, 0) => "Neither build has a function to compare.".to_owned(),
        (0, _) => format!("No change in {}.", counted(same, "function")),
        _ => {
            let parts =
                [(changed, "changed"), (added, "added"), (removed, "removed"), (same, "the same")];
            let parts = parts.iter().filter(|part| part.0 > 0);
            let all = counted(summaries.len() as u32, "function");
            format!(
                "{all}: {}.",
                listed(parts.map(|(number, word)| format!("{} {word}", count(*number))), 4)
            )
        }
    }
}
