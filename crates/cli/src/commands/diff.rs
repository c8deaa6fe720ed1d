//! `cubinscope diff`

mod json;
mod markdown;
mod text;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use cubinscope_api::Target;
use cubinscope_api::diff::{ImageChange, LineChange, Status};
use cubinscope_core::Workspace;
use cubinscope_core::diff::{
    self, Choice, Comparer, Comparison, Detail, DiffRow, Options, Strictness, Summary,
};

use crate::gate::GateArgs;
use crate::launch::LaunchArgs;
use crate::output::Output;
use crate::parallel::Threads;
use crate::selection::Filters;
use crate::{files, status};
use cubinscope_core::names::Query;

const PAIR_BY_HAND: &str = "Pair two by hand with --old-kernel NAME --new-kernel NAME.";

#[derive(clap::Args)]
pub struct Args {
    /// The earlier build: anything that the other commands open, a profile included.
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    old: PathBuf,
    /// The later build. Leave it out to compare two architectures or two kernels of OLD.
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    new: Option<PathBuf>,
    #[command(flatten)]
    filters: Filters,
    /// Only this architecture of the earlier build.
    #[arg(long, value_name = "SM")]
    old_arch: Option<Target>,
    /// Only this architecture of the later build.
    #[arg(long, value_name = "SM")]
    new_arch: Option<Target>,
    /// Only this image of the earlier build, as `list` numbers them.
    #[arg(long, value_name = "N")]
    old_image: Option<usize>,
    /// Only this image of the later build.
    #[arg(long, value_name = "N")]
    new_image: Option<usize>,
    /// Compare this function of the earlier build with --new-kernel, whatever their names.
    #[arg(long, value_name = "TEXT", requires = "new_kernel", conflicts_with = "kernel")]
    old_kernel: Option<String>,
    /// The function of the later build that --old-kernel is compared with.
    #[arg(long, value_name = "TEXT", requires = "old_kernel")]
    new_kernel: Option<String>,
    /// Compare the PTX instead of the SASS.
    #[arg(long)]
    ptx: bool,
    /// Count this noise as a change too. Separate several with commas.
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    strict: Vec<Noise>,
    /// How deep to go. By default, code is shown where it is short, with what only moved folded. JSON stops at `lines`.
    #[arg(long, value_name = "LEVEL")]
    level: Option<Level>,
    /// Show lines and code for only the N most changed functions; 0 is all. JSON has all.
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Unchanged rows to show around each change.
    #[arg(long, value_name = "N", default_value_t = 2)]
    context: usize,
    #[command(flatten)]
    launch: LaunchArgs,
    /// Exit with 1 if any function changed, or was added or removed.
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    gate: GateArgs,
    /// Print Markdown that fits in a pull request comment.
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Noise {
    /// Offsets of instructions and constants.
    Addresses,
    /// The numbers of labels.
    Labels,
    /// Stall counts, scoreboards, and the yield and reuse flags.
    Scheduling,
    /// Registers that were renamed consistently.
    Registers,
    All,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, clap::ValueEnum)]
enum Level {
    /// The table of functions.
    Functions,
    /// And the loops that changed, and the opcodes that each source line gained and lost.
    Lines,
    /// And all of the aligned instructions that differ.
    Code,
}

/// What every format prints.
struct Report<'a> {
    comparer: Comparer<'a>,
    comparison: Comparison,
    level: Level,
    /// Whether no level was asked for, so that what says little is left out.
    is_brief: bool,
    top: usize,
    context: usize,
}

