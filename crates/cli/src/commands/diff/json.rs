//! The comparison as JSON.

use anyhow::Result;
use cubinscope_api::NamedResources;
use cubinscope_api::diff::{AlignedInstruction, FunctionDiff, Half, Sides};
use cubinscope_core::demangle;
use cubinscope_core::diff::{Detail, DiffRow, FunctionBuild, Summary};

use super::{Level, Report};
use crate::output::Output;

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
    rows: Option<Vec<Sides<Option<AlignedInstruction>>>>,
) -> Option<FunctionDiff<'a>> {
    let latest = &summary.latest()?.described;
    let versions = summary.versions.each_ref().map(Option::as_ref);
    let described = |at: &'a FunctionBuild| NamedResources {
        function: &at.described,
        demangled: demangle(&at.described.name).into(),
    };
    Some(FunctionDiff {
        name: &latest.name,
        demangled: demangle(&latest.name),
        arch: latest.build.arch,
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

fn rows(detail: &Detail, context: usize) -> Vec<Sides<Option<AlignedInstruction>>> {
    let instruction = |half: Half| {
        let runs = half.pieces.chunk_by(|a, b| a.is_marked == b.is_marked);
        let marked = runs.filter(|run| run[0].is_marked);
        AlignedInstruction {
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
