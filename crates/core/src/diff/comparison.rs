//! Two builds compared in one go, with all that was left out.

use cubinscope_api::diff::{ImageChange, Status};
use cubinscope_api::words::counted;
use cubinscope_api::{Gap, Identity, Unchecked};

use super::choice::AGES;
use super::{Choice, ChoiceError, Comparer, Pair, Plan, Summary, batches, headline, sort};
use crate::selection::Skipped;
use crate::{Emit, Runner};

#[derive(Default)]
pub struct Comparison {
    /// The most changed first.
    pub summaries: Vec<Summary>,
    /// The images that are compared by their bytes.
    pub images: Vec<ImageChange>,
    /// Each affects a gate on changes.
    pub unchecked: Vec<Unchecked>,
    /// On how the architectures were paired.
    pub note: Option<String>,
}

impl Comparer<'_> {
    pub fn compare(
        &self,
        choice: &Choice,
        runner: &impl Runner,
    ) -> Result<Comparison, ChoiceError> {
        let scopes = choice.scopes(self.workspaces)?;
        let plan = Plan::within(self.workspaces, &scopes);
        let mut comparison = Comparison { note: plan.note.clone(), ..Comparison::default() };
        let is_whole = choice.by_hand.is_none()
            && choice.filters.kernel.is_none()
            && choice.filters.image.is_none();
        if is_whole {
            comparison.images = self.undecoded(&scopes, &mut comparison.unchecked);
        }
        let (mut identities, mut unread) = ([Vec::new(), Vec::new()], [0; 2]);
        for side in 0..2 {
            let images = plan.images(side);
            if images.is_empty() && comparison.images.is_empty() {
                return Err(ChoiceError::NothingDecoded(AGES[side]));
            }
            let (found, unchecked) = self.identities(side, &images, runner)?;
            (identities[side], unread[side]) = (found, unchecked.len());
            comparison.unchecked.extend(unchecked);
        }
        let mut pairs = choice.pairs(&plan, &identities)?;
        comparison.unchecked.extend(set_aside_unpaired(&mut pairs, unread));
        if plan.note.is_some() {
            comparison.unchecked.push(Unchecked {
                what: "The older architectures".to_owned(),
                reason: "the builds share none, so only the newest of each were compared"
                    .to_owned(),
                affects_gate: true,
            });
        }

        let batches: Vec<_> = batches(&pairs).collect();
        let work = |batch: usize, _: &mut _, emit: Emit<_, ChoiceError>| {
            emit(self.summaries(batches[batch])?)
        };
        runner.in_order("Comparing", &Vec::from_iter(0..batches.len()), work, |batch| {
            comparison.summaries.extend(batch);
            Ok(())
        })?;
        sort(&mut comparison.summaries);
        Ok(comparison)
    }

    /// What one build holds that could not be read on opening.
    pub fn unread(&self, side: usize) -> Vec<Unchecked> {
        let unread = self.workspaces[side].left_out(Gap::Code, true).into_iter();
        unread.map(|unchecked| in_build(side, unchecked)).collect()
    }

    /// The functions of some images, and what could not be read of the build.
    fn identities(
        &self,
        side: usize,
        images: &[usize],
        runner: &impl Runner,
    ) -> Result<(Vec<Identity>, Vec<Unchecked>), ChoiceError> {
        let (workspace, skipped) = (self.workspaces[side], Skipped::default());
        let pass = skipped.pass(images.len());
        let read = |image, _: &mut _, emit: Emit<_, ChoiceError>| match workspace.module(image) {
            Ok(module) => emit((module.all_identities(), workspace.faults(&module))),
            Err(error) => Ok(pass.skip(image, error, runner)?),
        };
        let (mut identities, mut damaged) = (Vec::new(), Vec::new());
        runner.in_order("Reading", images, read, |(found, faults)| {
            identities.extend(found);
            damaged.extend(faults);
            Ok(())
        })?;
        let mut unchecked = self.unread(side);
        for fault in skipped.unchecked().into_iter().chain(damaged) {
            unchecked.push(in_build(side, fault));
        }
        Ok((identities, unchecked))
    }
}

/// If less of one build could be read, a function that it seems to lack may lie in that part.
pub fn set_aside_unpaired(pairs: &mut Vec<Pair>, unread: [usize; 2]) -> Option<Unchecked> {
    let blind = (0..2).find(|&side| unread[side] > unread[1 - side])?;
    let before = pairs.len();
    pairs.retain(|pair| pair[blind].is_some());
    let set_aside = before - pairs.len();
    if set_aside == 0 {
        return None;
    }
    Some(Unchecked {
        what: format!("{} of the {} build", counted(set_aside as u32, "function"), AGES[1 - blind]),
        reason: format!("no counterpart is in what could be read of the {} build", AGES[blind]),
        affects_gate: true,
    })
}

pub fn in_build(side: usize, unchecked: Unchecked) -> Unchecked {
    let what = format!("{} ({} build)", unchecked.what, AGES[side]);
    Unchecked { what, affects_gate: true, ..unchecked }
}

impl Comparison {
    pub fn has_changes(&self) -> bool {
        self.summaries.iter().any(|summary| summary.status != Status::Same)
            || self.images.iter().any(|image| image.status != Status::Same)
    }

    pub fn headline(&self) -> String {
        whole_headline(&self.summaries, &self.images, &self.unchecked)
    }
}

/// The functions' headline, followed by what became of the undecoded images and whether all was read.
pub fn whole_headline(
    summaries: &[Summary],
    images: &[ImageChange],
    unchecked: &[Unchecked],
) -> String {
    let mut sentences = Vec::new();
    if !summaries.is_empty() || (images.is_empty() && unchecked.is_empty()) {
        sentences.push(headline(summaries));
    }
    let differing = images.iter().filter(|image| image.status != Status::Same).count() as u32;
    match (differing, images.len() as u32) {
        (_, 0) => {}
        (0, all) => sentences
            .push(format!("The bytes of {} are the same.", counted(all, "undecoded image"))),
        (some, _) => {
            sentences.push(format!("The bytes of {} differ.", counted(some, "undecoded image")))
        }
    }
    if !unchecked.is_empty() {
        sentences.push("Not everything was compared.".to_owned());
    }
    sentences.join(" ")
}
