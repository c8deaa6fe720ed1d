//! Findings about how a file was built: `no-line-info` and `debug-build`.

use std::collections::BTreeMap;

use cubinscope_api::words::{count, counted, listed};
use cubinscope_api::{Finding, FindingCode, Severity, Target};

use super::recipes::Producer;
use crate::{Function, Module, Workspace, short_name};

const NAMES_SHOWN: usize = 3;

/// Counts, for each library and architecture, the functions that lack lines or are debug builds.
#[derive(Default)]
pub struct BuildSurvey {
    tallies: BTreeMap<(Option<String>, Option<Target>), Tally>,
}

#[derive(Default)]
struct Tally {
    functions: u32,
    debug: u32,
    without_lines: u32,
    /// The first few of them, mangled.
    examples: Vec<String>,
    producer: Option<Producer>,
}

impl BuildSurvey {
    /// Surveys some functions of one image.
    pub fn of(workspace: &Workspace, module: &Module, functions: &[Function]) -> Self {
        let functions = functions.iter().filter(|function| function.is_user_code());
        let without_lines = functions.clone().filter(|function| !function.has_line_info());
        let tally = Tally {
            functions: functions.clone().count() as u32,
            debug: if module.is_debug_build() { functions.count() as u32 } else { 0 },
            without_lines: without_lines.clone().count() as u32,
            examples: without_lines.take(NAMES_SHOWN).map(|found| found.name().into()).collect(),
            producer: Producer::of(workspace, module),
        };
        let image = module.image();
        Self { tallies: [((image.member.clone(), image.arch), tally)].into() }
    }

    pub fn merge(&mut self, other: Self) {
        for (key, other) in other.tallies {
            let tally = self.tallies.entry(key).or_default();
            tally.functions += other.functions;
            tally.debug += other.debug;
            tally.without_lines += other.without_lines;
            tally.examples.extend(other.examples);
            tally.examples.truncate(NAMES_SHOWN);
            tally.producer = tally.producer.or(other.producer);
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        let findings = self.tallies.iter().flat_map(|((member, arch), tally)| {
            let found = [tally.debug_build(), tally.no_line_info()].into_iter().flatten();
            found.map(|finding| Finding { member: member.clone(), arch: *arch, ..finding })
        });
        findings.collect()
    }
}

impl Tally {
    fn no_line_info(&self) -> Option<Finding> {
        let message = match self.without_lines {
            0 => return None,
            all if all == self.functions => {
                "There is no line info, so no instruction can be traced to its source.".to_owned()
            }
            some => format!(
                "There is no line info for {} of {}, such as {}. Every file needs the switch, \
                 those with device functions too.",
                count(some),
                counted(self.functions, "function"),
                listed(
                    self.examples.iter().map(|name| format!("`{}`", short_name(name))),
                    NAMES_SHOWN
                ),
            ),
        };
        let fix = Producer::line_info_fix(self.producer);
        Some(Finding::new(FindingCode::NoLineInfo, Severity::Note, message, fix))
    }

    fn debug_build(&self) -> Option<Finding> {
        let which = match self.debug {
            0 => return None,
            all if all == self.functions => "This code".to_owned(),
            some => {
                format!("The code of {} of {}", count(some), counted(self.functions, "function"))
            }
        };
        let message = format!(
            "{which} was built with `-G`, which turns optimisation off. It has several times the \
             instructions of a release build and keeps variables in memory, so its speed, registers \
             and spills say nothing about that build."
        );
        let fix = "To study speed, build with `-lineinfo` and without `-G`. When both are given \
                   `-G` wins, and Debug configurations often add it."
            .to_owned();
        let finding = Finding::new(FindingCode::DebugBuild, Severity::Major, message, fix);
        Some(Finding { weight: u64::from(u32::MAX), ..finding })
    }
}
