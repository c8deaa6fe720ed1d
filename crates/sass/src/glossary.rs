//! What instructions mean, in words.
//!
//! The texts are in `glossary/*.txt`, one entry to a line. They rest on the instruction tables of
//! NVIDIA's "CUDA Binary Utilities" and on what ptxas makes of the PTX in `tests/corpus`.

mod constants;
mod truth_table;

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::Mnemonic;

pub use crate::Class;
pub use constants::driver_constant;
pub use truth_table::boolean_expression;

/// What the glossary says about a mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Gives the instruction its colour and its place in the instruction mix.
    pub class: Class,
    /// One or two sentences.
    pub text: &'static str,
}

/// Explains a mnemonic such as `FFMA`.
pub fn mnemonic(name: &str) -> Option<Entry> {
    let mnemonic = Mnemonic::parse(name)?;
    Some(Entry { class: mnemonic.class(), text: meaning(mnemonic)? })
}

/// One or two sentences on what a mnemonic does.
pub fn meaning(mnemonic: Mnemonic) -> Option<&'static str> {
    static ENTRIES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        entries(include_str!("glossary/mnemonics.txt"))
            .map(|(_, name, text)| (name, text))
            .collect()
    });
    ENTRIES.get(mnemonic.name()).copied()
}

/// Explains a modifier of a mnemonic or of one of its operands. The leading dot is optional.
pub fn modifier(mnemonic: &str, modifier: &str) -> Option<&'static str> {
    static ENTRIES: LazyLock<HashMap<(&str, &str), &str>> = LazyLock::new(|| {
        let entries = entries(include_str!("glossary/modifiers.txt"));
        let each = entries.flat_map(|(owners, name, text)| {
            owners.split_whitespace().map(move |owner| ((owner, name), text))
        });
        each.collect()
    });
    let name = modifier.trim_start_matches('.');
    // A uniform instruction has the modifiers of its per-thread twin.
    let twin = mnemonic.strip_prefix('U').unwrap_or(mnemonic);
    [mnemonic, twin, "*"].into_iter().find_map(|owner| ENTRIES.get(&(owner, name)).copied())
}

/// Explains a name among the operands: a special register such as `SR_TID.X`, `RZ` or `desc`.
pub fn operand_name(name: &str) -> Option<&'static str> {
    entries(include_str!("glossary/names.txt")).find(|entry| entry.1 == name).map(|entry| entry.2)
}

/// Reads `NAME NAME: text` lines under `[heading]` lines, as (heading, name, text).
fn entries(data: &'static str) -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let mut heading = "";
    let lines = data.lines().filter(|line| !line.starts_with('#')).filter_map(move |line| {
        if let Some(rest) = line.strip_prefix('[') {
            heading = rest.trim_end_matches(']');
        }
        line.split_once(": ").map(|(names, text)| (heading, names, text))
    });
    lines.flat_map(|(heading, names, text)| names.split(' ').map(move |name| (heading, name, text)))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_mnemonic_is_known_and_stands_once() {
        let mut seen = HashSet::new();
        for (_, name, text) in entries(include_str!("glossary/mnemonics.txt")) {
            assert!(seen.insert(name), "{name} stands twice");
            assert!(Mnemonic::parse(name).is_some(), "{name}");
            assert!(text.ends_with('.') && text.matches(". ").count() < 2, "{name}: {text}");
        }
    }

    #[test]
    fn every_modifier_stands_once_under_known_mnemonics() {
        let mut seen = HashSet::new();
        for (owners, name, _) in entries(include_str!("glossary/modifiers.txt")) {
            for owner in owners.split(' ') {
                assert!(owner == "*" || mnemonic(owner).is_some(), "{owner}");
                assert!(seen.insert((owner, name)), "{owner}.{name} stands twice");
            }
        }
    }

    #[test]
    fn a_modifier_means_what_its_mnemonic_makes_of_it() {
        let text = |mnemonic, name| modifier(mnemonic, name).unwrap();
        assert!(text("IMAD", ".HI").contains("product"));
        assert!(text("SHF", ".HI").contains("shifted"));
        assert_eq!(text("USHF", "HI"), text("SHF", "HI"));
        assert_eq!(text("FADD", "FTZ"), text("F2I", "FTZ"));
        assert_eq!(modifier("FADD", "HI"), None);
    }

    #[test]
    fn special_registers_have_their_cuda_names() {
        assert!(operand_name("SR_CTAID.Y").unwrap().starts_with("blockIdx.y"));
        assert_eq!(operand_name("SR_NONE"), None);
    }
}
