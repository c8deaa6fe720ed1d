//! Why a measurement shows less than it could, and what to do about it.

use cubinscope_api::words::{counted, share};
use cubinscope_profile::Page;

use super::{Counter, Kind, Measurement};

const RECORD: &str = "ncu --section SourceCounters --section SpeedOfLight --section LaunchStats \
                      --section Occupancy --import-source yes -o report PROGRAM";

/// The reason for a blank.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub message: String,
    /// What to run, which the message leads up to.
    pub command: Option<&'static str>,
    /// Whether it asks for a binary to be opened too. Each front end says how.
    pub asks_for_binary: bool,
}

impl Note {
    fn plain(message: impl Into<String>) -> Self {
        Self { message: message.into(), command: None, asks_for_binary: false }
    }

    fn record(message: &str) -> Self {
        Self { command: Some(RECORD), ..Self::plain(message) }
    }

    fn open_binary(message: &str) -> Self {
        Self { asks_for_binary: true, ..Self::plain(message) }
    }
}

impl Measurement {
    pub fn notes(&self) -> Vec<Note> {
        if self.measured.is_empty() {
            return vec![Note::record(self.why_totals_only())];
        }
        let mut notes = Vec::new();
        let named = || self.functions.iter().filter(|function| function.name.is_some());
        if named().any(|function| function.decoded.is_none()) {
            notes.push(Note::open_binary(match self.page {
                Some(_) => "A CSV holds no code. To see lines, open the binary with it.",
                None => {
                    "This report was recorded without its code. To see lines, open the binary with it."
                }
            }));
        }
        let kernel = named().find_map(|function| function.decoded.as_ref());
        if kernel.is_some_and(|kernel| !kernel.has_source_lines()) {
            notes.push(Note::open_binary(
                "This code has no line info, so only its instructions are ranked. Compile it with \
                 `-lineinfo`, which changes no instruction. Then record again, or open that build \
                 with this profile.",
            ));
        }
        let [unplaced, all] = [self.unplaced(), self.total].map(|it| it.get(Counter::Samples));
        if !self.measured.has(Counter::Samples) {
            notes.push(Note::record(
                "This profile has no samples, so it does not say where the time goes. Record them with:",
            ));
        } else if all == 0 {
            notes.push(Note::plain(
                "The launch ended before a sample was taken. Give it more work, or record with \
                 `--warp-sampling-interval 0`.",
            ));
        }
        if unplaced > 0 {
            let why = match self.launch().kind {
                Kind::Kernel => {
                    "They may be in the driver's own code, such as `printf` and `malloc`."
                }
                _ => {
                    "Replaying a range can load the code elsewhere; a kernel's own launch does not."
                }
            };
            let share = share(unplaced, all);
            notes.push(Note::plain(format!(
                "{share} of the samples lie in no function of this profile. {why}"
            )));
        }
        if self.unchecked > 0 {
            notes.push(Note::plain(format!(
                "{} could not be compared with the binary. The counts are in the right places only \
                 if it is the build that was profiled.",
                counted(self.unchecked as u32, "instruction")
            )));
        }
        notes
    }

    fn why_totals_only(&self) -> &'static str {
        match (self.page, self.launch().kind) {
            (Some(Page::Nvprof), _) => {
                "nvprof measures whole kernels, never lines. For lines, use Nsight Compute:"
            }
            (Some(Page::Raw | Page::Details), _) => {
                "This page holds totals only. For lines, open the report itself, or record one:"
            }
            (_, Kind::Kernel) => {
                "This profile has no metrics for each instruction, so no line can be ranked. \
                 Record them with:"
            }
            _ => {
                "This range or graph was measured as a whole. To see its kernels and their lines, \
                 record each launch:"
            }
        }
    }
}
