//! Asks nvdisasm what words mean, in batches, and remembers its answers on disk.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use cubinscope_sass::Encoding;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::journal;

/// nvdisasm's memory grows with its input.
const BATCH: usize = 150_000;
const AMBIGUOUS: &str = "More than one pattern";

/// What nvdisasm made of a word.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// It printed this text for the word at this offset. The text may be flawed.
    Printed { offset: u32, text: Rc<str> },
    /// It knows the opcode, but not with these bits.
    Refused,
    /// It knows no such opcode.
    Unrecognized,
    /// It stopped without naming the word.
    Fatal,
}

impl Answer {
    /// The offset and text of a legal word.
    pub fn legal(&self) -> Option<(u32, &Rc<str>)> {
        match self {
            Self::Printed { offset, text } if flaws(text) == 0 => Some((*offset, text)),
            _ => None,
        }
    }
}

/// How many fields nvdisasm marked as holding no valid value.
pub fn flaws(text: &str) -> usize {
    text.matches("INVALID").count() + text.matches("???").count()
}

/// nvdisasm, set to one architecture.
pub struct Oracle {
    pub sm: u32,
    pub encoding: Encoding,
    program: PathBuf,
    target: String,
    input: PathBuf,
    answers: FxHashMap<u128, Answer>,
    /// Finding a fatal word takes many runs, so no other word of its key is asked.
    fatal_keys: FxHashSet<usize>,
    journal: File,
}

impl Oracle {
    /// Opens the answers kept in `cache`, so that an interrupted run resumes.
    pub fn open(program: &Path, sm: u32, cache: &Path) -> Result<Self> {
        let (journal, answers) =
            journal::open(&cache.join(format!("sm_{sm}.answers")), read_answer)?;
        let fatal = answers.iter().filter(|(_, answer)| **answer == Answer::Fatal);
        let fatal_keys = fatal.map(|(&word, _)| Encoding::of(sm).key(word)).collect();
        Ok(Self {
            sm,
            encoding: Encoding::of(sm),
            program: program.into(),
            // The `a` target of an architecture has all of its instructions.
            target: format!("SM{sm}{}", if sm >= 90 { "a" } else { "" }),
            input: cache.join(format!("sm_{sm}.bin")),
            answers,
            fatal_keys,
            journal,
        })
    }

    /// Whether some word with this key stops nvdisasm. Nothing can be learned about such a key.
    pub fn stops_at(&self, key: usize) -> bool {
        self.fatal_keys.contains(&key)
    }

    /// The answer for each word, in order.
    pub fn ask(&mut self, words: &[u128]) -> Result<Vec<Answer>> {
        let mut seen = FxHashSet::default();
        let mut fresh = words.to_vec();
        fresh.retain(|word| !self.answers.contains_key(word) && seen.insert(*word));
        for batch in fresh.chunks(BATCH) {
            self.classify(batch.to_vec())?;
            let lines: String =
                batch.iter().map(|word| journal_line(*word, &self.answers[word])).collect();
            self.journal.write_all(lines.as_bytes())?;
        }
        Ok(words.iter().map(|word| self.answers[word].clone()).collect())
    }

    /// nvdisasm prints nothing while any word is illegal, but it names all such words in one run.
    fn classify(&mut self, mut words: Vec<u128>) -> Result<()> {
        // An instruction that starts with 63 zero bits stops the run too.
        let is_fatal = |word: &mut u128| {
            (*word as u64) << 1 == 0 || self.fatal_keys.contains(&self.encoding.key(*word))
        };
        for word in words.extract_if(.., is_fatal) {
            self.answers.insert(word, Answer::Unrecognized);
        }
        while !words.is_empty() {
            fs::write(&self.input, self.encoding.write(&words))?;
            let output = Command::new(&self.program)
                .args(["-b", &self.target, "-ndf", "-novliw"])
                .arg(&self.input)
                .output()
                .with_context(|| format!("cannot run {}", self.program.display()))?;
            if output.status.success() {
                self.read_listing(&words, &String::from_utf8_lossy(&output.stdout));
                return Ok(());
            }
            let errors = String::from_utf8_lossy(&output.stderr);
            let before = words.len();
            self.read_errors(&words, &errors);
            words.retain(|word| !self.answers.contains_key(word));
            if words.len() == before {
                return self.bisect(words, &errors);
            }
        }
        Ok(())
    }

