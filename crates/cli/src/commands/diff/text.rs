//! The comparison for a terminal.

use std::ops::Range;

use anyhow::Result;
use cubinscope_api::TokenKind;
use cubinscope_api::diff::{Fate, Figure, Half, LineChange, Sides, Status, Trend};
use cubinscope_api::words::{count, counted};
use cubinscope_core::diff::{Detail, DiffRow, Summary};

use super::{PAIR_BY_HAND, Report};
use crate::gate::write_unchecked;
use crate::output::Output;
use crate::table::Column::{Left, Name, Right};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

/// The old side is padded to its longest row, but no further than this.
const WIDEST_HALF: usize = 72;
/// A sign, a position and their spaces come before an instruction.
const MARGIN: usize = 11;
/// Unless a level is asked for, code that takes more rows than this is left out. Where so much
/// differs, ptxas has mostly scheduled it anew, and the loops and lines say more.
const MOST_BRIEF_ROWS: usize = 60;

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
        write_notes(summary, text.newline());
        write_loops(summary, &mut text);
        write_lines(report, summary, &mut text);
        if let Some(detail) = report.code(summary)? {
            write_code(report, &detail, text.newline());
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
        Right("HOT LOOP"),
        Right("INSTRUCTIONS"),
        Right("REGISTERS"),
        Right("SPILLS"),
        Right("STACK"),
        Right("SHARED"),
        Right("OCCUPANCY"),
        Left("FINDINGS"),
        Left("ARCH"),
        Name("FUNCTION"),
    ]);
    let shows_arch = report.has_several_architectures();
    for summary in report.listed() {
        let style = match summary.status {
            Status::Changed => Style::Warning,
            Status::Added => Style::Good,
            Status::Removed => Style::Bad,
            Status::Same => Style::Dim,
        };
        let [duration, hot_loop, instructions, registers, spills, stack, shared, occupancy] =
            summary.figures().map(figure);
        let findings = summary.finding_changes();
        let names: Vec<_> = findings.iter().map(|change| change.text.as_str()).collect();
        let trend = findings.first().map_or(Trend::Steady, |change| change.trend);
        table.row([
            Cell::styled(style, summary.status.name()),
            Cell::new(count(summary.changed_instructions as u64)),
            duration,
            hot_loop,
            instructions,
            registers,
            spills,
            stack,
            shared,
            occupancy,
            figure(Figure { text: names.join(" "), trend }),
            Cell::new(if shows_arch { summary.arch() } else { String::new() }),
            Cell::function(
                summary.latest().map_or("", |it| &it.described.name),
                &summary.name(),
                &summary.variant,
            ),
        ]);
    }
    table.write(text);
}

fn write_notes(summary: &Summary, text: &mut Text) {
    for note in &summary.notes {
        text.paragraph("", note);
    }
    for (lead, findings) in
        [("gained: ", &summary.findings_gained), ("lost: ", &summary.findings_lost)]
    {
        for finding in findings {
            text.paragraph(lead, &finding.message);
        }
    }
}

fn write_loops(summary: &Summary, text: &mut Text) {
    let mut table =
        Table::new([Left("LOOP"), Right("INSTRUCTIONS"), Right("FLOOR"), Left("CHANGE")]);
    for change in &summary.loops {
        let [instructions, floor] = change.figures().map(figure);
        let title = "· ".repeat(change.depth() as usize - 1) + &change.title;
        let title = Cell::styled(Style::Token(TokenKind::Label), title);
        table.row([title, instructions, floor, Cell::new(&change.message)]);
    }
    if !summary.loops.is_empty() {
        table.write(text);
        text.newline();
    }
}

fn write_lines(report: &Report, summary: &Summary, text: &mut Text) {
    let (lines, folded) = report.lines(summary);
    let mut table =
        Table::new([Left("LINE"), Right("SAMPLES"), Right("INSTRUCTIONS"), Left("CHANGE")]);
    for line @ LineChange { samples, message, .. } in &lines {
        table.row([
            Cell::styled(Style::Token(TokenKind::Label), line.title()),
            figure(samples.map(Figure::of_counts).unwrap_or_default()),
            figure(summary.line_figure(line)),
            Cell::new(message),
        ]);
    }
    if !lines.is_empty() {
        table.write(text);
    }
    if folded > 0 {
        text.put(Style::Dim, rearranged_lines(folded)).newline();
    }
}

pub fn rearranged_lines(lines: usize) -> String {
    format!(
        "The same opcodes, with other operands or in another order: {}.",
        counted(lines as u32, "line")
    )
}

/// `12 unchanged`, or `9 unchanged, 3 moved`.
pub fn fold_in_words(detail: &Detail, rows: Range<usize>) -> String {
    let moved = detail.moves_among(rows.clone());
    let counts =
        [(rows.len() - moved, "unchanged"), (moved, "moved")].into_iter().filter(|it| it.0 > 0);
    counts
        .map(|(rows, word)| format!("{} {word}", count(rows as u64)))
        .collect::<Vec<_>>()
        .join(", ")
}

fn write_code(report: &Report, detail: &Detail, text: &mut Text) {
    let shown = report.rows(detail);
    if report.is_brief && shown.len() > MOST_BRIEF_ROWS {
        let rows = count(shown.len() as u64);
        text.put(
            Style::Dim,
            format_args!("The aligned code takes {rows} rows. See it with --level code."),
        );
        text.newline();
        return;
    }
    let rows = shown.iter().filter_map(|shown| match shown {
        DiffRow::Aligned(index) => detail.row(*index).before,
        DiffRow::Fold(_) => None,
    });
    let width = rows.map(|half| half.text().chars().count()).max().unwrap_or(0).min(WIDEST_HALF);
    let is_ptx = detail.is_ptx();
    let column = width + MARGIN;
    for shown in shown {
        let Sides { before, after } = match shown {
            DiffRow::Aligned(index) => detail.row(index),
            DiffRow::Fold(rows) => {
                text.put(Style::Dim, format_args!("  ··· {}", fold_in_words(detail, rows)))
                    .newline();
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
        Fate::Unmatched => (lone_sign, lone_style, lone_style),
    };
    let position = position(half, is_ptx);
    let position_style = if half.is_shifted { Style::Marked } else { Style::Dim };
    text.put(sign_style, sign).spaces(1).put(position_style, &position).spaces(2);
    for piece in &half.pieces {
        text.put(if piece.is_marked { Style::Marked } else { whole }, &piece.text);
    }
    position.len() + 4 + half.text().chars().count()
}
