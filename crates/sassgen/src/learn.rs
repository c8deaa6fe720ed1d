//! Learns one form from nvdisasm's answers: fuzz, repair, and stop after a clean streak.
//!
//! The text of a word is a row of parts, each a function of a few bits and of tests such as "this
//! register is RZ". [`fit`] finds the fields, [`opcode`] and [`operands`] cut the text into parts,
//! [`support`] finds what each part depends on, and [`illegal`] what nvdisasm refuses.

mod evidence;
mod fit;
mod fuzz;
mod illegal;
mod model;
mod opcode;
mod operands;
mod part;
mod probe;
mod roles;
mod space;
mod support;
mod write;

use cubinscope_sass::Encoding;
use cubinscope_sass::table::{Form, Header, Input, Place};
use fastrand::Rng;

use self::evidence::{Evidence, Example, Verdict};
use self::fuzz::Fuzzer;
use self::model::Model;
pub use self::roles::RoleLearner;
use crate::oracle::Answer;
use crate::store::{FormText, Learned};
use crate::word::free_bits;

/// Random words mixed into a round that has questions of its own.
const SIDE_FUZZ: usize = 48;
/// The rules of an alias have corners that few words reach.
const STREAK_WITH_ALIAS: usize = 12_000;
/// A form that gains nothing for this long is as good as it gets.
const MAX_IDLE_ROUNDS: usize = 5;
/// An inherited form may accept one illegal word in this many.
const TOLERATED_ILLEGAL: usize = 150;

/// Learns the form of one header.
pub struct Learner {
    pub header: Header,
    sm: u32,
    evidence: Evidence,
    model: Model,
    rng: Rng,
    /// The forms of older architectures that nothing has refuted yet.
    inherited: Vec<(FormText, Form)>,
    own: Option<(FormText, Form)>,
    /// How many examples and illegal words have been compared with the form.
    checked: (usize, usize),
    /// Whether the model has asked questions that it has not seen the answers to.
    is_inquiring: bool,
    /// Legal words in a row that the form got right, and how many it must.
    streak: usize,
    required_streak: usize,
    /// Rounds in a row that neither changed a faulty form nor added to a streak that was still wanted.
    idle_rounds: usize,
}

impl Learner {
    pub fn new(sm: u32, header: Header, inherited: Vec<FormText>, required_streak: usize) -> Self {
        Self {
            header,
            sm,
            evidence: Evidence::default(),
            model: Model::default(),
            rng: Rng::with_seed(header.key as u64),
            inherited: inherited.into_iter().filter_map(compiled).collect(),
            own: None,
            checked: (0, 0),
            is_inquiring: true,
            streak: 0,
            required_streak,
            idle_rounds: 0,
        }
    }

    pub fn hear(&mut self, word: u128, answer: &Answer) {
        self.evidence.add(self.sm, word, answer);
    }

    /// The words to ask next. None once the form has had its clean streak, or has stopped improving.
    pub fn questions(&mut self) -> Vec<u128> {
        let checked = std::mem::replace(
            &mut self.checked,
            (self.evidence.examples.len(), self.evidence.illegal.len()),
        );
        let (examples, illegal) =
            (&self.evidence.examples[checked.0..], &self.evidence.illegal[checked.1..]);
        let is_exact =
            |form: &Form| examples.iter().all(|example| example.verdict(form) == Verdict::Exact);
        let accepted = |form: &Form, words: &[u128]| {
            words.iter().filter(|&&word| form.select(word).is_some()).count()
        };

        let tolerated = 1 + self.evidence.examples.len() / TOLERATED_ILLEGAL;
        self.inherited.retain(|(_, form)| {
            is_exact(form) && accepted(form, &self.evidence.illegal) <= tolerated
        });
        let is_clean = self.form().is_some_and(|(_, form)| is_exact(form));
        let is_lax = self.own.as_ref().is_some_and(|(_, form)| accepted(form, illegal) > 0);
        if self.form().is_some_and(|(_, form)| has_alias(form)) {
            self.required_streak = STREAK_WITH_ALIAS;
        }
        let was_wanting = self.streak < self.required_streak;
        self.streak = if is_clean { self.streak + examples.len() } else { 0 };

        let before = self.own.as_ref().map(|(text, _)| text.clone());
        let mut questions = Vec::new();
        if self.inherited.is_empty() && (self.is_inquiring || !is_clean || is_lax) {
            questions = self.repair();
        }
        let is_changed = before.as_ref() != self.own.as_ref().map(|(text, _)| text);
        let has_gained = if is_clean { was_wanting } else { is_changed || before.is_none() };
        self.idle_rounds = if has_gained { 0 } else { self.idle_rounds + 1 };
        if self.idle_rounds > MAX_IDLE_ROUNDS {
            return Vec::new();
        }
        let missing = self.required_streak.saturating_sub(self.streak);
        // Batches grow with the streak, so that little is wasted on a form that is still changing.
        let batch = (missing + missing / 2 + SIDE_FUZZ).min(4 * SIDE_FUZZ + 6 * self.streak);
        let count = if missing == 0 {
            0
        } else if questions.is_empty() || is_clean {
            batch
        } else {
            SIDE_FUZZ
        };
        questions.extend(self.fuzz(count));
        questions
    }

