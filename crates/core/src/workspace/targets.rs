//! Images grouped by what they were compiled for.

use std::collections::BTreeMap;

use cubinscope_api::{Gencode, Image};

/// The cubins, or the PTX, of one target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetImages {
    pub gencode: Gencode,
    pub images: Vec<usize>,
}

impl TargetImages {
    /// Cubins before PTX, and old before new. Images that are not decoded are left out.
    pub fn group<'a>(images: impl IntoIterator<Item = &'a Image>) -> Vec<Self> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for image in images {
            if let Some(gencode) = image.gencode() {
                groups.entry(gencode).or_default().push(image.index);
            }
        }
        groups.into_iter().map(|(gencode, images)| Self { gencode, images }).collect()
    }
}
