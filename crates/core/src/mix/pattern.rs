//! What `count --match`, `check --require` and the page's filter search for.

use std::fmt;
use std::str::FromStr;

use cubinscope_sass::Class;
use regex_lite::Regex;

use super::OpcodeFacts;

/// Atomics lie in several classes, and are asked for as one.
const ATOMIC: &str = "atomic";

/// A regular expression for the opcode with its modifiers. An alternative of it may name a class
/// instead, as in `tensor|atomic|^MUFU`: no opcode is spelled like one.
#[derive(Clone, Debug)]
pub struct Pattern {
    regex: Regex,
    classes: Vec<Class>,
    takes_atomics: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum BadPattern {
    #[error("the pattern is empty")]
    Empty,
    #[error("this is no regular expression: {0}")]
    Syntax(regex_lite::Error),
    #[error(
        "`{0}` is no class, and opcodes are in capitals. The classes are {classes}",
        classes = Pattern::class_names().collect::<Vec<_>>().join(", ")
    )]
    NoSuchClass(String),
}

impl Pattern {
    /// The words that stand for a class.
    pub fn class_names() -> impl Iterator<Item = &'static str> {
        Class::ALL.into_iter().map(|(class, ..)| class.name()).chain([ATOMIC])
    }

    /// A word that is not decoded matches nothing.
    pub fn matches(&self, opcode: &OpcodeFacts) -> bool {
        let Some(class) = opcode.class else { return false };
        self.classes.contains(&class)
            || (self.takes_atomics && opcode.is_atomic)
            || self.regex.is_match(&opcode.text)
    }
}

impl FromStr for Pattern {
    type Err = BadPattern;

    fn from_str(text: &str) -> Result<Self, BadPattern> {
        if text.trim().is_empty() {
            return Err(BadPattern::Empty);
        }
        let regex = Regex::new(text).map_err(BadPattern::Syntax)?;
        let mut pattern = Self { regex, classes: Vec::new(), takes_atomics: false };
        let ignores_case = text.contains("(?i");
        for word in text.split('|').map(|part| part.trim_matches(['(', ')', '^', '$', ' '])) {
            // The names of the floating-point classes are written in capitals everywhere else.
            if let Some(class) = Class::parse(&word.replacen("FP", "fp", 1)) {
                pattern.classes.push(class);
            } else if word == ATOMIC {
                pattern.takes_atomics = true;
            } else if !ignores_case && word.bytes().take_while(u8::is_ascii_lowercase).count() > 1 {
                // It can match nothing, so a gate that forbids it would always pass.
                return Err(BadPattern::NoSuchClass(word.to_owned()));
            }
        }
        Ok(pattern)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.regex.as_str())
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.regex.as_str() == other.regex.as_str()
    }
}
