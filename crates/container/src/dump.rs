//! Device code within other text: what `cuobjdump` and `nvdisasm` print, and PTX in a log.
//!
//! This finds where each image starts and ends. The `cubin` crate reads a listing's instructions.

mod margin;

use std::ops::Range;
use std::sync::Arc;

use cubinscope_api::{Features, Target};

use crate::identify::{decode, ptx_header};
use crate::scan::Scanner;
use crate::{Error, Image, Kind, Span};

const NO_TARGET: &str = "it is a disassembler's listing that does not say which GPU it is for. \
                         Copy it from its first line, `code for sm_…` or `.target sm_…`";
const CUT_LISTING: &str =
    "its listing ends in the middle of a function, which is shown as far as it goes";
/// What `cuobjdump` prints after each function.
const END_OF_FUNCTION: &str = "..........";
/// `.version` and `.target` lie within this many bytes.
const LONGEST_PTX_HEADER: usize = 1024;

/// A line without its indentation, and where all of it lies.
struct Line<'a> {
    text: &'a str,
    range: Range<usize>,
}

/// What a line starts.
enum Start {
    Listing(Target),
    Ptx,
    /// One of `cuobjdump`'s own headings, which ends the image before it.
    Heading,
}

pub(crate) fn scan(scanner: &mut Scanner, file: &Span) -> Result<(), Error> {
    // Text that was copied from a web page has no-break spaces.
    let text = decode(&file.read_all()?).replace('\u{a0}', " ");
    let text = margin::remove(&text).unwrap_or(text);
    let lines = lines(&text);
    let mut starts = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let after_ptx = matches!(starts.last(), Some((_, Start::Ptx)));
        match start_of(line, &text) {
            Some(Start::Listing(_)) if !starts_listing(&lines[index..], starts.last()) => {}
            Some(Start::Listing(_)) if after_ptx && is_own_target(&lines[..index]) => {}
            Some(start) => starts.push((index, start)),
            None => {}
        }
    }

    let mut images = Vec::new();
    for (position, (first, start)) in starts.iter().enumerate() {
        let end = starts.get(position + 1).map_or(lines.len(), |next| next.0);
        let own = &lines[*first..end];
        match start {
            Start::Listing(target) if own.iter().any(has_encoding) => {
                if is_cut(own) {
                    scanner.warn(Error::Unsupported(CUT_LISTING));
                }
                let range = own[0].range.start..own[own.len() - 1].range.end;
                images.push((Kind::SassListing, *target, None, range));
            }
            Start::Ptx => {
                let Some(header) = ptx_header(onward(&text, &own[0])) else { continue };
                let banner = lines[..*first].iter().rev().take_while(|line| is_comment(line));
                let start = banner.last().unwrap_or(&own[0]).range.start;
                images.push((Kind::Ptx, header.arch, Some(header.version), start..end_of_ptx(own)));
            }
            _ => {}
        }
    }
    if lines[..starts.first().map_or(lines.len(), |first| first.0)].iter().any(has_encoding) {
        scanner.warn(Error::Unsupported(NO_TARGET));
    }

    let text = Span::new(Arc::new(text.into_bytes()));
    // A dump does not show which of its images came from one fatbin.
    let is_embedded = images.len() > 1;
    for (kind, target, ptx_version, range) in images {
        let image =
            Image::plain(kind, Some(target), text.clamp(range.start as u64, range.len() as u64));
        scanner.push(Image { ptx_version, is_embedded, ..image })?;
    }
    Ok(())
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let mut lines = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive(ending) {
        lines.push(Line { text: line.trim(), range: start..start + line.len() });
        start += line.len();
    }
    lines
}

fn onward<'a>(text: &'a str, line: &Line) -> &'a [u8] {
    let rest = &text.as_bytes()[line.range.start..];
    &rest[..rest.len().min(LONGEST_PTX_HEADER)]
}

fn start_of(line: &Line, text: &str) -> Option<Start> {
    if line.text.starts_with(".version") {
        return ptx_header(onward(text, line)).map(|_| Start::Ptx);
    }
    if line.text.starts_with("Fatbin ") && line.text.ends_with("code:") {
        return Some(Start::Heading);
    }
    if let Some(flags) = line.text.strip_prefix(".headerflags") {
        let numbers = flags.split("EF_CUDA_SM").skip(1);
        let mut target = numbers.filter_map(|rest| Target::from_prefix(rest.as_bytes())).next()?;
        if flags.contains("EF_CUDA_ACCELERATORS") {
            target.features = Features::Architecture;
        }
        return Some(Start::Listing(target));
    }
    let name = line.text.strip_prefix("code for").or(line.text.strip_prefix(".target"))?;
    Target::from_prefix(name.trim_start().strip_prefix("sm_")?.as_bytes()).map(Start::Listing)
}

/// A listing names its target again and again. `cuobjdump` starts one with `code for`, and
/// `nvdisasm` with the target that comes before `.elftype`.
fn starts_listing(onward: &[Line], latest: Option<&(usize, Start)>) -> bool {
    let next = onward[1..].iter().find(|line| !line.text.is_empty());
    !matches!(latest, Some((_, Start::Listing(_))))
        || onward[0].text.starts_with("code for")
        || next.is_some_and(|line| line.text.starts_with(".elftype"))
}

/// Whether a `.target` after these lines is that of PTX.
fn is_own_target(before: &[Line]) -> bool {
    let previous = before.iter().rfind(|line| !is_comment(line));
    previous.is_some_and(|line| line.text.starts_with(".version"))
}

fn is_comment(line: &Line) -> bool {
    line.text.is_empty() || line.text.starts_with("//")
}

fn has_encoding(line: &Line) -> bool {
    line.text.starts_with("/*") && line.text.contains("/* 0x")
}

/// `cuobjdump` closes a function with dots, and `nvdisasm` with a label.
fn is_cut(listing: &[Line]) -> bool {
    let after_code = listing.iter().rev().take_while(|line| !has_encoding(line));
    let rest: Vec<_> = after_code.map(|line| line.text).collect();
    let opens_function = |line: &&str| line.starts_with("Function") || line.contains(".text.");
    let closes_function = |line: &&str| line.starts_with(END_OF_FUNCTION) || line.ends_with(':');
    !rest.iter().any(closes_function) || rest.iter().any(opens_function)
}

/// After the last line that closes something, since the log may go on.
fn end_of_ptx(module: &[Line]) -> usize {
    let (mut depth, mut end) = (0isize, None);
    for line in module {
        let code = line.text.split("//").next().unwrap_or_default().trim_end();
        if end.is_some() && depth == 0 && !code.starts_with(['.', '{']) {
            continue;
        }
        depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
        if depth == 0 && (code.ends_with(['}', ';']) || code.starts_with(".file")) {
            end = Some(line.range.end);
        }
    }
    // If it is cut short, all of it is kept, so that reading it shows that.
    end.filter(|_| depth == 0).unwrap_or(module[module.len() - 1].range.end)
}
