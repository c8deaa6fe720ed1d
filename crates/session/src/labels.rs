//! What tells a function from the others of its name. It is worked out only for the names on screen.

use std::cell::RefCell;
use std::collections::HashMap;

use cubinscope_api::words::file_name;
use cubinscope_core::Workspace;
use cubinscope_core::names::{Instance, group};

use crate::index::Entry;

/// Two lines of the kernel list.
const WIDTH: usize = 64;

#[derive(Clone)]
pub(crate) struct Label {
    pub difference: String,
    pub is_repeated: bool,
}

/// The functions of one architecture, by their names without scope or arguments.
#[derive(Default)]
pub(crate) struct Labels(HashMap<String, Namesakes>);

#[derive(Default)]
struct Namesakes {
    entries: Vec<usize>,
    /// One for each entry, unless more have come since.
    labels: RefCell<Vec<Label>>,
}

impl Labels {
    pub fn add(&mut self, short_name: &str, entry: usize) {
        self.0.entry(short_name.to_owned()).or_default().entries.push(entry);
    }

    /// The entries with this short name, in the order of their images.
    pub fn namesakes(&self, short_name: &str) -> &[usize] {
        self.0.get(short_name).map_or(&[], |namesakes| &namesakes.entries)
    }

    pub fn of(&self, workspace: &Workspace, entries: &[Entry], entry: &Entry) -> Label {
        let namesakes = self.0.get(&entry.name.short).filter(|found| found.entries.len() > 1);
        if let Some(namesakes) = namesakes
            && let Some(position) =
                namesakes.entries.iter().position(|&at| entries[at].id == entry.id)
        {
            let mut labels = namesakes.labels.borrow_mut();
            if labels.len() < namesakes.entries.len() {
                *labels = tell_apart(
                    workspace,
                    &Vec::from_iter(namesakes.entries.iter().map(|&at| &entries[at])),
                );
            }
            return labels[position].clone();
        }
        Label { difference: entry.name.arguments.clone(), is_repeated: false }
    }
}

fn tell_apart(workspace: &Workspace, entries: &[&Entry]) -> Vec<Label> {
    let instances = entries.iter().map(|entry| Instance {
        mangled: &entry.name.mangled,
        short: entry.name.title(),
        configuration: entry.configuration.as_deref().unwrap_or_default(),
    });
    let groups = group(&instances.collect::<Vec<_>>(), &[WIDTH]);
    let mut copies = HashMap::<_, u32>::new();
    for entry in entries {
        *copies.entry(&entry.name.mangled).or_default() += 1;
    }
    let member_of = |entry: &Entry| {
        workspace.images()[entry.id.image as usize].member.as_deref().map(file_name)
    };
    let are_in_one_file = entries.iter().all(|entry| member_of(entry) == member_of(entries[0]));

    let mut labels = vec![Label { difference: String::new(), is_repeated: false }; entries.len()];
    for group in &groups {
        for member in &group.members {
            let (entry, label) = (entries[member.index], &mut labels[member.index]);
            let scope = if groups.len() > 1 { group.title.as_str() } else { "" };
            label.difference = format!("{scope}{}", member.difference).trim().replace(" >", ">");
            label.is_repeated = copies[&entry.name.mangled] > 1;
        }
    }
    // Where its name and its configuration do not tell a copy from the others, its place must.
    let mut alike = HashMap::<_, u32>::new();
    for label in &labels {
        *alike.entry(label.difference.clone()).or_default() += 1;
    }
    for (entry, label) in entries.iter().zip(&mut labels) {
        if label.is_repeated && alike[&label.difference] > 1 {
            let mut parts = vec![label.difference.clone()];
            parts.extend(member_of(entry).filter(|_| !are_in_one_file).map(str::to_owned));
            parts.push(format!("image {}", entry.id.image));
            parts.retain(|part| !part.is_empty());
            label.difference = parts.join(" · ");
        }
    }
    labels
}
