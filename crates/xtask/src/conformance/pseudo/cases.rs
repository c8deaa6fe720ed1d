//! Launches and seeded data. A source may list its launches, as `RUN(kernel, grid, block, shared, …)`.

use std::fmt;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::ops::RangeFrom;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use cubinscope_core::{Function, demangle};
use cubinscope_emulate::{Argument, Fault, Launch, Program, UNDEFINED, run};
use serde_json::json;

use super::stand_ins::LOG_BYTES;

const BUFFER_BYTES: usize = 256 << 10;
const MOST_BUFFERS: usize = 4;
const CORPUS_ROW: i64 = 1024;
/// The words of a warp's rows, and those of a row that a corpus kernel takes for pointers.
const CORPUS_WORDS: usize = 32 * 256;
const CORPUS_POINTERS: std::ops::Range<usize> = 16..32;
/// Where the emulator puts the first buffer. The others follow at multiples of it.
const FIRST_BUFFER: u64 = 1 << 44;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Data {
    Floats,
    /// Good as indices and counts.
    Small,
    Bits,
    /// Each double word points to a place of its own in the first buffer.
    Addresses,
    /// Zeros, but for a corpus kernel's pointers, which point into the middle of them.
    Zeros,
}

const ALL_DATA: [Data; 5] = [Data::Floats, Data::Small, Data::Bits, Data::Addresses, Data::Zeros];

static BUFFERS: LazyLock<Vec<Vec<Vec<u8>>>> = LazyLock::new(|| {
    ALL_DATA
        .iter()
        .map(|data| (0..=MOST_BUFFERS).map(|seed| data.bytes(seed as u64)).collect())
        .collect()
});

impl Data {
    fn bytes(self, seed: u64) -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut word = |at: usize| match self {
            Self::Floats => (random.f32() * 8.0 - 4.0).to_bits(),
            Self::Small => random.u32(..32),
            // NaNs are left out: which one comes out is up to the compiler.
            Self::Bits => {
                std::iter::repeat_with(|| random.u32(..)).find(|&bits| !has_nan(bits)).unwrap_or(0)
            }
            Self::Zeros if at >= CORPUS_WORDS || !CORPUS_POINTERS.contains(&(at % 256)) => 0,
            Self::Addresses | Self::Zeros if at % 2 == 1 => (FIRST_BUFFER >> u32::BITS) as u32,
            Self::Zeros => (BUFFER_BYTES / 2 + at % 256 * 64) as u32,
            Self::Addresses => ((at / 256 % 32 * 16 + at / 2 % 16) * 64 + 1024) as u32,
        };
        (0..BUFFER_BYTES / 4).flat_map(|at| word(at).to_le_bytes()).collect()
    }

    fn buffer(self, index: usize) -> &'static [u8] {
        &BUFFERS[self as usize][index % (MOST_BUFFERS + 1)]
    }
}

/// As a float, or as either kind of half.
fn has_nan(bits: u32) -> bool {
    [bits, bits >> u16::BITS].into_iter().any(|half| half & 0x7c00 == 0x7c00)
}

#[derive(Clone)]
pub struct Case {
    launch: Launch,
    data: Data,
    /// Which of the seeded buffers comes first.
    seed: usize,
    /// How many buffers the arguments point to.
    pointers: usize,
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "on {:?} with a block of {:?}", self.data, self.launch.block)
    }
}

impl Case {
    /// One for each pointer, and then the log of the stand-ins.
    pub fn buffers(&self) -> Vec<Vec<u8>> {
        let seeded = (0..self.pointers).map(|index| self.data.buffer(self.seed + index).to_vec());
        seeded.chain([vec![0; LOG_BYTES as usize]]).collect()
    }

    pub fn log_address(&self) -> u64 {
        address_of(self.pointers)
    }

    pub fn run(&self, program: &Arc<Program>, most_steps: u64) -> Result<Vec<Vec<u8>>, Fault> {
        let mut buffers = self.buffers();
        run(program, &self.launch, &mut buffers, most_steps).map(|()| buffers)
    }

