//! The pairs of functions that the user asks for.

use std::collections::{BTreeSet, HashSet};

use cubinscope_api::{Identity, Target};

use super::{Pair, Plan};
use crate::names::{Query, short_name};
use crate::selection::{Filters, SelectionError};
use crate::{Cancelled, Error, Workspace};

pub(super) const AGES: [&str; 2] = ["old", "new"];
const MOST_CANDIDATES: usize = 8;
const LONGEST_TITLE: usize = 100;

/// Which functions to compare. Arrays are old, then new.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// Its image is one of the new build.
    pub filters: Filters,
    pub arches: [Option<Target>; 2],
    pub images: [Option<usize>; 2],
    /// Two functions to compare whatever their names.
    pub by_hand: Option<[Query; 2]>,
}

#[derive(Debug, thiserror::Error)]
pub enum ChoiceError {
    #[error("In the {0} build: {1}")]
    InBuild(&'static str, SelectionError),
    #[error("The {0} build has no cubin and no PTX to compare.")]
    NothingDecoded(&'static str),
    #[error("`{text}` matches {count} functions of the {age} build. {advice}:{candidates}")]
    Ambiguous { text: String, count: usize, age: &'static str, advice: String, candidates: String },
    #[error("No architecture has both. Name one for each with --old-arch and --new-arch.")]
    NoCommonArchitecture,
    #[error(transparent)]
    Selection(#[from] SelectionError),
    #[error(transparent)]
    Unreadable(#[from] Error),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Choice {
    /// What each build is narrowed to before any function is paired.
    pub(super) fn scopes(&self, workspaces: [&Workspace; 2]) -> Result<[Filters; 2], ChoiceError> {
        let scopes = [0, 1].map(|side| Filters {
            arch: self.arches[side].or(self.filters.arch),
            image: self.images[side],
            kernel: None,
        });
        for (side, scope) in scopes.iter().enumerate() {
            let present = scope.ensure_present(workspaces[side]);
            present.map_err(|error| ChoiceError::InBuild(AGES[side], error))?;
        }
        let present = Filters { arch: None, ..self.filters.clone() }.ensure_present(workspaces[1]);
        present.map_err(|error| ChoiceError::InBuild(AGES[1], error))?;
        Ok(scopes)
    }

    pub(super) fn pairs(
        &self,
        plan: &Plan,
        identities: &[Vec<Identity>; 2],
    ) -> Result<Vec<Pair>, ChoiceError> {
        if let Some(queries) = &self.by_hand {
            return self.pair_by_hand(plan, queries, identities);
        }
        let mut pairs = plan.pair(identities);
        if let Some(image) = self.filters.image {
            pairs.retain(|[_, new]| new.as_ref().is_some_and(|new| new.image == image));
        }
        if let Some(query) = &self.filters.kernel {
            let all = names(pairs.iter().flatten().flatten());
            let found = query.select(all.iter().copied(), |name| name);
            if found.is_empty() {
                return Err(SelectionError::no_function(query, all.into_iter()).into());
            }
            let found: HashSet<_> = found.into_iter().map(str::to_owned).collect();
            pairs.retain(|pair| {
                pair.iter().flatten().any(|identity| found.contains(&*identity.name))
            });
        }
        Ok(pairs)
    }

    /// One pair for each architecture that has both.
    fn pair_by_hand(
        &self,
        plan: &Plan,
        queries: &[Query; 2],
        identities: &[Vec<Identity>; 2],
    ) -> Result<Vec<Pair>, ChoiceError> {
        let mut copies =
            [named(&queries[0], &identities[0], 0)?, named(&queries[1], &identities[1], 1)?];
        if let Some(image) = self.filters.image {
            copies[1].retain(|identity| identity.image == image);
        }
        let mut pairs = Vec::new();
        for targets in &plan.pairings {
            let within = [0, 1].map(|side| {
                let copies = copies[side].iter().copied();
                Vec::from_iter(
                    copies.filter(|identity| targets[side].images.contains(&identity.image)),
                )
            });
            if within.iter().any(Vec::is_empty) {
                continue;
            }
            for (side, copies) in within.iter().enumerate() {
                let build = |it: &Identity| (it.digest, it.dynamic_shared);
                if copies.iter().any(|copy| build(copy) != build(copies[0])) {
                    let advice = format!("Choose one with --{}-image", AGES[side]);
                    let lines = copies.iter().map(|copy| variant(copy)).collect();
                    return Err(ambiguous(&queries[side], side, advice, lines));
                }
            }
            pairs.push(within.map(|copies| Some(copies[0].clone())));
        }
        if pairs.is_empty() { Err(ChoiceError::NoCommonArchitecture) } else { Ok(pairs) }
    }
}

fn names<'a>(identities: impl Iterator<Item = &'a Identity>) -> BTreeSet<&'a str> {
    identities.map(|identity| &*identity.name).collect()
}

/// Every function with the one name that fits the query best.
fn named<'a>(
    query: &Query,
    identities: &'a [Identity],
    side: usize,
) -> Result<Vec<&'a Identity>, ChoiceError> {
    let all = names(identities.iter());
    match query.closest(all.iter().copied(), |name| name)[..] {
        [] => Err(SelectionError::no_function(query, all.into_iter()).into()),
        [name] => Ok(identities.iter().filter(|identity| *identity.name == *name).collect()),
        ref several => {
            let line = |name: &&str| format!("{name}  {:.LONGEST_TITLE$}", short_name(name));
            let lines = several.iter().map(line).collect();
            Err(ambiguous(query, side, "Give one's mangled name".to_owned(), lines))
        }
    }
}

fn variant(it: &Identity) -> String {
    let shared = it.dynamic_shared.map(|bytes| format!("shared={bytes}"));
    let parts =
        [it.options.as_deref(), shared.as_deref(), it.source_name.as_deref(), it.member.as_deref()];
    format!("image {}  {}", it.image, Vec::from_iter(parts.into_iter().flatten()).join("  "))
}

fn ambiguous(query: &Query, side: usize, advice: String, lines: Vec<String>) -> ChoiceError {
    let mut candidates = String::new();
    for line in lines.iter().take(MOST_CANDIDATES) {
        candidates += &format!("\n{}", line.trim_end());
    }
    let text = query.text().to_owned();
    ChoiceError::Ambiguous { text, count: lines.len(), age: AGES[side], advice, candidates }
}
