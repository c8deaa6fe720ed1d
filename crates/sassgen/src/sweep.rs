//! Finds the forms of an architecture, and a legal word of each, by trying every key.

use std::collections::BTreeMap;

use anyhow::Result;
use cubinscope_sass::Encoding;
use cubinscope_sass::table::Header;
use fastrand::Rng;

use crate::oracle::{Answer, Oracle, flaws};
use crate::word::{each_bit, free_bits, mutate, neutral, noise, splice};

/// Keys that share these bits are one operation with different kinds of operand.
const WIDE_OPERATION: usize = 0x1ff;
const FILLS: usize = 4;
const RETRY_ROUNDS: usize = 5;

/// The legal words found for each form. `known` words, from real code, are tried too.
pub fn find_forms(oracle: &mut Oracle, known: &[u128]) -> Result<BTreeMap<Header, Vec<u128>>> {
    let encoding = oracle.encoding;
    let free = free_bits(encoding, single(0));
    let mut rng = Rng::with_seed(0);
    let fills: [u128; FILLS] = [noise(&mut rng, 1), noise(&mut rng, 2), noise(&mut rng, 3), 0];
    let filled = |key| fills.map(|fill| neutral(encoding.word_of_key(key) | fill & free));
    let first: Vec<u128> = (0..Encoding::KEYS).flat_map(filled).collect();

    let mut keys = vec![Findings::default(); Encoding::KEYS];
    let mut try_words = |keys: &mut [Findings], words: &[u128]| -> Result<Vec<Answer>> {
        let answers = oracle.ask(words)?;
        words
            .iter()
            .zip(&answers)
            .for_each(|(&word, answer)| keys[encoding.key(word)].note(word, answer));
        Ok(answers)
    };
    try_words(&mut keys, known)?;
    let first_answers = try_words(&mut keys, &first)?;
    for round in 0..RETRY_ROUNDS {
        let mut words = Vec::new();
        for key in (0..Encoding::KEYS).filter(|&key| keys[key].legal.is_empty()) {
            words.extend(keys[key].retries(encoding, key, &mut rng));
            if encoding == Encoding::Wide && round % 2 == 1 {
                words.extend(borrowed_from_siblings(&keys, key, free, &mut rng));
            }
        }
        try_words(&mut keys, &words)?;
    }

    let headers = match encoding {
        Encoding::Wide => (0..Encoding::KEYS).map(single).collect(),
        _ => prefixes(&first_answers.chunks(FILLS).map(shapes).collect::<Vec<_>>()),
    };
    let legal_words =
        |header: Header| header.keys().flat_map(|key| keys[key].legal.clone()).collect::<Vec<_>>();
    Ok(headers
        .into_iter()
        .map(|header| (header, legal_words(header)))
        .filter(|(_, words)| !words.is_empty())
        .collect())
}

fn single(key: usize) -> Header {
    Header { key, mask: Header::ALL_FIXED }
}

/// What has been seen of one key.
#[derive(Clone, Default)]
struct Findings {
    legal: Vec<u128>,
    /// The illegal word that came closest, after the number of its flaws.
    closest: Option<(usize, u128)>,
}

impl Findings {
    fn note(&mut self, word: u128, answer: &Answer) {
        let flaws = match answer {
            Answer::Printed { text, .. } => flaws(text),
            Answer::Refused => usize::MAX,
            Answer::Unrecognized | Answer::Fatal => return,
        };
        if flaws == 0 {
            self.legal.push(word);
        } else if self.closest.is_none_or(|(fewest, _)| flaws <= fewest) {
            self.closest = Some((flaws, word));
        }
    }

    /// More words to try for an opcode that exists but has not printed cleanly.
    fn retries(&self, encoding: Encoding, key: usize, rng: &mut Rng) -> Vec<u128> {
        let Some((_, closest)) = self.closest else { return Vec::new() };
        let free = free_bits(encoding, single(key));
        // Most keys of the 64-bit encoding are just modifiers of a form that is already found.
        let count = if encoding == Encoding::Wide { 96 } else { 4 };
        (0..count).map(|attempt| closest ^ noise(rng, 1 + attempt % 4) & free).collect()
    }
}

/// Some opcodes are recognised only with valid format bits, which their other operand kinds share.
fn borrowed_from_siblings(keys: &[Findings], key: usize, free: u128, rng: &mut Rng) -> Vec<u128> {
    let siblings = Header { key: key & WIDE_OPERATION, mask: WIDE_OPERATION }.keys();
    let donors: Vec<u128> =
        siblings.filter_map(|sibling| rng.choice(&keys[sibling].legal).copied()).collect();
    let bare = neutral(Encoding::Wide.word_of_key(key));
    let mut words: Vec<u128> =
        donors.iter().take(3).map(|&donor| splice(bare, donor, free)).collect();
    if let Some(&word) = words.first() {
        words.push(mutate(rng, word, free));
    }
    words
}

/// For each fill of a key: the mnemonic and the kind of each operand, predicates aside.
type Shapes = Vec<Option<String>>;

fn shapes(answers: &[Answer]) -> Shapes {
    let shape = |answer: &Answer| {
        let Answer::Printed { text, .. } = answer else { return None };
        let mut words = text.split(' ').filter(|word| !word.starts_with('@'));
        let mnemonic = words.next()?.split('.').next()?;
        let kinds = words.filter_map(|operand| {
            match operand.trim_start_matches(['-', '+', '~', '|']).chars().next()? {
                kind @ ('R' | 'c') => Some(kind),
                _ => None,
            }
        });
        Some(format!("{mnemonic} {}", kinds.collect::<String>()))
    };
    answers.iter().map(shape).collect()
}

/// In the 64-bit encoding an opcode is a prefix of varying length: groups the keys of equal shape.
fn prefixes(shapes: &[Shapes]) -> Vec<Header> {
    let mut taken = vec![false; Encoding::KEYS];
    let mut headers = Vec::new();
    let printed = |key: usize| shapes[key].iter().any(Option::is_some);
    // Keys that never printed come last, so that they can first join a prefix.
    for key in (0..Encoding::KEYS).filter(|&key| printed(key)).chain(0..Encoding::KEYS) {
        if taken[key] {
            continue;
        }
        let comparisons = |other: usize| {
            shapes[key]
                .iter()
                .zip(&shapes[other])
                .filter_map(|(ours, theirs)| Some(ours.as_ref()? == theirs.as_ref()?))
        };
        let fits = |other: usize| {
            !taken[other]
                && comparisons(other).all(|equal| equal)
                && (!printed(other) || comparisons(other).count() > 0)
        };
        let mut header = single(key);
        for bit in each_bit(Header::ALL_FIXED as u128).map(|bit| bit as usize) {
            let other_half = Header { key: header.key ^ bit, ..header };
            if other_half.keys().all(fits) && other_half.keys().any(printed) {
                header = Header { key: header.key & !bit, mask: header.mask & !bit };
            }
        }
        for key in header.keys() {
            taken[key] = true;
        }
        headers.push(header);
    }
    headers
}