    /// The first word that differs. Where the original's is undefined, any will do.
    pub fn difference(&self, expected: &[Vec<u8>], found: &[Vec<u8>]) -> Option<String> {
        if expected == found {
            return None;
        }
        let [expected, found] = [expected, found].map(<[_]>::concat);
        let [expected, found] = [&expected, &found]
            .map(|bytes| bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        let mut words = expected.zip(found).enumerate();
        let (at, (expected, found)) =
            words.find(|(_, pair)| pair.0 != pair.1 && pair.0 != UNDEFINED)?;
        Some(format!("{self}, byte {} has {found:#x} for {expected:#x}", at * 4))
    }
}

pub fn of(kernel: &Function, source: &str) -> Vec<Case> {
    let Some(program) = kernel.program() else { return Vec::new() };
    let listed: Vec<_> =
        source.lines().filter_map(|line| listed_launch(line, kernel.name())).collect();
    let mut cases = Vec::new();
    for data in ALL_DATA {
        let launches = if listed.is_empty() {
            made_up_launches(kernel, &program, data)
        } else {
            listed.clone()
        };
        cases.extend(launches.into_iter().enumerate().map(|(seed, (launch, pointers))| Case {
            launch,
            data,
            seed,
            pointers,
        }));
    }
    // A difference with one thread cannot come from a race, so that is the one to report.
    cases.sort_by_key(|case| case.launch.block != [1; 3]);
    cases
}

fn address_of(buffer: usize) -> u64 {
    FIRST_BUFFER * (buffer as u64 + 1)
}

/// Each with its number of buffers.
fn made_up_launches(kernel: &Function, program: &Program, data: Data) -> Vec<(Launch, usize)> {
    let name = demangle(kernel.name());
    let mut depth = 0;
    let start = name.rfind(|letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        letter == '(' && depth == 0
    });
    let types = start.and_then(|start| name[start + 1..].strip_suffix(')')).unwrap_or_default();
    let types = listed(types);
    let launch = |grid, block, integers: [i64; 3]| {
        let (mut pointers, mut integers) = (0.., integers.into_iter().cycle());
        let argument = |(at, size): (usize, usize)| match types.get(at).copied().unwrap_or_default()
        {
            "float" => Argument::Bytes(1.75f32.to_le_bytes().into()),
            "double" => Argument::Bytes((-0.3f64).to_le_bytes().into()),
            ty if size == 8 && (ty.is_empty() || ty.contains('*') && !ty.ends_with('>')) => {
                Argument::Pointer(pointers.next().unwrap_or(0))
            }
            ty if is_structure(ty) && program.pointers_in(at).next().is_some() => {
                Argument::Bytes(structure(size, program.pointers_in(at), &mut pointers))
            }
            _ if size > 8 => Argument::Bytes(data.buffer(MOST_BUFFERS)[..size].into()),
            _ => Argument::Bytes(integers.next().unwrap_or(0).to_le_bytes()[..size].into()),
        };
        let arguments = program.parameter_sizes().enumerate().map(argument).collect();
        let dynamic_shared = Some(48 << 10);
        (Launch { grid: [grid, 1, 1], block, dynamic_shared, arguments }, pointers.start)
    };
    if types.is_empty() {
        // A long kernel of the corpus writes beyond its thread's row, into the inputs of the next.
        let code = kernel.code();
        let mut operands = (0..code.len())
            .filter_map(|row| code.get(row))
            .flat_map(|it| it.operands().filter_map(|it| it.address()).collect::<Vec<_>>());
        let races = operands.any(|address| address.offset >= CORPUS_ROW);
        return if races {
            vec![launch(1, [1; 3], [5; 3]); MOST_BUFFERS]
        } else {
            vec![launch(1, [32, 1, 1], [5; 3])]
        };
    }
    vec![
        launch(2, [64, 1, 1], [101, 7, 3]),
        launch(1, [32, 1, 1], [5, -3, 19]),
        launch(1, [32, 32, 1], [32, 1, 2]),
        launch(1, [1; 3], [9, 4, 6]),
        // Enough for a block to take the path for whole tiles.
        launch(2, [128, 1, 1], [2100, 8, 2]),
    ]
}

/// The name of a built-in type has only small letters.
fn is_structure(ty: &str) -> bool {
    !ty.chars().all(|it| it.is_ascii_lowercase() || it == ' ')
}

