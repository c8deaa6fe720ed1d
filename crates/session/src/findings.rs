//! One function's findings: the drawer's list, the badges on rows, and their count in the strip.

use std::collections::HashMap;
use std::rc::Rc;

use cubinscope_api::{Basis, Finding, FindingCode, Severity, Unchecked};
use cubinscope_protocol::{
    Answers, Badge, Fact, FunctionFindings, ListFindings, Refusal, StripFact, Tab, Tone,
};

use crate::{RowKey, Session, View};
use cubinscope_core::{CheckOptions, line_info_recipes};

/// A function's findings, and by offset those that each instruction is part of.
pub(crate) struct FindingsByOffset {
    findings: Vec<Finding>,
    by_offset: HashMap<u32, Vec<usize>>,
    unchecked: Vec<Unchecked>,
}

impl Session {
    /// What `check` would be asked with the page's settings. The occupancy panel says what is wrong with one.
    pub(crate) fn check_options(&self) -> CheckOptions {
        let launch = self.launch_options(&self.launch_settings()).unwrap_or_default();
        let predict = self.predict_options().unwrap_or_default();
        CheckOptions {
            gpus: Vec::from_iter(launch.gpu),
            launch,
            predict,
            ..CheckOptions::default()
        }
    }

    pub(crate) fn is_in_finding(&self, view: &View, offset: u32) -> bool {
        self.found(view).by_offset.contains_key(&offset)
    }

    fn found(&self, view: &View) -> Rc<FindingsByOffset> {
        let options = self.check_options();
        view.cache.findings.get(options.clone(), || {
            let found = self.workspace.examine(std::slice::from_ref(&view.function), &options);
            let unchecked =
                [self.workspace.faults(view.function.module()), found.unchecked()].concat();
            let findings = found.into_findings();
            let mut by_offset = HashMap::<_, Vec<_>>::new();
            for (position, finding) in findings.iter().enumerate() {
                // An error's place is only the function's entry.
                if finding.severity == Severity::Error {
                    continue;
                }
                for &offset in finding.sites.iter().flat_map(|site| &site.offsets) {
                    by_offset.entry(offset).or_default().push(position);
                }
            }
            FindingsByOffset { findings, by_offset, unchecked }
        })
    }
}

impl Answers<ListFindings> for Session {
    fn answer(&self, query: ListFindings) -> Result<FunctionFindings, Refusal> {
        let found = self.found(&*self.view(query.function)?);
        let findings = found.findings.clone();
        let lacks_lines = findings.iter().any(|finding| finding.code == FindingCode::NoLineInfo);
        let recipes = if lacks_lines { line_info_recipes() } else { Vec::new() };
        Ok(FunctionFindings { findings, recipes, unchecked: found.unchecked.clone() })
    }
}

pub(crate) fn fact(session: &Session, view: &View) -> Vec<StripFact> {
    let found = session.found(view);
    let mut findings = found.findings.clone();
    findings.retain(|finding| finding.severity > Severity::Note);
    let Some(worst) = findings.first() else {
        let Some(gap) = found.unchecked.first() else { return Vec::new() };
        let fact =
            Fact::new("Findings", "not all checked".to_owned(), &gap.message().replace('`', ""));
        return vec![StripFact::linked(Fact { tone: Tone::Warning, ..fact }, Tab::Findings)];
    };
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
        tab: Some(if finding.basis == Basis::Predicted { Tab::Prediction } else { Tab::Findings }),
        ..Badge::default()
    };
    found.findings.iter().zip(counts).filter(|&(_, count)| count > 0).map(badge).collect()
}

fn tone(finding: &Finding) -> Tone {
    if finding.severity == Severity::Error { Tone::Error } else { Tone::Warning }
}
