//! The compression of fatbin entries.

use ruzstd::decoding::FrameDecoder;

use crate::read::Fields;
use crate::{Error, Span, limits};

/// How an image is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    /// One raw block, with no frame.
    Lz4,
    Zstd,
}

impl Compression {
    /// One stored byte yields at most this many.
    fn best_ratio(self) -> u64 {
        match self {
            Self::None => 1,
            Self::Lz4 => 255,
            Self::Zstd => 1 << 15,
        }
    }

    pub(crate) fn decompress(
        self,
        stored: &Span,
        size: u64,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        const WHAT: &str = "the compressed image";
        limits::IMAGE_SIZE.check(size)?;
        if size / self.best_ratio() > stored.size() {
            return Err(Error::damaged(WHAT, "it is too short for the size that it claims"));
        }
        resize(out, size as usize)?;
        let written = match self {
            Self::None => return Ok(stored.fill(0, out)?),
            Self::Lz4 => lz4_flex::block::decompress_into(&stored.read_all()?, out)
                .map_err(|error| Error::damaged(WHAT, error))?,
            Self::Zstd => {
                let mut decoder = FrameDecoder::new();
                // The decoder fills its window before it yields a byte, so the window bounds a frame that lies.
                decoder.set_max_window_size((size * 2).max(8 << 20));
                decoder
                    .decode_all(&stored.read_all()?, out)
                    // Its own messages spell out its inner types.
                    .map_err(|_| Error::damaged(WHAT, "its zstd stream cannot be unpacked"))?
            }
        };
        if written != out.len() {
            return Err(Error::damaged(WHAT, format!("it holds {written} bytes, not {size}")));
        }
        Ok(())
    }
}

/// Sets the length, leaving the contents unspecified.
fn resize(buffer: &mut Vec<u8>, size: usize) -> Result<(), Error> {
    if size > buffer.capacity() {
        // Growing in place would copy contents that are about to be overwritten.
        *buffer = Vec::new();
        buffer.try_reserve_exact(size).map_err(std::io::Error::from)?;
    }
    buffer.resize(size, 0);
    Ok(())
}

/// The first `size` bytes of an LZ4 block, or as many as `block` yields. `lz4_flex` cannot stop early.
pub(crate) fn lz4_start(mut block: &[u8], size: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(size);
    while let Some(&token) = block.split_off_first() {
        let literals = lz4_length(token >> 4, &mut block).min(block.len());
        out.extend_from_slice(&block[..literals]);
        let distance = usize::from(block.u16_at(literals));
        if distance == 0 || distance > out.len() || out.len() >= size {
            break;
        }
        block = &block[literals + 2..];
        let end = size
            .min(out.len().saturating_add(lz4_length(token & 15, &mut block)).saturating_add(4));
        let from = out.len() - distance;
        while out.len() < end {
            // A match may overlap its own output, so each round copies what is there so far.
            out.extend_from_within(from..out.len().min(from + end - out.len()));
        }
    }
    out.truncate(size);
    out
}

fn lz4_length(nibble: u8, block: &mut &[u8]) -> usize {
    let mut length = usize::from(nibble);
    let mut continues = nibble == 15;
    while continues && let Some(&more) = block.split_off_first() {
        length = length.saturating_add(more.into());
        continues = more == 255;
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_start_of_an_lz4_block_is_a_start_of_the_original() {
        let mut original: Vec<u8> = (0..600u32).map(|n| ((n * n) >> 3) as u8).collect();
        original.extend([7; 700]);
        original.extend(b"abc".repeat(200));
        original.extend_from_within(..300);
        let mut block = vec![0; 2 * original.len()];
        let stored = lz4_flex::block::compress_into(&original, &mut block).unwrap();
        for size in 0..=original.len() {
            assert_eq!(lz4_start(&block[..stored], size), original[..size]);
        }
        for cut in 0..stored {
            assert!(original.starts_with(&lz4_start(&block[..cut], original.len())));
        }
    }
}
