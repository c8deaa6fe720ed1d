//! Which findings a list shows as one.

use std::collections::HashMap;

use cubinscope_api::{Finding, FindingCode};

use crate::template_name;

/// How much of a list is joined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joining {
    /// One function's finding on several architectures.
    Functions,
    /// That, and all instances of a template.
    Templates,
}

/// What the findings that are shown as one share.
pub type JoinKey = (FindingCode, Option<String>, String);

impl Joining {
    /// Findings with the same key are shown as one. So are the kernels that cannot load for one reason.
    pub fn key(self, finding: &Finding) -> JoinKey {
        let subject = match (finding.code, self) {
            (FindingCode::NoImageForGpu | FindingCode::NeedsJit | FindingCode::DriverTooOld, _) => {
                finding.message.clone()
            }
            (_, Self::Functions) => format!("{} {:?}", finding.function, finding.variant),
            (_, Self::Templates) => template_name(&finding.function),
        };
        let pattern = finding.pattern.as_deref().unwrap_or_default();
        (finding.code, finding.member.clone(), format!("{subject} {pattern}"))
    }

    /// Groups are in the order of their first findings, and each keeps the order too.
    pub fn join<'a>(
        self,
        findings: impl IntoIterator<Item = &'a Finding>,
    ) -> Vec<Vec<&'a Finding>> {
        let (mut groups, mut positions) = (Vec::<Vec<_>>::new(), HashMap::new());
        for finding in findings {
            let position = *positions.entry(self.key(finding)).or_insert(groups.len());
            if position == groups.len() {
                groups.push(Vec::new());
            }
            groups[position].push(finding);
        }
        groups
    }
}
