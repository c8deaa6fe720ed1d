//! Finds forms in the committed tables, and reads each one when it is first needed.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use foldhash::fast::FixedState;
use memchr::{memchr, memmem};

use super::{Choice, Form, Header, Place};
use crate::Encoding;

/// The tables that give an instruction's text.
pub static TEXT: Files = Files::new(
    include_str!("../../tables/text/forms.txt"),
    include_str!("../../tables/text/choices.txt"),
);

/// The tables that say which registers an instruction reads and writes.
pub static ROLES: Files = Files::new(
    include_str!("../../tables/roles/forms.txt"),
    include_str!("../../tables/roles/choices.txt"),
);

/// The forms of all architectures, and the choices that they name.
pub struct Files {
    forms: &'static str,
    choices: &'static str,
    by_architecture: [OnceLock<Option<Box<Tables>>>; 256],
    by_name: OnceLock<HashMap<&'static str, Lazy<Arc<Choice>>, FixedState>>,
}

/// The forms of one architecture.
pub struct Tables {
    files: &'static Files,
    /// For each key, an index into `forms`; out of range where there is no form.
    by_key: Box<[u16]>,
    forms: Vec<Lazy<Form>>,
}

struct Lazy<T> {
    text: &'static str,
    parsed: OnceLock<Option<T>>,
}

impl<T> Lazy<T> {
    fn new(text: &'static str) -> Self {
        Self { text, parsed: OnceLock::new() }
    }
}

impl Files {
    const fn new(forms: &'static str, choices: &'static str) -> Self {
        let by_architecture = [const { OnceLock::new() }; 256];
        Self { forms, choices, by_architecture, by_name: OnceLock::new() }
    }

    /// The tables of an architecture, given by its number.
    #[inline]
    pub fn tables(&'static self, sm: u32) -> Option<&'static Tables> {
        let tables = self.by_architecture.get(sm as usize)?;
        tables.get_or_init(|| self.index(sm).map(Box::new)).as_deref()
    }

    fn index(&'static self, sm: u32) -> Option<Tables> {
        let by_key = vec![u16::MAX; Encoding::KEYS].into();
        let mut tables = Tables { files: self, by_key, forms: Vec::new() };
        let listed = format!(" {sm}");
        let may_list = memmem::Finder::new(&listed);
        for block in blocks(self.forms, "form ") {
            let (line, body) = cut(block, b'\n').unwrap_or((block, ""));
            if may_list.find(line.as_bytes()).is_none() {
                continue;
            }
            let (header, mut architectures) = Header::parse(line).ok()?;
            if architectures.any(|listed| listed == sm) {
                for key in header.keys() {
                    tables.by_key[key] = tables.forms.len() as u16;
                }
                tables.forms.push(Lazy::new(body));
            }
        }
        (!tables.forms.is_empty()).then_some(tables)
    }

    fn choice(&self, name: &str, place: Place) -> Option<Arc<Choice>> {
        let by_name = self.by_name.get_or_init(|| {
            let named = blocks(self.choices, "choice ").filter_map(|block| cut(block, b' '));
            named.map(|(name, text)| (name, Lazy::new(text))).collect()
        });
        let choice = by_name.get(name)?;
        choice.parsed.get_or_init(|| Choice::parse(choice.text, place).ok().map(Arc::new)).clone()
    }
}

impl Tables {
    /// The form that covers a key.
    #[inline]
    pub fn form(&self, key: usize) -> Option<&Form> {
        let form = self.forms.get(usize::from(*self.by_key.get(key)?))?;
        let parse = || Form::parse(form.text, |name, place| self.files.choice(name, place)).ok();
        form.parsed.get_or_init(parse).as_ref()
    }
}

/// As `split_once`, in a fraction of the time.
fn cut(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = memchr(separator, text.as_bytes())?;
    Some((&text[..at], &text[at + 1..]))
}

/// The paragraphs of a table file that start with `keyword`, without it.
pub fn blocks<'t>(text: &'t str, keyword: &'t str) -> impl Iterator<Item = &'t str> {
    let mut start = 0;
    memmem::find_iter(text.as_bytes(), "\n\n").chain([text.trim_end().len()]).filter_map(
        move |end| {
            let block = text.get(start..end)?;
            start = end + 2;
            block.strip_prefix(keyword)
        },
    )
}
