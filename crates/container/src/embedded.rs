//! Device code that a host program holds as plain data, to load through the driver API.

use memchr::memmem;

use crate::scan::Scanner;
use crate::{Error, Span, elf, fatbin, identify};

const WINDOW: usize = 1 << 20;
/// What follows a mark tells within this many bytes whether an image starts there.
const HEAD: usize = 256;
const PTX_MARK: &[u8] = b".version ";
/// How far before its `.version` a PTX string's opening comment is looked for.
const LONGEST_BANNER: u64 = 1024;

pub(crate) fn search(scanner: &mut Scanner, data: &Span) -> Result<(), Error> {
    let marks: [&[u8]; 3] = [PTX_MARK, &fatbin::MAGIC, elf::MAGIC];
    // Everything before this offset has been searched, or belongs to an image.
    let mut done = 0;
    while done < data.size() {
        let base = done;
        let window = data.peek(base, WINDOW + HEAD)?;
        let mut hits: Vec<usize> =
            marks.iter().flat_map(|mark| memmem::find_iter(&window, mark)).collect();
        hits.sort_unstable();
        for hit in hits.into_iter().take_while(|&hit| hit < WINDOW) {
            let (offset, start) = (base + hit as u64, &window[hit..window.len().min(hit + HEAD)]);
            if offset < done {
                continue;
            } else if fatbin::has_entry(start) {
                done = offset + fatbin::scan_one(scanner, data, offset)?;
            } else if elf::is_cubin(start) {
                done = offset + scan_cubin(scanner, &data.clamp(offset, u64::MAX))?;
            } else if identify::ptx_header(start).is_some() {
                done = scan_ptx(scanner, data, offset)?;
            }
        }
        done = done.max(base + WINDOW as u64);
    }
    Ok(())
}

/// Returns the bytes to skip. Data that merely looks like the start of a cubin is no error.
fn scan_cubin(scanner: &mut Scanner, data: &Span) -> Result<u64, Error> {
    let Ok(size) = elf::cubin_size(data) else { return Ok(0) };
    let Ok(file) = data.slice(0, size, "a cubin") else { return Ok(0) };
    if let Ok(image) = elf::cubin(&file) {
        scanner.push(image)?;
    }
    Ok(size)
}

/// Lists the string around the `.version` at `offset`, and returns where it ends.
fn scan_ptx(scanner: &mut Scanner, data: &Span, offset: u64) -> Result<u64, Error> {
    let is_text = |byte: &u8| *byte >= b' ' || byte.is_ascii_whitespace();
    let mut end = offset;
    let mut has_function = false;
    let mut window_size = 1024;
    loop {
        let window = data.peek(end, window_size)?;
        let text = &window[..window.iter().take_while(|byte| is_text(byte)).count()];
        has_function |= text.contains(&b'{');
        end += text.len() as u64;
        if text.len() < window_size {
            break;
        }
        window_size = (window_size * 4).min(WINDOW);
    }
    let before =
        data.peek(offset.saturating_sub(LONGEST_BANNER), offset.min(LONGEST_BANNER) as usize)?;
    let banner = before.rsplit(|byte| !is_text(byte)).next().unwrap_or_default();
    let is_banner = identify::skip_comments(banner).is_empty();
    let start = if is_banner { offset - banner.len() as u64 } else { offset };
    // Without a function body it is a template that the program completes at run time.
    if has_function && let Some(header) = identify::ptx_header(&data.peek(offset, HEAD)?) {
        scanner.push(header.image(data.clamp(start, end - start)))?;
    }
    Ok(end)
}
