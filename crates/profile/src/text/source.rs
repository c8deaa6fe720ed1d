//! `ncu --csv --page source`: a table of instructions for each function of each launch.

use std::collections::{BTreeMap, HashMap};

use super::number;
use super::rows::{Row, Rows};
use crate::{Code, Counter, Counts, Error, Instruction, Launch, Measured, Measurements, Stall};

/// Sections are aligned to this at least, so the lowest address that is printed gives the start.
const ALIGNMENT: u64 = 128;
/// From one instruction to the next: 16 bytes, or before sm_70 two words if one is for control.
const LONGEST_STEP: u64 = 16;

pub fn is_heading(row: &Row) -> bool {
    row.column("Address").is_some() && row.column("Source").is_some()
}

/// The columns of one table. They differ from kernel to kernel.
struct Heading {
    address: usize,
    text: usize,
    line_number: Option<usize>,
    counters: Vec<(usize, Counter)>,
    measured: Measured,
    width: usize,
}

impl Heading {
    fn read(row: &Row) -> Option<Self> {
        let (address, text) = (row.column("Address")?, row.column("Source")?);
        let (mut counters, mut measured) = (Vec::new(), Measured::default());
        for (column, name) in row.cells().enumerate() {
            match Counter::named(name) {
                // The samples are printed twice, under two names.
                Some(Counter::Samples) if measured.has(Counter::Samples) => {}
                Some(counter) => {
                    counters.push((column, counter));
                    measured.insert(counter);
                }
                None => {}
            }
        }
        let line_number = row.column("Line No");
        Some(Self { address, text, line_number, counters, measured, width: row.width() })
    }
}

/// One function in one launch.
#[derive(Default)]
struct Function {
    name: String,
    /// The source files that it has had a table for.
    files: Vec<String>,
    measured: Measured,
    instructions: BTreeMap<u64, (Counts, Box<str>)>,
}

impl Function {
    /// A file that ends between two rows looks sound. But ptxas closes every section with a branch
    /// to itself and then padding, and both pages print every instruction up to there.
    fn is_whole(&self) -> bool {
        let Some(start) = self.start() else { return false };
        let mut previous = start;
        for &address in self.instructions.keys() {
            if address - previous > LONGEST_STEP {
                return false;
            }
            previous = address;
        }
        // A spreadsheet may have changed the case.
        let texts =
            self.instructions.iter().map(|(&at, (_, text))| (at, text.to_ascii_lowercase()));
        let Some((address, text)) = texts.rev().find(|(_, text)| !text.starts_with("nop")) else {
            return false;
        };
        let target = text.rsplit_once("0x").and_then(|(_, digits)| {
            u64::from_str_radix(digits.trim_end_matches([';', ' ']), 16).ok()
        });
        text.starts_with("bra") && target.is_none_or(|to| to == address || to == address - start)
    }

    fn start(&self) -> Option<u64> {
        self.instructions.keys().next().map(|lowest| lowest - lowest % ALIGNMENT)
    }
}

#[derive(Default)]
struct Reader {
    functions: Vec<Function>,
    latest_of_name: HashMap<String, usize>,
    file: Option<String>,
    /// The function that the next rows belong to.
    current: Option<usize>,
    heading: Option<Heading>,
}

pub fn parse(rows: &Rows, launches: &mut Vec<(Launch, Measurements)>) -> Result<(), Error> {
    let mut reader = Reader::default();
    let mut outcome = rows.iter().try_for_each(|row| reader.add_row(&row));
    if let Some(last) = reader.current {
        if outcome.is_ok() && !reader.functions[last].is_whole() {
            outcome = Err(Error::CutShort(reader.functions[last].name.clone()));
        }
        if outcome.is_err() {
            reader.functions.truncate(last);
        }
    }
    for function in without_repeats(reader.functions) {
        let Some(start) = function.start() else { continue };
        let instructions = function.instructions.into_iter().map(|(address, (counts, text))| {
            let offset = u32::try_from(address - start).map_err(|_| {
                Error::Unsupported("the addresses of one function lie more than 4 GiB apart")
            })?;
            Ok(Instruction { offset, counts, text: Some(text) })
        });
        let instructions = instructions.collect::<Result<_, Error>>()?;
        let code = vec![Code { module: None, name: Some(function.name.clone()), instructions }];
        launches.push((
            Launch { name: function.name, ..Launch::default() },
            Measurements { measured: function.measured, code, ..Measurements::default() },
        ));
    }
    outcome
}

