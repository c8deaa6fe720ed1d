//! The JSON of `list`, `size`, `occupancy`, `ptx` and `extract`.

use std::sync::Arc;

use serde::Serialize;

use crate::{Disclosure, Image, Occupancy, SizeRow, Target};

#[derive(Serialize)]
pub struct ImageList<'a> {
    pub images: Vec<&'a Image>,
}

#[derive(Serialize)]
pub struct SizeList {
    pub rows: Vec<SizeRow>,
}

/// The fields that name a function. An answer about one flattens this into itself.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionRef<'a> {
    pub image: usize,
    pub arch: Option<Target>,
    /// Mangled.
    pub name: &'a str,
    pub demangled: Arc<str>,
}

#[derive(Serialize)]
pub struct OccupancyList<'a> {
    pub results: Vec<OccupancyResult<'a>>,
}

/// One of the `results` of `occupancy`.
#[derive(Serialize)]
pub struct OccupancyResult<'a> {
    #[serde(flatten)]
    pub subject: OccupancySubject<'a>,
    #[serde(flatten)]
    pub occupancy: &'a Occupancy,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum OccupancySubject<'a> {
    Kernel(FunctionRef<'a>),
    /// Figures without a file. The name is `null`.
    Figures {
        name: (),
        arch: Target,
    },
}

/// One of the `images` of `ptx`.
#[derive(Serialize)]
pub struct PtxImage<'a> {
    pub index: usize,
    pub arch: Option<Target>,
    /// The whole module, whatever `--kernel` says, so that line numbers hold.
    pub text: &'a str,
    pub functions: Vec<PtxFunction<'a>>,
}

#[derive(Serialize)]
pub struct PtxFunction<'a> {
    pub name: &'a str,
    pub first_line: u32,
    pub last_line: u32,
}

#[derive(Serialize)]
pub struct Extraction<'a> {
    #[serde(flatten)]
    pub disclosure: &'a Disclosure,
    pub snippet: &'a str,
}
