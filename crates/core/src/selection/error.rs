//! Why filters chose nothing, with what they could have chosen.

use std::collections::BTreeSet;

use cubinscope_api::words::counted;
use cubinscope_api::{Image, Target};

use crate::names::{Query, near_matches, short_name};
use crate::{Cancelled, Error};

const MOST_SUGGESTIONS: usize = 8;
const LONGEST_SUGGESTION: usize = 160;

#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    #[error("No image is for {arch}. {holder} has {present}.")]
    NoArch { arch: Target, holder: String, present: String },
    #[error("There is no image {image}. The file has {}, numbered from 0.", counted(*count as u32, "image"))]
    NoImage { image: usize, count: usize },
    #[error("No function matches `{text}`. {suggestion}")]
    NoFunction { text: String, suggestion: String },
    #[error("No such kernel is built for {0}.")]
    NoCubinForGpu(String),
    #[error(transparent)]
    Unreadable(#[from] Error),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl SelectionError {
    pub(super) fn no_arch(arch: Target, image: Option<usize>, among: &[Image]) -> Self {
        let targets: BTreeSet<_> = among.iter().filter_map(|image| image.arch).collect();
        let names: Vec<_> = targets.into_iter().map(String::from).collect();
        Self::NoArch {
            arch,
            holder: image.map_or("The file".to_owned(), |image| format!("Image {image}")),
            present: if names.is_empty() {
                "no named architecture".into()
            } else {
                names.join(", ")
            },
        }
    }

    pub(crate) fn no_function<'a>(query: &Query, mangled: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> = mangled.map(short_name).collect();
        let wanted = short_name(query.text());
        let nearest = near_matches(&wanted, names.iter().map(String::as_str), MOST_SUGGESTIONS);
        let mut suggestion = if nearest.is_empty() {
            "The selected images hold no functions.".to_owned()
        } else {
            "The nearest names are:".to_owned()
        };
        for name in nearest {
            suggestion += &format!("\n{name:.LONGEST_SUGGESTION$}");
        }
        Self::NoFunction { text: query.text().to_owned(), suggestion }
    }
}
