//! Predicted counts against Nsight Compute's, for the launches of `tests/fixtures/predict`.

use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use cubinscope_api::BlockShape;
use cubinscope_api::prediction::{Argument, GridShape, PredictedCounts, Prediction};
use cubinscope_core::{LaunchOptions, PredictOptions, Workspace};
use serde::Deserialize;
use serde_json::Value;

use crate::report::{self, Checks, count};
use crate::shell::root;
use crate::wheels;

const RECORDINGS: [&str; 2] = ["access.zip", "further.zip"];
/// Of the accesses, in the launches that do not depend on data.
const LEAST_EXACT: f64 = 0.99;
/// Parts of the seven counts of an instruction.
const EXECUTIONS: Range<usize> = 0..2;
const GUARDS: Range<usize> = 2..3;
const SECTORS: Range<usize> = 3..5;
const WAVEFRONTS: Range<usize> = 5..7;

#[derive(Deserialize)]
struct Recording {
    launches: Vec<Launch>,
}

#[derive(Deserialize)]
struct Launch {
    /// A member of the zip, unless it has only one.
    cubin: Option<String>,
    kernel: String,
    grid: GridShape,
    block: BlockShape,
    dynamic_shared: Option<u64>,
    args: Vec<Value>,
    data_dependent: bool,
    instructions: Vec<Measured>,
}

#[derive(Deserialize)]
struct Measured {
    offset: u32,
    text: String,
    executed: Option<u64>,
    threads: Option<u64>,
    threads_plain: Option<u64>,
    sectors: Option<u64>,
    ideal_sectors: Option<u64>,
    wavefronts: Option<u64>,
    ideal_wavefronts: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Exact,
    Unknown,
    /// It differs, and says that it may.
    Estimated,
    Wrong,
}

/// How many had each [`Verdict`].
type Verdicts = [usize; 4];

#[derive(Default)]
struct Score {
    launches: usize,
    executions: Verdicts,
    /// Plain arithmetic such as `expf` has guards that depend on data.
    guards: Verdicts,
    accesses: Verdicts,
    /// The wavefronts of `cp.async`, whose sectors are among the accesses.
    copies: Verdicts,
}

pub fn run(checks: &mut Checks) -> Result<()> {
    let columns =
        ["Recording", "Launches", "Counts of", "Exact", "Unknown", "Estimate, differs", "Wrong"];
    report::table("Predicted counts, against Nsight Compute's on an H100", &columns);
    for name in RECORDINGS {
        let [plain, on_data, sampled] = score(name)?;
        let [exact, ..] = plain.accesses;
        let share = exact as f64 / plain.accesses.iter().sum::<usize>() as f64;
        checks.check(share >= LEAST_EXACT, format!("{name}: 99% of accesses are exact"));
        checks.check(plain.executions[1..] == [0; 3], format!("{name}: all executions are exact"));
        for (kind, score) in [("", plain), (" on data", on_data), (" sampled", sampled)] {
            for (what, verdicts) in [
                ("executions", score.executions),
                ("true guards", score.guards),
                ("accesses", score.accesses),
                ("`cp.async` wavefronts", score.copies),
            ] {
                let is_right = verdicts[Verdict::Wrong as usize] == 0;
                checks.check(is_right, format!("{name}{kind}: no count of {what} is wrong"));
                if verdicts != [0; 4] {
                    let [exact, unknown, estimated, wrong] = &verdicts.map(count);
                    let launches = format!("{}{kind}", score.launches);
                    report::row(&[name, &launches, what, exact, unknown, estimated, wrong]);
                }
            }
        }
    }
    Ok(())
}

/// Those that do not depend on data, those that do, and those with a sampled grid.
fn score(name: &str) -> Result<[Score; 3]> {
    let workspace = wheels::open(&root().join("tests/fixtures/predict").join(name))?;
    let file = workspace.other_files().iter().find(|file| file.path.ends_with("measured.json"));
    let recording: Recording = serde_json::from_slice(&file.context("it has no counts")?.read()?)?;
    let mut scores: [Score; 3] = Default::default();
    for launch in &recording.launches {
        let prediction = predict(&workspace, launch).with_context(|| launch.kernel.clone())?;
        let score = &mut scores[if prediction.sampled { 2 } else { launch.data_dependent.into() }];
        score.launches += 1;
        for measured in &launch.instructions {
            let ours =
                prediction.instruction_at(measured.offset).context("no such instruction")?.counts;
            let worst = score.add(measured, ours, prediction.sampled);
            if worst == Verdict::Wrong
                || worst != Verdict::Exact && !launch.data_dependent && !prediction.sampled
            {
                report_difference(launch, measured, ours);
            }
        }
    }
    Ok(scores)
}

