//! Which launches the filters choose.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use cubinscope_api::words::listed;
use cubinscope_api::{Image, Target};

use super::{Launch, Measurement, by_kernel};
use crate::names::Query;
use crate::{Workspace, near_matches};

const MOST_SUGGESTIONS: usize = 8;

#[derive(Default)]
pub struct LaunchFilter<'a> {
    /// With none, every number is chosen.
    pub numbers: &'a [RangeInclusive<usize>],
    pub kernel: Option<&'a str>,
    pub arch: Option<Target>,
    /// The image that holds the kernel's code.
    pub image: Option<usize>,
}

/// A filter that matches nothing.
#[derive(Debug, thiserror::Error)]
pub enum NoLaunch {
    #[error("There is no such launch. They are numbered {first} to {last}.")]
    Number { first: usize, last: usize },
    #[error("No launch matches `{text}`. The nearest names are:\n{}", nearest.join("\n"))]
    Kernel { text: String, nearest: Vec<String> },
    #[error("No launch is for {wanted}. The profile has {found}.")]
    Arch { wanted: Target, found: String },
    #[error("No launch ran the code of image {wanted}. The profile has {found}.")]
    Image { wanted: usize, found: String },
}

impl Workspace {
    /// Those of `launches` that pass the filter, in their order.
    pub fn choose_launches<'a>(
        &self,
        mut launches: Vec<&'a Launch>,
        filter: &LaunchFilter,
    ) -> Result<Vec<&'a Launch>, NoLaunch> {
        if let (Some(first), Some(last), [_, ..]) =
            (launches.first(), launches.last(), filter.numbers)
        {
            let refusal = NoLaunch::Number { first: first.index, last: last.index };
            launches.retain(|it| filter.numbers.iter().any(|range| range.contains(&it.index)));
            if launches.is_empty() {
                return Err(refusal);
            }
        }
        if let Some(text) = filter.kernel {
            keep_named(&mut launches, text)?;
        }
        if let Some(arch) = filter.arch {
            self.keep_launches_for(&mut launches, arch)?;
        }
        if let Some(image) = filter.image {
            self.keep_launches_in(&mut launches, image)?;
        }
        Ok(launches)
    }

    /// One that is damaged stays, to be reported.
    fn keep_launches_in(&self, launches: &mut Vec<&Launch>, wanted: usize) -> Result<(), NoLaunch> {
        let mut found = BTreeSet::new();
        launches.retain(|&launch| {
            let Ok(measurement) = self.measure(&[launch]) else { return true };
            let image = image_of(&measurement).map(|image| image.index);
            found.extend(image);
            image == Some(wanted)
        });
        if !launches.is_empty() {
            return Ok(());
        }
        let images = listed(found.iter().map(|image| format!("image {image}")), MOST_SUGGESTIONS);
        let found =
            if found.is_empty() { "no code".into() } else { format!("launches of {images}") };
        Err(NoLaunch::Image { wanted, found })
    }

    /// A launch is for its GPU, and for the architecture of its code. One that is damaged stays, to be reported.
    fn keep_launches_for(
        &self,
        launches: &mut Vec<&Launch>,
        wanted: Target,
    ) -> Result<(), NoLaunch> {
        let mut found = BTreeSet::new();
        launches.retain(|&launch| {
            let Ok(measurement) = self.measure(&[launch]) else { return true };
            let built_for = image_of(&measurement).and_then(|image| image.arch);
            let gpu = measurement.sm.map(Target::baseline);
            found.extend(gpu.or(built_for));
            gpu == Some(wanted) || built_for.is_some_and(|built_for| wanted.selects(built_for))
        });
        if !launches.is_empty() {
            return Ok(());
        }
        let names: Vec<_> = found.into_iter().map(String::from).collect();
        let found =
            if names.is_empty() { "no named architecture".into() } else { names.join(", ") };
        Err(NoLaunch::Arch { wanted, found })
    }
}

fn image_of(measurement: &Measurement) -> Option<&Image> {
    Some(measurement.functions.first()?.decoded.as_ref()?.module().image())
}

fn keep_named(launches: &mut Vec<&Launch>, text: &str) -> Result<(), NoLaunch> {
    let kernels: Vec<_> = by_kernel(launches.iter().copied()).iter().map(|all| all[0]).collect();
    let chosen = Query::new(text).select(kernels.iter().copied(), |launch| &launch.name);
    if chosen.is_empty() {
        let names: Vec<_> = kernels.iter().map(|launch| launch.short_name()).collect();
        let nearest = near_matches(text, names.iter().map(String::as_str), MOST_SUGGESTIONS);
        let nearest = nearest.into_iter().map(Into::into).collect();
        return Err(NoLaunch::Kernel { text: text.to_owned(), nearest });
    }
    let chosen: HashSet<_> = chosen.iter().map(|launch| launch.first_alike).collect();
    launches.retain(|launch| chosen.contains(&launch.first_alike));
    Ok(())
}
