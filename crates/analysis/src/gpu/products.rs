//! Finds a GPU by any of the names that people call it.

use std::fmt;
use std::str::FromStr;

use super::Limits;
use super::product_name::ProductName;

/// A product, or just a compute capability.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    pub product: Option<&'static str>,
    pub limits: &'static Limits,
}

/// A name that fits no GPU.
#[derive(Debug, thiserror::Error)]
#[error("`{name}` is not a GPU that cubinscope knows. Nearest: {}. {BY_NUMBER}", nearest.join(", "))]
pub struct UnknownGpu {
    name: String,
    nearest: Vec<String>,
}

const BY_NUMBER: &str = "A compute capability from 1.0 to 12.1 also works; \
    `nvidia-smi --query-gpu=compute_cap --format=csv` prints yours.";

impl Gpu {
    /// Every product, by rising capability.
    pub fn products() -> impl Iterator<Item = Self> {
        let rows = include_str!("products.txt").lines().filter_map(|line| {
            let (sm, names) = line.split_once(": ")?;
            Some((Limits::of(sm.parse().ok()?)?, names))
        });
        rows.flat_map(|(limits, names)| {
            names.split(", ").map(move |name| Self { product: Some(name), limits })
        })
    }

    pub fn of(sm: u32) -> Option<Self> {
        Some(Self { product: None, limits: Limits::of(sm)? })
    }

    /// The product whose model is the longest start of the name, unless a word speaks against it.
    fn product_named(name: &str) -> Option<Self> {
        let name = ProductName::new(name);
        let products: Vec<_> = Self::products()
            .map(|gpu| (gpu, ProductName::new(gpu.product.unwrap_or_default())))
            .collect();
        for (model, rest) in name.readings() {
            let found = products.iter().find(|(gpu, product)| {
                product.model() == model && name.agrees_with(product, gpu.limits.generation)
            });
            if let Some(&(gpu, _)) = found {
                // A number below 1000 is as likely a size, as in `GH200 480 GB`.
                let names_another = products.iter().any(|(other, product)| {
                    let model = product.model();
                    other.limits != gpu.limits
                        && rest.contains(&model)
                        && !model.parse::<u32>().is_ok_and(|number| number < 1000)
                });
                return if names_another { None } else { Some(gpu) };
            }
        }
        None
    }

    /// The capability of a generation that has only one, leaving Jetson aside.
    fn generation_named(name: &str) -> Option<Self> {
        let mut named = (Limits::all().iter()).filter(|limits| {
            !limits.is_tegra && limits.generation.eq_ignore_ascii_case(name.trim())
        });
        match (named.next(), named.next()) {
            (Some(limits), None) => Some(Self { product: None, limits }),
            _ => None,
        }
    }

    fn nearest(name: &str) -> Vec<String> {
        let mut gpus: Vec<_> = match capability_number(name) {
            Some(sm) if sm < 200 || !name.trim().bytes().all(|byte| byte.is_ascii_digit()) => {
                let all = Limits::all().iter();
                all.map(|limits| (limits.sm.abs_diff(sm) as usize, Self { product: None, limits }))
                    .collect()
            }
            _ => {
                let wanted: String = ProductName::new(name).model().chars().take(64).collect();
                let distance = |gpu: Self| {
                    let in_generation = gpu.limits.generation.eq_ignore_ascii_case(name.trim());
                    let model = ProductName::new(gpu.product.unwrap_or_default()).model();
                    let shared = model.chars().zip(wanted.chars()).take_while(|(a, b)| a == b);
                    let edits = 64 * strsim::damerau_levenshtein(&wanted, &model);
                    if in_generation { 0 } else { 64 + edits - shared.count() }
                };
                Self::products().map(|gpu| (distance(gpu), gpu)).collect()
            }
        };
        gpus.sort_by_key(|(distance, _)| *distance);
        // A generation is shown by one product of each of its capabilities.
        gpus.dedup_by(|next, kept| next.0 == 0 && next.1.limits == kept.1.limits);
        gpus.iter().take(4).map(|(_, gpu)| gpu.to_string()).collect()
    }
}

impl FromStr for Gpu {
    type Err = UnknownGpu;

    /// Accepts `8.9`, `sm_89`, `rtx 4090`, `Ada`, and names as `nvidia-smi` prints them.
    fn from_str(name: &str) -> Result<Self, UnknownGpu> {
        (capability_number(name).and_then(Self::of))
            .or_else(|| Self::product_named(without_listing(name)))
            .or_else(|| Self::generation_named(name))
            .ok_or_else(|| UnknownGpu { name: name.to_owned(), nearest: Self::nearest(name) })
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.product {
            Some(product) => write!(formatter, "{product} (sm_{})", self.limits.sm),
            None => write!(formatter, "sm_{}", self.limits.sm),
        }
    }
}

/// The name within a line of `nvidia-smi -L`: `GPU 0: NVIDIA L4 (UUID: GPU-…)`.
fn without_listing(line: &str) -> &str {
    let name = line.split("(UUID").next().unwrap_or(line);
    name.trim_start().strip_prefix("GPU ").and_then(|it| it.split_once(':')).map_or(name, |it| it.1)
}

