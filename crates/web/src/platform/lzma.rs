//! Unpacks the worker's wasm. LZMA makes it a quarter smaller than deflate, the best that browsers can undo.

use std::io::{Cursor, Read};

use lzma_rust2::LzmaReader;
use wasm_bindgen::prelude::*;

/// So much takes a few milliseconds, after which the page can paint.
const PIECE: u64 = 256 << 10;

#[wasm_bindgen]
pub struct Unpacker(LzmaReader<Cursor<Vec<u8>>>);

#[wasm_bindgen]
impl Unpacker {
    #[wasm_bindgen(constructor)]
    pub fn new(packed: Vec<u8>) -> Result<Unpacker, JsError> {
        Ok(Self(LzmaReader::new_mem_limit(Cursor::new(packed), u32::MAX, None)?))
    }

    /// The next piece, which is empty at the end.
    pub fn piece(&mut self) -> Result<Vec<u8>, JsError> {
        let mut piece = Vec::with_capacity(PIECE as usize);
        self.0.by_ref().take(PIECE).read_to_end(&mut piece)?;
        Ok(piece)
    }
}
