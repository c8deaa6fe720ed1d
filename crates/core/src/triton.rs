//! What Triton leaves beside a cubin: how it is launched, and the stages that it went through.

mod inductor;
mod metadata;
mod stages;
#[cfg(test)]
mod tests;

use cubinscope_api::Image;

pub(crate) use self::inductor::BestConfigs;
pub use self::metadata::TritonMetadata;
pub use self::stages::{Stage, StageLine, StageListing};
use crate::{OtherFile, Workspace};

/// The extensions of the files that go with a cubin, besides its PTX.
pub const COMPANIONS: [&str; 4] =
    ["json", Stage::Ttir.extension(), Stage::Ttgir.extension(), Stage::Llir.extension()];

impl Workspace {
    /// `k.json` for `k.cubin`.
    pub(crate) fn file_beside(&self, image: &Image, extension: &str) -> Option<&OtherFile> {
        if image.fatbin.is_some() {
            return None;
        }
        let (stem, _) = self.file_of(image).rsplit_once('.')?;
        self.other_file(&format!("{stem}.{extension}"))
    }
}
