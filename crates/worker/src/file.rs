//! Ranged reads of the browser's files.
//!
//! A read costs about a millisecond however short it is, and a scan reads thousands of small headers. So
//! short reads go through a cache of blocks, which all files share.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::ops::Range;
use std::sync::Arc;

use cubinscope_api::Target;
use cubinscope_container::{ReadAt, Sighting};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, FileReaderSync};

use crate::progress;

/// A block after a jump is short, and each that follows on from the last is twice as long.
const SHORTEST_BLOCK: u64 = 8 << 10;
const LONGEST_BLOCK: u64 = 256 << 10;
const KEPT_BLOCKS: usize = 64;

#[wasm_bindgen]
extern "C" {
    pub type GivenFile;

    #[wasm_bindgen(method, getter)]
    fn path(this: &GivenFile) -> String;

    #[wasm_bindgen(method, getter)]
    fn file(this: &GivenFile) -> Blob;
}

thread_local! {
    /// [`ReadAt`] must be `Send` and a `Blob` is not, so a file is a position in this list.
    static BLOBS: RefCell<Vec<Blob>> = const { RefCell::new(Vec::new()) };
    /// The latest first.
    static BLOCKS: RefCell<VecDeque<Block>> = const { RefCell::new(VecDeque::new()) };
    /// What was read ahead, by blob and start.
    static HEADERS: RefCell<BTreeMap<(usize, u64), Vec<u8>>> = const { RefCell::new(BTreeMap::new()) };
}

struct Block {
    blob: usize,
    start: u64,
    bytes: Vec<u8>,
}

impl Block {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

pub struct File {
    pub path: String,
    blob: usize,
    size: u64,
}

/// Frees what was [kept](File::keep) for the scan.
pub fn forget_headers() {
    HEADERS.take();
}

impl File {
    pub fn new(given: &GivenFile) -> Arc<Self> {
        BLOBS.with_borrow_mut(|blobs| {
            blobs.push(given.file());
            Arc::new(Self {
                path: given.path(),
                blob: blobs.len() - 1,
                size: given.file().size() as u64,
            })
        })
    }

    /// Reads ranges, one after the other, while the worker does other things. That takes a browser
    /// half as long as a read for each.
    pub async fn read_later(&self, ranges: impl Iterator<Item = Range<u64>>) -> Option<Vec<u8>> {
        let parts: Array = ranges.map(|range| self.slice(range).ok()).collect::<Option<_>>()?;
        let joined = Blob::new_with_blob_sequence(&parts).ok()?;
        let bytes = JsFuture::from(joined.array_buffer()).await.ok()?;
        let bytes = Uint8Array::new(&bytes).to_vec();
        progress::read(bytes.len());
        Some(bytes)
    }

    pub fn keep(&self, start: u64, bytes: Vec<u8>) {
        HEADERS.with_borrow_mut(|headers| headers.insert((self.blob, start), bytes));
    }

    /// Fills `buffer` if all of it was read ahead.
    fn read_kept(&self, offset: u64, buffer: &mut [u8]) -> Option<()> {
        HEADERS.with_borrow(|headers| {
            let ((_, start), bytes) =
                headers.range((self.blob, 0)..=(self.blob, offset)).next_back()?;
            let rest = bytes.get(usize::try_from(offset - start).ok()?..)?;
            buffer.copy_from_slice(rest.get(..buffer.len())?);
            Some(())
        })
    }

    fn slice(&self, Range { start, end }: Range<u64>) -> Result<Blob, JsValue> {
        BLOBS.with_borrow(|blobs| blobs[self.blob].slice_with_f64_and_f64(start as f64, end as f64))
    }

    fn read_uncached(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let part = self.slice(offset..offset + buffer.len() as u64);
        let bytes = part.and_then(|part| FileReaderSync::new()?.read_as_array_buffer(&part));
        let bytes = bytes.ok().map(|bytes| Uint8Array::new(&bytes));
        // A browser refuses a file that has changed since it was chosen.
        let bytes =
            bytes.filter(|bytes| bytes.length() as usize == buffer.len()).ok_or_else(|| {
                io::Error::other("it was changed or removed after it was opened, so open it again")
            })?;
        bytes.copy_to(buffer);
        progress::read(buffer.len());
        Ok(())
    }

    /// Takes the block that holds `start` out of the cache, or reads one of at least `wanted` bytes.
    fn block(&self, blocks: &mut VecDeque<Block>, start: u64, wanted: u64) -> io::Result<Block> {
        let holds =
            |block: &Block| block.blob == self.blob && (block.start..block.end()).contains(&start);
        if let Some(block) = blocks.iter().position(holds).and_then(|at| blocks.remove(at)) {
            return Ok(block);
        }
        let leads_here = |block: &&Block| {
            block.blob == self.blob && (block.end()..block.end() + SHORTEST_BLOCK).contains(&start)
        };
        let doubled =
            blocks.iter().find(leads_here).map_or(0, |block| 2 * block.bytes.len() as u64);
        let length = doubled.max(wanted).clamp(SHORTEST_BLOCK, LONGEST_BLOCK);
        blocks.truncate(KEPT_BLOCKS - 1);
        let mut bytes = vec![0; length.min(self.size - start) as usize];
        self.read_uncached(start, &mut bytes)?;
        Ok(Block { blob: self.blob, start, bytes })
    }
}

impl ReadAt for File {
    fn size(&self) -> u64 {
        self.size
    }

    fn found(&self, member: Option<&str>, arch: Option<Target>, when: Sighting) {
        progress::found(member.unwrap_or(&self.path), arch, when);
    }

    fn read_exact_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if self.read_kept(offset, buffer).is_some() {
            return Ok(());
        }
        if buffer.len() as u64 >= LONGEST_BLOCK / 2 {
            return self.read_uncached(offset, buffer);
        }
        BLOCKS.with_borrow_mut(move |blocks| {
            while !buffer.is_empty() {
                let block = self.block(blocks, offset, buffer.len() as u64)?;
                let bytes = &block.bytes[(offset - block.start) as usize..];
                let length = bytes.len().min(buffer.len());
                let (part, rest) = std::mem::take(&mut buffer).split_at_mut(length);
                part.copy_from_slice(&bytes[..length]);
                (offset, buffer) = (offset + length as u64, rest);
                blocks.push_front(block);
            }
            Ok(())
        })
    }
}
