//! One function's findings: the drawer's list, the badges on rows, and their count in the strip.

use std::collections::HashMap;
use std::rc::Rc;

use cubinscope_api::{Finding, FindingCode, Severity};
use cubinscope_protocol::{Answers, Badge, Fact, FunctionFindings, ListFindings, Refusal, Tone};

use crate::{Session, Spot, View};
use cubinscope_core::{BuildSurvey, Function, line_info_recipes};

const TAB: &str = "findings";

/// A function's own findings, and by offset those that each instruction is part of.
struct Found {
    findings: Vec<Finding>,
    by_offset: HashMap<u32, Vec<usize>>,
}

impl Session {
    /// What the code and the open profiles show.
    pub(crate) fn findings_of(&self, listing: &Function) -> Vec<Finding> {
        [listing.findings(), self.workspace.measured_findings(listing)].concat()
    }

    fn found(&self, view: &View) -> Rc<Found> {
        view.memo.get(|| {
            let findings = self.findings_of(&view.listing);
            let mut by_offset = HashMap::<_, Vec<_>>::new();
            for (position, finding) in findings.iter().enumerate() {
                for &offset in finding.sites.iter().flat_map(|site| &site.offsets) {
                    by_offset.entry(offset).or_default().push(position);
                }
            }
            Found { findings, by_offset }
        })
    }

    /// Also those about its build and its launch.
    fn all_findings(&self, view: &View) -> Vec<Finding> {
        let listing = &view.listing;
        let mut findings = self.found(view).findings.clone();
        let survey =
            BuildSurvey::of(&self.workspace, listing.module(), std::slice::from_ref(listing));
        findings.extend(survey.findings());
        // The occupancy panel says what is wrong with a setting.
        let failure = self
            .launch_options(&self.launch_settings())
            .and_then(|options| self.workspace.launch_failure(listing, &options));
        findings.extend(failure.ok().flatten().filter(|_| listing.is_kernel()));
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

pub(crate) fn fact(session: &Session, view: &View) -> Vec<Fact> {
    let mut findings = session.all_findings(view);
    findings.retain(|finding| finding.severity > Severity::Note);
    let Some(worst) = findings.first() else { return Vec::new() };
    let mut titles = Vec::new();
    for title in findings.iter().map(|finding| finding.code.title()) {
        titles.extend((!titles.contains(&title)).then_some(title));
    }
    let fact = Fact::new("Findings", titles.join(", "), "Each with its cause and fix");
    vec![Fact { tone: tone(worst), tab: Some(TAB.into()), ..fact }]
}

pub(crate) fn badges(session: &Session, view: &View, spot: Spot) -> Vec<Badge> {
    let found = session.found(view);
    if found.findings.is_empty() || matches!(spot, Spot::Ptx { .. }) {
        return Vec::new();
    }
    let code = view.listing.code();
    let mut counts = vec![0; found.findings.len()];
    for row in view.instructions(spot) {
        let positions = found.by_offset.get(&code.offset_of(row)).into_iter().flatten();
        positions.for_each(|&position| counts[position] += 1);
    }
    let badge = |(finding, count): (&Finding, u32)| Badge {
        text: match (finding.code, count) {
            (FindingCode::Spill, 2..) => format!("{count} spills"),
            (code, _) => code.title().to_owned(),
        },
        meaning: format!("{}\n{}", finding.message, finding.fix).replace('`', ""),
        tone: tone(finding),
        tab: Some(TAB.into()),
    };
    found.findings.iter().zip(counts).filter(|&(_, count)| count > 0).map(badge).collect()
}

fn tone(finding: &Finding) -> Tone {
    if finding.severity == Severity::Error { Tone::Error } else { Tone::Warning }
}
