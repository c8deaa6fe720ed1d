//! The overview, and finding a function among those that were read so far.

use std::collections::{BTreeMap, HashSet};

use cubinscope_api::Image;
use cubinscope_core::names::{Fit, Query};
use cubinscope_protocol::{
    Answers, Architecture, FunctionId, Locate, Overview, Refusal, UndecodedImages,
};

use crate::Session;
use crate::index::{Entry, TargetIndex};

/// Up to this size, the first architecture is read before the overview is shown.
const SMALL_FILE: u64 = 2 << 20;

impl Session {
    pub(crate) fn overview(&self, bytes: u64) -> Overview {
        let mut catalog = self.catalog.borrow_mut();
        let images = self.workspace.images();
        // The architecture that most of the code was built for, and of those the newest.
        let first = catalog.targets.iter();
        let first =
            first.max_by_key(|target| (!target.arch.is_ptx, target.images.len(), target.arch));
        let first_arch = first.map(|target| target.arch).unwrap_or_default();
        if images.iter().try_fold(SMALL_FILE, |left, image| left.checked_sub(image.size)).is_some()
        {
            catalog.step(&self.workspace, first_arch);
        }
        let only = catalog.target(first_arch).filter(|target| target.is_complete());
        let only = only.filter(|target| target.entries.len() == 1);

        let mut undecoded = BTreeMap::new();
        for image in images.iter().filter(|image| image.gencode().is_none()) {
            *undecoded.entry(image.kind.name().to_owned()).or_default() += 1;
        }
        let architecture = |target: &TargetIndex| Architecture {
            arch: target.arch,
            images: target.images.len() as u32,
        };
        Overview {
            name: self.name.clone(),
            bytes,
            architectures: catalog.targets.iter().map(architecture).collect(),
            undecoded: undecoded
                .into_iter()
                .map(|(kind, images)| UndecodedImages { kind, images })
                .collect(),
            members: images.iter().map(|image| &image.member).collect::<HashSet<_>>().len() as u32,
            only_function: only.map(|target| target.entries[0].name.mangled.clone()),
            first_arch,
            profiles: self.workspace.profile_names().map(str::to_owned).collect(),
            refused_profile: self.workspace.refused_profiles().first().map(ToString::to_string),
        }
    }
}

impl Answers<Locate> for Session {
    fn answer(&self, Locate { arch, name, image }: Locate) -> Result<Option<FunctionId>, Refusal> {
        let mut catalog = self.catalog.borrow_mut();
        let Some(target) = catalog.target(arch) else { return Ok(None) };
        let named = image.and_then(|image| self.workspace.images().get(image as usize));
        // A link that names the image need not wait for the index to reach it.
        if let Some(named) = named.filter(|named| target.images.contains(&named.index))
            && let Some(index) = self.workspace.module(named.index)?.find(&name)
        {
            return Ok(Some(FunctionId { image: named.index as u32, index: index as u32 }));
        }
        if target.read == 0 {
            catalog.step(&self.workspace, arch);
        }
        Ok(catalog.target(arch).and_then(|target| self.best_match(target, &name, named)))
    }
}

impl Session {
    /// Of several that fit equally well, the one in `image`, or else in the nearest thing to a build of it.
    fn best_match(
        &self,
        target: &TargetIndex,
        name: &str,
        image: Option<&Image>,
    ) -> Option<FunctionId> {
        let query = Query::new(name);
        let entries = target.entries.iter();
        let found =
            entries.filter(|entry| query.finds(&entry.name.mangled, &entry.name.searchable));
        let closest = query.closest(found, |entry| &entry.name.mangled);
        let mut best = *closest.first()?;
        if let Some(image) = image.filter(|_| closest.len() > 1) {
            let module = self.workspace.module(image.index).ok();
            let configuration =
                module.and_then(|module| Some(module.triton()?.configuration.words()));
            let family = self.workspace.first_of_family(image);
            let likeness = |entry: &&Entry| {
                let other = &self.workspace.images()[entry.id.image as usize];
                let is_configured_alike = entry.configuration.as_ref().zip(configuration.as_ref());
                (
                    other.index == image.index,
                    self.workspace.first_of_family(other) == family,
                    is_configured_alike.is_some_and(|(own, wanted)| own.starts_with(wanted)),
                    other.member == image.member,
                    other.source_name == image.source_name,
                )
            };
            best = closest.into_iter().rev().max_by_key(likeness)?;
        }
        // Until all names are known, a better match than a partial one may still come.
        let is_settled = target.is_complete() || query.fit(&best.name.mangled) >= Some(Fit::Whole);
        is_settled.then_some(best.id)
    }
}
