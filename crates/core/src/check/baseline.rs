//! Tells what is new or worse from what an earlier build had too.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use cubinscope_api::{Basis, CheckReport, Evidence, Finding, FindingCode, Identity, Target};
use serde::Deserialize;

use crate::identity;
use crate::names::stable_name;

/// The findings of an earlier build.
pub struct Baseline {
    findings: Vec<Finding>,
    identities: Vec<Identity>,
    /// A file of format 1 knows nothing of the code, so likeness goes by the findings.
    knows_code: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("is not the output of `check --json`: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("was itself made with --baseline, so it lacks findings. Save it without.")]
    Partial,
}

/// A function of one build: its image, and its position in that.
type FunctionKey = (usize, usize);
/// Lines move and files are renamed, so neither is part of it. A prediction is no match for a measurement,
/// nor one pattern for another.
type Kind = (FindingCode, Basis, Option<String>);

impl From<CheckReport> for Baseline {
    fn from(report: CheckReport) -> Self {
        Self { findings: report.findings, identities: report.identities, knows_code: true }
    }
}

impl Baseline {
    /// Reads the saved output of `check --json`, of any release.
    pub fn parse(json: &str) -> Result<Self, BaselineError> {
        #[derive(Deserialize)]
        struct Saved {
            findings: Vec<Finding>,
            in_baseline: Option<usize>,
            identities: Option<Vec<Identity>>,
        }
        let Saved { mut findings, in_baseline, identities } = serde_json::from_str(json)?;
        if in_baseline.is_some_and(|covered| covered > 0) {
            return Err(BaselineError::Partial);
        }
        if let Some(identities) = identities {
            return Ok(Self { findings, identities, knows_code: true });
        }
        let mut identities = BTreeMap::new();
        for finding in &mut findings {
            // Format 1 predicted nothing.
            if finding.code.evidence() == Evidence::Run {
                finding.basis = Basis::Measured;
            }
            if let Some((image, index)) = function_of(finding) {
                identities.entry((image, index)).or_insert_with(|| Identity {
                    image,
                    index,
                    name: finding.function.as_str().into(),
                    arch: finding.arch.unwrap_or_default(),
                    member: finding.member.as_deref().map(Into::into),
                    ..Identity::default()
                });
            }
        }
        let identities = sized_by_findings(identities.into_values().collect(), &findings);
        Ok(Self { findings, identities, knows_code: false })
    }

    /// Gives each finding the amount that the earlier build had of it.
    pub(super) fn compare(&self, findings: &mut [Finding], identities: &[Identity]) {
        let ancestors = if self.knows_code {
            self.ancestors(identities)
        } else {
            self.ancestors(&sized_by_findings(identities.to_vec(), findings))
        };
        let old = by_function(&self.findings);
        for ((function, kind), positions) in by_function(findings) {
            let Some(candidates) = ancestors.get(&function) else { continue };
            for (rank, position) in positions.into_iter().enumerate() {
                let amount = |&ancestor: &FunctionKey| {
                    Some(self.findings[*old.get(&(ancestor, kind.clone()))?.get(rank)?].amount)
                };
                // Where the pair is a guess, every candidate must have had as much.
                findings[position].baseline_amount = candidates.iter().map(amount).min().flatten();
            }
        }
        self.compare_files(findings);
    }

    /// For each function, the old ones that it may be.
    fn ancestors(&self, identities: &[Identity]) -> HashMap<FunctionKey, Vec<FunctionKey>> {
        let key = |identity: &Identity| (identity.image, identity.index);
        let (old, new) = (by_target(&self.identities), by_target(identities));
        let mut ancestors = HashMap::new();
        for (target, new) in &new {
            let same_number = || old.iter().find(|(other, _)| other.sm == target.sm);
            let Some((_, old)) = old.get_key_value(target).or_else(same_number) else { continue };
            let pairing = identity::pair([old, new]);
            let mut of_code = HashMap::new();
            for [before, after] in pairing.pairs {
                let candidates = pairing.rivals.get(&after).cloned().unwrap_or(vec![before]);
                let candidates: Vec<_> = candidates.into_iter().map(|at| key(old[at])).collect();
                of_code
                    .insert((stable_name(&new[after].name), new[after].digest), candidates.clone());
                ancestors.insert(key(new[after]), candidates);
            }
            // One more copy of the same code, as each file that uses a template has, is nothing new.
            for &added in &pairing.unpaired[1] {
                let code = (stable_name(&new[added].name), new[added].digest);
                if let Some(candidates) = of_code.get(&code) {
                    ancestors.insert(key(new[added]), candidates.clone());
                }
            }
        }
        ancestors
    }

