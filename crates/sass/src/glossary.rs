//! What instructions mean, in words.
//!
//! The texts are in `glossary/*.txt`, one entry to a line. They rest on the instruction tables of
//! NVIDIA's "CUDA Binary Utilities" and on what ptxas makes of the PTX in `tests/corpus`.

mod constants;
mod truth_table;

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::{Instruction, Mnemonic, TokenKind};

pub use constants::{driver_constant, driver_offset};
pub use truth_table::formula;

/// The term for the `c` of a constant operand.
pub const CONSTANT_TERM: &str = "c";

/// One or two sentences on what a mnemonic does.
pub fn meaning(mnemonic: Mnemonic) -> Option<&'static str> {
    static ENTRIES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        entries(include_str!("glossary/mnemonics.txt"))
            .map(|(_, name, text)| (name, text))
            .collect()
    });
    ENTRIES.get(mnemonic.name()).copied()
}

/// The guard, formula, modifiers and names of an instruction that can be explained, each with its meaning.
pub fn terms(instruction: &Instruction) -> Vec<(String, String)> {
    let Some(mnemonic) = instruction.mnemonic() else { return Vec::new() };
    let mut terms = Vec::new();
    if let Some(guard) = instruction.guard() {
        let (sign, value) = if guard.negated { ("!", "false") } else { ("", "true") };
        let meaning = if instruction.never_runs() {
            "Never runs. The compiler puts it here only to let time pass.".to_owned()
        } else {
            format!("Runs only in the threads where {} is {value}.", guard.register)
        };
        terms.push((format!("@{sign}{}", guard.register), meaning));
    }
    if let Some(formula) = formula(instruction) {
        terms.push(("Computes".to_owned(), format!("`{formula}`")));
    }
    let mut previous = String::new();
    instruction.tokens(|kind, text| {
        let meaning = match kind {
            TokenKind::Modifier => modifier(mnemonic, &previous, text),
            TokenKind::Name | TokenKind::Register(_) => operand_name(text),
            _ => None,
        };
        if let Some(meaning) = meaning
            && terms.iter().all(|term| term.0 != text)
        {
            terms.push((text.to_owned(), meaning.to_owned()));
        }
        text.clone_into(&mut previous);
    });
    terms
}

/// Explains a modifier of a mnemonic or of one of its operands. The one before it can change its meaning.
fn modifier(mnemonic: Mnemonic, previous: &str, modifier: &str) -> Option<&'static str> {
    static ENTRIES: LazyLock<HashMap<(&str, &str), &str>> = LazyLock::new(|| {
        let entries = entries(include_str!("glossary/modifiers.txt"));
        let each = entries.flat_map(|(owners, name, text)| {
            owners.split_whitespace().map(move |owner| ((owner, name), text))
        });
        each.collect()
    });
    let pair = [previous, modifier].concat();
    let names = [pair.as_str(), modifier].map(|name| name.trim_start_matches('.'));
    // A uniform instruction has the modifiers of its per-thread twin.
    let twin = mnemonic.name().strip_prefix('U').unwrap_or(mnemonic.name());
    let owners = [mnemonic.name(), twin, "*"];
    let mut keys = names.into_iter().flat_map(|name| owners.map(|owner| (owner, name)));
    keys.find_map(|key| ENTRIES.get(&key).copied())
}

/// Explains a name among the operands: a special register such as `SR_TID.X`, `RZ` or `desc`.
fn operand_name(name: &str) -> Option<&'static str> {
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
                assert!(owner == "*" || Mnemonic::parse(owner).is_some(), "{owner}");
                assert!(seen.insert((owner, name)), "{owner}.{name} stands twice");
            }
        }
    }

    #[test]
    fn a_modifier_means_what_its_mnemonic_makes_of_it() {
        let text = |opcode: &str| {
            let parts: Vec<_> = opcode.split('.').collect();
            let [.., previous, last] = parts[..] else { panic!("{opcode} has no modifier") };
            modifier(
                Mnemonic::parse(parts[0]).unwrap(),
                &format!(".{previous}"),
                &format!(".{last}"),
            )
        };
        let says = |opcode, words| text(opcode).unwrap().contains(words);
        assert!(says("IMAD.HI", "product") && says("SHF.HI", "shifted"));
        assert_eq!(text("USHF.HI"), text("SHF.HI"));
        assert_eq!(text("FADD.FTZ"), text("F2I.FTZ"));
        assert_eq!(text("FADD.HI"), None);
        assert!(says("ATOMS.INC", "wraps") && !says("ATOMS.POPC.INC", "wraps"));
        assert!(says("MUFU.SIN", "turns") && says("MUFU.COS", "turns"));
        assert!(says("LDG.E.STRONG.SYS", "The scope is") && says("MEMBAR.SC.SYS", "The scope is"));
        assert!(says("LDG.E.SYS", "no scope") && says("LDG.E.CONSTANT.SYS", "no scope"));
        assert!(says("FSETP.NE", "NaN") && !says("ISETP.NE", "NaN") && !says("UISETP.NE", "NaN"));
        assert!(says("HMMA.16816.F32", "accumulator") && says("HMMA.16816.F32.BF16", "A and B"));
        assert!(says("LDTM.SPARSIFY", "two of"));
    }

    #[test]
    fn only_mnemonics_that_nvdisasm_itself_cannot_name_lack_a_meaning() {
        for &mnemonic in Mnemonic::ALL {
            assert_eq!(
                meaning(mnemonic).is_none(),
                mnemonic.name().starts_with("__"),
                "{mnemonic}"
            );
        }
    }

    #[test]
    fn special_registers_have_their_cuda_names() {
        assert!(operand_name("SR_CTAID.Y").unwrap().starts_with("blockIdx.y"));
        assert_eq!(operand_name("SR_NONE"), None);
    }
}