    /// Some words stop the run without naming their address.
    fn bisect(&mut self, mut words: Vec<u128>, errors: &str) -> Result<()> {
        if errors.contains("is not defined for option") {
            bail!("{} cannot read {}: {errors}", self.program.display(), self.target);
        }
        if let [word] = words[..] {
            let is_ambiguous = errors.contains(AMBIGUOUS);
            self.answers.insert(word, if is_ambiguous { Answer::Fatal } else { Answer::Refused });
            if is_ambiguous {
                self.fatal_keys.insert(self.encoding.key(word));
            }
            return Ok(());
        }
        let second_half = words.split_off(words.len() / 2);
        self.classify(words)?;
        self.classify(second_half)
    }

    fn read_errors(&mut self, words: &[u128], errors: &str) {
        for line in errors.lines().filter(|line| !line.contains(AMBIGUOUS)) {
            let address = line
                .rsplit_once("at address 0x")
                .and_then(|(_, hex)| usize::from_str_radix(hex.trim(), 16).ok());
            if let Some(&word) = address.and_then(|address| words.get(self.encoding.count(address)))
            {
                let answer = if line.contains("Unrecognized") {
                    Answer::Unrecognized
                } else {
                    Answer::Refused
                };
                self.answers.entry(word).or_insert(answer);
            }
        }
    }

    fn read_listing(&mut self, words: &[u128], listing: &str) {
        for (offset, text) in listing.lines().filter_map(read_listing_line) {
            if let Some(&word) = words.get(self.encoding.count(offset as usize)) {
                self.answers.insert(word, Answer::Printed { offset, text: text.into() });
            }
        }
        // A few illegal words get neither a line nor an error.
        for &word in words {
            self.answers.entry(word).or_insert(Answer::Refused);
        }
    }
}

/// The offset and text of a line such as `/*0010*/  MOV R1, R2 ;`.
fn read_listing_line(line: &str) -> Option<(u32, String)> {
    let (offset, text) = line.trim_start().strip_prefix("/*")?.split_once("*/")?;
    // nvdisasm 12.9 appends scheduling notes such as `?PM1`, which 13 leaves out.
    let is_note = |word: &&str| word.starts_with(['?', '&']) && !word.starts_with("???");
    let words: Vec<_> = text
        .trim_end()
        .trim_end_matches(';')
        .split_ascii_whitespace()
        .filter(|w| !is_note(w))
        .collect();
    let mut text = words.join(" ");
    // A few opcodes run into their first operand, as in `CCTL.QRY1[R2]`.
    let opcode = usize::from(text.starts_with('@'));
    if words.get(opcode)?.contains('[') {
        text = text.replacen('[', " [", 1);
    }
    Some((u32::from_str_radix(offset, 16).ok()?, text))
}

fn journal_line(word: u128, answer: &Answer) -> String {
    match answer {
        Answer::Printed { offset, text } => format!("{word:x} {offset:x} {text}\n"),
        Answer::Refused => format!("{word:x} refused\n"),
        Answer::Fatal => format!("{word:x} fatal\n"),
        Answer::Unrecognized => format!("{word:x} unrecognized\n"),
    }
}

fn read_answer(text: &str) -> Option<Answer> {
    Some(match text.split_once(' ') {
        Some((offset, text)) => {
            Answer::Printed { offset: u32::from_str_radix(offset, 16).ok()?, text: text.into() }
        }
        None if text == "refused" => Answer::Refused,
        None if text == "fatal" => Answer::Fatal,
        None => Answer::Unrecognized,
    })
}
