//! What the fuzz targets share. Each keeps to one format, so that each parser gets its own time.

#[path = "../crates/session/tests/parsers/exercise.rs"]
pub mod exercise;

pub fn open_if(bytes: &[u8], is_of_format: bool) {
    if is_of_format {
        exercise::exercise(bytes.to_vec(), exercise::FIXED_CUBIN);
    }
}
