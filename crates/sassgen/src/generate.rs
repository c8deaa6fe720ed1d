//! Learns every form of one architecture. All forms ask their questions together, as nvdisasm is slow to start.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use cubinscope_sass::table::Header;
use cubinscope_sass::{Control, Encoding};

use crate::learn::Learner;
use crate::oracle::Oracle;
use crate::store::{Learned, Store};
use crate::sweep;
use crate::word::neutral;

/// How many legal words in a row a form must get right: if compiled code uses it, and if not.
const STREAK_IF_USED: usize = 1500;
const STREAK_IF_UNUSED: usize = 350;
const MAX_ROUNDS: usize = 36;
const SEEDS_PER_KEY: usize = 120;

/// The forms of an architecture, learned from `code` that was compiled for it and from a sweep of all keys.
pub fn generate(
    oracle: &mut Oracle,
    store: &Store,
    sm: u32,
    code: &[u128],
    only: &[usize],
) -> Result<Vec<Learned>> {
    let encoding = oracle.encoding;
    let seeds = varied(encoding, code);
    let used: BTreeSet<usize> = seeds.iter().map(|&word| encoding.key(word)).collect();
    let mut inherited = store.inherited_forms(sm);
    let mut active: Vec<(Learner, Vec<u128>)> = Vec::new();
    for (header, words) in sweep::find_forms(oracle, &[seeds, store.inherited_words(sm)].concat())?
    {
        if only.is_empty() || only.contains(&header.key) {
            let streak = if header.keys().any(|key| used.contains(&key)) {
                STREAK_IF_USED
            } else {
                STREAK_IF_UNUSED
            };
            active.push((
                Learner::new(sm, header, inherited.remove(&header).unwrap_or_default(), streak),
                words,
            ));
        }
    }

    let mut finished = Vec::new();
    for round in 1..=MAX_ROUNDS {
        let words: Vec<u128> =
            active.iter().flat_map(|(_, questions)| questions.iter().copied()).collect();
        eprintln!("sm_{sm} round {round}: {} forms ask about {} words", active.len(), words.len());
        let mut answers = oracle.ask(&words)?.into_iter();
        for (learner, questions) in &mut active {
            questions
                .iter()
                .zip(&mut answers)
                .for_each(|(&word, answer)| learner.hear(word, &answer));
            *questions = learner.questions();
        }
        let is_fatal =
            |(learner, _): &mut (Learner, _)| learner.header.keys().any(|key| oracle.stops_at(key));
        for (learner, _) in active.extract_if(.., is_fatal) {
            eprintln!("  form {} is left out: some of its words stop nvdisasm", learner.header);
        }
        let is_last = round == MAX_ROUNDS;
        for (learner, questions) in
            active.extract_if(.., |(_, questions)| questions.is_empty() || is_last)
        {
            finished.extend(conclude(learner, questions.is_empty()));
        }
        if active.is_empty() {
            break;
        }
    }
    Ok(finished)
}

/// Reports what is left wanting in a form, and leaves the form out if it gives wrong text.
fn conclude(learner: Learner, is_settled: bool) -> Option<Learned> {
    let (header, fault): (Header, _) = (learner.header, learner.fault());
    let form = learner
        .finish()
        .inspect_err(|sample| eprintln!("  form {header} is left out: {sample}"))
        .ok()?;
    match fault {
        Some(sample) => eprintln!("  form {header} does not cover {sample}"),
        None if !is_settled => {
            eprintln!("  form {header} had no clean streak: {}", form.samples[0])
        }
        None => {}
    }
    Some(form)
}

/// A bounded number of words of each key, as unlike each other as possible.
pub fn varied(encoding: Encoding, code: &[u128]) -> Vec<u128> {
    // Where the guard, the registers and the immediates usually lie.
    let operands: u128 = if encoding == Encoding::Wide {
        0xff_ffff_ffff_ffff_f000 | 0x1f << Control::START | 0xf << 122
    } else {
        (1 << 39) - 1
    };
    let mut by_key = BTreeMap::<usize, BTreeMap<u128, Vec<u128>>>::new();
    for word in code.iter().map(|&word| neutral(word)).collect::<BTreeSet<_>>() {
        by_key
            .entry(encoding.key(word))
            .or_default()
            .entry(word & !operands)
            .or_default()
            .push(word);
    }
    let spread = |kinds: BTreeMap<u128, Vec<u128>>| {
        let (each, stride) =
            ((SEEDS_PER_KEY / kinds.len()).max(1), kinds.len().div_ceil(SEEDS_PER_KEY));
        let kinds = kinds.into_values().step_by(stride);
        kinds.flat_map(move |words| {
            words.iter().copied().step_by(words.len().div_ceil(each)).collect::<Vec<_>>()
        })
    };
    by_key.into_values().flat_map(spread).collect()
}
