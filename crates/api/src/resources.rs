//! Every fact about a function, for a table, a CSV file or a strip of labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use crate::words::{count, exact_bytes};
use crate::{Configuration, Fact, Resources, Target, Tone};

/// One of the `functions` of `resources`, and either side of a function of `diff`.
#[derive(Serialize)]
pub struct NamedResources<'a> {
    #[serde(flatten)]
    pub function: &'a FunctionResources,
    pub demangled: Arc<str>,
}

/// What a binary records about one function. It outlives its image.
#[derive(Serialize)]
pub struct FunctionResources {
    #[serde(flatten)]
    pub build: Arc<ImageBuild>,
    /// Mangled.
    pub name: String,
    pub kernel: bool,
    #[serde(flatten)]
    pub resources: Resources,
    /// The functions that were placed inside its section.
    pub callees: Vec<CalleeSpills>,
    /// The bytes in each constant bank that has any.
    pub constant_banks: BTreeMap<usize, u32>,
}

/// What the functions of one image have in common.
#[derive(Serialize)]
pub struct ImageBuild {
    pub image: usize,
    pub arch: Target,
    pub member: Option<String>,
    /// Such as `12.9`.
    pub toolkit: Option<String>,
    /// Those of ptxas, where they are recorded.
    pub options: Option<String>,
    pub debug_build: bool,
    /// From Triton's JSON. A binary does not record it.
    pub dynamic_shared: Option<u64>,
    pub configuration: Option<Configuration>,
}

/// A function that was placed inside another's section, with the bytes that `ptxas -v` prints for it.
#[derive(Serialize)]
pub struct CalleeSpills {
    /// Mangled.
    pub name: String,
    pub spill_stores: Option<u32>,
    pub spill_loads: Option<u32>,
}

impl FunctionResources {
    /// Static shared memory, with the dynamic where that is known.
    pub fn all_shared(&self) -> Option<u64> {
        Some(self.resources.shared?.saturating_add(self.build.dynamic_shared.unwrap_or(0)))
    }

    /// The figures that decide speed: registers, shared memory, stack and spills.
    pub fn main_facts(&self) -> Vec<Fact> {
        let resources = &self.resources;
        let Some(shared) = resources.shared else { return Vec::new() };
        let registers = match (resources.registers, resources.max_registers) {
            (Some(used), Some(cap)) => format!("{used} of {cap} allowed"),
            (used, _) => used.map_or("unknown".to_owned(), count),
        };
        let stack = resources.stack.map_or("unbounded".to_owned(), exact_bytes);
        let tone = |is_notable, tone| if is_notable { tone } else { Tone::Plain };
        let mut facts = vec![
            Fact::new(
                "Registers",
                registers,
                "For each thread. Launch bounds and -maxrregcount set a cap",
            ),
            match self.build.dynamic_shared {
                Some(dynamic @ 1..) => Fact::new(
                    "Shared",
                    format!("{} + {} dynamic", exact_bytes(shared), exact_bytes(dynamic)),
                    "Shared memory for each block: static, and dynamic as Triton's JSON gives it",
                ),
                _ => Fact::new(
                    "Shared",
                    exact_bytes(shared),
                    "Static shared memory for each block, without the 1 KiB that the system reserves",
                ),
            },
        ];
        match resources.spill_stores.zip(resources.spill_loads) {
            Some((stores, loads)) => {
                let mut parts = Vec::new();
                if stores.max(loads) > 0 {
                    parts.push(format!(
                        "{} stored, {} loaded",
                        exact_bytes(stores),
                        exact_bytes(loads)
                    ));
                }
                if let Some(bytes @ 1..) = resources.spilled_in_callees {
                    parts.push(format!("{} in callees", exact_bytes(bytes)));
                }
                if let Some(bytes @ 1..) = resources.shared_for_spills {
                    parts.push(format!("{} of shared memory", exact_bytes(bytes)));
                }
                let spills = if parts.is_empty() { "none".to_owned() } else { parts.join("; ") };
                let meaning = "Local memory for each thread: spills, arrays and calls. Recursion leaves it unbounded";
                facts.push(Fact::new("Stack", stack, meaning));
                facts.push(Fact {
                    tone: tone(!parts.is_empty(), Tone::Warning),
                    ..Fact::new(
                        "Spills",
                        spills,
                        "Registers kept in local memory, as ptxas -v counts them",
                    )
                });
            }
            None => {
                let meaning = "Spills and arrays, which this binary does not tell apart. CUDA 12.6 and later mark spills";
                facts.push(Fact {
                    tone: tone(resources.stack != Some(0), Tone::Warning),
                    ..Fact::new("Local memory", stack, meaning)
                });
            }
        }
        let local = resources.local.filter(|&bytes| bytes > 0).map(exact_bytes);
        facts
            .extend(local.map(|local| Fact::new("Local", local, "Local memory outside the stack")));
        facts
    }

    /// Everything else that is recorded.
    pub fn other_facts(&self) -> Vec<Fact> {
        let (build, resources) = (&self.build, &self.resources);
        let shape = |sides: [u32; 3]| match sides {
            [x, 1, 1] => x.to_string(),
            [x, y, 1] => format!("{x} × {y}"),
            [x, y, z] => format!("{x} × {y} × {z}"),
        };
        let banks = self
            .constant_banks
            .iter()
            .map(|(bank, &size)| format!("c[{bank}] {}", exact_bytes(size)));
        let banks = Some(banks.collect::<Vec<_>>().join(", ")).filter(|banks| !banks.is_empty());
        let debug = if build.debug_build { ", -G" } else { "" };
        let facts = [
            ("Launch bounds", resources.max_threads.map(shape), "The most threads in a block"),
            (
                "Block size",
                resources.required_threads.map(shape),
                "The only block that may be launched",
            ),
            ("Cluster", resources.cluster.map(shape), "Blocks in a cluster"),
            ("Barriers", resources.barriers.filter(|&used| used > 0).map(count), "Named barriers"),
            ("Parameters", resources.parameters.map(exact_bytes), "The kernel's arguments"),
            (
                "Constants",
                banks,
                "Bank 0 holds parameters, 2 the compiler's literals, 3 __constant__ variables",
            ),
            (
                "Code",
                resources.code_size.map(exact_bytes),
                "Machine code, with callees and padding",
            ),
            (
                "Toolkit",
                build.toolkit.as_ref().map(|version| format!("CUDA {version}{debug}")),
                "What built it",
            ),
            (
                "Configuration",
                build.configuration.as_ref().map(Configuration::words),
                "What Triton compiled this variant with",
            ),
            ("Options", build.options.clone(), "The options that ptxas recorded"),
        ];
        let known = facts
            .into_iter()
            .filter_map(|(label, value, meaning)| Some(Fact::new(label, value?, meaning)));
        known.collect()
    }

    pub fn facts(&self) -> Vec<Fact> {
        [self.main_facts(), self.other_facts()].concat()
    }
}
