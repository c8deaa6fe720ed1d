//! What `nvdisasm -plr` says of a sample of the wheels: a folder of `N.cubin` and `N.txt`.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cubinscope_core::Function;
use cubinscope_sass::{Register, RegisterFile};

use crate::conformance::sass::sets::{SampleSize, draw_sample};
use crate::tools::{self, Toolkit};
use crate::wheels;

/// `-plr` is slow, and its time goes with the size of the cubin, however few functions it is asked about.
const SAMPLE: SampleSize = SampleSize { total: 40_000, per_cubin: 2_000, largest_image: 256 << 10 };

/// The place of the ABI version in an ELF header.
const ABI_VERSION: usize = 8;

/// One instruction's row.
pub struct Marks {
    pub offset: u32,
    /// `^` written, `v` read, `x` both, `:` live. In the order of the registers.
    marks: Vec<(Register, char)>,
}

impl Marks {
    pub fn reads(&self) -> Vec<Register> {
        self.with(['v', 'x'])
    }

    pub fn writes(&self) -> Vec<Register> {
        self.with(['^', 'x'])
    }

    pub fn count(&self, file: RegisterFile) -> u32 {
        self.marks.iter().filter(|(register, _)| register.file == file).count() as u32
    }

    /// The marked registers, without those that are called live before any row has written them.
    pub fn after_writes(&self, written: &[Register]) -> Vec<Register> {
        let marks = self.marks.iter().filter(|(name, mark)| *mark != ':' || written.contains(name));
        marks.map(|mark| mark.0).collect()
    }

    fn with(&self, wanted: [char; 2]) -> Vec<Register> {
        self.marks.iter().filter(|(_, mark)| wanted.contains(mark)).map(|mark| mark.0).collect()
    }
}

impl fmt::Display for Marks {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.marks.iter().try_for_each(|(register, mark)| write!(formatter, "{mark}{register} "))
    }
}

pub fn folder(sm: u32) -> Result<PathBuf> {
    tools::cached(tools::folder("conformance/registers").join(format!("sm_{sm}")), |folder| {
        eprintln!("Asking nvdisasm about live ranges, sm_{sm}");
        fs::create_dir_all(folder)?;
        let (mut cubins, mut rows) = (0, 0);
        draw_sample(sm, SAMPLE, |name, cubin, functions| {
            let path = folder.join(format!("{cubins}.cubin"));
            fs::write(&path, cubin)?;
            let symbols = symbol_numbers(cubin, functions)?;
            // CUDA 13 turns its flow analysis off for the cubins of older toolkits, as most wheels have.
            let is_old = cubin.get(ABI_VERSION).is_some_and(|&version| version < 8);
            let table =
                ask(if is_old { Toolkit::Cuda12 } else { Toolkit::for_sm(sm) }, &path, &symbols);
            match table {
                Ok(table) => {
                    rows += table.lines().filter(|line| line.starts_with("/*")).count();
                    fs::write(path.with_extension("txt"), table)?;
                    cubins += 1;
                }
                Err(error) => eprintln!("  {name} is left out: {error:#}"),
            }
            Ok(rows)
        })
    })
}

fn symbol_numbers(cubin: &[u8], functions: &[&str]) -> Result<String> {
    let elf = goblin::elf::Elf::parse(cubin)?;
    let is_chosen = |symbol: &goblin::elf::Sym| {
        elf.strtab.get_at(symbol.st_name).is_some_and(|name| functions.contains(&name))
    };
    let chosen = elf.syms.iter().enumerate().filter(|(_, symbol)| is_chosen(symbol));
    Ok(chosen.map(|(number, _)| number.to_string()).collect::<Vec<_>>().join(","))
}

/// Gives the tables, with the spaces before them squeezed.
fn ask(toolkit: Toolkit, cubin: &Path, symbols: &str) -> Result<String> {
    let mut nvdisasm = toolkit.command("nvdisasm")?;
    // Without `-novliw`, the two instructions of a dual issue share their marks.
    nvdisasm.args(["-c", "-novliw", "-lrm", "narrow"]);
    if !symbols.is_empty() {
        nvdisasm.args(["-fun", symbols]);
    }
    let function = tools::output(nvdisasm.arg(cubin))?;
    let squeeze = |line: &str| {
        let (text, table) = line.split_once("// |")?;
        Some(format!("{} // |{table}\n", text.split_whitespace().collect::<Vec<_>>().join(" ")))
    };
    let table: String = function.lines().filter_map(squeeze).collect();
    Some(table).filter(|table| !table.is_empty()).context("it printed no live ranges")
}

/// The files of tables in a [`folder`], each with its cubin.
pub fn files(folder: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let paths = (0..).map(|number| folder.join(format!("{number}.txt")));
    paths.take_while(|path| path.exists()).map(|path| (path.clone(), path.with_extension("cubin")))
}

/// Visits each function that `-plr` has a table for.
pub fn each_function(
    tables: &Path,
    cubin: &Path,
    mut visit: impl FnMut(&Function, &[Marks]) -> Result<()>,
) -> Result<()> {
    let workspace = wheels::open(cubin)?;
    let module = workspace.module(0)?;
    for (name, rows) in parse(&fs::read_to_string(tables)?) {
        let function = module.find(name).with_context(|| format!("we lack {name}"))?;
        visit(&workspace.function(0, function)?, &rows)
            .with_context(|| format!("in {name} of {}", cubin.display()))?;
    }
    Ok(())
}

/// A table starts with a row of titles, and a row that has `#` two places before each file's register 0.
fn parse(text: &str) -> Vec<(&str, Vec<Marks>)> {
    let (mut functions, mut files, mut starts) = (Vec::new(), Vec::new(), Vec::new());
    for (text, table) in text.lines().filter_map(|line| line.split_once("// |")) {
        let (text, cells) = (text.trim(), table.split('|'));
        if let Some(name) = text.strip_prefix(".text.").and_then(|name| name.strip_suffix(':')) {
            functions.push((name, Vec::new()));
        } else if table.contains("GPR") {
            files = cells.filter_map(file_of_title).collect();
        } else if table.contains('#') {
            starts = cells.filter_map(|cell| Some(cell.find('#')? + 2)).collect();
        } else if let Some(offset) = offset(text)
            && let Some((_, rows)) = functions.last_mut()
        {
            let mut marks = Vec::new();
            for ((cell, &file), &start) in cells.zip(&files).zip(&starts) {
                let lanes = (0..=u8::MAX).zip(cell.chars().skip(start));
                let lanes = lanes.filter(|&(_, mark)| mark != ' ');
                marks.extend(lanes.map(|(at, mark)| (Register { file, number: Some(at) }, mark)));
            }
            marks.sort_unstable();
            rows.push(Marks { offset, marks });
        }
    }
    functions
}

fn file_of_title(title: &str) -> Option<RegisterFile> {
    match title.trim() {
        "GPR" => Some(RegisterFile::General),
        "PRED" => Some(RegisterFile::Predicate),
        "UGPR" => Some(RegisterFile::Uniform),
        "UPRED" => Some(RegisterFile::UniformPredicate),
        _ => None,
    }
}

fn offset(text: &str) -> Option<u32> {
    u32::from_str_radix(text.strip_prefix("/*")?.split_once("*/")?.0, 16).ok()
}
