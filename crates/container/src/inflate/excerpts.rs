//! The fatbin headers of a member, kept as they go by.
//!
//! A scan learns where the fatbins are only from the section table, at a library's end, and would then
//! inflate nearly all of it again for their headers. This is only a cache: what it misses is inflated.

use std::collections::BTreeMap;

use cubinscope_api::Target;
use memchr::memmem;

use crate::fatbin;

/// Around each header, as much as a scan reads of it and of the padding before it.
const BEFORE: u64 = 256;
const AFTER: u64 = 768;
/// The excerpts of a member take at most this share of its size.
const LARGEST_SHARE: u64 = 64;

pub struct Excerpts {
    /// By where they start.
    kept: BTreeMap<u64, Box<[u8]>>,
    bytes_left: u64,
    /// Where the next entry is, or from where the next fatbin is looked for.
    next: u64,
    fatbin_end: u64,
}

impl Excerpts {
    pub fn new(member_size: u64) -> Self {
        let bytes_left = member_size / LARGEST_SHARE;
        Self { kept: BTreeMap::new(), bytes_left, next: 0, fatbin_end: 0 }
    }

    pub fn get(&self, offset: u64, size: usize) -> Option<&[u8]> {
        let (start, bytes) = self.kept.range(..=offset).next_back()?;
        bytes.get(usize::try_from(offset - start).ok()?..)?.get(..size)
    }

    /// Looks through the bytes from `start` on. Each call's must overlap the last one's by an excerpt.
    pub fn collect(&mut self, start: u64, bytes: &[u8], on_entry: impl Fn(Option<Target>)) {
        let end = start + bytes.len() as u64;
        self.next = self.next.max(start);
        while self.next.saturating_add(AFTER) <= end && self.bytes_left >= BEFORE + AFTER {
            let (at, rest) = (self.next, &bytes[(self.next - start) as usize..]);
            if at < self.fatbin_end {
                let entry = fatbin::outline_entry(rest).inspect(|&(_, arch)| on_entry(arch));
                let size = entry.map_or(u64::MAX, |(size, _)| size);
                self.next = at.saturating_add(size).min(self.fatbin_end);
            } else if let Some(size) = fatbin::outline(rest).filter(|_| fatbin::has_entry(rest)) {
                self.next = at + fatbin::HEADER_SIZE;
                self.fatbin_end = at.saturating_add(size);
            } else {
                let unsearched = rest.len() - fatbin::MAGIC.len();
                let found = memmem::find(&rest[1..], &fatbin::MAGIC);
                self.next += found.map_or(unsearched, |found| found + 1) as u64;
                continue;
            }
            let first = at.saturating_sub(BEFORE).max(start);
            let excerpt = &bytes[(first - start) as usize..(at + AFTER - start) as usize];
            self.bytes_left -= excerpt.len() as u64;
            self.kept.insert(first, excerpt.into());
        }
    }
}
