//! What an open left out, and whether that could hide device code.

use cubinscope_api::{Gap, Warning};
use cubinscope_container::{self as container, Foreign, ToolText};

use super::OtherFile;
use super::file_names::Suggested;
use crate::Error;

pub(super) const LISTING_LACKS: &str = "it is a disassembler's listing, of which only the \
    instructions are read. Registers, memory, spills, launch bounds, source lines and PTX are \
    unknown; open the binary for those";

/// A part that could not be read.
pub(super) fn fault(path: &str, fault: &container::Warning) -> Warning {
    let gap = match Suggested::by(path) {
        _ if fault.is_identified => Gap::Code,
        Suggested::Source | Suggested::Document => Gap::None,
        Suggested::Report => Gap::Launches,
        _ => Gap::Code,
    };
    Warning::new(path, &fault.error, gap)
}

/// What to say of a file without device code. One that the user named gets a word, unless it serves
/// beside the code.
pub(super) fn passed_over(file: &OtherFile, is_named: bool) -> Option<Warning> {
    let gap = gap(file, is_named);
    let serves = match Suggested::by(&file.path) {
        Suggested::Source | Suggested::Companion => true,
        _ => matches!(file.what, Foreign::CudaSource | Foreign::Tool(ToolText::TritonJson)),
    };
    if gap == Gap::None && (!is_named || (serves && file.what != Foreign::GitLfsPointer)) {
        return None;
    }
    let mut reason = format!("it {}", file.what.description());
    if let Some(remedy) = file.what.remedy().filter(|_| gap != Gap::None) {
        reason += &format!(". {remedy}");
    }
    Some(Warning::new(&file.path, reason, gap))
}

fn gap(file: &OtherFile, is_named: bool) -> Gap {
    let suggested = Suggested::by(&file.path);
    let is_harmless =
        matches!(suggested, Suggested::Source | Suggested::Companion | Suggested::Document);
    let may_hide_code = match file.what {
        // These were read through, or hold no code whatever they are called.
        Foreign::HostOnly
        | Foreign::HipLibrary
        | Foreign::AmdCode
        | Foreign::Archive
        | Foreign::Pickle
        | Foreign::Tool(ToolText::LinkerScript) => false,
        Foreign::LtoObject
        | Foreign::ThinArchive
        | Foreign::Packed(_)
        | Foreign::EmptyFatbin
        | Foreign::Tool(ToolText::ByteArray) => true,
        Foreign::Compressed(_) => !is_harmless,
        Foreign::Disassembly | Foreign::Tool(ToolText::PtxFragment) => {
            is_named || suggested == Suggested::Code
        }
        Foreign::Empty | Foreign::GitLfsPointer | Foreign::Unknown | Foreign::MachO => {
            suggested == Suggested::Code || (is_named && !is_harmless)
        }
        _ => suggested == Suggested::Code,
    };
    if suggested == Suggested::Report {
        Gap::Launches
    } else if may_hide_code {
        Gap::Code
    } else {
        Gap::None
    }
}

/// Picks the file that says most about why there is no device code.
pub(super) fn explain_absence(others: &[OtherFile], input_count: usize) -> Error {
    let first = |what| others.iter().find(|other| other.what == what);
    let foreign = |other: &OtherFile| Error::Foreign { name: other.path.clone(), what: other.what };
    // An archive is recorded after its members.
    let whole = others.last().filter(|_| input_count == 1);
    let unopened = others.iter().filter(|other| gap(other, false) == Gap::Code);
    let unopened = unopened.max_by_key(|other| other.data.as_ref().map(|data| data.size()));
    if let (Some(member), Some(archive)) = (unopened, whole)
        && archive.what == Foreign::Archive
    {
        let name = archive.path.clone();
        return Error::Unopened { name, member: member.path.clone(), what: member.what };
    }
    (first(Foreign::HipLibrary).or(first(Foreign::LtoObject)))
        .or(whole)
        .or(first(Foreign::CudaSource))
        .or(unopened)
        .map_or(Error::NoDeviceCode { files: input_count }, foreign)
}