    /// The findings about a whole library, or about a kernel's name alone. Each old one covers one new one,
    /// that of its own member first.
    fn compare_files(&self, findings: &mut [Finding]) {
        let key = |finding: &Finding| {
            let sm = finding.arch.map(|arch| arch.sm);
            (finding.code, sm, stable_name(&finding.function).into_owned())
        };
        let mut unused = HashMap::<_, Vec<&Finding>>::new();
        for finding in self.findings.iter().filter(|finding| function_of(finding).is_none()) {
            unused.entry(key(finding)).or_default().push(finding);
        }
        for needs_same_member in [true, false] {
            for finding in findings.iter_mut() {
                if function_of(finding).is_some() || finding.baseline_amount.is_some() {
                    continue;
                }
                let Some(old) = unused.get_mut(&key(finding)) else { continue };
                let fits = |old: &&Finding| !needs_same_member || old.member == finding.member;
                if let Some(position) = old.iter().position(fits) {
                    finding.baseline_amount = Some(old.swap_remove(position).amount);
                }
            }
        }
    }
}

/// Keeps the identities that a later comparison needs: those with findings, and their namesakes.
pub(super) fn keep_needed(identities: &mut Vec<Identity>, findings: &[Finding]) {
    let about_functions = findings.iter().filter(|finding| function_of(finding).is_some());
    let names: HashSet<_> = about_functions.map(|finding| stable_name(&finding.function)).collect();
    identities.retain(|identity| names.contains(&stable_name(&identity.name)));
}

fn function_of(finding: &Finding) -> Option<FunctionKey> {
    finding.image.zip(finding.index)
}

/// Positions in `findings`, the largest amount first.
fn by_function(findings: &[Finding]) -> HashMap<(FunctionKey, Kind), Vec<usize>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for (position, finding) in findings.iter().enumerate() {
        if let Some(function) = function_of(finding) {
            let kind = (finding.code, finding.basis, finding.pattern.clone());
            groups.entry((function, kind)).or_default().push(position);
        }
    }
    for positions in groups.values_mut() {
        positions.sort_by_key(|&position| Reverse(findings[position].amount));
    }
    groups
}

fn by_target(identities: &[Identity]) -> BTreeMap<Target, Vec<&Identity>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for identity in identities {
        groups.entry(identity.arch).or_default().push(identity);
    }
    groups
}

fn sized_by_findings(mut identities: Vec<Identity>, findings: &[Finding]) -> Vec<Identity> {
    let mut amounts = HashMap::<_, u64>::new();
    for finding in findings {
        let sum = amounts.entry(function_of(finding)).or_default();
        *sum = sum.saturating_add(finding.amount);
    }
    for identity in &mut identities {
        identity.size = amounts.get(&Some((identity.image, identity.index))).copied().unwrap_or(0);
    }
    identities
}

#[cfg(test)]
mod tests {
    use cubinscope_api::Severity;

    use super::*;

    /// Each function is a mangled name, a digest, a size and the bytes that it spills.
    fn build(functions: &[(&str, u64, u64, u64)]) -> CheckReport {
        let mut report = CheckReport::default();
        for (image, &(name, digest, size, amount)) in functions.iter().enumerate() {
            let digest = Some(digest);
            let identity =
                Identity { image, name: name.into(), digest, size, ..Identity::default() };
            report.identities.push(identity);
            if amount > 0 {
                report.findings.push(Finding {
                    function: name.to_owned(),
                    image: Some(image),
                    index: Some(0),
                    amount,
                    ..Finding::new(
                        FindingCode::Spill,
                        Severity::Major,
                        String::new(),
                        String::new(),
                    )
                });
            }
        }
        report
    }

    fn covered(old: CheckReport, mut new: CheckReport) -> Vec<bool> {
        Baseline::from(old).compare(&mut new.findings, &new.identities);
        new.findings.iter().map(Finding::is_in_baseline).collect()
    }

    #[test]
    fn only_what_is_new_or_worse_is_uncovered() {
        let old = build(&[("a", 1, 9, 100), ("b", 2, 9, 100), ("c", 3, 9, 100)]);
        let new = build(&[("a", 4, 9, 96), ("b", 5, 9, 100), ("c", 6, 9, 104), ("d", 7, 9, 4)]);
        assert_eq!(covered(old, new), [true, true, false, false]);
    }

    #[test]
    fn the_hashes_and_versions_in_names_do_not_count() {
        for (old, new) in [
            (
                "_ZN36_GLOBAL__N__6876cc17_4_a_cu_6876cc171kEv",
                "_ZN36_GLOBAL__N__0588b1b8_4_a_cu_0588b1b81kEv",
            ),
            ("_ZN3cub17CUB_200400_800_NS1kEv", "_ZN3cub21CUB_200800_800_900_NS1kEv"),
        ] {
            assert_eq!(covered(build(&[(old, 1, 9, 8)]), build(&[(new, 2, 9, 8)])), [true]);
        }
    }

    #[test]
    fn a_namesake_does_not_cover_but_a_copy_does() {
        let old = || build(&[("k", 1, 900, 1000)]);
        assert_eq!(
            covered(old(), build(&[("k", 2, 400, 352), ("k", 1, 900, 1000)])),
            [false, true]
        );
        assert_eq!(
            covered(old(), build(&[("k", 1, 900, 1000), ("k", 1, 900, 1000)])),
            [true, true]
        );
    }

    #[test]
    fn a_guessed_pair_does_not_cover() {
        let old = || build(&[("k", 1, 100, 0), ("k", 2, 900, 1000)]);
        assert_eq!(covered(old(), build(&[("k", 3, 400, 352)])), [false]);
        assert_eq!(covered(old(), build(&[("k", 3, 880, 352)])), [true]);
    }

    #[test]
    fn a_prediction_is_no_match_for_a_measurement() {
        let [mut old, mut new] = [1, 2].map(|digest| build(&[("k", digest, 9, 8)]));
        (old.findings[0].basis, new.findings[0].basis) = (Basis::Predicted, Basis::Measured);
        assert_eq!(covered(old, new), [false]);
    }
}
