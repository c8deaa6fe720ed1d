//! Asks `nvdisasm -plr` which registers words read and write. It only does so for a cubin, so words are patched into one.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cubinscope_sass::{Access, Encoding, Register, RegisterFile};
use rustc_hash::FxHashMap;

use crate::journal;

/// Flow analysis takes more than linear time.
const BATCH: usize = 1500;

/// The registers that one word reads and writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub reads: BTreeSet<Register>,
    pub writes: BTreeSet<Register>,
}

impl Marks {
    /// Reads what [`fmt::Display`] writes.
    fn parse(text: &str) -> Option<Self> {
        let (reads, writes) = text.split_once("->")?;
        let set = |names: &str| names.split_whitespace().filter_map(Register::parse).collect();
        Some(Self { reads: set(reads), writes: set(writes) })
    }
}

impl FromIterator<Access> for Marks {
    fn from_iter<I: IntoIterator<Item = Access>>(accesses: I) -> Self {
        let mut marks = Self::default();
        for access in accesses {
            let set = if access.writes { &mut marks.writes } else { &mut marks.reads };
            set.extend(access.registers());
        }
        marks
    }
}

/// `R2 R3 -> R4`
impl fmt::Display for Marks {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reads.iter().try_for_each(|register| write!(formatter, "{register} "))?;
        formatter.write_str("->")?;
        self.writes.iter().try_for_each(|register| write!(formatter, " {register}"))
    }
}

/// nvdisasm and the ptxas beside it, set to one architecture.
pub struct Marker {
    sm: u32,
    nvdisasm: PathBuf,
    cubin: PathBuf,
    /// A cubin with one long kernel, and where that kernel's code lies in it.
    host: Option<(Vec<u8>, std::ops::Range<usize>)>,
    answers: FxHashMap<u128, Option<Marks>>,
    journal: File,
}

impl Marker {
    /// Opens the answers kept in `cache`, so that an interrupted run resumes.
    pub fn open(nvdisasm: &Path, sm: u32, cache: &Path) -> Result<Self> {
        let (journal, answers) =
            journal::open(&cache.join(format!("sm_{sm}.marks")), |text| Some(Marks::parse(text)))?;
        let cubin = cache.join(format!("sm_{sm}.cubin"));
        Ok(Self { sm, nvdisasm: nvdisasm.into(), cubin, host: None, answers, journal })
    }

    /// The marks of each word, in order. All words must be legal. `None` where flow analysis fails.
    pub fn ask(&mut self, words: &[u128]) -> Result<Vec<Option<Marks>>> {
        let mut fresh: Vec<_> =
            words.iter().copied().filter(|word| !self.answers.contains_key(word)).collect();
        fresh.dedup();
        for batch in fresh.chunks(BATCH) {
            self.mark(batch)?;
            let line = |word: &u128| match &self.answers[word] {
                Some(marks) => format!("{word:x} {marks}\n"),
                None => format!("{word:x} failed\n"),
            };
            self.journal.write_all(batch.iter().map(line).collect::<String>().as_bytes())?;
        }
        Ok(words.iter().map(|word| self.answers[word].clone()).collect())
    }

    fn mark(&mut self, words: &[u128]) -> Result<()> {
        let encoding = Encoding::of(self.sm);
        let (mut cubin, section) = match &self.host {
            Some(host) => host.clone(),
            None => self.host.insert(self.assemble_host()?).clone(),
        };
        let code = &mut cubin[section];
        let mut patched: Vec<u128> = (0..).map_while(|index| encoding.read(code, index)).collect();
        patched[FIRST_SLOT..][..words.len()].copy_from_slice(words);
        code.copy_from_slice(&encoding.write(&patched));
        fs::write(&self.cubin, cubin)?;

        let arguments = ["-c", "-novliw", "-lrm", "narrow"];
        let output = Command::new(&self.nvdisasm).args(arguments).arg(&self.cubin).output()?;
        let rows = read_listing(&String::from_utf8_lossy(&output.stdout));
        let keys: Vec<_> = words.chunk_by(|&a, &b| encoding.key(a) == encoding.key(b)).collect();
        if rows.is_empty() && keys.len() > 1 {
            let (first, second) = keys.split_at(keys.len() / 2);
            self.mark(&first.concat())?;
            return self.mark(&second.concat());
        }
        let row = |index: usize| rows.get(&encoding.offset_of(FIRST_SLOT + index)).cloned();
        self.answers.extend(words.iter().enumerate().map(|(index, &word)| (word, row(index))));
        // Nothing is marked after a word that ends the flow of control.
        let Some(unreached @ 1..) = (0..words.len()).find(|&index| row(index).is_none()) else {
            return Ok(());
        };
        let mut rest = words[unreached..].to_vec();
        rest.retain(|&word| encoding.key(word) != encoding.key(words[unreached - 1]));
        if rest.is_empty() { Ok(()) } else { self.mark(&rest) }
    }

