//! Cutting one function out of the open files, for a widget in some other page.

use serde::{Deserialize, Serialize};

use super::FunctionId;
use cubinscope_api::Disclosure;

/// Packs the image that holds a function, and its PTX.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Embed {
    pub function: FunctionId,
    pub with_sources: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    /// A name for the zip.
    pub name: String,
    pub bytes: u64,
    pub base64: String,
    /// Its functions go by their short names.
    pub disclosure: Disclosure,
}
