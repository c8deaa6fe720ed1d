//! The comparison as a pull request comment.

use anyhow::Result;
use cubinscope_api::diff::{FIGURES, Fate, Figure, Half, Sides, Trend};
use cubinscope_api::words::{count, counted};
use cubinscope_core::diff::{Detail, DiffRow, Summary};
use cubinscope_core::names::{Instance, labels};

use super::text::{fold_in_words, position, rearranged_lines};
use super::{PAIR_BY_HAND, Report};
use crate::output::Output;
use crate::text::{Style, Text};

/// GitHub takes 65,536 characters in a comment.
const LONGEST_COMMENT: usize = 60_000;
const MOST_FUNCTIONS: usize = 50;
const MOST_LINES: usize = 30;
const MOST_CODE_ROWS: usize = 150;
const LONGEST_NAME: usize = 120;

pub fn print(report: &Report, output: &Output) -> Result<()> {
    let mut text = Text::new(false);
    text.raw("**").put(Style::Plain, report.comparison.headline()).raw("**\n");
    if report.has_nothing_in_common() {
        text.newline().raw(PAIR_BY_HAND).newline();
    }
    write_left_out(report, &mut text);
    write_table(report, &mut text);
    let mut shown = 0;
    for summary in report.detailed().take(report.top) {
        let mut section = Text::new(false);
        section.raw("\n#### ").put(Style::Plain, code(&summary.title())).newline();
        for note in &summary.notes {
            section.newline().put(Style::Plain, note).newline();
        }
        write_loops(summary, &mut section);
        write_lines(report, summary, &mut section);
        if let Some(detail) = report.code(summary)? {
            write_code(report, &detail, &mut section);
        }
        if text.as_bytes().len() + section.as_bytes().len() > LONGEST_COMMENT {
            break;
        }
        text.raw(&String::from_utf8_lossy(section.as_bytes()));
        shown += 1;
    }
    write_rest(report.detailed().count() - shown, "function", " in detail", &mut text);
    output.print(&text)
}

/// Text from a file, as a span of code that it cannot break out of, even in a table.
fn code(text: &str) -> String {
    let cut = if text.chars().count() > LONGEST_NAME { "…" } else { "" };
    let plain = format!("{text:.LONGEST_NAME$}").replace('`', "'").replace('\\', "/");
    format!("`{}{cut}`", plain.replace('|', "\\|"))
}

fn figure(figure: &Figure) -> String {
    match figure.trend {
        Trend::Worse => format!("**{}**", figure.text),
        Trend::Steady | Trend::Better => figure.text.clone(),
    }
}

fn write_rest(rest: usize, noun: &str, manner: &str, text: &mut Text) {
    if rest > 0 {
        let rest = counted(rest as u32, &format!("more {noun}"));
        text.newline().put(Style::Plain, format_args!("Not shown{manner}: {rest}.")).newline();
    }
}

/// Leaves out the columns that are empty. Titles that end in a colon are of numbers, and keep right.
fn write_grid(titles: &[String], rows: &[Vec<String>], text: &mut Text) {
    if rows.is_empty() {
        return;
    }
    let has_cells = |&column: &usize| rows.iter().any(|row| !row[column].is_empty());
    let columns: Vec<_> = (0..titles.len()).filter(has_cells).collect();
    let names = titles.iter().map(|title| title.trim_end_matches(':').to_owned()).collect();
    let rule = |title: &String| if title.ends_with(':') { "---:" } else { "---" }.to_owned();
    text.newline();
    for row in [&names, &titles.iter().map(rule).collect()].into_iter().chain(rows) {
        for &column in &columns {
            text.raw("| ").put(Style::Plain, &row[column]).raw(" ");
        }
        text.raw("|\n");
    }
}

/// What was not compared, and the images that were compared only by their bytes.
fn write_left_out(report: &Report, text: &mut Text) {
    let unchecked = &report.comparison.unchecked;
    let rows = unchecked.iter().take(MOST_LINES).map(|it| vec![code(&it.what), code(&it.reason)]);
    write_grid(&["Not checked", "Why"].map(str::to_owned), &rows.collect::<Vec<_>>(), text);
    write_rest(unchecked.len().saturating_sub(MOST_LINES), "unchecked part", "", text);
    let images = report.changed_images().take(MOST_LINES);
    let rows = images.map(|image| vec![code(&image.title()), image.status.name().to_owned()]);
    write_grid(
        &["Compared by its bytes", "Status"].map(str::to_owned),
        &rows.collect::<Vec<_>>(),
        text,
    );
    write_rest(report.changed_images().skip(MOST_LINES).count(), "image", "", text);
}