impl Reader {
    fn add_row(&mut self, row: &Row) -> Result<(), Error> {
        if let Some(heading) = Heading::read(row) {
            let current = self.current.ok_or_else(|| {
                row.error("this table has no `Kernel Name` row above it to say whose it is".into())
            })?;
            let measured = &mut self.functions[current].measured;
            *measured = measured.union(heading.measured);
            self.heading = Some(heading);
            return Ok(());
        }
        let mut filled = row.cells().filter(|cell| !cell.is_empty());
        let (key, value) = (filled.next().unwrap_or_default(), filled.next());
        match (key.to_ascii_lowercase().as_str(), value) {
            ("file path" | "file name", Some(path)) => self.file = Some(path.to_owned()),
            ("kernel name" | "function name", Some(name)) => self.start_table(name),
            _ => return self.add_instruction(row),
        }
        self.heading = None;
        Ok(())
    }

    /// By line, a launch has a table for each file, so a file that comes again starts the next launch.
    fn start_table(&mut self, name: &str) {
        let earlier = self.latest_of_name.get(name).copied().filter(|&earlier| {
            self.file.as_ref().is_some_and(|file| !self.functions[earlier].files.contains(file))
        });
        let index = earlier.unwrap_or_else(|| {
            self.latest_of_name.insert(name.to_owned(), self.functions.len());
            self.functions.push(Function { name: name.to_owned(), ..Function::default() });
            self.functions.len() - 1
        });
        self.functions[index].files.extend(self.file.clone());
        self.current = Some(index);
    }

    fn add_instruction(&mut self, row: &Row) -> Result<(), Error> {
        let (Some(heading), Some(current)) = (&self.heading, self.current) else { return Ok(()) };
        let cell = row.cell(heading.address);
        let digits = cell.strip_prefix("0x").or(cell.strip_prefix("0X"));
        let Some(address) = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) else {
            let is_source_line = heading.line_number.is_some_and(|at| !row.cell(at).is_empty());
            let is_foreign = !matches!(cell, "" | "-" | "...") && !is_source_line;
            return if is_foreign && row.width() >= heading.width.max(4) {
                Err(row.intruded(cell))
            } else {
                Ok(())
            };
        };
        row.check_whole(heading.width)?;
        let (mut counts, mut explained) = (Counts::default(), None);
        for &(column, counter) in &heading.counters {
            let count = number::count(row, column)?;
            counts.add(counter, count);
            if let Counter::Stalled(_) = counter {
                explained = Some(count.saturating_add(explained.unwrap_or(0)));
            }
        }
        // The page of 2025.3 has no column for `warpgroup_arrive`, and the rest must not take its share.
        if let Some(explained) = explained {
            let rest = counts.get(Counter::Samples).saturating_sub(explained);
            counts.add(Counter::Stalled(Stall::OTHER), rest);
        }
        // An inlined instruction is printed under each line of its chain.
        let instructions = &mut self.functions[current].instructions;
        let earlier = instructions.insert(address, (counts, row.cell(heading.text).into()));
        match earlier {
            Some((other, _)) if other != counts => Err(row.error(format!(
                "{cell} is in this table twice, with different counts. A `Kernel Name` row may be missing"
            ))),
            _ => Ok(()),
        }
    }
}

/// Some reports print each table twice. Two launches never have the same samples, but can have
/// the same executions, so without samples only the second of a pair counts as a repeat.
fn without_repeats(functions: Vec<Function>) -> Vec<Function> {
    let mut kept: Vec<Function> = Vec::new();
    let mut latest_of_name = HashMap::new();
    let mut is_pair_open = false;
    for function in functions {
        let has_samples =
            function.instructions.values().any(|(counts, _)| counts.get(Counter::Samples) > 0);
        let is_repeat = latest_of_name.get(&function.name).is_some_and(|&earlier: &usize| {
            (has_samples || (is_pair_open && earlier + 1 == kept.len()))
                && kept[earlier].instructions == function.instructions
        });
        is_pair_open = !is_repeat;
        if !is_repeat {
            latest_of_name.insert(function.name.clone(), kept.len());
            kept.push(function);
        }
    }
    kept
}
