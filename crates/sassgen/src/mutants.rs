//! Measures the tables on words that no compiler wrote: real ones with a few bits flipped.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Result, ensure};
use cubinscope_sass::table::{Form, Site};
use fastrand::Rng;

use crate::oracle::Oracle;
use crate::word::{all_bits, mutate, neutral};

/// How the tables did on the words that nvdisasm accepts, and on those that it refuses.
#[derive(Default)]
pub struct Tally {
    pub exact: usize,
    pub unknown: usize,
    pub wrong: usize,
    pub illegal: usize,
    /// Illegal words that we decode, leaving out those whose only fault is in their scheduling bits.
    pub illegal_decoded: usize,
}

/// Compares mutants of `code` until nvdisasm has accepted `count` of them. `forms` is indexed by key.
pub fn measure(
    oracle: &mut Oracle,
    forms: &[Option<Rc<Form>>],
    code: &[u128],
    count: usize,
    seed: u64,
) -> Result<Tally> {
    ensure!(!code.is_empty(), "there is no code to mutate");
    let encoding = oracle.encoding;
    let mut by_key = BTreeMap::<_, Vec<_>>::new();
    for &word in code.iter() {
        by_key.entry(encoding.key(word)).or_default().push(word);
    }
    let by_key: Vec<_> = by_key.into_values().collect();

    let mut rng = Rng::with_seed(seed);
    let mut tally = Tally::default();
    while let missing @ 1.. = count.saturating_sub(tally.exact + tally.unknown + tally.wrong) {
        let mutant = |_| {
            // Half are drawn by opcode, so that rare instructions weigh as much as common ones.
            let parents = if rng.bool() { code } else { &by_key[rng.usize(..by_key.len())] };
            let parent = parents[rng.usize(..parents.len())];
            mutate(&mut rng, parent, all_bits(encoding))
        };
        let words: Vec<u128> = (0..missing * 3 / 2 + 100).map(mutant).collect();
        let mut overlooked = Vec::new();
        for (&word, answer) in words.iter().zip(oracle.ask(&words)?) {
            let selection = forms[encoding.key(word)].as_ref().and_then(|form| form.select(word));
            match (answer.legal(), selection) {
                (None, selection) => {
                    tally.illegal += 1;
                    overlooked.extend(selection.map(|_| neutral(word)));
                }
                (Some((_, theirs)), None) => {
                    eprintln!("  unknown {word:032x} {theirs}");
                    tally.unknown += 1;
                }
                (Some((offset, theirs)), Some(selection)) => {
                    let mut ours = String::new();
                    selection.tokens(Site::new(oracle.sm, word, offset), |_, text| ours += text);
                    if ours == **theirs {
                        tally.exact += 1;
                    } else {
                        eprintln!("  wrong {word:032x} {theirs}, not {ours}");
                        tally.wrong += 1;
                    }
                }
            }
        }
        let answers = oracle.ask(&overlooked)?;
        tally.illegal_decoded += answers.iter().filter(|answer| answer.legal().is_none()).count();
    }
    Ok(tally)
}