    fn assemble_host(&self) -> Result<(Vec<u8>, std::ops::Range<usize>)> {
        let target = format!("sm_{}{}", self.sm, if self.sm >= 90 { "a" } else { "" });
        let body = "pmevent 1;\n".repeat(FIRST_SLOT + BATCH);
        let ptx = self.cubin.with_extension("ptx");
        let header = ".version 8.0\n.target sm_50\n.address_size 64";
        fs::write(&ptx, format!("{header}\n.visible .entry k() {{\n{body}ret;\n}}\n"))?;
        let ptxas = self.nvdisasm.with_file_name("ptxas");
        let mut command = Command::new(&ptxas);
        command.args(["-arch", &target, "-o"]).args([&self.cubin, &ptx]);
        let output = command.output().with_context(|| format!("cannot run {}", ptxas.display()))?;
        ensure!(output.status.success(), "ptxas: {}", String::from_utf8_lossy(&output.stderr));

        let cubin = fs::read(&self.cubin)?;
        let elf = goblin::elf::Elf::parse(&cubin)?;
        let mut sections = elf.section_headers.iter();
        let text =
            sections.find(|section| elf.shdr_strtab.get_at(section.sh_name) == Some(".text.k"));
        let range = text.and_then(|text| text.file_range()).context("the host has no code")?;
        Ok((cubin, range))
    }
}

/// The host's first instructions set up the stack pointer.
const FIRST_SLOT: usize = 2;

/// The marks at each offset of a listing in the `narrow` layout.
fn read_listing(listing: &str) -> FxHashMap<usize, Marks> {
    let mut files = Vec::new();
    let mut rows = FxHashMap::default();
    // Per file, the position of register 0 in its cell. Registers follow without gaps.
    let mut starts = Vec::new();
    for (code, table) in listing.lines().filter_map(|line| line.split_once("// |")) {
        let cells = table.split('|');
        let offset = code.trim_start().strip_prefix("/*").and_then(|rest| rest.split_once("*/"));
        let Some(offset) = offset.and_then(|(hex, _)| usize::from_str_radix(hex, 16).ok()) else {
            if table.contains("GPR") {
                files = cells.filter_map(|title| file_titled(title.trim())).collect();
            } else if table.contains('#') {
                starts = cells.filter_map(|cell| Some(cell.find('#')? + 2)).collect();
            }
            continue;
        };
        let mut marks = Marks::default();
        for ((cell, &file), &start) in cells.zip(&files).zip(&starts) {
            for (number, mark) in (0..=u8::MAX).zip(cell.bytes().skip(start)) {
                let register = Register { file, number: Some(number) };
                if b"vx".contains(&mark) {
                    marks.reads.insert(register);
                }
                if b"^x".contains(&mark) {
                    marks.writes.insert(register);
                }
            }
        }
        rows.insert(offset, marks);
    }
    rows
}

fn file_titled(title: &str) -> Option<RegisterFile> {
    match title {
        "GPR" => Some(RegisterFile::General),
        "PRED" => Some(RegisterFile::Predicate),
        "UGPR" => Some(RegisterFile::Uniform),
        "UPRED" => Some(RegisterFile::UniformPredicate),
        _ => None,
    }
}
