//! The profiles among the open files, joined to their code.
//!
//! [`Workspace::launches`] lists what was recorded. [`Workspace::measure`] reads one launch, or sums
//! several, into a [`Measurement`]: metrics, and counts for each instruction and line.

mod answer;
mod cause;
mod choice;
mod coverage;
mod findings;
mod heat;
mod join;
mod measurement;
mod merge;
mod metrics;
mod notes;
mod open;
mod same_code;
mod stalls;
pub mod words;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

pub use cubinscope_profile::{
    Counter, Counts, Instruction, Kind, Measured, Metric, Stall, StallGroup, Value, metric,
};
use cubinscope_profile::{Launch as Recorded, Measurements, Page, Report};

pub use self::cause::Cause;
pub use self::choice::{LaunchFilter, NoLaunch};
pub use self::heat::Heat;
pub use self::measurement::{Attribution, Line, MeasuredFunction, Measurement};
pub use self::metrics::{Equivalent, Fact};
pub use self::notes::Note;
use crate::{Error, Workspace, demangle, short_name};

/// The profiles of a workspace. Tables come first, since a report beside one may be there for its code.
#[derive(Default)]
pub(crate) struct Profiles {
    files: Vec<ProfileFile>,
    /// Why a file that is a profile was not opened.
    refusals: Vec<Error>,
    has_merged_tables: bool,
    launches: OnceLock<Vec<Launch>>,
    /// The cubins, by the mangled names of their functions.
    binaries: OnceLock<HashMap<String, Vec<usize>>>,
    /// By [`Launch::first_alike`].
    findings: Mutex<HashMap<usize, Arc<findings::Judgement>>>,
}

struct ProfileFile {
    name: String,
    contents: Contents,
}

enum Contents {
    Report {
        report: Box<Report>,
        /// The image of each of the report's modules.
        images: Vec<Option<usize>>,
    },
    Table {
        page: Page,
        launches: Vec<Joined>,
    },
}

/// A launch of a table. The `module` of its code is an image, and then the `name` is mangled.
struct Joined {
    launch: Recorded,
    measurements: Measurements,
    /// How many of its instructions could not be compared with the binary's.
    unchecked: usize,
}

/// One kernel launch, range or graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// Its position among [`Workspace::launches`].
    pub index: usize,
    pub kind: Kind,
    /// Mangled, unless it is from a table that no binary is joined to.
    pub name: String,
    pub grid: Option<[u64; 3]>,
    pub block: Option<[u64; 3]>,
    pub duration_ns: Option<u64>,
    /// The launches that nvprof or a summary averaged. The duration is then their mean.
    pub invocations: Option<u64>,
    /// Which of [`Workspace::profile_names`] holds it.
    pub file: usize,
    /// The index of the first launch of the same kernel in the same file.
    pub first_alike: usize,
    within_file: usize,
}

impl Launch {
    pub fn demangled(&self) -> String {
        demangle(&self.name)
    }

    /// Without parameters.
    pub fn short_name(&self) -> String {
        short_name(join::without_parameters(&self.name))
    }
}

impl Workspace {
    /// The files that are profiles.
    pub fn profile_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.profiles.files.iter().map(|file| file.name.as_str())
    }

    /// Why files that are profiles were not opened. Each is among the [`warnings`](Self::warnings) too.
    pub fn refused_profiles(&self) -> &[Error] {
        &self.profiles.refusals
    }

    /// Every launch of every profile. The first call reads the start of each.
    pub fn launches(&self) -> &[Launch] {
        self.profiles.launches.get_or_init(|| {
            let mut launches = Vec::new();
            for (file, ProfileFile { contents, .. }) in self.profiles.files.iter().enumerate() {
                let mut first_of_name = HashMap::new();
                for (within_file, recorded) in contents.launches().into_iter().enumerate() {
                    let index = launches.len();
                    launches.push(Launch {
                        index,
                        kind: recorded.kind,
                        first_alike: *first_of_name.entry(recorded.name.clone()).or_insert(index),
                        name: recorded.name,
                        grid: recorded.grid,
                        block: recorded.block,
                        duration_ns: recorded.duration_ns.map(|duration| duration.round() as u64),
                        invocations: recorded.invocations,
                        file,
                        within_file,
                    });
                }
            }
            launches
        })
    }

    /// The time of all the launches of one of [`profile_names`](Self::profile_names).
    pub fn total_duration_ns(&self, file: usize) -> Option<u64> {
        total_duration_ns(self.launches().iter().filter(|launch| launch.file == file))
    }
}

/// `None` if no launch has a duration.
pub fn total_duration_ns<'a>(launches: impl IntoIterator<Item = &'a Launch>) -> Option<u64> {
    let time =
        |launch: &Launch| Some(launch.duration_ns?.saturating_mul(launch.invocations.unwrap_or(1)));
    launches.into_iter().filter_map(time).reduce(u64::saturating_add)
}

/// The grid or the block of some launches in words, which is `varies` unless they share it.
pub fn shared_sizes(
    launches: &[&Launch],
    sizes: fn(&Launch) -> Option<[u64; 3]>,
) -> Option<String> {
    let first = sizes(launches.first()?)?;
    let is_shared = launches.iter().all(|launch| sizes(launch) == Some(first));
    Some(if is_shared { words::dimensions(first) } else { "varies".into() })
}

/// Puts the launches of each kernel together, in the order of their first.
pub fn by_kernel<'a>(launches: impl IntoIterator<Item = &'a Launch>) -> Vec<Vec<&'a Launch>> {
    let mut launches: Vec<_> = launches.into_iter().collect();
    launches.sort_by_key(|launch| launch.first_alike);
    launches.chunk_by(|a, b| a.first_alike == b.first_alike).map(<[_]>::to_vec).collect()
}

impl Contents {
    fn launches(&self) -> Vec<Recorded> {
        match self {
            Self::Table { launches, .. } => {
                launches.iter().map(|joined| joined.launch.clone()).collect()
            }
            Self::Report { report, .. } => {
                // A damaged launch keeps its place. Measuring it gives the reason.
                let damaged = |_| Recorded { name: "(damaged)".into(), ..Recorded::default() };
                let launch = |index| report.launch(index).unwrap_or_else(damaged);
                (0..report.launch_count()).map(launch).collect()
            }
        }
    }
}
