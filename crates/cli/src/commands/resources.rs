//! `cubinscope resources`

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use cubinscope_api::{Configuration, FunctionResources, NamedResources, Resources};
use cubinscope_core::{
    Demangler, Function, LaunchOptions, Module, demangle, resources_csv_header, resources_csv_row,
    short_name,
};

use super::occupancy::Variants;
use crate::output::Output;
use crate::selection::{Files, Selection, Wanted};
use crate::table::Column::{Left, Name, Right};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

static DEMANGLER: LazyLock<Demangler> = LazyLock::new(|| Demangler::new(demangle));

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Print mangled names, which --kernel matches exactly.
    #[arg(long)]
    mangled: bool,
    /// Put all images in one table, in this order. Numbers sort from the largest.
    #[arg(long, value_name = "KEY")]
    sort: Option<Key>,
    /// Print every fact, a function at a time: launch bounds, constant banks, the toolkit and more.
    #[arg(long, short, conflicts_with = "csv")]
    long: bool,
    /// Print every fact as comma-separated values.
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Key {
    Registers,
    Stack,
    Shared,
    Local,
    /// Stores and loads together.
    Spills,
    CodeSize,
    Name,
}

impl Key {
    /// `None` sorts last.
    fn number(self, resources: &Resources) -> Option<u64> {
        match self {
            Self::Registers => resources.registers.map(u64::from),
            Self::Stack => resources.stack.map(u64::from),
            Self::Shared => resources.shared,
            Self::Local => resources.local,
            Self::Spills => resources.spilled(),
            Self::CodeSize => resources.code_size,
            Self::Name => None,
        }
    }
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Cubins)?;
    let names = Demangler::new(if args.mangled { str::to_owned } else { short_name });
    let short_names = Some(&names).filter(|_| !args.mangled);
    if args.csv {
        output.write(resources_csv_header().as_bytes())?;
    }
    if let Some(key) = args.sort {
        return print_sorted(&args, key, &selection, &names, output);
    }
    if args.csv {
        return selection.each_module(
            |module, functions, emit| {
                emit(
                    described(module, functions)
                        .map(|function| resources_csv_row(&function))
                        .collect(),
                )
            },
            |rows: String| output.write(rows.as_bytes()),
        );
    }
    let (variants, launch) = (Variants::default(), LaunchOptions::default());
    let has_printed = selection.print(output, "functions", |module, functions, page| {
        if output.json || args.long {
            for function in described(module, functions) {
                write_function(page.item()?, &function, output);
            }
        } else if !functions.is_empty()
            && !variants.take(&selection.workspace, module, functions, &launch)
        {
            page.item()?;
            page.image_line(Style::Heading, module.image());
            write_table(page, &described(module, functions).collect::<Vec<_>>(), short_names, None);
        }
        Ok(())
    })?;
    variants.print(output, has_printed, false)
}

fn described<'a>(
    module: &'a Module,
    functions: &'a [Function],
) -> impl Iterator<Item = FunctionResources> + 'a {
    let build = Arc::new(module.build());
    functions
        .iter()
        .filter_map(move |function| module.function_resources(function.index(), build.clone()))
}

fn print_sorted(
    args: &Args,
    key: Key,
    selection: &Selection,
    names: &Demangler,
    output: &Output,
) -> Result<()> {
    let mut all = Vec::new();
    selection.each_module(
        |module, functions, emit| emit(described(module, functions).collect()),
        |some: Vec<_>| {
            all.extend(some);
            Ok(())
        },
    )?;
    match key {
        Key::Name => all.sort_by_cached_key(|function| names.get(&function.name)),
        _ => all.sort_by_key(|function| Reverse(key.number(&function.resources))),
    }
    let mut text = output.text();
    if args.csv {
        return all
            .iter()
            .try_for_each(|function| output.write(resources_csv_row(function).as_bytes()));
    } else if output.json || args.long {
        let (opening, separator, closing) =
            if output.json { ("{\"functions\":[", ",", "]}\n") } else { ("", "\n", "") };
        text.raw(opening);
        for (position, function) in all.iter().enumerate() {
            write_function(text.raw(if position == 0 { "" } else { separator }), function, output);
        }
        text.raw(closing);
    } else if !all.is_empty() {
        write_table(&mut text, &all, Some(names).filter(|_| !args.mangled), Some(key));
    }
    output.print(&text)
}

fn write_function(text: &mut Text, function: &FunctionResources, output: &Output) {
    let demangled = DEMANGLER.get(&function.name);
    if output.json {
        text.json(&NamedResources { function, demangled });
        return;
    }
    text.put(Style::Heading, &*demangled).spaces(2).put(Style::Dim, &function.build.arch).newline();
    for fact in function.facts() {
        text.put(Style::Dim, format_args!("  {:<16}", fact.label))
            .put(Style::Plain, fact.value)
            .newline();
    }
}

fn write_table(
    text: &mut Text,
    described: &[FunctionResources],
    demangler: Option<&Demangler>,
    sorted_by: Option<Key>,
) {
    let mut table = Table::new([
        Right("REGISTERS"),
        Right("STACK"),
        Right("SHARED"),
        Right("DYNAMIC"),
        Right("LOCAL"),
        Right("SPILL STORES"),
        Right("SPILL LOADS"),
        Right("CODE"),
        Left("ARCH"),
        Name("FUNCTION"),
    ]);
    let name = |mangled: &str, configuration: &str| match demangler {
        Some(demangler) => Cell::function(mangled, &demangler.get(mangled), configuration),
        None => Cell::new(mangled),
    };
    let mut has_callees = false;
    for function in described {
        let resources = function.resources;
        let size = |style, bytes: Option<u64>| {
            Cell::optional(if bytes == Some(0) { Style::Dim } else { style }, bytes)
        };
        let configuration = function.build.configuration.as_ref().map(Configuration::words);
        let suffix = if function.kernel { "" } else { "  (device function)" };
        table.row([
            Cell::optional(Style::Plain, resources.registers),
            size(Style::Warning, resources.stack.map(u64::from)),
            size(Style::Plain, resources.shared),
            Cell::new(
                function.build.dynamic_shared.map_or(String::new(), |bytes| bytes.to_string()),
            ),
            size(Style::Warning, resources.local),
            size(Style::Bad, resources.spill_stores.map(u64::from)),
            size(Style::Bad, resources.spill_loads.map(u64::from)),
            size(Style::Plain, resources.code_size),
            Cell::new(sorted_by.map_or(String::new(), |_| function.build.arch.to_string())),
            name(&function.name, &configuration.unwrap_or_default()).with_suffix(suffix),
        ]);
        for callee in &function.callees {
            let spills = [callee.spill_stores, callee.spill_loads];
            if spills.iter().flatten().any(|&bytes| bytes > 0) {
                let [stores, loads] = spills.map(|bytes| size(Style::Bad, bytes.map(u64::from)));
                let name = name(&callee.name, "").with_suffix("  (its callee)");
                has_callees = true;
                let blank = || Cell::new("");
                table.row([
                    blank(),
                    blank(),
                    blank(),
                    blank(),
                    blank(),
                    stores,
                    loads,
                    blank(),
                    blank(),
                    name,
                ]);
            }
        }
    }
    // A callee must stay under its caller.
    if sorted_by.is_none() && !has_callees {
        table = table.grouped();
    }
    table.write(text);
}