pub fn run(args: Args, output: &mut Output) -> Result<()> {
    ensure!(
        args.new.is_some()
            || args.old_kernel.is_some()
            || (args.old_arch.is_some() && args.new_arch.is_some())
            || (args.old_image.is_some() && args.new_image.is_some()),
        "Give a second file, or compare within this one: --old-arch with --new-arch, --old-image with --new-image, or --old-kernel with --new-kernel."
    );
    let open = |path: &PathBuf| files::open(std::slice::from_ref(path));
    let old = open(&args.old)?;
    let new = args.new.as_ref().filter(|&new| *new != args.old).map(open).transpose()?;
    let workspaces: [&Workspace; 2] = [&old, new.as_ref().unwrap_or(&old)];
    let counts = |noise| args.strict.contains(&noise) || args.strict.contains(&Noise::All);
    let strictness = Strictness {
        addresses: counts(Noise::Addresses),
        labels: counts(Noise::Labels),
        scheduling: counts(Noise::Scheduling),
        registers: counts(Noise::Registers),
    };
    let options = Options { strictness, ptx: args.ptx, launch: args.launch.options() };
    let comparer = Comparer { workspaces, options: &options };
    let by_hand = args.old_kernel.as_deref().zip(args.new_kernel.as_deref());
    let choice = Choice {
        filters: args.filters.to_core(),
        arches: [args.old_arch, args.new_arch],
        images: [args.old_image, args.new_image],
        by_hand: by_hand.map(|(old, new)| [old, new].map(Query::new)),
    };
    let mut comparison = comparer.compare(&choice, &Threads)?;
    if let Some(note) = &comparison.note {
        status::note(format_args!("{note} Choose others with --old-arch and --new-arch."));
    }
    for unchecked in &mut comparison.unchecked {
        unchecked.affects_gate &= args.exit_code;
    }
    args.gate.settle(args.exit_code && comparison.has_changes(), &comparison.unchecked, output);
    let level = args.level.unwrap_or(if output.json { Level::Lines } else { Level::Code });
    let top = if args.top == 0 { usize::MAX } else { args.top };
    let report = Report {
        comparer,
        comparison,
        level,
        is_brief: args.level.is_none(),
        top,
        context: args.context,
    };
    if output.json {
        if report.has_nothing_in_common() {
            status::note(format_args!("{} {PAIR_BY_HAND}", report.comparison.headline()));
        }
        json::print(&report, output)
    } else if args.markdown {
        markdown::print(&report, output)
    } else {
        text::print(&report, output)
    }
}

impl Report<'_> {
    fn has_nothing_in_common(&self) -> bool {
        diff::has_nothing_in_common(&self.comparison.summaries)
    }

    /// The undecoded images whose bytes differ.
    fn changed_images(&self) -> impl Iterator<Item = &ImageChange> {
        self.comparison.images.iter().filter(|image| image.status != Status::Same)
    }

    /// The rows of the table.
    fn listed(&self) -> impl Iterator<Item = &Summary> {
        self.comparison.summaries.iter().filter(|summary| summary.is_notable())
    }

    /// The functions that have more to show than their row.
    fn detailed(&self) -> impl Iterator<Item = &Summary> {
        let is_in_both = |summary: &&Summary| summary.versions.iter().all(Option::is_some);
        // One that only has a duration is all in the table.
        let has_more = |summary: &&Summary| {
            summary.status != Status::Same || !summary.notes.is_empty() || !summary.lines.is_empty()
        };
        self.listed().filter(is_in_both).filter(has_more).filter(|_| self.level > Level::Functions)
    }

    fn has_several_architectures(&self) -> bool {
        let mut arches = self.comparison.summaries.iter().map(Summary::arch);
        arches.next().is_some_and(|first| first.contains('→') || arches.any(|arch| arch != first))
    }

    /// The lines to list, and how many more kept their opcodes.
    fn lines<'s>(&self, summary: &'s Summary) -> (Vec<&'s LineChange>, usize) {
        let is_listed = |line: &&LineChange| !self.is_brief || !line.is_only_rearranged();
        let listed: Vec<_> = summary.lines.iter().filter(is_listed).collect();
        let folded = summary.lines.len() - listed.len();
        (listed, folded)
    }

    fn rows(&self, detail: &Detail) -> Vec<DiffRow> {
        if self.is_brief {
            detail.folded_with_moves(self.context)
        } else {
            detail.folded(self.context, &[])
        }
    }

    /// The aligned code, which is not kept for every function since it is large.
    fn code(&self, summary: &Summary) -> Result<Option<Detail>> {
        let wanted = self.level == Level::Code && summary.changed_instructions > 0;
        let detail = wanted.then(|| self.comparer.detail(&summary.pair())).transpose()?;
        Ok(detail.flatten().map(|(_, detail)| detail))
    }
}
