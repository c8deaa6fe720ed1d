//! One function's findings: the drawer's list, the badges on rows, and their count in the strip.

use std::collections::HashMap;

use cubinscope_api::{Finding, FindingCode, Severity};
use cubinscope_protocol::{
    Answers, Badge, Fact, FunctionFindings, ListFindings, Refusal, StripFact, Tab, Tone,
};

use crate::{RowKey, Session, View};
use cubinscope_core::{BuildSurvey, Function, line_info_recipes};

/// A function's own findings, and by offset those that each instruction is part of.
pub(crate) struct FindingsByOffset {
    findings: Vec<Finding>,
    by_offset: HashMap<u32, Vec<usize>>,
}

impl Session {
    /// What the code and the open profiles show.
    pub(crate) fn findings_of(&self, function: &Function) -> Vec<Finding> {
        [function.findings(), self.workspace.measured_findings(function)].concat()
    }

    fn found<'a>(&self, view: &'a View) -> &'a FindingsByOffset {
        view.cache.findings.get_or_init(|| {
            let findings = self.findings_of(&view.function);
            let mut by_offset = HashMap::<_, Vec<_>>::new();
            for (position, finding) in findings.iter().enumerate() {
                for &offset in finding.sites.iter().flat_map(|site| &site.offsets) {
                    by_offset.entry(offset).or_default().push(position);
                }
            }
            FindingsByOffset { findings, by_offset }
        })
    }

    /// Also those about its build and its launch.
    fn all_findings(&self, view: &View) -> Vec<Finding> {
        let function = &view.function;
        let mut findings = self.found(view).findings.clone();
        let survey =
            BuildSurvey::of(&self.workspace, function.module(), std::slice::from_ref(function));
        findings.extend(survey.findings());
        // The occupancy panel says what is wrong with a setting.
        let failure = self
            .launch_options(&self.launch_settings())
            .and_then(|options| self.workspace.launch_failure(function, &options));
        findings.extend(failure.ok().flatten().filter(|_| function.is_kernel()));
        findings.sort_by_key(Finding::rank);
        findings
    }
}

impl Answers<ListFindings> for Session {
    fn answer(&self, query: ListFindings) -> Result<FunctionFindings, Refusal> {
        let findings = self.all_findings(&*self.view(query.function)?);
        let lacks_lines = findings.iter().any(|finding| finding.code == FindingCode::NoLineInfo);
        let recipes = if lacks_lines { line_info_recipes() } else { Vec::new() };
        Ok(FunctionFindings { findings, recipes })
    }
}

pub(crate) fn fact(session: &Session, view: &View) -> Vec<StripFact> {
    let mut findings = session.all_findings(view);
    findings.retain(|finding| finding.severity > Severity::Note);
    let Some(worst) = findings.first() else { return Vec::new() };
    let mut titles = Vec::new();
    for title in findings.iter().map(|finding| finding.code.title()) {
        if !titles.contains(&title) {
            titles.push(title);
        }
    }
    let fact = Fact::new("Findings", titles.join(", "), "Each with its cause and fix");
    vec![StripFact::linked(Fact { tone: tone(worst), ..fact }, Tab::Findings)]
}

pub(crate) fn badges(session: &Session, view: &View, key: RowKey) -> Vec<Badge> {
    let found = session.found(view);
    if found.findings.is_empty() || matches!(key, RowKey::Text { .. }) {
        return Vec::new();
    }
    let code = view.function.code();
    let mut counts = vec![0; found.findings.len()];
    for row in view.instructions(key) {
        let positions = found.by_offset.get(&code.offset_of(row)).into_iter().flatten();
        for &position in positions {
            counts[position] += 1;
        }
    }
    let badge = |(finding, count): (&Finding, u32)| Badge {
        text: match (finding.code, count) {
            (FindingCode::Spill, 2..) => format!("{count} spills"),
            (code, _) => code.title().to_owned(),
        },
        meaning: format!("{}\n{}", finding.message, finding.fix).replace('`', ""),
        tone: tone(finding),
        tab: Some(Tab::Findings),
    };
    found.findings.iter().zip(counts).filter(|&(_, count)| count > 0).map(badge).collect()
}

fn tone(finding: &Finding) -> Tone {
    if finding.severity == Severity::Error { Tone::Error } else { Tone::Warning }
}
