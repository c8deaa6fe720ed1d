//! Nsight Compute's `.ncu-rep` and `.ncu-repz`.
//!
//! Opening one reads the header of each block and notes where its launches lie. A launch is read
//! only when it is asked for.

mod reader;
mod result;
mod unpacked;
mod wire;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cubinscope_container::{Span, limits};

use self::reader::{Field, Reader};
use self::unpacked::Unpacked;
use crate::{Counter, Error, Kind};

const MAGIC: &[u8] = b"NVR\0";
const VERSION: u32 = 7;

/// An open report.
pub struct Report {
    file: Span,
    /// The names of metrics, each with what it counts if it is one per instruction.
    names: Vec<(String, Option<Counter>)>,
    modules: Vec<Module>,
    /// The modules of each process and reference, oldest first. A reference can be used again.
    by_reference: HashMap<(usize, u64), Vec<usize>>,
    processes: HashMap<wire::Process, usize>,
    results: Vec<Entry>,
    may_repeat_duration: OnceLock<bool>,
    fault: Option<Error>,
}

/// A cubin that was loaded.
#[derive(Default)]
pub struct Module {
    /// Absent with `--import-sass no`.
    pub cubin: Option<Span>,
    /// The files whose text is in the report, as it is with `--import-source yes`.
    pub sources: Vec<SourceFile>,
    process: usize,
    /// Where in the file it is first described.
    position: u64,
    /// Load addresses and mangled names.
    functions: Vec<(u64, String)>,
}

pub struct SourceFile {
    /// As the compiler recorded it.
    pub path: String,
    pub text: Span,
}

struct Entry {
    kind: Kind,
    process: usize,
    message: Range<u64>,
}

impl Report {
    /// `None` if the file is no report. Damage after the first launch is a [`fault`](Self::fault), not an error.
    pub fn open(file: &Span) -> Result<Option<Self>, Error> {
        let file = match file.peek(0, 4)?.as_slice() {
            MAGIC => file.clone(),
            unpacked::MAGIC => match Unpacked::new(file, MAGIC)? {
                Some(unpacked) => Span::new(Arc::new(unpacked)),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        let mut reader = Reader::new(&file);
        let mut position = MAGIC.len() as u64;
        let header = reader.sized(&mut position)?;
        let wire::FileHeader { version } = reader.decode(header)?;
        if version != VERSION {
            return Err(Error::Version(version));
        }
        let mut report = Self {
            file: file.clone(),
            names: Vec::new(),
            modules: Vec::new(),
            by_reference: HashMap::new(),
            processes: HashMap::new(),
            results: Vec::new(),
            may_repeat_duration: OnceLock::new(),
            fault: None,
        };
        while position < file.size() && report.fault.is_none() {
            report.fault = report.add_block(&mut reader, &mut position).err();
        }
        match report.fault.take_if(|_| report.results.is_empty()) {
            Some(error) => Err(error),
            None => Ok(Some(report)),
        }
    }

    /// The number of launches that are whole.
    pub fn launch_count(&self) -> usize {
        self.results.len()
    }

    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// Why the end of the file could not be read.
    pub fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }

    fn add_block(&mut self, reader: &mut Reader, position: &mut u64) -> Result<(), Error> {
        let header = reader.sized(position)?;
        // A file that was allocated but never filled ends in zeros, which read as empty headers.
        if header.is_empty() {
            return Err(Error::Truncated(header.start - 4));
        }
        let header: wire::BlockHeader = reader.decode(header)?;
        for name in header.strings.iter().flat_map(|table| &table.strings) {
            let name = wire::text(name);
            let counter = Counter::named(&name);
            self.names.push((name, counter));
        }
        let next = self.processes.len();
        let process = *self.processes.entry(header.process.unwrap_or_default()).or_insert(next);
        let end = *position + u64::from(header.payload_size);
        let parts = [
            (None, header.sources),
            (Some(Kind::Kernel), header.kernels),
            (Some(Kind::Range), header.ranges),
            (Some(Kind::CommandList), header.command_lists),
            (Some(Kind::Graph), header.graphs),
        ];
        for kind in parts.into_iter().flat_map(|(kind, count)| (0..count).map(move |_| kind)) {
            let message = reader.sized(position)?;
            let entries = self.results.len() + self.modules.len() + self.names.len();
            if message.end > end || message.is_empty() || entries as u64 > limits::ENTRIES.most {
                return Err(Error::damaged(message.start, "a block does not hold what it claims"));
            }
            match kind {
                Some(kind) => self.results.push(Entry { kind, process, message }),
                None => self.add_module(reader, process, message)?,
            }
        }
        *position = end;
        if end > self.file.size() { Err(Error::Truncated(self.file.size())) } else { Ok(()) }
    }

    fn add_module(
        &mut self,
        reader: &mut Reader,
        process: usize,
        mut message: Range<u64>,
    ) -> Result<(), Error> {
        let mut module = Module { process, position: message.start, ..Module::default() };
        let mut reference = 0;
        while let Some(field) = reader.field(&mut message)? {
            match field {
                (1, Field::Number(number)) => reference = number,
                (4, Field::Part(cubin)) if !cubin.is_empty() => {
                    module.cubin = Some(self.span(cubin))
                }
                (8, Field::Part(mut files)) => {
                    while let Some(field) = reader.field(&mut files)? {
                        if let (1, Field::Part(file)) = field {
                            module.sources.extend(self.source_file(reader, file)?);
                        }
                    }
                }
                (9, Field::Part(addresses)) => {
                    let symbols =
                        reader.decode::<wire::Addresses>(addresses)?.functions.into_iter();
                    // A name that starts with `$` is a place inside another function's section.
                    let sections = symbols.filter(|symbol| !symbol.name.starts_with(b"$"));
                    let named = sections.map(|symbol| (symbol.address, wire::text(&symbol.name)));
                    module.functions.extend(named);
                }
                _ => {}
            }
        }
        let loads = self.by_reference.entry((process, reference)).or_default();
        match loads.last() {
            // Functions are loaded on first use, and a record without a cubin adds their addresses.
            Some(&earlier) if module.cubin.is_none() => {
                self.modules[earlier].functions.append(&mut module.functions);
                self.modules[earlier].sources.append(&mut module.sources);
            }
            _ => {
                loads.push(self.modules.len());
                self.modules.push(module);
            }
        }
        Ok(())
    }

    fn source_file(
        &self,
        reader: &mut Reader,
        mut message: Range<u64>,
    ) -> Result<Option<SourceFile>, Error> {
        let (mut path, mut text) = (None, None);
        while let Some(field) = reader.field(&mut message)? {
            match field {
                (1, Field::Part(part)) => path = Some(reader.text(part)?),
                (2, Field::Part(part)) if !part.is_empty() => text = Some(self.span(part)),
                _ => {}
            }
        }
        Ok(path.zip(text).map(|(path, text)| SourceFile { path, text }))
    }

    fn span(&self, range: Range<u64>) -> Span {
        self.file.clamp(range.start, range.end - range.start)
    }
}
