//! Images that are not decoded, such as LTO IR, compared by their bytes.

use std::collections::BTreeMap;

use cubinscope_api::diff::{ImageChange, Status};
use cubinscope_api::{Image, Unchecked};
use xxhash_rust::xxh64::xxh64;

use super::Comparer;
use super::comparison::in_build;
use crate::selection::Filters;

impl Comparer<'_> {
    /// Pairs equal bytes first, and the rest of each kind and architecture in file order.
    pub fn undecoded(
        &self,
        scopes: &[Filters; 2],
        unchecked: &mut Vec<Unchecked>,
    ) -> Vec<ImageChange> {
        // Two chosen architectures are meant to be compared with each other.
        let is_by_arch = scopes[0].arch == scopes[1].arch;
        let mut groups = BTreeMap::<_, [Vec<(&Image, Option<u64>)>; 2]>::new();
        for (side, workspace) in self.workspaces.into_iter().enumerate() {
            for image in workspace.images() {
                if image.gencode().is_some() || !scopes[side].keeps(image) {
                    continue;
                }
                let stored = &workspace.stored[image.index];
                let bytes = stored.read().or_else(|_| stored.read_stored());
                if let Err(error) = &bytes {
                    let (what, reason) = (workspace.image_name(image.index), error.to_string());
                    unchecked.push(in_build(side, Unchecked { what, reason, affects_gate: true }));
                }
                let key = (image.kind.name(), image.arch.filter(|_| is_by_arch));
                let digest = bytes.ok().map(|bytes| xxh64(&bytes, 0));
                groups.entry(key).or_default()[side].push((image, digest));
            }
        }
        let mut changes = Vec::new();
        for [old, mut new] in groups.into_values() {
            let mut left = Vec::new();
            for (image, digest) in old {
                match new.iter().position(|other| digest.is_some() && other.1 == digest) {
                    Some(same) => changes.push(change(Status::Same, new.remove(same).0)),
                    None => left.push((image, digest)),
                }
            }
            for position in 0..left.len().max(new.len()) {
                match (left.get(position), new.get(position)) {
                    (Some((_, Some(_))), Some((new, Some(_)))) => {
                        changes.push(change(Status::Changed, new));
                    }
                    (Some((old, _)), None) => changes.push(change(Status::Removed, old)),
                    (None, Some((new, _))) => changes.push(change(Status::Added, new)),
                    // One of the two could not be read.
                    _ => {}
                }
            }
        }
        changes
    }
}

fn change(status: Status, image: &Image) -> ImageChange {
    let Image { index, kind, arch, .. } = *image;
    ImageChange { status, image: index, kind, arch, member: image.member.clone() }
}
