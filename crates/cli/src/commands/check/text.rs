//! Findings for people.

use std::collections::BTreeMap;

use cubinscope_api::words::{count, counted, listed};
use cubinscope_api::{CheckReport, Finding, FindingCode, Severity, Verdict};
use cubinscope_core::names::{self, Instance};
use cubinscope_core::{CheckOptions, Joining, short_name};

use crate::gate::write_unchecked;
use crate::sources::Sources;
use crate::text::{Style, Text};

const MOST_FINDINGS: usize = 20;
const MOST_LINES: usize = 4;
const MOST_ARCHITECTURES: usize = 12;
const MOST_KERNELS: usize = 10;
const MOST_INSTANCES: usize = 3;
const WIDEST_NAME: usize = 64;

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
                None if gpu.unjudged > 0 => (Style::Warning, "unknown"),
                None => (Style::Dim, "nothing to run"),
            };
            text.trusted(style, word).raw(": ").put(Style::Plain, &gpu.message).newline();
        }
        if !report.compatibility.is_empty() {
            text.newline();
        }
        let is_shown = |finding: &&Finding| {
            self.shows_all || !finding.is_slight() || self.options.fails_on(finding)
        };
        let (findings, slight): (Vec<_>, Vec<_>) = report.findings.iter().partition(is_shown);
        let joining = if self.shows_all { Joining::Functions } else { Joining::Templates };
        let groups = joining.join(findings);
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
        self.write_summary(text, report, &groups, Joining::Functions.join(slight).len());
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
        let instances = Joining::Functions.join(group.iter().copied());
        let names = labels(&instances.iter().map(|instance| instance[0]).collect::<Vec<_>>());
        if !lists_kernels && !finding.function.is_empty() {
            text.spaces(1).put(Style::Heading, &names[0]);
        }
        // A label has the variant only where that tells it from another.
        let variant = finding.variant.clone().filter(|_| names.len() == 1);
        for place in
            [variant, architectures(&instances[0]), finding.member.clone()].into_iter().flatten()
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
            write_instances(text, &names[1..]);
        }
        text.paragraph("  Fix: ", &finding.fix);
        if finding.code == FindingCode::NoLineInfo && !self.shows_all {
            text.spaces(7).trusted(Style::Dim, "--all lists other build systems.").newline();
        }
        text.newline();
    }

    fn write_kernels(&self, text: &mut Text, group: &[&Finding]) {
        let shown = self.at_most(MOST_KERNELS).min(group.len());
        for name in &labels(group)[..shown] {
            text.spaces(4).put(Style::Heading, name).newline();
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
                (0 | 1, _) => text.trusted(Style::Dim, "  (in a loop)"),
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
    fn write_summary(
        &self,
        text: &mut Text,
        report: &CheckReport,
        groups: &[Vec<&Finding>],
        slight: usize,
    ) {
        let mut by_code = BTreeMap::<_, u64>::new();
        for group in groups {
            *by_code.entry(group[0].code).or_default() += 1;
        }
        let counts: Vec<_> =
            by_code.into_iter().map(|(code, n)| format!("{} {}", count(n), code.name())).collect();
        let noun = if report.in_baseline.is_some() { "new or worse finding" } else { "finding" };
        let mut summary = match groups.len() {
            0 if slight > 0 && report.unchecked.is_empty() => format!("No {noun}s of note."),
            0 if report.unchecked.is_empty() => format!("No {noun}s."),
            0 => "Nothing was found in what could be checked.".to_owned(),
            all => format!("{}: {}.", counted(all as u32, noun), counts.join(", ")),
        };
        if slight > 0 {
            summary += &format!(
                " Not shown without --all: divisions outside loops, in {}.",
                counted(slight as u32, "function")
            );
        }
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

fn write_instances(text: &mut Text, others: &[String]) {
    if others.is_empty() {
        return;
    }
    let heading = format!(
        "Also in {}, which --all shows one by one:",
        counted(others.len() as u32, "more instance")
    );
    text.spaces(2).put(Style::Plain, heading).newline();
    for name in others.iter().take(MOST_INSTANCES) {
        text.spaces(4).put(Style::Dim, name).newline();
    }
    write_rest(text, others.len().saturating_sub(MOST_INSTANCES), "other");
}

fn write_rest(text: &mut Text, left: usize, noun: &str) {
    if left > 0 {
        text.spaces(4)
            .put(Style::Dim, format_args!("and {}", counted(left as u32, noun)))
            .newline();
    }
}

/// A name for each that fits a line and tells it from the others.
fn labels(findings: &[&Finding]) -> Vec<String> {
    let shorts: Vec<_> = findings.iter().map(|finding| short_name(&finding.function)).collect();
    let instances: Vec<_> = (findings.iter().zip(&shorts))
        .map(|(finding, short)| Instance {
            mangled: &finding.function,
            short,
            configuration: finding.variant.as_deref().unwrap_or_default(),
        })
        .collect();
    names::labels(&instances, WIDEST_NAME)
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
