//! Nothing is read before it is asked for. These tests count the bytes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fs, io};

use cubinscope_core::{Input, ReadAt, Workspace};

const COPIES: u64 = 2000;

struct Counted {
    bytes: Vec<u8>,
    read: AtomicU64,
}

impl Counted {
    /// The bytes read since the last call.
    fn take(&self) -> u64 {
        self.read.swap(0, Relaxed)
    }
}

impl ReadAt for Counted {
    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read.fetch_add(buffer.len() as u64, Relaxed);
        self.bytes.read_exact_at(offset, buffer)
    }
}

fn fixture(path: &str) -> Vec<u8> {
    fs::read(format!("{}/../../tests/fixtures/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn cubin() -> Vec<u8> {
    let mut cubin = fixture("cubins/tour.sm_90.cubin");
    cubin.resize(cubin.len().next_multiple_of(8), 0);
    cubin
}

/// A library whose fatbin section holds many fatbins of one cubin each.
fn library() -> Vec<u8> {
    let (mut library, cubin) = (fixture("inputs/libpair.so"), cubin());
    let size = cubin.len() as u64;
    let header = [0x0010_0001_ba55_ed50, 64 + size];
    let entry = [64 << 32 | 0x0101_0002, size, 0, 90 << 32, 0, 0, 0, 0];
    let fatbin: Vec<_> =
        header.into_iter().chain(entry).flat_map(u64::to_le_bytes).chain(cubin).collect();

    // A section's header has its address, then its offset and its size.
    let find = |part: &[u8]| library.windows(part.len()).rposition(|at| at == part).unwrap();
    let old_offset = find(&header[0].to_le_bytes()) as u64;
    let at = find(&old_offset.to_le_bytes());
    let extent = [library.len() as u64, COPIES * fatbin.len() as u64].map(u64::to_le_bytes);
    library[at..at + 16].copy_from_slice(&extent.concat());
    library.extend(fatbin.repeat(COPIES as usize));
    library
}

fn open(bytes: Vec<u8>) -> (Workspace, Arc<Counted>) {
    let file = Arc::new(Counted { bytes, read: AtomicU64::new(0) });
    let input = Input { name: "libbig.so".into(), data: file.clone() };
    (Workspace::open(vec![input]).unwrap(), file)
}

#[test]
fn opening_a_large_library_reads_only_headers() {
    let library = library();
    let archive = format!("!<arch>\n{:<48}{:<10}`\n", "big.o/", library.len());
    for bytes in [[archive.as_bytes(), &library].concat(), library] {
        let (workspace, file) = open(bytes);
        assert_eq!(workspace.images().len() as u64, COPIES);
        let read = file.take();
        assert!(read < 1024 * COPIES, "{read} of {} bytes", file.size());
    }
}

#[test]
fn an_image_is_read_once_while_it_stays_in_a_bounded_cache() {
    let (workspace, file) = open(library());
    let size = cubin().len() as u64;
    file.take();
    let cost = |image| {
        workspace.function(image, 0).unwrap().source_files();
        file.take()
    };
    assert_eq!([cost(0), cost(1), cost(0)], [size, size, 0]);
    for image in 2..200 {
        cost(image);
    }
    assert_eq!([cost(199), cost(0)], [0, size]);
}