fn predict(workspace: &Workspace, launch: &Launch) -> Result<Prediction> {
    let mut images = workspace.images().iter();
    let image = images.find(|image| launch.cubin.is_none() || image.member == launch.cubin);
    let image = image.context("no such cubin")?.index;
    let index = workspace.module(image)?.find(&launch.kernel).context("no such kernel")?;
    let mut options = PredictOptions { grid: Some(launch.grid), ..PredictOptions::default() };
    for (index, value) in launch.args.iter().enumerate() {
        let text = match value {
            Value::String(text) => text.clone(),
            Value::Object(fields) => {
                format!("bytes:{}", fields["bytes"].as_str().unwrap_or_default())
            }
            number => number.to_string(),
        };
        let value = text.parse().map_err(|error| anyhow!("{text}: {error}"))?;
        options.arguments.push(Argument { index, value });
    }
    let shape = LaunchOptions {
        block: Some(launch.block),
        dynamic_shared: launch.dynamic_shared,
        ..LaunchOptions::default()
    };
    let mut run =
        workspace.start_prediction(&workspace.function(image, index)?, &shape, &options)?;
    // As the page does, so that a slice's end is seen to change nothing.
    while !run.advance(1000) {}
    Ok(run.finish())
}

impl Score {
    /// Gives the worst verdict, leaving out the unknown guards and estimated copies that are to be expected.
    fn add(&mut self, measured: &Measured, ours: PredictedCounts, is_sampled: bool) -> Verdict {
        let (theirs, may_differ) = (measured.counts(), ours.estimate);
        let ours = counts(ours);
        let note = |verdicts: &mut Verdicts, fields: Range<usize>, may_differ| {
            let verdict = judge(&ours[fields.clone()], &theirs[fields.clone()], may_differ);
            // Padding and code that did not run would only flatter the figures.
            let shows = if fields == GUARDS { EXECUTIONS } else { fields };
            if theirs[shows].iter().any(|&count| count > 0) || verdict >= Verdict::Estimated {
                verdicts[verdict as usize] += 1;
            }
            verdict
        };
        let only_wrong = |verdict| if verdict == Verdict::Wrong { verdict } else { Verdict::Exact };
        let mut worst = note(&mut self.executions, EXECUTIONS, is_sampled);
        worst = worst.max(only_wrong(note(&mut self.guards, GUARDS, is_sampled)));
        if !measured.text.contains("LDGSTS") {
            worst.max(note(&mut self.accesses, SECTORS.start..WAVEFRONTS.end, may_differ))
        } else if measured.text.contains("BYPASS") && measured.text.contains("P0") {
            // Here the profiler's counts are wrong, and differ from one recording to the next.
            worst
        } else {
            worst = worst.max(note(&mut self.accesses, SECTORS, is_sampled));
            worst.max(only_wrong(note(&mut self.copies, WAVEFRONTS, may_differ)))
        }
    }
}

impl Measured {
    fn counts(&self) -> [u64; 7] {
        [
            self.executed,
            self.threads_plain,
            self.threads,
            self.sectors,
            self.ideal_sectors,
            self.wavefronts,
            self.ideal_wavefronts,
        ]
        .map(Option::unwrap_or_default)
    }
}

fn counts(it: PredictedCounts) -> [Option<u64>; 7] {
    [
        it.executed,
        it.active_threads,
        it.threads,
        it.sectors,
        it.ideal_sectors,
        it.wavefronts,
        it.ideal_wavefronts,
    ]
}

fn judge(ours: &[Option<u64>], theirs: &[u64], may_differ: bool) -> Verdict {
    let verdicts = ours.iter().zip(theirs).map(|(&ours, &theirs)| match ours {
        None => Verdict::Unknown,
        Some(ours) if ours == theirs => Verdict::Exact,
        Some(_) if may_differ => Verdict::Estimated,
        Some(_) => Verdict::Wrong,
    });
    verdicts.max().unwrap_or(Verdict::Exact)
}

fn report_difference(launch: &Launch, measured: &Measured, ours: PredictedCounts) {
    let ours = counts(ours).map(|count| count.map_or("?".to_owned(), |count| count.to_string()));
    let theirs = measured.counts().map(|count| count.to_string());
    let (cubin, Measured { offset, text, .. }) =
        (launch.cubin.as_deref().unwrap_or_default(), measured);
    eprintln!(
        "{cubin} {} {offset:04x} {text}: {}, not {}",
        launch.kernel,
        ours.join(" "),
        theirs.join(" ")
    );
}

#[test]
fn predictions_agree_with_the_recorded_launches() -> Result<()> {
    let mut checks = Checks::default();
    run(&mut checks)?;
    checks.finish()
}
