//! The functions that a check could not see into, joined by reason so that a library gives few lines.

use std::collections::BTreeMap;

use cubinscope_api::words::count;
use cubinscope_api::{Gencode, Unchecked};

use crate::{Function, Workspace, short_name};

const NAMES_SHOWN: usize = 3;
const LONGEST_NAME: usize = 60;

#[derive(Default)]
pub(super) struct Gaps(BTreeMap<Key, Functions>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    file: String,
    gencode: Gencode,
    reason: String,
    affects_gate: bool,
}

#[derive(Default)]
struct Functions {
    count: u64,
    /// The first few, mangled.
    names: Vec<String>,
    /// The image and position of the latest, which one reason may meet twice.
    latest: Option<(usize, usize)>,
}

impl Gaps {
    pub fn add(
        &mut self,
        workspace: &Workspace,
        function: &Function,
        reason: &str,
        affects_gate: bool,
    ) {
        let image = function.module().image();
        let key = Key {
            file: workspace.file_of(image).to_owned(),
            gencode: image.gencode().unwrap_or_default(),
            reason: reason.to_owned(),
            affects_gate,
        };
        let functions = self.0.entry(key).or_default();
        let place = (image.index, function.index());
        if functions.latest.replace(place) != Some(place) {
            functions.count += 1;
            if functions.names.len() < NAMES_SHOWN {
                functions.names.push(function.name().to_owned());
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (key, other) in other.0 {
            let functions = self.0.entry(key).or_default();
            functions.count += other.count;
            functions.names.extend(other.names);
            functions.names.truncate(NAMES_SHOWN);
        }
    }

    pub fn unchecked(&self) -> Vec<Unchecked> {
        let mut unchecked = Vec::new();
        for (key, functions) in &self.0 {
            let short = |name: &String| format!("`{:.LONGEST_NAME$}`", short_name(name));
            let mut names = functions.names.iter().map(short).collect::<Vec<_>>().join(", ");
            if let more @ 1.. = functions.count - functions.names.len() as u64 {
                names += &format!(" and {} more", count(more));
            }
            unchecked.push(Unchecked {
                what: format!("{names} for {} in {}", key.gencode, key.file),
                reason: key.reason.clone(),
                affects_gate: key.affects_gate,
            });
        }
        unchecked
    }
}
