//! Finds the functions that a name means, from the images' names alone if it can.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cubinscope_api::words::listed;

use super::{Selection, SelectionError};
use crate::names::{Query, short_name};
use crate::{Emit, Function, Module, Runner};

const CALLERS_NAMED: usize = 3;

/// Mangled names, each with the images that hold it.
type Holders = HashMap<String, Vec<usize>>;

impl Selection {
    /// Keeps the functions that `query` selects, and the images that hold them.
    pub(super) fn search(
        &mut self,
        query: &Query,
        runner: &impl Runner,
    ) -> Result<(), SelectionError> {
        let holders = self.holders(runner)?;
        let found = query.select(&holders, |holder| holder.0);
        let mut found: Holders =
            found.into_iter().map(|(name, images)| (name.clone(), images.clone())).collect();
        if found.is_empty() {
            found = self.callers(query, runner)?;
        }
        if found.is_empty() {
            return Err(SelectionError::no_function(query, holders.keys().map(String::as_str)));
        }
        let images: BTreeSet<_> = found.values().flatten().copied().collect();
        self.images = images.into_iter().collect();
        self.names = Some(found.into_keys().collect());
        Ok(())
    }

    fn holders(&self, runner: &impl Runner) -> Result<Holders, SelectionError> {
        let images = self.decoded();
        let pass = self.skipped.pass(images.len());
        let read = |image, _: &mut _, emit: Emit<_, SelectionError>| match self
            .workspace
            .function_names(image)
        {
            Ok(names) => emit((image, names)),
            Err(error) => Ok(pass.skip(image, error, runner)?),
        };
        let mut holders = Holders::new();
        runner.in_order("Searching", &images, read, |(image, names)| {
            for function in names {
                holders.entry(function.name).or_default().push(image);
            }
            Ok(())
        })?;
        Ok(holders)
    }

    /// Without `-rdc`, a function that was not inlined lies in the section of each kernel that calls it.
    fn callers(&mut self, query: &Query, runner: &impl Runner) -> Result<Holders, SelectionError> {
        let read = |module: &Module, functions: &[Function], emit: Emit<_, SelectionError>| {
            for function in functions {
                for callee in function.callees() {
                    emit((callee.name, function.name().to_owned(), module.image().index))?;
                }
            }
            Ok(())
        };
        let mut by_callee = BTreeMap::<_, Vec<_>>::new();
        self.each_module(runner, read, |(callee, caller, image)| {
            by_callee.entry(callee).or_default().push((caller, image));
            Ok(())
        })?;
        let mut callers = Holders::new();
        for (_, calls) in query.select(by_callee, |callee| &callee.0) {
            for (caller, image) in calls {
                callers.entry(caller).or_default().push(image);
            }
        }
        if !callers.is_empty() {
            let names: BTreeSet<_> = callers.keys().map(|name| short_name(name)).collect();
            self.notes.push(format!(
                "`{}` has no section of its own. Its code lies in {}.",
                query.text(),
                listed(names.into_iter().map(|name| format!("`{name}`")), CALLERS_NAMED)
            ));
        }
        Ok(callers)
    }
}
