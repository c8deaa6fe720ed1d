//! What carries over when other files take the place of the open ones: the function on screen, and the profile.

use cubinscope_api::Identity;
use cubinscope_core::identity;
use cubinscope_core::names::{short_name, stable_name};
use cubinscope_core::profile::Launch;
use cubinscope_protocol::{
    Answers, FindSuccessor, FunctionId, FunctionSummary, Identify, JudgeJoin, Refusal,
};

use crate::Session;
use crate::index::TargetIndex;
use crate::names::Name;

/// Each may cost reading an image, and a static kernel can be in hundreds.
const MOST_NAMESAKES: usize = 64;
/// A profile is taken to be of other code if none of its first kernels is in the binary.
const MOST_KERNELS: usize = 64;

impl Session {
    /// The functions that [`identity::pair`] could take for one of this name, those nearest to `near` first.
    fn namesakes(&self, target: &TargetIndex, name: &str, near: FunctionId) -> Vec<Identity> {
        let key = |name: &str| short_name(&stable_name(name));
        let (wanted, mut found) = (key(name), Vec::new());
        for &position in target.labels.namesakes(&Name::new(name).short) {
            let entry = &target.entries[position];
            if key(&entry.name.mangled) == wanted {
                found.push(entry.id);
            }
        }
        found.sort_by_key(|id| id.image.abs_diff(near.image));
        found.into_iter().take(MOST_NAMESAKES).filter_map(|id| self.identity(id)).collect()
    }

    /// A rebuild has often overwritten the file, and then only the images in memory can be read.
    fn identity(&self, id: FunctionId) -> Option<Identity> {
        self.workspace.module(id.image as usize).ok()?.identities([id.index as usize]).pop()
    }
}

impl Answers<Identify> for Session {
    fn answer(&self, Identify { function }: Identify) -> Result<Vec<Identity>, Refusal> {
        let view = self.view(function)?;
        let (module, catalog) = (view.function.module(), self.catalog.borrow());
        let mut identities = module.identities([view.function.index()]);
        if let Some(target) = module.image().gencode().and_then(|arch| catalog.target(arch)) {
            let mut others = self.namesakes(target, view.function.name(), function);
            others.retain(|other| !identities.contains(other));
            identities.extend(others);
        }
        Ok(identities)
    }
}

impl Answers<FindSuccessor> for Session {
    fn answer(&self, query: FindSuccessor) -> Result<Option<FunctionSummary>, Refusal> {
        let catalog = self.catalog.borrow();
        let (Some(target), Some(old)) = (catalog.target(query.arch), query.namesakes.first())
        else {
            return Ok(None);
        };
        let new = self.namesakes(target, &old.name, id_of(old));
        drop(catalog);
        let pairing = identity::pair([&Vec::from_iter(&query.namesakes), &Vec::from_iter(&new)]);
        let Some(&[_, after]) = pairing.pairs.iter().find(|[before, _]| *before == 0) else {
            return Ok(None);
        };
        Ok(self.summary(&*self.workspace.module(new[after].image)?, new[after].index))
    }
}

fn id_of(identity: &Identity) -> FunctionId {
    FunctionId { image: identity.image as u32, index: identity.index as u32 }
}

impl Answers<JudgeJoin> for Session {
    fn answer(&self, _: JudgeJoin) -> Result<bool, Refusal> {
        let workspace = &self.workspace;
        let profiles: Vec<_> = workspace.profile_names().collect();
        let is_on_other_code = |launch: &Launch| {
            workspace.measure(&[launch]).is_ok_and(|measurement| {
                measurement.kernel().is_some_and(|kernel| {
                    kernel.module().image().member.as_deref() != Some(profiles[launch.file])
                })
            })
        };
        let kernels = workspace.launches().iter().filter(|it| it.first_alike == it.index);
        let fits =
            workspace.has_merged_tables() || kernels.take(MOST_KERNELS).any(is_on_other_code);
        Ok(fits && workspace.refused_profiles().is_empty())
    }
}
