//! Which toolkit built a cubin, and with what options.

use crate::elf::{Elf, string_at};

/// Which toolkit built a cubin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Toolkit {
    /// Major and minor, such as `(12, 9)`.
    pub version: Option<(u32, u32)>,
    /// Those of the last tool, which is the assembler or the linker. Only ELF ABI 8 records them.
    pub options: Option<String>,
    /// Those of each run of the assembler. A linked cubin has one for each input.
    pub assembler_options: Vec<String>,
}

/// A note starts with the sizes of its name and body, and its type.
const NOTE_HEADER: usize = 12;
/// The body starts with a version and the offsets of five strings, which follow.
const BODY_HEADER: usize = 24;
const TOOL: usize = 2;
const RELEASE: usize = 3;
const OPTIONS: usize = 5;

impl Toolkit {
    pub(crate) fn read(elf: &Elf) -> Self {
        let mut toolkit = Self::default();
        let mut notes = elf.data_named(".note.nv.tkinfo");
        while let Some(body) = next_note(&mut notes) {
            let string =
                |field| string_at(body.get(BODY_HEADER..)?.get(word(body, field)?..)?).ok();
            let options = string(OPTIONS).map(|options| options.trim().to_owned());
            if string(TOOL).as_deref() == Some("ptxas") {
                toolkit.assembler_options.extend(options.clone());
            }
            if toolkit.version.is_none() {
                toolkit.version = string(RELEASE).as_deref().and_then(release_version);
                toolkit.options = options;
            }
        }
        // ABI 7 keeps the version where ELF has its own, which is 1.
        let in_header = Some(elf.header.e_version).filter(|version| (30..1000).contains(version));
        toolkit.version = toolkit.version.or(in_header.map(|version| (version / 10, version % 10)));
        toolkit
    }

    /// Each value that `-maxrregcount` was given. `None` if the assembler's options are not recorded.
    pub fn register_caps(&self) -> Option<Vec<u32>> {
        let cap = |options: &String| {
            let (_, rest) = options.split_once("-maxrregcount")?;
            rest.trim_start_matches('=').split_ascii_whitespace().next()?.parse().ok()
        };
        let all = &self.assembler_options;
        (!all.is_empty()).then(|| all.iter().filter_map(cap).collect())
    }

    /// Whether spill instructions are marked, so that no mark means no spill.
    pub fn marks_spills(&self) -> bool {
        self.version >= Some((12, 6))
    }
}

fn word(bytes: &[u8], index: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.as_chunks().0.get(index)?) as usize)
}

fn next_note<'a>(notes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let padded = |index| word(notes, index)?.checked_next_multiple_of(size_of::<u32>());
    let (name_size, body_size) = (padded(0)?, padded(1)?);
    let rest = notes.get(NOTE_HEADER..)?.get(name_size..)?;
    let body;
    (body, *notes) = rest.split_at(body_size.min(rest.len()));
    Some(body)
}

/// Reads `Cuda compilation tools, release 12.9, V12.9.86`.
fn release_version(release: &str) -> Option<(u32, u32)> {
    let (major, rest) = release.split_once("release ")?.1.split_once('.')?;
    let minor = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}
