//! `cubinscope occupancy`

mod variants;

use std::path::PathBuf;

use anyhow::{Context, Result};
use cubinscope_api::{
    BlockSizeFrom, Occupancy, OccupancyList, OccupancyResult, OccupancySubject, parse_bytes,
};
use cubinscope_core::names::{Instance, labels};
use cubinscope_core::{Function, Gpu, Launch, LaunchOptions, short_name};

pub use self::variants::Variants;
use self::variants::occupancy_cells;
use crate::launch::LaunchArgs;
use crate::output::Output;
use crate::selection::{Filters, Wanted};
use crate::table::Column::{Left, Name, Right};
use crate::table::{Cell, Table, screen_width};
use crate::text::{Style, Text};
use crate::{files, status};

#[derive(clap::Args)]
pub struct Args {
    /// A binary. Without one, give --arch or --gpu, and --registers.
    #[arg(value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    filters: Filters,
    /// A product such as "RTX 4090", or a compute capability. The default is each cubin's own.
    #[arg(long, value_name = "NAME")]
    gpu: Option<Gpu>,
    #[command(flatten)]
    launch: LaunchArgs,
    /// Registers per thread, in place of the kernel's.
    #[arg(long, value_name = "N")]
    registers: Option<u32>,
    /// Static shared memory per block, in place of the kernel's.
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes)]
    shared: Option<u64>,
    /// The preferred shared-memory carve-out. The default is the largest.
    #[arg(long, value_name = "PERCENT")]
    carveout: Option<u32>,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let options = LaunchOptions {
        registers: args.registers,
        shared: args.shared,
        carveout: args.carveout,
        gpu: args.gpu,
        ..args.launch.options()
    };
    if args.paths.is_empty() {
        let gpu = match args.filters.arch {
            Some(arch) if args.gpu.is_none() => Some(arch.to_string().parse()?),
            _ => args.gpu,
        };
        let gpu = gpu.filter(|_| args.registers.is_some()).context(
            "Give a FILE, or else --arch (or --gpu) and --registers:\n\
             cubinscope occupancy --arch sm_90 --registers 40 --block-size 256",
        )?;
        return without_file(&LaunchOptions { gpu: Some(gpu), ..options }, output);
    }
    let workspace = files::open(&args.paths)?;
    let mut selection = args.filters.select(workspace, Wanted::Cubins)?;
    if let Some(gpu) = args.gpu {
        selection.narrow_to(gpu)?;
        selection.print_notes();
    }
    let variants = Variants::default();
    let has_printed = selection.print(output, "results", |module, functions, page| {
        if !output.json && variants.take(&selection.workspace, module, functions, &options) {
            return Ok(());
        }
        let kernels: Vec<_> = functions.iter().filter(|function| function.is_kernel()).collect();
        let in_words = output.json || selection.is_by_name() || kernels.len() == 1;
        let occupancy = |&kernel: &&Function| {
            let launch = selection.workspace.launch(kernel, &options)?;
            Ok(if in_words { launch.explained() } else { launch.occupancy() })
        };
        let results = kernels.iter().map(occupancy).collect::<Result<Vec<_>>>()?;
        if output.json {
            for (kernel, occupancy) in kernels.iter().zip(&results) {
                page.item()?.json(&OccupancyResult {
                    subject: OccupancySubject::Kernel(kernel.id()),
                    occupancy,
                });
            }
        } else if !kernels.is_empty() {
            page.item()?;
            page.image_line(Style::Heading, module.image());
            let names = kernels.iter().map(|kernel| kernel.name());
            write_results(page, &names.zip(results).collect::<Vec<_>>());
        }
        Ok(())
    })?;
    variants.print(output, has_printed, selection.is_by_name())?;
    if !output.json && !selection.is_by_name() && selection.images().next().is_some() {
        status::note("With --kernel, each kernel gets its limit in words and the next step up.");
    }
    Ok(())
}

fn without_file(options: &LaunchOptions, output: &Output) -> Result<()> {
    let occupancy = Launch::new(options)?.explained();
    if output.json {
        let subject = OccupancySubject::Figures { name: (), arch: occupancy.gpu };
        let results = vec![OccupancyResult { subject, occupancy: &occupancy }];
        return output.print_json(&OccupancyList { results });
    }
    let mut text = output.text();
    text.put(Style::Heading, occupancy.gpu).newline();
    write_results(&mut text, &[("", occupancy)]);
    output.print(&text)
}

/// Each result is after its kernel's mangled name.
fn write_results(text: &mut Text, results: &[(&str, Occupancy)]) {
    let names: Vec<_> = results.iter().map(|(mangled, _)| short_name(mangled)).collect();
    let mut table = Table::new([
        Right("OCCUPANCY"),
        Left("LIMITED BY"),
        Right("BLOCKS/SM"),
        Right("WARPS/SM"),
        Right("BLOCK"),
        Right("LARGEST"),
        Right("REGISTERS"),
        Right("SHARED"),
        Name("KERNEL"),
    ])
    .grouped();
    for ((mangled, result), short) in results.iter().zip(&names) {
        let [share, limiter] = occupancy_cells(result);
        table.row([
            share,
            limiter,
            Cell::new(result.blocks_per_sm),
            Cell::new(format_args!("{}/{}", result.warps_per_sm, result.max_warps_per_sm)),
            Cell::new(result.block_size),
            Cell::optional(Style::Plain, result.largest_block),
            Cell::new(result.registers),
            Cell::new(result.shared + result.dynamic_shared),
            Cell::function(mangled, short, ""),
        ]);
    }
    table.write(text);
    if results.iter().any(|(_, result)| result.block_size_from == BlockSizeFrom::Assumed) {
        let assumed = Launch::ASSUMED_BLOCK_SIZE;
        let note = format!(
            "Where launch bounds give no block size, {assumed} is assumed. Set it with --block-size."
        );
        text.put(Style::Dim, note).newline();
    }
    if results.iter().all(|(_, result)| result.message.is_empty()) {
        return;
    }
    let instances = results.iter().zip(&names);
    let instances =
        instances.map(|((mangled, _), short)| Instance { mangled, short, configuration: "" });
    let labels = labels(&instances.collect::<Vec<_>>(), screen_width());
    for ((_, result), name) in
        results.iter().zip(labels).filter(|((_, it), _)| !it.message.is_empty())
    {
        text.newline();
        if results.len() > 1 {
            text.put(Style::Heading, name).newline();
        }
        text.paragraph("", &result.message);
        for step in &result.next_steps {
            text.paragraph("  - ", step);
        }
    }
}
