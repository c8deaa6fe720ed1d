//! Finds the headers that a scan of a library will read, for a caller who can wait for several reads at once.
//!
//! Each header says where the next one lies, and a scan follows them one by one. But the host code lists
//! where its fatbins are, so their entries can be followed side by side.
//! Nothing here decides what a file holds: at the first doubt a lead ends, and the scan reads for itself.

use std::ops::Range;

use cubinscope_api::Target;

use crate::fatbin::{self, HEADER_SIZE};
use crate::host;
use crate::identify::{Format, identify};
use crate::{Span, coff, elf};

/// A read of this length costs hardly more than the shortest, and spares those for small entries.
const READ_SIZE: u64 = 16 << 10;
/// As much as a scan reads at a header.
const HEADER_ROOM: u64 = 512;

/// The place of a header that has not been read yet.
#[derive(Clone, Copy)]
pub struct Lead {
    offset: u64,
    /// Where the next lead takes over if a fatbin starts here, and the fatbin's end if an entry does.
    end: u64,
    is_entry: bool,
    file_size: u64,
}

impl Lead {
    /// The fatbins of a program or library. Other files have none.
    pub fn all_in(file: &Span) -> Vec<Self> {
        let sections = match identify(file) {
            Ok(Format::Elf) => elf::host_sections(file),
            Ok(Format::Coff) => coff::host_sections(file),
            _ => None,
        };
        let (sections, mut leads) = (sections.unwrap_or_default(), Vec::new());
        // A sound file has at most two such sections.
        for section in sections.iter().filter(|section| section.holds_fatbins()).take(2) {
            let distances = host::fatbin_distances(file, &sections, section);
            let mut end = section.offset.saturating_add(section.size).min(file.size());
            for distance in distances.into_iter().rev().chain([0]) {
                let offset = section.offset.saturating_add(distance);
                if offset < end {
                    leads.push(Self { offset, end, is_entry: false, file_size: file.size() });
                    end = offset;
                }
            }
        }
        leads
    }

    /// What to read. It is not empty, and lies within the file.
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset.saturating_add(READ_SIZE).min(self.file_size)
    }

    /// Follows the headers in the bytes of the [`range`](Self::range), and returns the leads that go beyond them.
    pub fn follow(self, bytes: &[u8], mut on_entry: impl FnMut(Option<Target>)) -> Vec<Self> {
        let (mut near, mut far) = (vec![self], Vec::new());
        while let Some(lead) = near.pop() {
            if lead.offset >= lead.end {
                continue;
            }
            if lead.offset - self.offset > READ_SIZE - HEADER_ROOM {
                far.push(lead);
                continue;
            }
            let header = bytes.get((lead.offset - self.offset) as usize..).unwrap_or_default();
            let after = |size: u64| Self { offset: lead.offset.saturating_add(size), ..lead };
            if lead.is_entry {
                if let Some((size, arch)) = fatbin::outline_entry(header) {
                    on_entry(arch);
                    near.push(after(size));
                }
            } else if let Some(size) = fatbin::outline(header) {
                let next = after(size);
                let end = next.offset.min(lead.end);
                near.extend([next, Self { end, is_entry: true, ..after(HEADER_SIZE) }]);
            } else if let Some(padding @ 1..) = header.iter().position(|&byte| byte != 0) {
                near.push(after(padding as u64));
            }
        }
        far
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::Scan;

    fn fixture(name: &str) -> Vec<u8> {
        std::fs::read(format!("{}/../../tests/fixtures/inputs/{name}", env!("CARGO_MANIFEST_DIR")))
            .unwrap()
    }

    fn targets(mut leads: Vec<Lead>, file: &[u8]) -> Vec<Option<Target>> {
        let mut found = Vec::new();
        while let Some(lead) = leads.pop() {
            let Range { start, end } = lead.range();
            leads.extend(lead.follow(&file[start as usize..end as usize], |arch| found.push(arch)));
        }
        found.sort();
        found
    }

    #[test]
    fn leads_reach_the_images_that_a_scan_finds() {
        for name in ["libpair.so", "pair.dll"] {
            let bytes = fixture(name);
            let (file, mut scan) = (Span::new(Arc::new(bytes.clone())), Scan::default());
            scan.add(None, file.clone());
            let mut scanned = Vec::from_iter(scan.images.iter().map(|image| image.arch));
            scanned.sort();
            assert!(!scanned.is_empty());
            assert_eq!(targets(Lead::all_in(&file), &bytes), scanned, "{name}");
        }
    }

    #[test]
    fn each_registered_fatbin_is_a_lead_of_its_own() {
        let bytes = fixture("liblinked.so");
        let leads = Lead::all_in(&Span::new(Arc::new(bytes.clone())));
        let starts = |lead: &Lead| bytes[lead.offset as usize..].starts_with(&fatbin::MAGIC);
        // Two in `__nv_relfatbin`, and the one that they were linked into.
        assert!(leads.len() == 3 && leads.iter().all(starts));
    }

    #[test]
    fn a_long_run_is_followed_over_padding_and_ends_at_any_damage() {
        let run = [fixture("plain.fatbin"), vec![0; 24]].concat().repeat(20);
        let size = run.len() as u64;
        let first = Lead { offset: 0, end: size, is_entry: false, file_size: size };
        assert!(size > 4 * READ_SIZE);
        assert_eq!(targets(vec![first], &run).len(), 20 * 3);
        for at in 0..96 {
            for byte in [0, 0xff] {
                let mut damaged = run.clone();
                damaged[at] = byte;
                assert!(targets(vec![first], &damaged).len() <= 20 * 3);
            }
        }
    }
}
