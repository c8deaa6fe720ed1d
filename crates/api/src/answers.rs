//! The JSON of `list`, `size` and `occupancy`.

use std::sync::Arc;

use serde::Serialize;

use crate::{Image, Occupancy, SizeRow, Target};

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
