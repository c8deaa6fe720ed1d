//! A function's resources as a row of a spreadsheet.

use cubinscope_api::{Configuration, FunctionResources};

use crate::{csv_row, demangle};

type Cell = fn(&FunctionResources) -> Option<String>;

/// Scripts may count the columns, so a new one goes last.
const COLUMNS: &[(&str, Cell)] = &[
    ("image", |it| Some(it.build.image.to_string())),
    ("arch", |it| Some(it.build.arch.to_string())),
    ("member", |it| it.build.member.clone()),
    ("name", |it| Some(it.name.clone())),
    ("demangled", |it| Some(demangle(&it.name))),
    ("kernel", |it| Some(it.kernel.to_string())),
    ("registers", |it| number(it.resources.registers)),
    ("stack", |it| number(it.resources.stack)),
    ("shared", |it| number(it.resources.shared)),
    ("local", |it| number(it.resources.local)),
    ("spill_stores", |it| number(it.resources.spill_stores)),
    ("spill_loads", |it| number(it.resources.spill_loads)),
    ("code_size", |it| number(it.resources.code_size)),
    ("parameters", |it| number(it.resources.parameters)),
    ("barriers", |it| number(it.resources.barriers)),
    ("max_registers", |it| number(it.resources.max_registers)),
    ("max_threads", |it| it.resources.max_threads.map(shape)),
    ("required_threads", |it| it.resources.required_threads.map(shape)),
    ("cluster", |it| it.resources.cluster.map(shape)),
    ("constant_banks", |it| Some(banks(it))),
    ("toolkit", |it| it.build.toolkit.clone()),
    ("options", |it| it.build.options.clone()),
    ("dynamic_shared", |it| number(it.build.dynamic_shared)),
    ("configuration", |it| it.build.configuration.as_ref().map(Configuration::words)),
    ("spilled_in_callees", |it| number(it.resources.spilled_in_callees)),
    ("shared_for_spills", |it| number(it.resources.shared_for_spills)),
];

pub fn resources_csv_header() -> String {
    csv_row(COLUMNS.iter().map(|(title, _)| title))
}

/// One line under the header. A value that the file does not hold is empty.
pub fn resources_csv_row(function: &FunctionResources) -> String {
    csv_row(COLUMNS.iter().map(|(_, cell)| cell(function).unwrap_or_default()))
}

fn number(value: Option<impl ToString>) -> Option<String> {
    Some(value?.to_string())
}

fn shape([x, y, z]: [u32; 3]) -> String {
    format!("{x}x{y}x{z}")
}

fn banks(function: &FunctionResources) -> String {
    let banks = function.constant_banks.iter().map(|(bank, size)| format!("c[{bank}]={size}"));
    banks.collect::<Vec<_>>().join(" ")
}
