//! The comparison for a terminal.

use anyhow::Result;
use cubinscope_api::TokenKind;
use cubinscope_api::diff::{Fate, Figure, Half, LineChange, Sides, Status, Trend};
use cubinscope_api::words::{count, counted};
use cubinscope_core::diff::{Detail, Shown, Summary};

use super::{PAIR_BY_HAND, Report};
use crate::gate::write_unchecked;
use crate::output::Output;
use crate::table::Column::{Left, Right};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

/// The old side is padded to its longest row, but no further than this.
const WIDEST_HALF: usize = 72;

pub fn print(report: &Report, output: &Output) -> Result<()> {
    let mut text = output.text();
    text.put(Style::Heading, report.comparison.headline()).newline();
    if report.has_nothing_in_common() {
        text.raw(PAIR_BY_HAND).newline();
    }
    write_unchecked(&mut text, &report.comparison.unchecked, false);
    for image in report.changed_images() {
        text.put(Style::Warning, image.status.name())
            .spaces(2)
            .put(Style::Plain, image.title())
            .newline();
    }
    if report.listed().next().is_some() {
        write_table(report, text.newline());
    }
    for summary in report.detailed().take(report.top) {
        text.newline()
            .put(Style::Heading, summary.title())
            .spaces(2)
            .put(Style::Dim, summary.arch());
        write_lines(summary, text.newline());
        if let Some(detail) = report.code(summary)? {
            write_code(&detail, report.context, text.newline());
        }
        output.print(&text)?;
        text.clear();
    }
    if let more @ 1.. = report.detailed().skip(report.top).count() {
        let more = counted(more as u32, "more function");
        text.newline()
            .put(Style::Dim, format_args!("{more}: see one with --kernel, or all with --top 0."))
            .newline();
    }
    output.print(&text)
}

fn figure(figure: Figure) -> Cell {
    let style = match figure.trend {
        Trend::Steady => Style::Plain,
        Trend::Better => Style::Good,
        Trend::Worse => Style::Bad,
    };
    Cell::styled(style, figure.text)
}

fn write_table(report: &Report, text: &mut Text) {
    let mut table = Table::new([
        Left("STATUS"),
        Right("CHANGES"),
        Right("DURATION"),
        Right("INSTRUCTIONS"),
        Right("REGISTERS"),
        Right("SPILLS"),
        Right("STACK"),
        Right("SHARED"),
        Right("OCCUPANCY"),
        Left("FINDINGS"),
        Left("ARCH"),
        Left("FUNCTION"),
    ]);
    let shows_arch = report.has_several_architectures();
    for summary in report.listed() {
        let style = match summary.status {
            Status::Changed => Style::Warning,
            Status::Added => Style::Good,
            Status::Removed => Style::Bad,
            Status::Same => Style::Dim,
        };
        let [duration, instructions, registers, spills, stack, shared, occupancy] =
            summary.figures().map(figure);
        let findings = summary.finding_changes();
        let names: Vec<_> = findings.iter().map(|change| change.text.as_str()).collect();
        let trend = findings.first().map_or(Trend::Steady, |change| change.trend);
        table.row([
            Cell::styled(style, summary.status.name()),
            Cell::new(count(summary.changed_instructions as u64)),
            duration,
            instructions,
            registers,
            spills,
            stack,
            shared,
            occupancy,
            figure(Figure { text: names.join(" "), trend }),
            Cell::new(if shows_arch { summary.arch() } else { String::new() }),
            Cell::new(summary.title()),
        ]);
    }
    table.write(text);
}

fn write_lines(summary: &Summary, text: &mut Text) {
    summary.notes.iter().for_each(|note| _ = text.paragraph("", note));
    for (lead, findings) in
        [("gained: ", &summary.findings_gained), ("lost: ", &summary.findings_lost)]
    {
        findings.iter().for_each(|finding| _ = text.paragraph(lead, &finding.message));
    }
    let mut table =
        Table::new([Left("LINE"), Right("SAMPLES"), Right("INSTRUCTIONS"), Left("CHANGE")]);
    for line @ LineChange { samples, instructions, message, .. } in &summary.lines {
        table.row([
            Cell::styled(Style::Token(TokenKind::Label), line.title()),
            figure(samples.map(Figure::of_counts).unwrap_or_default()),
            figure(Figure::of_counts(*instructions)),
            Cell::new(message),
        ]);
    }
    if !summary.lines.is_empty() {
        table.write(text);
    }
}

fn write_code(detail: &Detail, context: usize, text: &mut Text) {
    let shown = detail.folded(context, &[]);
    let rows = shown.iter().filter_map(|shown| match shown {
        Shown::Row(index) => detail.row(*index).before,
        Shown::Fold(_) => None,
    });
    let width = rows.map(|half| half.text().chars().count()).max().unwrap_or(0).min(WIDEST_HALF);
    let is_ptx = detail.is_ptx();
    // A sign, a position and their spaces come before the text.
    let column = width + 11;
    for shown in shown {
        let Sides { before, after } = match shown {
            Shown::Row(index) => detail.row(index),
            Shown::Fold(rows) => {
                let unchanged = count(rows.len() as u64);
                text.put(Style::Dim, format_args!("  ··· {unchanged} unchanged")).newline();
                continue;
            }
        };
        let label = |half: &Option<Half>| Some(format!("{}:", half.as_ref()?.label.as_ref()?));
        if let labels @ ([Some(_), _] | [_, Some(_)]) = [label(&before), label(&after)] {
            let [old, new] = labels.map(Option::unwrap_or_default);
            text.put(Style::Token(TokenKind::Label), format!("{old:column$}{new}").trim_end())
                .newline();
        }
        let used = before.map_or(0, |half| write_half(&half, '-', is_ptx[0], text));
        if let Some(half) = after {
            write_half(&half, '+', is_ptx[1], text.spaces(column.saturating_sub(used).max(2)));
        }
        text.newline();
    }
}

/// An offset in hexadecimal, or a line of PTX.
pub fn position(half: &Half, is_ptx: bool) -> String {
    if is_ptx { format!("{:5}", half.position) } else { format!("{:05x}", half.position) }
}

/// Gives the number of characters written.
fn write_half(half: &Half, lone_sign: char, is_ptx: bool, text: &mut Text) -> usize {
    let lone_style = if lone_sign == '-' { Style::Bad } else { Style::Good };
    let (sign, sign_style, whole) = match half.fate {
        Fate::Same => (' ', Style::Plain, Style::Dim),
        Fate::Edited => ('!', Style::Warning, Style::Plain),
        Fate::Moved => ('~', Style::Warning, Style::Plain),
        Fate::Lone => (lone_sign, lone_style, lone_style),
    };
    let position = position(half, is_ptx);
    let position_style = if half.is_shifted { Style::Marked } else { Style::Dim };
    text.put(sign_style, sign).spaces(1).put(position_style, &position).spaces(2);
    for piece in &half.pieces {
        text.put(if piece.is_marked { Style::Marked } else { whole }, &piece.text);
    }
    position.len() + 4 + half.text().chars().count()
}