/// A structure with pointers. Its other fields are taken for small sizes and strides.
fn structure(
    size: usize,
    pointers: impl Iterator<Item = usize>,
    buffers: &mut RangeFrom<usize>,
) -> Vec<u8> {
    let mut bytes: Vec<_> =
        (0..size).map(|at| if at % 8 == 0 { 1 + at as u8 / 8 % 3 } else { 0 }).collect();
    for (at, buffer) in pointers.filter(|at| at + 8 <= size).zip(buffers) {
        bytes[at..at + 8].copy_from_slice(&address_of(buffer).to_le_bytes());
    }
    bytes
}

/// Splits at the commas that are in no brackets.
fn listed(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let words = list.split(|letter| {
        depth += i32::from("({<".contains(letter)) - i32::from(")}>".contains(letter));
        letter == ',' && depth == 0
    });
    words.map(str::trim).filter(|it| !it.is_empty()).collect()
}

fn listed_launch(line: &str, kernel: &str) -> Option<(Launch, usize)> {
    let list = line.trim().strip_prefix("RUN")?.split_once('(')?.1.strip_suffix(");")?;
    let words = listed(list);
    let (_, words) = words.split_first().filter(|it| *it.0 == kernel)?;
    let sides = |word: &str| {
        let mut sides = word.trim_start_matches("dim3(").trim_end_matches(')').split(", ");
        [(); 3].map(|()| sides.next().and_then(|side| side.parse().ok()).unwrap_or(1))
    };
    let bytes = |word: &str| match word.strip_suffix('f') {
        Some(float) => float.parse::<f32>().unwrap_or(0.0).to_le_bytes().to_vec(),
        None => word.parse::<i64>().unwrap_or(0).to_le_bytes().to_vec(),
    };
    let mut pointers = 0..;
    let argument = |&word: &&str| match word.strip_prefix("View{") {
        _ if word == "ptr" => Argument::Pointer(pointers.next().unwrap_or(0)),
        Some(fields) => {
            let fields = fields.trim_end_matches('}').split(", ").zip([4, 4, 8, 2, 2, 4]);
            Argument::Bytes(
                fields.flat_map(|(field, size)| bytes(field).into_iter().take(size)).collect(),
            )
        }
        None => Argument::Bytes(bytes(word)),
    };
    let arguments = words[3..].iter().map(argument).collect();
    let (grid, block, dynamic_shared) = (sides(words[0]), sides(words[1]), words[2].parse().ok());
    Some((Launch { grid, block, dynamic_shared, arguments }, pointers.start))
}

/// Adds a line to `cases.jsonl` for each case.
pub fn export(
    folder: &Path,
    source: &str,
    kernel: &Function,
    cubins: [&Path; 2],
    cases: &[Case],
) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("run.py"), include_str!("run.py"))?;
    let mut names = Vec::new();
    for cubin in cubins {
        let bytes = fs::read(cubin)?;
        names.push(format!("{:08x}.cubin", crc32fast::hash(&bytes)));
        fs::write(folder.join(&names[names.len() - 1]), bytes)?;
    }
    let mut list = OpenOptions::new().create(true).append(true).open(folder.join("cases.jsonl"))?;
    for &Case { ref launch, data, seed, pointers } in cases {
        let mut buffers = Vec::new();
        for index in seed..seed + pointers {
            let name = format!("{data:?}{}.bin", index % (MOST_BUFFERS + 1));
            if !folder.join(&name).exists() {
                fs::write(folder.join(&name), data.buffer(index))?;
            }
            buffers.push(name);
        }
        let bytes = |argument: &Argument| match argument {
            Argument::Pointer(index) => address_of(*index).to_le_bytes().to_vec(),
            Argument::Bytes(bytes) => bytes.clone(),
            Argument::Unknown => Vec::new(),
        };
        let arguments: Vec<_> = launch.arguments.iter().map(bytes).collect();
        let case = json!({
            "source": source, "kernel": kernel.name(), "cubins": names, "grid": launch.grid,
            "block": launch.block, "shared": launch.dynamic_shared, "arguments": arguments,
            "buffers": buffers,
        });
        writeln!(list, "{case}")?;
    }
    Ok(())
}
