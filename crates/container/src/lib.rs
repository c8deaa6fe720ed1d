//! Finds device images in the files that people have, and decompresses them on request.
//!
//! Start at [`Scan`]. A scan reads headers only, through [`ReadAt`], and recognises files by content.
//! This crate is internal to cubinscope and has no stable interface.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

mod ar;
mod coff;
mod compression;
mod dump;
mod elf;
mod embedded;
mod error;
mod fatbin;
mod foreign;
mod host;
mod identify;
mod image;
mod inflate;
pub mod limits;
mod pickle;
mod read;
mod read_ahead;
mod scan;
mod tables;
mod zip;
mod zip_writer;

pub use compression::Compression;
pub use error::Error;
pub use foreign::{Foreign, ToolText};
pub use image::{Image, Kind};
pub use read::{ReadAt, Sighting, Span};
pub use read_ahead::Lead;
pub use scan::{OtherFile, Scan, Warning};
pub use zip_writer::ZipWriter;