/// 90 for `9.0`, `90`, `sm_90a` and `compute_90`.
fn capability_number(name: &str) -> Option<u32> {
    let lower = name.trim().to_ascii_lowercase();
    let rest = ["sm", "compute", "cc"].iter().find_map(|prefix| lower.strip_prefix(prefix));
    let rest = rest.unwrap_or(&lower).trim_start_matches(['_', '-', ' ']);
    let digits = rest.strip_suffix(['a', 'f']).unwrap_or(rest).replacen(['.', ','], "", 1);
    digits.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sm(name: &str) -> u32 {
        name.parse::<Gpu>().unwrap_or_else(|error| panic!("{error}")).limits.sm
    }

    #[test]
    fn names_are_matched_loosely() {
        for name in ["rtx 4090", "GeForce RTX 4090", "8.9", "sm_89", "RTX4090", "4090", "Ada"] {
            assert_eq!(sm(name), 89, "{name}");
        }
        let as_drivers_print = [
            ("NVIDIA A100-SXM4-80GB", 80),
            ("NVIDIA H100 80GB HBM3", 90),
            ("Tesla V100-PCIE-16GB", 70),
            ("Tesla K40m", 35),
            ("NVIDIA GeForce RTX 4070 Ti SUPER", 89),
            ("NVIDIA GeForce RTX 3060 Laptop GPU", 86),
            ("NVIDIA RTX 6000 Ada Generation", 89),
            ("Quadro RTX 6000", 75),
            ("NVIDIA RTX A6000", 86),
            ("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", 120),
            ("NVIDIA TITAN X (Pascal)", 61),
            ("Jetson AGX Orin", 87),
            ("gtx1080ti", 61),
            ("sm_90a", 90),
        ];
        for (name, expected) in as_drivers_print {
            assert_eq!(sm(name), expected, "{name}");
        }
    }

    #[test]
    fn a_name_is_the_product_that_it_starts_with() {
        for (name, expected) in [
            ("Orin (nvgpu)", 87),
            ("NVIDIA Thor", 110),
            ("NVIDIA Tegra X1", 53),
            ("NVIDIA Jetson Orin Nano Engineering Reference Developer Kit Super", 87),
            ("NVIDIA B300 SXM6 AC", 103),
            ("NVIDIA H20-3e", 90),
            ("NVIDIA GH200 144G HBM3e", 90),
            ("A10-24Q", 86),
            ("GPU 0: NVIDIA L4 (UUID: GPU-a100-4090)", 89),
            ("NVIDIA PG509-210", 80),
            ("GRID T4-16Q", 75),
            ("GRID A100D-40C", 80),
            ("GRID V100DX-32Q", 70),
            ("NVIDIA H100XM-80C", 90),
            ("NVIDIA L40S-48Q", 89),
            ("NVIDIA RTX6000-Ada-24Q", 89),
            ("NVIDIA RTXA6000-12Q", 86),
            ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", 80),
            ("NVIDIA H100 80GB HBM3 MIG 3g.40gb", 90),
            ("NVIDIA RTX PRO 6000 Blackwell Server Edition MIG 1g.24gb", 120),
            ("NVIDIA GeForce RTX 5090 D v2", 120),
            ("RTX 4090D", 89),
            ("GH200 480 GB", 90),
            ("Blackwell B200", 100),
            ("80GB A100", 80),
            ("NVIDIA RTX 6000D", 120),
            ("NVIDIA RTX 4000 SFF Ada Generation", 89),
        ] {
            assert_eq!(sm(name), expected, "{name}");
        }
    }

    #[test]
    fn a_word_that_contradicts_a_product_rules_it_out() {
        let with_generation = ["RTX 6000 Blackwell", "RTX 6000 Lovelace", "RTX 6000 Turing"];
        assert_eq!(with_generation.map(sm), [120, 89, 75]);
        assert_eq!(
            ["RTX 4000 Blackwell", "RTX 5000 PRO", "Titan X Maxwell"].map(sm),
            [120, 120, 52]
        );
        for name in [
            "H100 Blackwell",
            "RTX 4090 Ampere",
            "RTX A6000 Ada",
            "RTX 8000 Blackwell",
            "RTX PRO 6000 Ada",
            "RTX PRO 8000",
            "GeForce RTX 6000",
            "Quadro 6000",
            "GTX 4090",
            "Titan B",
            "A100 or H100",
            "A1000000",
        ] {
            assert!(name.parse::<Gpu>().is_err(), "{name}");
        }
    }

    #[test]
    fn every_product_finds_itself() {
        for gpu in Gpu::products() {
            assert_eq!(gpu.product.unwrap().parse::<Gpu>().unwrap(), gpu);
        }
    }

    #[test]
    fn an_unknown_name_gets_the_nearest() {
        let error = |name: &str| name.parse::<Gpu>().unwrap_err().to_string();
        assert!(error("rtx 4091").contains("Nearest: GeForce RTX 4090 (sm_89)"));
        assert!(error("sm_91").contains("Nearest: sm_90"));
        assert!(error("ampere").contains("A100 (sm_80), GeForce RTX 3090 (sm_86)"));
        for name in ["", "Radeon RX 580", "rtx 580", "nvidia"] {
            assert!(error(name).contains("is not a GPU"));
        }
    }
}