    /// The form, unless it gives wrong text for a word that was asked; then that word's text.
    pub fn finish(self) -> Result<Learned, String> {
        let examples = &self.evidence.examples;
        let (text, form) = self.form().ok_or_else(|| examples[0].text.to_string())?;
        let with =
            |verdict| examples.iter().filter(move |example| example.verdict(form) == verdict);
        if let Some(wrong) = with(Verdict::Wrong).next() {
            return Err(format!("{}\n{text}", sample(wrong)));
        }
        // Toolkits disagree on how NaNs are spelled, and architectures share samples.
        let mut portable = with(Verdict::Exact)
            .filter(|example| !example.text.contains("QNAN") && !example.text.contains("SNAN"));
        let samples =
            [portable.next(), portable.next_back()].into_iter().flatten().map(sample).collect();
        Ok(Learned { header: self.header, text: text.clone(), samples })
    }

    /// A legal word that the form does not get right.
    pub fn fault(&self) -> Option<String> {
        let is_faulty = |example: &&Example| {
            self.form().is_none_or(|(_, form)| example.verdict(form) != Verdict::Exact)
        };
        self.evidence.examples.iter().find(is_faulty).map(sample)
    }

    fn form(&self) -> Option<&(FormText, Form)> {
        self.inherited.first().or(self.own.as_ref())
    }

    fn repair(&mut self) -> Vec<u128> {
        let (text, mut questions) = self.model.infer(
            &self.evidence,
            free_bits(Encoding::of(self.sm), self.header),
            self.streak > 0,
        );
        self.own = text.and_then(compiled);
        if let Some((_, form)) = &self.own {
            let faults = self
                .evidence
                .examples
                .iter()
                .filter(|example| example.verdict(form) != Verdict::Exact);
            let tidied = faults.map(|example| self.model.tidy(example.word()));
            questions.extend(tidied.filter(|&word| !self.evidence.was_asked(word)).take(SIDE_FUZZ));
        }
        self.is_inquiring = !questions.is_empty();
        questions
    }

    fn fuzz(&mut self, count: usize) -> Vec<u128> {
        let form = self.inherited.first().or(self.own.as_ref()).map(|(_, form)| form);
        let fuzzer = Fuzzer::new(form, free_bits(Encoding::of(self.sm), self.header));
        let words = (0..count).map(|_| fuzzer.word(&mut self.rng, &self.evidence.examples));
        let words = words.chain(fuzzer.powers(&self.evidence.examples));
        words.filter(|&word| !self.evidence.was_asked(word)).collect()
    }
}

/// Whether some values of an immediate give the instruction another name, as with `IMAD.SHL`.
fn has_alias(form: &Form) -> bool {
    let opcodes = form.parts().filter(|(place, _)| *place == Place::Opcode);
    opcodes
        .flat_map(|(_, choice)| choice.inputs())
        .any(|input| matches!(input, Input::PowerOfTwo(_)))
}

fn compiled(text: FormText) -> Option<(FormText, Form)> {
    let form = text.compile().ok()?;
    Some((text, form))
}

fn sample(example: &Example) -> String {
    format!("{:032x} {:x} {}", example.word(), example.offset, example.text)
}
