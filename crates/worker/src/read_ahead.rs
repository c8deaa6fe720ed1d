//! Reads the headers of a large library before it is scanned, several at a time.
//!
//! A browser spends most of a read in another process, so reads that are in flight together use more cores.

use std::sync::Arc;

use cubinscope_container::{Lead, ReadAt, Span};
use futures_util::stream::{FuturesUnordered, StreamExt};

use crate::file::File;
use crate::progress;

/// A smaller file has too few headers to matter.
const SMALLEST_FILE: u64 = 16 << 20;
/// What is read is kept until the files are open, so this bounds it at 128 MiB. PyTorch takes 2,100.
const MOST_READS: usize = 8192;

pub async fn read_headers(files: &[Arc<File>]) {
    let mut allowance = 0..MOST_READS;
    for file in files.iter().filter(|file| file.size() >= SMALLEST_FILE) {
        let read = |lead: Lead| async move { (lead, file.read_later(lead.range()).await) };
        let first = Lead::first_in(&Span::new(file.clone()));
        let mut reads: FuturesUnordered<_> = first.into_iter().map(read).collect();
        while let Some((lead, bytes)) = reads.next().await {
            // The scan will meet the same fault, and say what it is.
            let Some(bytes) = bytes else { continue };
            let leads = lead.follow(&bytes, |arch| progress::found(&file.path, arch));
            reads.extend(leads.into_iter().zip(&mut allowance).map(|(lead, _)| read(lead)));
            file.keep(lead.range().start, bytes);
        }
    }
}
