//! The comparison as JSON.

use anyhow::Result;
use cubinscope_api::diff::{Fate, Half, LineChange, LoopChange, Sides, Status};
use cubinscope_api::{Finding, Location, Target};
use cubinscope_core::diff::{Detail, DiffRow, FunctionBuild, Summary};
use cubinscope_core::{FunctionResources, demangle};
use serde::Serialize;

use super::{Level, Report};
use crate::output::Output;

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    demangled: String,
    arch: Target,
    status: Status,
    before: Option<Described<'a>>,
    after: Option<Described<'a>>,
    changed_instructions: usize,
    instructions: Sides<Option<u64>>,
    occupancy: Sides<Option<f64>>,
    duration_ns: Sides<Option<u64>>,
    findings_gained: &'a [Finding],
    findings_lost: &'a [Finding],
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    loops: Option<&'a [LoopChange]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<&'a [LineChange]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<Vec<Sides<Option<Instruction>>>>,
}

/// As in `resources`.
#[derive(Serialize)]
struct Described<'a> {
    #[serde(flatten)]
    sheet: &'a FunctionResources,
    demangled: String,
}

#[derive(Serialize)]
struct Instruction {
    position: u32,
    status: Fate,
    text: String,
    /// The parts of `text` that differ.
    marked: Vec<String>,
    source: Option<Location>,
}

pub fn print(report: &Report, output: &Output) -> Result<()> {
    let mut text = output.text();
    text.raw("{\"message\":").json(&report.comparison.headline()).raw(",\"functions\":[");
    for (position, summary) in report.comparison.summaries.iter().enumerate() {
        let rows = report.code(summary)?.map(|detail| rows(&detail, report.context));
        let rows = (report.level == Level::Code).then(|| rows.unwrap_or_default());
        text.raw(if position == 0 { "" } else { "," }).json(&function(report, summary, rows));
        output.print(&text)?;
        text.clear();
    }
    output.print(
        text.raw("],\"images\":")
            .json(&report.comparison.images)
            .raw(",\"unchecked\":")
            .json(&report.comparison.unchecked)
            .raw("}\n"),
    )
}

fn function<'a>(
    report: &Report,
    summary: &'a Summary,
    rows: Option<Vec<Sides<Option<Instruction>>>>,
) -> Option<Function<'a>> {
    let sheet = &summary.latest()?.described;
    let versions = summary.versions.each_ref().map(Option::as_ref);
    let described = |at: &'a FunctionBuild| Described {
        sheet: &at.described,
        demangled: demangle(&at.described.name),
    };
    Some(Function {
        name: &sheet.name,
        demangled: demangle(&sheet.name),
        arch: sheet.build.arch,
        status: summary.status,
        before: versions[0].map(described),
        after: versions[1].map(described),
        changed_instructions: summary.changed_instructions,
        instructions: versions.map(|version| Some(version?.instructions)).into(),
        occupancy: versions.map(|version| Some(version?.occupancy.as_ref()?.occupancy)).into(),
        duration_ns: versions.map(|version| version?.duration_ns).into(),
        findings_gained: &summary.findings_gained,
        findings_lost: &summary.findings_lost,
        notes: &summary.notes,
        loops: (report.level > Level::Functions).then_some(&summary.loops),
        lines: (report.level > Level::Functions).then_some(&summary.lines),
        rows,
    })
}

fn rows(detail: &Detail, context: usize) -> Vec<Sides<Option<Instruction>>> {
    let instruction = |half: Half| {
        let runs = half.pieces.chunk_by(|a, b| a.is_marked == b.is_marked);
        let marked = runs.filter(|run| run[0].is_marked);
        Instruction {
            position: half.position,
            status: half.fate,
            text: half.text(),
            marked: marked
                .map(|run| run.iter().map(|piece| piece.text.as_str()).collect())
                .collect(),
            source: half.source,
        }
    };
    let row = |shown| {
        let DiffRow::Aligned(index) = shown else { return None };
        let Sides { before, after } = detail.row(index);
        Some([before, after].map(|half| half.map(instruction)).into())
    };
    detail.folded(context, &[]).into_iter().filter_map(row).collect()
}
