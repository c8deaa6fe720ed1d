//! Findings for people.

use std::collections::{BTreeMap, HashMap};

use cubinscope_api::words::{count, counted, listed};
use cubinscope_api::{CheckReport, Finding, FindingCode, Severity, Verdict};
use cubinscope_core::{CheckOptions, short_name};

use crate::gate::write_unchecked;
use crate::sources::Sources;
use crate::text::{Style, Text};

const MOST_FINDINGS: usize = 20;
const MOST_LINES: usize = 4;
const MOST_ARCHITECTURES: usize = 12;
const MOST_KERNELS: usize = 10;

pub struct Printer<'a> {
    pub options: &'a CheckOptions,
    pub shows_all: bool,
    pub sources: Sources<'a>,
}

impl Printer<'_> {
    pub fn write<'a>(&self, text: &'a mut Text, report: &CheckReport) -> &'a Text {
        for gpu in &report.compatibility {
            let (style, word) = match gpu.verdict {
                Some(Verdict::Native) => (Style::Good, "native"),
                Some(Verdict::Jit) => (Style::Warning, "JIT"),
                Some(Verdict::Fails) => (Style::Bad, "fails"),
                None => (Style::Dim, "nothing to run"),
            };
            text.trusted(style, word).raw(": ").put(Style::Plain, &gpu.message).newline();
        }
        if !report.compatibility.is_empty() {
            text.newline();
        }
        let groups = group(&report.findings);
        let shown = self.at_most(MOST_FINDINGS).min(groups.len());
        for group in &groups[..shown] {
            self.write_group(text, group, report.in_baseline.is_some());
        }
        if shown < groups.len() {
            let hint = "Choose with --kernel, or print them with --all.";
            let more = count((groups.len() - shown) as u64);
            text.put(Style::Dim, format_args!("And {more} more. {hint}")).newline().newline();
        }
        if self.shows_all
            && report.findings.iter().any(|found| found.code == FindingCode::NoLineInfo)
        {
            text.line_info_recipes().newline();
        }
        write_unchecked(text, &report.unchecked, self.shows_all);
        self.write_summary(text, report, &groups);
        text
    }

    fn at_most(&self, usual: usize) -> usize {
        if self.shows_all { usize::MAX } else { usual }
    }

    /// The first of a group stands for the rest.
    fn write_group(&self, text: &mut Text, group: &[&Finding], has_baseline: bool) {
        let finding = group[0];
        let lists_kernels = finding.code == FindingCode::NoImageForGpu;
        let (style, label) = match finding.severity {
            _ if self.options.fails_on(finding) => (Style::Bad, "error"),
            Severity::Major => (Style::Warning, "major"),
            severity => (Style::Heading, severity.name()),
        };
        text.put(style, format_args!("{label}[{}]", finding.code.name()));
        if !lists_kernels && !finding.function.is_empty() {
            text.spaces(1).put(Style::Heading, short_name(&finding.function));
        }
        for place in [finding.variant.clone(), architectures(group), finding.member.clone()]
            .into_iter()
            .flatten()
        {
            text.spaces(2).put(Style::Dim, place);
        }
        text.newline().paragraph("  ", &finding.message);
        if has_baseline {
            let change =
                finding.baseline_amount.map_or("New since the baseline.".to_owned(), |before| {
                    format!(
                        "Worse than the baseline: {}, up from {}.",
                        count(finding.amount),
                        count(before)
                    )
                });
            text.spaces(2).put(Style::Bad, change).newline();
        }
        if lists_kernels {
            self.write_kernels(text, group);
        } else {
            self.write_sites(text, finding);
        }
        text.paragraph("  Fix: ", &finding.fix);
        if finding.code == FindingCode::NoLineInfo && !self.shows_all {
            text.spaces(7).trusted(Style::Dim, "--all lists other build systems.").newline();
        }
        text.newline();
    }

    fn write_kernels(&self, text: &mut Text, group: &[&Finding]) {
        let shown = self.at_most(MOST_KERNELS).min(group.len());
        for finding in &group[..shown] {
            text.spaces(4).put(Style::Heading, short_name(&finding.function)).newline();
        }
        write_rest(text, group.len() - shown, "more kernel");
    }

    fn write_sites(&self, text: &mut Text, finding: &Finding) {
        let shown = self.at_most(MOST_LINES).min(finding.sites.len());
        for site in &finding.sites[..shown] {
            text.spaces(4);
            match &site.location {
                Some(location) => self.sources.write_line(text, &location.file, location.line),
                None => {
                    let offsets = site.offsets.iter().map(|offset| format!("{offset:04x}"));
                    text.put(Style::Dim, format_args!("at {}", listed(offsets, 6)));
                }
            }
            match (site.offsets.len(), site.in_loops) {
                (0 | 1, 0) => &mut *text,
                (1, _) => text.trusted(Style::Dim, "  (in a loop)"),
                (all, 0) => text.put(Style::Dim, format_args!("  ({all} instructions)")),
                (all, some) => {
                    text.put(Style::Dim, format_args!("  ({all} instructions, {some} in loops)"))
                }
            }
            .newline();
        }
        write_rest(text, finding.sites.len() - shown, "more line");
    }

    /// Counts what was printed: findings that are joined count once.
    fn write_summary(&self, text: &mut Text, report: &CheckReport, groups: &[Vec<&Finding>]) {
        let mut by_code = BTreeMap::<_, u64>::new();
        for group in groups {
            *by_code.entry(group[0].code).or_default() += 1;
        }
        let counts: Vec<_> =
            by_code.into_iter().map(|(code, n)| format!("{} {}", count(n), code.name())).collect();
        let noun = if report.in_baseline.is_some() { "new or worse finding" } else { "finding" };
        let mut summary = match groups.len() {
            0 if report.unchecked.is_empty() => format!("No {noun}s."),
            0 => "Nothing was found in what could be checked.".to_owned(),
            all => format!("{}: {}.", counted(all as u32, noun), counts.join(", ")),
        };
        if let Some(old @ 1..) = report.in_baseline {
            summary += &format!(" The baseline covers {}.", count(old as u64));
        }
        text.paragraph("", &summary);
        if report.failed {
            let failing = groups.iter().filter(|group| self.options.fails_on(group[0]));
            let errors = counted(failing.count() as u32, "error");
            text.put(Style::Bad, format_args!("The check failed with {errors}.")).newline();
        }
    }
}

fn write_rest(text: &mut Text, left: usize, noun: &str) {
    if left > 0 {
        text.spaces(4)
            .put(Style::Dim, format_args!("and {}", counted(left as u32, noun)))
            .newline();
    }
}

/// Joins one function's finding on several architectures, and the kernels that fail for one reason.
fn group(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    let mut positions = HashMap::new();
    for finding in findings {
        let subject = match finding.code {
            FindingCode::NoImageForGpu | FindingCode::NeedsJit | FindingCode::DriverTooOld => {
                &finding.message
            }
            _ => &finding.function,
        };
        let position =
            *positions.entry((finding.code, &finding.member, subject)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(finding);
    }
    groups
}

/// `sm_90 (also sm_80 and sm_120)`: the figures are those of the first.
fn architectures(group: &[&Finding]) -> Option<String> {
    let first = group[0].arch?;
    let all = group.iter().filter_map(|finding| finding.arch);
    let mut others: Vec<_> = all.filter(|&arch| arch != first).collect();
    others.sort();
    others.dedup();
    if others.is_empty() {
        return Some(first.to_string());
    }
    Some(format!(
        "{first} (also {})",
        listed(others.into_iter().map(String::from), MOST_ARCHITECTURES)
    ))
}
