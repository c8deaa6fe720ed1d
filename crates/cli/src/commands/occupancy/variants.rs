//! The kernels of a Triton cache as one table, since each variant has a cubin of its own.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use cubinscope_api::words::percent;
use cubinscope_api::{Occupancy, Resources, Target};
use cubinscope_core::{Function, LaunchOptions, Module, TritonMetadata, Workspace};

use crate::output::Output;
use crate::table::Column::{Left, Name, Right};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

/// Collects rows while a command goes through the images, on any thread.
#[derive(Default)]
pub struct Variants(Mutex<Vec<Variant>>);

struct Variant {
    image: usize,
    arch: Target,
    name: String,
    metadata: TritonMetadata,
    resources: Resources,
    occupancy: Occupancy,
}

impl Variants {
    /// Takes a module if it is one kernel of Triton's, and says whether it did.
    pub fn take(
        &self,
        workspace: &Workspace,
        module: &Module,
        functions: &[Function],
        options: &LaunchOptions,
    ) -> bool {
        let (Some(metadata), [kernel]) = (module.triton(), functions) else { return false };
        // The command's own table has it then, or says what is wrong.
        let Ok(launch) = workspace.launch(kernel, options) else { return false };
        let variant = Variant {
            image: module.image().index,
            arch: module.target(),
            name: kernel.name().to_owned(),
            metadata: metadata.clone(),
            resources: module.resources(kernel.index()),
            occupancy: launch.explained(),
        };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(variant);
        true
    }

    /// `follows` says that something was printed before. `in_words` adds each limit and the next step up.
    pub fn print(self, output: &Output, follows: bool, in_words: bool) -> Result<()> {
        let mut variants = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        if variants.is_empty() {
            return Ok(());
        }
        variants.sort_by_cached_key(|variant| {
            let configuration = &variant.metadata.configuration;
            let launch = (configuration.num_warps, configuration.num_stages);
            let shared = variant.metadata.dynamic_shared;
            (variant.name.clone(), variant.arch, launch, shared, variant.image)
        });
        let mut text = output.text();
        if follows {
            text.newline();
        }
        write_table(&mut text, &variants);
        if in_words {
            write_limits(&mut text, &variants);
        }
        output.print(&text)
    }
}

fn write_table(text: &mut Text, variants: &[Variant]) {
    let mut table = Table::new([
        Right("IMAGE"),
        Left("ARCH"),
        Right("REGISTERS"),
        Right("STACK"),
        Right("SPILLS"),
        Right("SHARED"),
        Right("OCCUPANCY"),
        Left("LIMITED BY"),
        Name("KERNEL"),
    ]);
    for Variant { image, arch, name, metadata, resources, occupancy } in variants {
        let size = |style, bytes: Option<u64>| {
            Cell::optional(if bytes == Some(0) { Style::Dim } else { style }, bytes)
        };
        let [share, limiter] = occupancy_cells(occupancy);
        table.row([
            Cell::new(image),
            Cell::new(arch),
            Cell::new(occupancy.registers),
            size(Style::Warning, resources.stack.map(u64::from)),
            size(Style::Bad, resources.spilled()),
            size(Style::Plain, Some(occupancy.shared + occupancy.dynamic_shared)),
            share,
            limiter,
            Cell::function(name, name, &metadata.configuration.words()),
        ]);
    }
    table.write(text);
}

/// How full the GPU is, and what limits that.
pub fn occupancy_cells(occupancy: &Occupancy) -> [Cell; 2] {
    let (style, limiter) = match occupancy.warps_per_sm {
        0 => (Style::Bad, occupancy.limited_by.words()),
        warps if warps == occupancy.max_warps_per_sm => (Style::Good, "-"),
        _ => (Style::Warning, occupancy.limited_by.words()),
    };
    let share = percent(occupancy.warps_per_sm.into(), occupancy.max_warps_per_sm.into());
    [Cell::styled(style, share), Cell::new(limiter)]
}

fn write_limits(text: &mut Text, variants: &[Variant]) {
    for Variant { image, name, metadata, occupancy, .. } in variants {
        text.newline()
            .put(Style::Heading, format_args!("{name} {}", metadata.configuration.words()));
        text.put(Style::Dim, format_args!("  image {image}")).newline();
        text.paragraph("", &occupancy.message);
        for step in &occupancy.next_steps {
            text.paragraph("  - ", step);
        }
    }
}
