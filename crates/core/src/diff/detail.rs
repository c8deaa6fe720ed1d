//! Two builds of one function, aligned.

use std::sync::OnceLock;

use cubinscope_analysis::diff::{self, Alignment, Body};
use cubinscope_api::Location;

use super::Options;
use super::data::{Constants, CubinContext};
use super::ptx::{Declarations, PtxRows};
use crate::findings::is_system_header;
use crate::mix::Opcodes;
use crate::profile::{Counter, Measurement};
use crate::workspace::Contents;
use crate::{Function, Workspace};

/// One build of a function, before any work is done on it.
pub(super) struct Side<'a> {
    pub workspace: &'a Workspace,
    pub function: Function,
    /// The sum of its launches, if the build comes with a profile.
    pub measurement: Option<Measurement>,
    constants: Option<&'a Constants<'a>>,
    declarations: &'a Declarations,
}

impl<'a> Side<'a> {
    pub fn new(
        workspace: &'a Workspace,
        function: Function,
        (constants, declarations): (Option<&'a Constants<'a>>, &'a Declarations),
    ) -> Self {
        let named = workspace.launches().iter().filter(|launch| launch.name == function.name());
        let launches: Vec<_> = named.collect();
        let measured = (!launches.is_empty()).then(|| workspace.measure(&launches).ok()).flatten();
        // A file can hold the kernel for other architectures than the one that ran.
        let measurement = measured.filter(|measured| measured.function(&function).is_some());
        Self { workspace, function, measurement, constants, declarations }
    }

    pub fn context(&self) -> CubinContext<'_> {
        CubinContext { function: &self.function, constants: self.constants }
    }

    pub fn is_ptx(&self) -> bool {
        matches!(self.function.module().contents, Contents::Ptx(_))
    }

    pub fn ptx(&self) -> Option<(PtxRows, Body)> {
        PtxRows::read(self.workspace.ptx(&self.function)?, self.function.name(), self.declarations)
    }

    fn read(self, ptx: Option<(PtxRows, Body)>, options: &Options) -> Text {
        if let Some((rows, body)) = ptx {
            return Text {
                function: self.function,
                body,
                ptx: Some(rows),
                samples: None,
                opcodes: OnceLock::new(),
            };
        }
        let code = self.function.code();
        let (flow, liveness) = (self.function.flow(), self.function.liveness());
        let mut body = Body::of_sass(code, flow, liveness, &self.context());
        if options.strictness.labels {
            body.name_labels(|row| Some(&self.function.labels().at(row)?.name));
        }
        let sampled = self.measurement.as_ref().filter(|at| at.measured.has(Counter::Samples));
        let samples = sampled.and_then(|measurement| {
            let function = measurement.function(&self.function)?;
            let counts = (0..body.len()).map(|row| function.counts_at(code.offset_of(row)));
            let rows = counts.map(|counts| counts.map_or(0, |at| at.get(Counter::Samples)));
            Some((rows.collect(), measurement.launches.len() as u64))
        });
        Text { function: self.function, body, ptx: None, samples, opcodes: OnceLock::new() }
    }
}

/// One build of a function, as SASS or as PTX.
pub(super) struct Text {
    pub function: Function,
    pub body: Body,
    pub ptx: Option<PtxRows>,
    /// The samples of each row, and how many launches they are the sum of.
    pub samples: Option<(Vec<u64>, u64)>,
    opcodes: OnceLock<Opcodes>,
}

impl Text {
    /// The mnemonic with the width of its access. `None` for a line of PTX that is no instruction.
    pub fn opcode(&self, row: usize) -> Option<&str> {
        match &self.ptx {
            Some(ptx) => ptx.mnemonics[row].as_deref(),
            None => Some(&self.opcodes.get_or_init(|| self.function.opcodes()).at(row)?.mnemonic),
        }
    }

    /// The innermost line that is the user's own.
    pub fn line(&self, row: usize) -> Option<(&str, u32)> {
        fn own<'a>(chain: impl Iterator<Item = (&'a str, u32)>) -> Option<(&'a str, u32)> {
            chain.reduce(|inner, outer| if is_system_header(inner.0) { outer } else { inner })
        }
        let function = &self.function;
        match &self.ptx {
            Some(ptx) => own(ptx.view.chain(ptx.lines[row])),
            None => {
                let chain = function.chain(function.chain_id(function.code().offset_of(row)));
                own(chain.map(|frame| (frame.file, frame.line)))
            }
        }
    }

    pub fn location(&self, row: usize) -> Option<Location> {
        self.line(row).map(|(file, line)| Location { file: file.to_owned(), line })
    }

    /// The mean over the launches.
    pub fn samples(&self, rows: impl Iterator<Item = usize>) -> Option<u64> {
        let (samples, launches) = self.samples.as_ref()?;
        let sum = rows.map(|row| samples[row]).fold(launches / 2, u64::saturating_add);
        Some(sum / launches)
    }
}

/// Two builds of one function, side by side.
pub struct Detail {
    pub(super) texts: [Text; 2],
    pub(super) alignment: Alignment,
    /// For each row of each build, whether the other has it elsewhere.
    pub(super) is_moved: [Vec<bool>; 2],
    pub(super) shows_scheduling: bool,
}

impl Detail {
    pub(super) fn new(sides: [Side; 2], options: &Options) -> Self {
        let needs_ptx = sides.iter().any(Side::is_ptx);
        let mut ptx =
            sides.each_ref().map(|side| (needs_ptx || options.ptx).then(|| side.ptx())?);
        if !needs_ptx && ptx.iter().any(Option::is_none) {
            ptx = [None, None];
        }
        let ([old, new], [old_ptx, new_ptx]) = (sides, ptx);
        let texts = [old.read(old_ptx, options), new.read(new_ptx, options)];
        let alignment = diff::compare(&texts[0].body, &texts[1].body, options.strictness);
        let mut is_moved = texts.each_ref().map(|text| vec![false; text.body.len()]);
        for &(old, new) in &alignment.moves {
            (is_moved[0][old as usize], is_moved[1][new as usize]) = (true, true);
        }
        Self { texts, alignment, is_moved, shows_scheduling: options.strictness.scheduling }
    }

    /// Whether the rows of each build are PTX.
    pub fn is_ptx(&self) -> [bool; 2] {
        self.texts.each_ref().map(|text| text.ptx.is_some())
    }

    pub fn functions(&self) -> [&Function; 2] {
        self.texts.each_ref().map(|text| &text.function)
    }
}
