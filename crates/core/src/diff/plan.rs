//! Which images of the old build are compared with which of the new.

use cubinscope_api::{Gencode, ImageKind, Target};

use crate::selection::Filters;
use crate::{TargetImages, Workspace};

/// The targets that are compared, old with new. One that the other build lacks is paired with no images.
#[derive(Default)]
pub struct Plan {
    pub pairings: Vec<[TargetImages; 2]>,
    /// What was left out, if the choice was not the user's.
    pub note: Option<String>,
}

impl Plan {
    /// Pairs each architecture with itself. If the builds share none, it pairs the newest of each.
    pub fn new(workspaces: [&Workspace; 2], arches: [Option<Target>; 2]) -> Self {
        Self::within(workspaces, &arches.map(|arch| Filters { arch, ..Filters::default() }))
    }

    /// The same among the images that each build's filters keep.
    pub fn within(workspaces: [&Workspace; 2], scopes: &[Filters; 2]) -> Self {
        let chosen = |side: usize| {
            let images = workspaces[side].images().iter();
            images.filter(move |image| scopes[side].keeps(image))
        };
        let has = |side, kind| chosen(side).any(|image| image.kind == kind);
        let has_machine_code = has(0, ImageKind::Cubin) && has(1, ImageKind::Cubin);
        let [mut old, mut new] = [0, 1].map(|side| {
            // PTX beside a cubin is the same code again.
            let workspace = workspaces[side];
            let assembled = workspace.assembled_families(workspace.images().iter());
            let has_ptx = has(side, ImageKind::Ptx);
            let mut groups = TargetImages::group(chosen(side).filter(|image| match image.kind {
                ImageKind::Ptx => {
                    !has_machine_code || !assembled.contains(&workspace.first_of_family(image))
                }
                _ => has_machine_code || !has_ptx,
            }));
            // The newest machine code comes last.
            groups.sort_by_key(|group| !group.gencode.is_ptx);
            groups
        });

        let mut plan = Self::default();
        let tests: [fn(Gencode, Gencode) -> bool; 2] = [
            |old, new| old == new,
            |old, new| old.is_ptx == new.is_ptx && old.target.sm == new.target.sm,
        ];
        for is_alike in tests {
            old.retain(|group| {
                let found = new.iter().position(|other| is_alike(group.gencode, other.gencode));
                if let Some(found) = found {
                    plan.pairings.push([group.clone(), new.remove(found)]);
                }
                found.is_none()
            });
        }
        if plan.pairings.iter().all(|[group, _]| has_machine_code && group.gencode.is_ptx) {
            let newest = [&mut old, &mut new].map(|groups| groups.pop().unwrap_or_default());
            if !old.is_empty() || !new.is_empty() {
                let [old, new] = newest.each_ref().map(|group| group.gencode);
                plan.note = Some(format!(
                    "The builds share no architecture, so {old} is compared with {new}."
                ));
            }
            plan.pairings.push(newest);
        } else if scopes[0].arch == scopes[1].arch {
            plan.pairings.extend(old.into_iter().map(|group| [group, TargetImages::default()]));
            plan.pairings.extend(new.into_iter().map(|group| [TargetImages::default(), group]));
        }
        plan
    }

    pub fn images(&self, side: usize) -> Vec<usize> {
        self.pairings.iter().flat_map(|groups| &groups[side].images).copied().collect()
    }
}