fn write_table(report: &Report, text: &mut Text) {
    let mut titles = ["Function", "Arch", "Status", "Changes:"].map(str::to_owned).to_vec();
    titles.extend(FIGURES.map(|title| format!("{title}:")));
    titles.push("Findings".to_owned());
    let shows_arch = report.has_several_architectures();
    let shown: Vec<_> = report.listed().take(MOST_FUNCTIONS).collect();
    let names: Vec<_> = shown.iter().map(|summary| summary.name()).collect();
    let instances = shown.iter().zip(&names).map(|(summary, short)| Instance {
        mangled: summary.latest().map_or("", |build| &build.described.name),
        short,
        configuration: &summary.variant,
    });
    let labels = labels(&instances.collect::<Vec<_>>(), LONGEST_NAME);
    let row = |(summary, label): (&&Summary, &String)| {
        let arch = if shows_arch { summary.arch() } else { String::new() };
        let changes = count(summary.changed_instructions as u64);
        let mut cells = vec![code(label), arch, summary.status.name().into(), changes];
        cells.extend(summary.figures().iter().map(figure));
        cells.push(summary.finding_changes().iter().map(figure).collect::<Vec<_>>().join(" "));
        cells
    };
    write_grid(&titles, &shown.iter().zip(&labels).map(row).collect::<Vec<_>>(), text);
    write_rest(report.listed().skip(MOST_FUNCTIONS).count(), "function", "", text);
}

fn write_loops(summary: &Summary, text: &mut Text) {
    let rows = summary.loops.iter().take(MOST_LINES).map(|change| {
        let [instructions, floor] = change.figures().each_ref().map(figure);
        vec![code(&change.title), instructions, floor, change.message.clone()]
    });
    let titles = ["Loop", "Instructions:", "Floor in cycles:", "Change"].map(str::to_owned);
    write_grid(&titles, &rows.collect::<Vec<_>>(), text);
    write_rest(summary.loops.len().saturating_sub(MOST_LINES), "loop", "", text);
}

fn write_lines(report: &Report, summary: &Summary, text: &mut Text) {
    let (lines, folded) = report.lines(summary);
    let rows = lines.iter().take(MOST_LINES).map(|line| {
        let samples = line.samples.map(Figure::of_counts).unwrap_or_default();
        let instructions = summary.line_figure(line);
        vec![code(&line.title()), figure(&samples), figure(&instructions), line.message.clone()]
    });
    let titles = ["Line", "Samples:", "Instructions:", "Change"].map(str::to_owned);
    write_grid(&titles, &rows.collect::<Vec<_>>(), text);
    write_rest(lines.len().saturating_sub(MOST_LINES), "line", "", text);
    if folded > 0 {
        text.newline().put(Style::Plain, rearranged_lines(folded)).newline();
    }
}

/// A comment is too narrow for two columns, so this is a unified diff. Every row starts with its
/// position, and so cannot end the fence.
fn write_code(report: &Report, detail: &Detail, text: &mut Text) {
    let is_ptx = detail.is_ptx();
    let language = if is_ptx == [true; 2] { "PTX" } else { "SASS" };
    text.raw("\n<details><summary>").raw(language).raw("</summary>\n\n```diff\n");
    let write = |sign: &str, side: usize, half: &Half, text: &mut Text| {
        let label = half.label.as_ref().map(|label| format!("{label}: ")).unwrap_or_default();
        let row = format!("{}  {label}{}", position(half, is_ptx[side]), half.text());
        text.raw(sign).put(Style::Plain, format_args!("{row:.200}"));
        text.raw(if half.fate == Fate::Moved { "  (moved)\n" } else { "\n" });
    };
    let shown = report.rows(detail);
    let is_change =
        |shown: &DiffRow| matches!(shown, DiffRow::Aligned(index) if detail.is_change(*index));
    for run in
        shown[..shown.len().min(MOST_CODE_ROWS)].chunk_by(|a, b| is_change(a) && is_change(b))
    {
        let mut added = Vec::new();
        for shown in run {
            match shown {
                DiffRow::Fold(rows) => {
                    text.raw("@@ ").raw(&fold_in_words(detail, rows.clone())).raw(" @@\n");
                }
                DiffRow::Aligned(index) => {
                    let Sides { before, after } = detail.row(*index);
                    if is_change(shown) {
                        if let Some(half) = &before {
                            write("- ", 0, half, text);
                        }
                        added.extend(after);
                    } else if let Some(half) = &after {
                        write("  ", 1, half, text);
                    }
                }
            }
        }
        for half in &added {
            write("+ ", 1, half, text);
        }
    }
    text.raw("```\n");
    write_rest(shown.len().saturating_sub(MOST_CODE_ROWS), "row", "", text);
    text.raw("\n</details>\n");
}
