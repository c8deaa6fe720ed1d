//! The name of a GPU, as a person or a driver spells it, split into its model and the words around it.

use super::Limits;

/// Words that may come before the model, with or without a space.
const PREFIXES: [&str; 13] = [
    "nvidia", "geforce", "tesla", "quadro", "jetson", "tegra", "grid", "dgx", "agx", "rtx", "gtx",
    "gts", "gt",
];
/// Words for a variant, which people also put before the model.
const VARIANTS: [&str; 9] =
    ["gpu", "laptop", "mobile", "pcie", "nvl", "server", "workstation", "tensor", "core"];
/// A product has at most one word of each of these sets, so another of the set contradicts it.
const BRANDS: [&str; 3] = ["geforce", "tesla", "quadro"];
const SERIES: [&str; 2] = ["rtx", "gtx"];
/// What follows a model's number in variants of the same capability: `1080ti`, `4090D`, `H100XM`.
const SUFFIXES: [&str; 10] = ["tisuper", "super", "ti", "dx", "xm", "d", "e", "l", "p", "x"];
/// Kepler's Teslas came as K20c, K20m, K20X and K40m. On a GeForce, `M` is another chip.
const KEPLER_SUFFIXES: [&str; 2] = ["c", "m"];

const MOST_WORDS: usize = 32;

pub struct ProductName {
    /// The words of the model, then those that follow it.
    words: Vec<String>,
    /// The prefixes, `pro` and generations, wherever they stood.
    qualifiers: Vec<String>,
}

impl ProductName {
    pub fn new(name: &str) -> Self {
        let (mut words, mut qualifiers) = (Vec::new(), Vec::new());
        let name = name.to_lowercase();
        for mut word in name.split(|letter: char| !letter.is_alphanumeric()).take(MOST_WORDS) {
            while words.is_empty()
                && let Some(prefix) = PREFIXES.iter().find(|prefix| word.starts_with(**prefix))
            {
                qualifiers.push((*prefix).to_owned());
                word = &word[prefix.len()..];
            }
            if word == "lovelace" {
                qualifiers.push("ada".into());
            } else if word == "pro" || is_generation(word) {
                qualifiers.push(word.to_owned());
            } else if !(word.is_empty() || words.is_empty() && is_variant(word)) {
                words.push(word.to_owned());
            }
        }
        Self { words, qualifiers }
    }

    /// All the words but the qualifiers, without spacing.
    pub fn model(&self) -> String {
        self.words.concat()
    }

    /// Each model that the name can start with, the longest first, and the words that are left.
    pub fn readings(&self) -> Vec<(String, &[String])> {
        let mut readings = Vec::new();
        for length in (1..=self.words.len()).rev() {
            let (model, rest) = (self.words[..length].concat(), &self.words[length..]);
            // Each letter after `Titan` has been a generation of its own.
            if model == "titan" && !rest.is_empty() {
                continue;
            }
            let base = without_suffix(&model).map(str::to_owned);
            readings.push((model, rest));
            if let Some(base) = base {
                readings.push((base, rest));
            }
        }
        readings
    }

    /// Whether a product of the same model and of this generation is the one that the name means.
    pub fn agrees_with(&self, product: &Self, generation: &str) -> bool {
        let differs_in = |set: &[&str]| {
            let [ours, theirs] = [self, product].map(|name| set.iter().find(|word| name.has(word)));
            ours.is_some() && theirs.is_some() && ours != theirs
        };
        let is_contradicted = differs_in(&BRANDS)
            || differs_in(&SERIES)
            || self.generation().is_some_and(|named| !named.eq_ignore_ascii_case(generation))
            || (self.has("pro") && !product.has("pro"))
            || (self.has("rtx") && !product.has("rtx") && !product.model().ends_with("rtx"))
            // The Quadro 6000 is eight years older than the Quadro RTX 6000.
            || (self.has("quadro") && product.has("rtx") && !self.has("rtx"))
            || (self.has("geforce") && product.has("rtx") && !product.has("geforce"));
        // Of the three that are called RTX 6000, the newer two need a word that tells them apart.
        let is_told_apart = self.generation().is_some()
            || (product.generation().is_none() && self.has("pro") == product.has("pro"));
        is_told_apart && !is_contradicted
    }

    fn has(&self, qualifier: &str) -> bool {
        self.qualifiers.iter().any(|word| word == qualifier)
    }

    fn generation(&self) -> Option<&str> {
        self.qualifiers.iter().map(String::as_str).find(|word| is_generation(word))
    }
}

/// Tesla is left out for being a brand too, and Rubin for being a model.
fn is_generation(word: &str) -> bool {
    !matches!(word, "tesla" | "rubin")
        && Limits::all().iter().any(|limits| limits.generation.eq_ignore_ascii_case(word))
}

fn is_variant(word: &str) -> bool {
    let is_size = word.strip_suffix("gb").is_some_and(|size| size.parse::<u32>().is_ok());
    VARIANTS.contains(&word) || is_size || word.starts_with("sxm") || word.starts_with("hbm")
}

fn without_suffix(model: &str) -> Option<&str> {
    let base = model.trim_end_matches(|letter: char| !letter.is_ascii_digit());
    let suffix = &model[base.len()..];
    let is_variant =
        SUFFIXES.contains(&suffix) || (base.starts_with('k') && KEPLER_SUFFIXES.contains(&suffix));
    if is_variant { Some(base) } else { None }
}
