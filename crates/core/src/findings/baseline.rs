//! Tells what is new or worse from what an earlier build had too.

use std::collections::HashMap;

use cubinscope_api::{Finding, FindingCode, Target};

/// The findings of an earlier build.
pub struct Baseline {
    amounts: HashMap<Key, u64>,
}

/// Lines move and files are renamed, so neither is part of it.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    code: FindingCode,
    arch: Option<Target>,
    function: String,
}

impl Baseline {
    pub fn new<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        let mut amounts = HashMap::new();
        for finding in findings {
            let amount = amounts.entry(Key::of(finding)).or_insert(0);
            *amount = finding.amount.max(*amount);
        }
        Self { amounts }
    }

    /// The amount that the earlier build had of this finding, if it had it at all.
    pub fn amount(&self, finding: &Finding) -> Option<u64> {
        self.amounts.get(&Key::of(finding)).copied()
    }

    /// Whether the earlier build had this finding, and at least as much of it.
    pub fn covers(&self, finding: &Finding) -> bool {
        self.amount(finding).is_some_and(|before| finding.amount <= before)
    }
}

impl Key {
    fn of(finding: &Finding) -> Self {
        Self { code: finding.code, arch: finding.arch, function: stable(&finding.demangled) }
    }
}

/// nvcc puts file-local functions in a namespace whose name changes with the file's path and text.
fn stable(demangled: &str) -> String {
    let mut parts = demangled.split("_INTERNAL_");
    let start = parts.next().unwrap_or_default();
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    std::iter::once(start).chain(parts.map(|part| part.trim_start_matches(is_in_name))).collect()
}

#[cfg(test)]
mod tests {
    use cubinscope_api::Severity;

    use super::*;

    fn spill(mangled: &str, amount: u64) -> Finding {
        let blank = Finding::new(FindingCode::Spill, Severity::Major, String::new(), String::new());
        Finding { demangled: crate::demangle(mangled), amount, ..blank }
    }

    #[test]
    fn only_what_is_new_or_worse_is_uncovered() {
        let baseline = Baseline::new(&[spill("_Z1av", 100)]);
        let findings =
            [spill("_Z1av", 96), spill("_Z1av", 100), spill("_Z1av", 104), spill("_Z1bv", 4)];
        assert_eq!(findings.map(|finding| baseline.covers(&finding)), [true, true, false, false]);
    }

    #[test]
    fn the_hashes_in_file_local_names_do_not_count() {
        for pattern in
            ["_ZN36_GLOBAL__N__HASH_4_a_cu_HASH1kEv", "_ZN34_INTERNAL_HASH_4_a_cu_HASH1kEv"]
        {
            let [old, new] =
                ["6876cc17", "0588b1b8"].map(|hash| spill(&pattern.replace("HASH", hash), 8));
            assert!(Baseline::new([&old]).covers(&new), "{}", new.demangled);
        }
    }
}
