//! Reads the headers of a large library before it is scanned, many at a time.
//!
//! A browser spends most of a read in another process, so reads that are in flight together use more cores.

use std::sync::Arc;

use cubinscope_container::{Lead, ReadAt, Sighting, Span};
use futures_util::stream::{FuturesUnordered, StreamExt};

use crate::file::File;

/// A smaller file has too few headers to matter.
const SMALLEST_FILE: u64 = 16 << 20;
/// What is read is kept until the files are open, so this bounds it at 128 MiB. PyTorch takes 2,100.
const MOST_LEADS: usize = 8192;
const LEADS_PER_READ: usize = 48;
const READS_IN_FLIGHT: usize = 4;

pub async fn read_headers(files: &[Arc<File>]) {
    let mut allowance = MOST_LEADS;
    for file in files.iter().filter(|file| file.size() >= SMALLEST_FILE) {
        let mut waiting = Lead::all_in(&Span::new(file.clone()));
        let mut reads = FuturesUnordered::new();
        loop {
            while reads.len() < READS_IN_FLIGHT
                && let count @ 1.. = waiting.len().min(LEADS_PER_READ).min(allowance)
            {
                allowance -= count;
                reads.push(follow(file, waiting.drain(..count).collect()));
            }
            let Some(further) = reads.next().await else { break };
            // After a failed read, the scan will meet the same fault and say what it is.
            waiting.extend(further.unwrap_or_default());
        }
    }
}

/// Reads and keeps the headers at some leads, and returns the leads that go beyond them.
async fn follow(file: &File, leads: Vec<Lead>) -> Option<Vec<Lead>> {
    let all = file.read_later(leads.iter().map(Lead::range)).await?;
    let (mut rest, mut further) = (&all[..], Vec::new());
    for lead in leads {
        let range = lead.range();
        let bytes = rest.split_off(..(range.end - range.start) as usize)?;
        further.extend(lead.follow(bytes, |arch| file.found(None, arch, Sighting::Ahead)));
        file.keep(range.start, bytes.to_vec());
    }
    Some(further)
}
