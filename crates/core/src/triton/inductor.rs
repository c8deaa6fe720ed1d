//! What `torch.compile` adds to Triton's cache: the constants of the variant that its autotuner chose.

use std::collections::{BTreeMap, HashMap};

use cubinscope_api::{Constant, Image};
use serde_json::{Map, Value};

use crate::{Workspace, decode_text};

/// The constants of each chosen variant, by the name of its folder.
#[derive(Default)]
pub(crate) struct BestConfigs(HashMap<String, BTreeMap<String, Constant>>);

impl BestConfigs {
    /// They only add to a label, so a damaged one is passed over.
    pub fn read(workspace: &Workspace) -> Self {
        let files =
            workspace.other_files().iter().filter(|file| file.path.ends_with(".best_config"));
        Self(files.filter_map(|file| parse(&decode_text(&file.read().ok()?))).collect())
    }

    pub fn constants_of(&self, image: &Image) -> Option<&BTreeMap<String, Constant>> {
        self.0.get(image.member.as_ref()?.rsplit('/').nth(1)?)
    }
}

fn parse(text: &str) -> Option<(String, BTreeMap<String, Constant>)> {
    let fields: Map<String, Value> = serde_json::from_str(text).ok()?;
    let folder = fields.get("triton_cache_hash")?.as_str()?.to_owned();
    // `XBLOCK` is a constant, and `time_taken_ms` is the autotuner's own.
    let constants = fields.into_iter().filter(|(name, _)| !name.contains(char::is_lowercase));
    let constants =
        constants.filter_map(|(name, value)| Some((name, serde_json::from_value(value).ok()?)));
    Some((folder, constants.collect()))
}
