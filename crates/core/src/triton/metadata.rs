//! The JSON that Triton leaves beside a cubin, which alone has its dynamic shared memory.

use cubinscope_api::{BlockShape, Configuration, Image};
use serde::Deserialize;
use serde_json::Value;

use super::BestConfigs;
use crate::{Error, Workspace, decode_text};

const WARP_SIZE: u32 = 32;
/// A JSON file with none of these is some other tool's.
const TRITON_KEYS: [&str; 3] = ["num_warps", "num_stages", "triton_version"];

/// How Triton compiled and launches a kernel.
#[derive(Clone, Debug, Deserialize)]
pub struct TritonMetadata {
    #[serde(flatten)]
    pub configuration: Configuration,
    #[serde(rename = "shared")]
    pub dynamic_shared: u64,
}

impl TritonMetadata {
    pub fn block(&self) -> BlockShape {
        BlockShape::flat(self.configuration.num_warps.saturating_mul(WARP_SIZE))
    }

    /// What tells this variant from others of its name: `num_warps=4 num_stages=3 shared=32768`.
    pub fn words(&self) -> String {
        format!("{} shared={}", self.configuration.words(), self.dynamic_shared)
    }

    fn parse(text: &str) -> serde_json::Result<Option<Self>> {
        let mut json: Value = serde_json::from_str(text)?;
        if TRITON_KEYS.iter().all(|key| json.get(key).is_none()) {
            return Ok(None);
        }
        if let Some(Value::Object(constants)) = json.get_mut("constants") {
            for value in constants.values_mut() {
                if value.is_null() || value.is_array() || value.is_object() {
                    *value = value.to_string().into();
                }
            }
        }
        serde_json::from_value(json).map(Some)
    }
}

impl Workspace {
    /// `None` if no JSON of Triton's lies beside the image.
    pub(crate) fn triton_metadata(&self, image: &Image) -> Result<Option<TritonMetadata>, Error> {
        let Some(file) = self.file_beside(image, "json") else { return Ok(None) };
        let parsed = TritonMetadata::parse(&decode_text(&file.read()?));
        let mut metadata = parsed.map_err(|error| Error::Unreadable {
            name: file.path.clone(),
            reason: format!("Triton's JSON is damaged, so the launch is not known ({error})"),
        })?;
        let best_configs = self.best_configs.get_or_init(|| BestConfigs::read(self));
        if let (Some(metadata), Some(constants)) = (&mut metadata, best_configs.constants_of(image))
        {
            metadata.configuration.constants.extend(constants.clone());
        }
        Ok(metadata)
    }
}
