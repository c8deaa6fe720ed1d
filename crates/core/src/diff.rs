//! Two builds compared: a table of functions, then source lines, then aligned code.
//!
//! A [`Plan`] says which images are compared, and pairs their functions. A [`Comparer`] turns each
//! [`Pair`] into a [`Summary`], or into a [`Detail`] that has the rows too. Arrays of two are old, then new.

mod choice;
mod comparison;
mod data;
mod detail;
mod lines;
mod loops;
mod pairs;
mod plan;
mod ptx;
mod rows;
mod summary;
#[cfg(test)]
mod tests;
mod undecoded;

use std::sync::Arc;

pub use cubinscope_analysis::diff::Strictness;

pub use self::choice::{Choice, ChoiceError};
pub use self::comparison::{Comparison, in_build, set_aside_unpaired, whole_headline};
pub use self::detail::Detail;
pub use self::pairs::{Pair, batches, cost};
pub use self::plan::Plan;
pub use self::rows::DiffRow;
pub use self::summary::{FunctionBuild, Summary, has_nothing_in_common, headline, sort};
use self::{data::Constants, detail::Side, ptx::Declarations};
use crate::{Error, Function, LaunchOptions, Module, Workspace};

/// How to compare.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub strictness: Strictness,
    /// Compare the PTX, where both builds have it.
    pub ptx: bool,
    /// For occupancy.
    pub launch: LaunchOptions,
}

/// Two builds, which may be one and the same workspace.
pub struct Comparer<'a> {
    pub workspaces: [&'a Workspace; 2],
    pub options: &'a Options,
}

impl Comparer<'_> {
    /// Compares one of the [`batches`].
    pub fn summaries(&self, batch: &[Pair]) -> Result<Vec<Summary>, Error> {
        self.each(batch, |sides| Summary::of(sides, self.options))
    }

    /// `None` for a function that only one build has.
    pub fn detail(&self, pair: &Pair) -> Result<Option<(Summary, Detail)>, Error> {
        let both = |sides: [Option<Side>; 2]| {
            let [Some(old), Some(new)] = sides else { return None };
            Some(Summary::with_detail([old, new], self.options))
        };
        Ok(self.each(std::slice::from_ref(pair), both)?.pop().flatten())
    }

    fn each<T>(
        &self,
        batch: &[Pair],
        mut work: impl FnMut([Option<Side>; 2]) -> T,
    ) -> Result<Vec<T>, Error> {
        let module = |side: usize| {
            let identity = batch.first().and_then(|pair| pair[side].as_ref());
            identity.map(|identity| self.workspaces[side].module(identity.image)).transpose()
        };
        let modules: [Option<Arc<Module>>; 2] = [module(0)?, module(1)?];
        let constants = modules.each_ref().map(|module| Constants::of(module.as_ref()?));
        let declarations: [Declarations; 2] = Default::default();
        let side = |pair: &Pair, side: usize| -> Result<_, Error> {
            let Some((identity, module)) = pair[side].as_ref().zip(modules[side].as_ref()) else {
                return Ok(None);
            };
            let function = Function::new(module.clone(), identity.index)?;
            let around = (constants[side].as_ref(), &declarations[side]);
            Ok(Some(Side::new(self.workspaces[side], function, around)))
        };
        batch.iter().map(|pair| Ok(work([side(pair, 0)?, side(pair, 1)?]))).collect()
    }
}
