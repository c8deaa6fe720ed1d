//! `cubinscope profile`

mod csv;
mod json;
mod text;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use cubinscope_core::profile::{
    Attribution, Equivalent, Heat, Launch, LaunchFilter, Measurement, by_kernel,
};
use cubinscope_core::{Workspace, near_matches};

use crate::output::Output;
use crate::selection::Filters;
use crate::sources::{SourceDirs, Sources};
use crate::{files, status};

#[derive(clap::Args)]
pub struct Args {
    /// An Nsight Compute report, a page of one as CSV or text, or nvprof's metrics; `-` is standard input.
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    report: PathBuf,
    /// The code that was profiled. A CSV needs it for lines; a report holds its own.
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    binary: Vec<PathBuf>,
    #[command(flatten)]
    filters: Filters,
    /// Only these launches, counted from 0: `3`, or `0,10-19`.
    #[arg(long, short, value_name = "N", value_delimiter = ',', value_parser = parse_range)]
    launch: Vec<RangeInclusive<usize>>,
    /// Add up the launches of each kernel.
    #[arg(long)]
    sum: bool,
    /// Rank by samples, executed, excess-sectors or bank-conflicts. Any other name is as for --metrics.
    #[arg(long, short, value_name = "NAME")]
    metric: Option<String>,
    /// List the metrics, or those whose names contain a text. nvprof's names work too.
    #[arg(long, value_name = "TEXT", value_delimiter = ',', num_args = 0..=1, default_missing_value = "")]
    metrics: Vec<String>,
    /// Show the instructions of each line.
    #[arg(long)]
    sass: bool,
    /// Count inlined code for the line that calls it, not for its own.
    #[arg(long)]
    call_site: bool,
    /// How many lines to show for each launch; 0 shows all. CSV and JSON always have all.
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Print CSV: a row for each line, or with --sass or --metrics for each instruction or metric.
    #[arg(long)]
    csv: bool,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

/// What every form of output needs.
struct Job<'a> {
    args: &'a Args,
    workspace: &'a Workspace,
    sources: Sources<'a>,
    attribution: Attribution,
    heat: Option<Heat>,
    /// The searches among the metrics. With none, the answer is about lines.
    searches: Vec<&'a str>,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    ensure!(!(args.csv && output.json), "--csv and --json cannot be used together.");
    let workspace = open(&args)?;
    let launches = select(&args, &workspace)?;
    let groups = if args.sum {
        by_kernel(launches)
    } else {
        launches.into_iter().map(|launch| vec![launch]).collect()
    };
    let heat = args.metric.as_deref().and_then(|name| name.parse().ok());
    let searched = args.metric.iter().filter(|_| heat.is_none()).flat_map(|names| names.split(','));
    let job = Job {
        args: &args,
        workspace: &workspace,
        sources: Sources::new(&args.source_dirs, &workspace)?,
        attribution: if args.call_site { Attribution::CallSite } else { Attribution::OwnLine },
        heat,
        searches: searched.chain(args.metrics.iter().map(String::as_str)).collect(),
    };
    job.check_searches(&groups)?;
    if output.json {
        json::print(&job, &groups, output)?;
    } else if args.csv {
        csv::print(&job, &groups, output)?;
    } else {
        text::print(&job, &groups, output)?;
    }
    job.sources.note_missing();
    Ok(())
}

fn open(args: &Args) -> Result<Workspace> {
    let paths: Vec<_> = [&args.report].into_iter().chain(&args.binary).cloned().collect();
    let workspace = files::open_quietly(&paths)?;
    let is_folder = args.report.is_dir();
    if let Some(refusal) = workspace.refused_profiles().first()
        && (!is_folder || workspace.profile_names().len() == 0)
    {
        bail!("{refusal}");
    }
    files::warn(&workspace);
    ensure!(
        workspace.profile_names().len() > 0,
        "{} is not a profile. Give an .ncu-rep or .ncu-repz file, the output of `ncu`, or \
         that of `nvprof --metrics`. A binary goes after --binary.",
        args.report.display()
    );
    Ok(workspace)
}

fn parse_range(text: &str) -> Result<RangeInclusive<usize>, std::num::ParseIntError> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Ok(first.trim().parse()?..=last.trim().parse()?)
}

fn select<'a>(args: &Args, workspace: &'a Workspace) -> Result<Vec<&'a Launch>> {
    let all = workspace.launches();
    // With a report after --binary, only its code is wanted.
    let is_given = |name: &str| args.binary.iter().any(|path| path.display().to_string() == name);
    let names: Vec<_> = workspace.profile_names().map(is_given).collect();
    let launches: Vec<_> = all.iter().filter(|launch| !names[launch.file]).collect();
    ensure!(!launches.is_empty(), "{} holds no launches.", args.report.display());
    let Filters { arch, ref kernel, image } = args.filters;
    let filter = LaunchFilter { numbers: &args.launch, kernel: kernel.as_deref(), arch, image };
    Ok(workspace.choose_launches(launches, &filter)?)
}

impl Job<'_> {
    /// Reads each group in turn, and tells the user once of each blank. One that is damaged is a warning.
    fn each(
        &self,
        groups: &[Vec<&Launch>],
        mut take: impl FnMut(&Measurement) -> Result<()>,
    ) -> Result<()> {
        let (mut notes, mut failures) = (Vec::new(), 0);
        for (done, group) in groups.iter().enumerate() {
            status::progress("Reading", done as u64, groups.len() as u64);
            match self.workspace.measure(group) {
                Ok(measurement) => {
                    take(&measurement)?;
                    let new = measurement.notes().into_iter().filter(|note| !notes.contains(note));
                    notes.append(&mut new.collect());
                }
                Err(error) => {
                    failures += 1;
                    ensure!(failures < groups.len(), error);
                    status::warn(error);
                }
            }
        }
        for note in notes.into_iter().filter(|_| self.searches.is_empty()) {
            let flag = if note.asks_for_binary { "A binary goes after --binary." } else { "" };
            status::note(format_args!("{}\n{}", note.message, note.command.unwrap_or(flag)));
        }
        Ok(())
    }

    fn equivalents(&self, measurement: &Measurement) -> Vec<Equivalent> {
        self.searches.iter().flat_map(|text| measurement.equivalents(text)).collect()
    }

    /// Fails with near matches if a search finds nothing in any launch.
    fn check_searches(&self, groups: &[Vec<&Launch>]) -> Result<()> {
        let measured =
            || groups.iter().filter_map(|group| self.workspace.measure(&group[..1]).ok());
        for &text in self.searches.iter().filter(|text| !text.is_empty()) {
            let is_found = |measurement: Measurement| {
                !measurement.search(text).is_empty() || !measurement.equivalents(text).is_empty()
            };
            if !measured().any(is_found) {
                let metrics = measured().next().map(|first| first.metrics).unwrap_or_default();
                let names = metrics.iter().map(|metric| metric.name.as_str());
                let nearest = near_matches(text, names.chain(Heat::ALL.map(Heat::name)), 8);
                bail!("No metric matches `{text}`. The nearest names are:\n{}", nearest.join("\n"));
            }
        }
        Ok(())
    }
}
