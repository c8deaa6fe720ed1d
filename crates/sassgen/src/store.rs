//! The committed table files: reads them, replaces an architecture, and writes them in a fixed order.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cubinscope_sass::Encoding;
use cubinscope_sass::table::{Choice, Form, Header, blocks};

const NOTICE: &str = "# Written by `cargo xtask tables`. docs/dev/decoder.md describes the format.";

/// The text of a form, with the choices that it names.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FormText {
    pub body: String,
    pub choices: BTreeMap<String, String>,
}

impl FormText {
    /// Reads the text with the decoder's own parser.
    pub fn compile(&self) -> Result<Form> {
        let named =
            |name: &str, place| Choice::parse(self.choices.get(name)?, place).ok().map(Arc::new);
        Ok(Form::parse(&self.body, named)?)
    }
}

impl std::fmt::Display for FormText {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.body)?;
        self.choices
            .iter()
            .try_for_each(|(name, choice)| write!(formatter, "\nchoice {name} {choice}"))
    }
}

/// A form, and nvdisasm's text for some of its words.
pub struct Learned {
    pub header: Header,
    pub text: FormText,
    /// Lines of `word offset text`.
    pub samples: Vec<String>,
}

impl Learned {
    pub fn sample_words(&self) -> impl Iterator<Item = u128> {
        self.samples
            .iter()
            .filter_map(|sample| u128::from_str_radix(sample.split(' ').next()?, 16).ok())
    }

    fn mnemonic(&self) -> &str {
        let text = self.samples.first().map_or("", String::as_str);
        text.split([' ', '.'])
            .find(|word| word.starts_with(|c: char| c.is_ascii_uppercase()))
            .unwrap_or_default()
    }
}

struct Entry {
    form: Learned,
    architectures: BTreeSet<u32>,
}

/// Every form of every architecture. Equal forms are kept once.
pub struct Store {
    folder: PathBuf,
    entries: Vec<Entry>,
}

impl Store {
    /// Reads the files in `folder`. Missing ones count as empty.
    pub fn open(folder: &Path) -> Result<Self> {
        let read = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
        let (forms, choices, samples) =
            (read("forms.txt"), read("choices.txt"), read("samples.txt"));
        let choices: BTreeMap<_, _> =
            blocks(&choices, "choice ").filter_map(|block| block.split_once(' ')).collect();
        let mut samples = blocks(&samples, "form ");
        let mut entries = Vec::new();
        for block in blocks(&forms, "form ") {
            let (header, architectures) = Header::parse(block)?;
            let body = block.split_once('\n').unwrap_or_default().1;
            let mut text = FormText { body: body.into(), choices: BTreeMap::new() };
            for name in body.lines().filter_map(|line| Some(line.split_once(" ?")?.1)) {
                let choice =
                    choices.get(name).with_context(|| format!("choice {name} is missing"))?;
                text.choices.insert(name.into(), (*choice).into());
            }
            let samples = samples.next().context("a form has no samples")?;
            let samples = samples.lines().skip(1).map(|line| line.trim().into()).collect();
            entries.push(Entry {
                form: Learned { header, text, samples },
                architectures: architectures.collect(),
            });
        }
        Ok(Self { folder: folder.into(), entries })
    }

    /// The forms of an architecture.
    pub fn forms(&self, sm: u32) -> impl Iterator<Item = &Learned> {
        let entries = self.entries.iter().filter(move |entry| entry.architectures.contains(&sm));
        entries.map(|entry| &entry.form)
    }

    /// The same, compiled, at the index of each key that they cover.
    pub fn forms_by_key(&self, sm: u32) -> Result<Vec<Option<Rc<Form>>>> {
        let mut by_key = vec![None; Encoding::KEYS];
        for learned in self.forms(sm) {
            let form = Rc::new(learned.text.compile()?);
            for key in learned.header.keys() {
                by_key[key] = Some(form.clone());
            }
        }
        Ok(by_key)
    }

    /// The forms of the older architectures with the same encoding, the newest first.
    fn ancestors(&self, sm: u32) -> Vec<&Learned> {
        let newest_user = |entry: &Entry| {
            entry
                .architectures
                .range(..sm)
                .next_back()
                .copied()
                .filter(|&old| Encoding::of(old) == Encoding::of(sm))
        };
        let mut forms: Vec<_> = self
            .entries
            .iter()
            .filter_map(|entry| Some((newest_user(entry)?, &entry.form)))
            .collect();
        forms.sort_by_key(|&(user, form)| (std::cmp::Reverse(user), form.header));
        forms.into_iter().map(|(_, form)| form).collect()
    }

    /// Words that are legal on older architectures.
    pub fn inherited_words(&self, sm: u32) -> Vec<u128> {
        self.ancestors(sm).into_iter().flat_map(Learned::sample_words).collect()
    }

    /// The forms that older architectures have for each header, the newest first.
    pub fn inherited_forms(&self, sm: u32) -> BTreeMap<Header, Vec<FormText>> {
        let mut forms = BTreeMap::<_, Vec<_>>::new();
        self.ancestors(sm)
            .into_iter()
            .for_each(|form| forms.entry(form.header).or_default().push(form.text.clone()));
        forms
    }

    /// Makes `forms` the forms of an architecture, and gives how many of them are new.
    pub fn replace(&mut self, sm: u32, forms: Vec<Learned>) -> usize {
        self.entries.retain_mut(|entry| {
            entry.architectures.remove(&sm);
            !entry.architectures.is_empty()
        });
        let before = self.entries.len();
        for form in forms {
            let is_equal = |entry: &&mut Entry| {
                let same_encoding = entry
                    .architectures
                    .iter()
                    .all(|&other| Encoding::of(other) == Encoding::of(sm));
                entry.form.header == form.header && entry.form.text == form.text && same_encoding
            };
            match self.entries.iter_mut().find(is_equal) {
                Some(entry) => {
                    // The oldest user gives the samples, whatever the order of the runs.
                    if entry.architectures.iter().all(|&other| sm < other) {
                        entry.form = form;
                    }
                    entry.architectures.insert(sm);
                }
                None => self.entries.push(Entry { form, architectures: [sm].into() }),
            }
        }
        self.entries.len() - before
    }

    /// Writes the files.
    pub fn save(&mut self) -> Result<()> {
        self.entries.sort_by_cached_key(|entry| {
            let oldest = entry.architectures.first().copied().unwrap_or_default();
            (
                entry.form.mnemonic().to_owned(),
                Encoding::of(oldest) == Encoding::Wide,
                entry.form.header,
                oldest,
            )
        });
        fs::create_dir_all(&self.folder)?;
        let [mut forms, mut choices, mut samples] = [NOTICE; 3].map(String::from);
        let mut named = BTreeMap::new();
        for Entry { form, architectures } in &self.entries {
            let list: String = architectures.iter().map(|sm| format!(" {sm}")).collect();
            write!(forms, "\n\nform {} sm{list}", form.header)?;
            form.text.body.lines().try_for_each(|line| write!(forms, "\n{line}"))?;
            write!(samples, "\n\nform {} sm{list}\n  {}", form.header, form.samples.join("\n  "))?;
            for (name, choice) in &form.text.choices {
                let other = named.insert(name, choice);
                ensure!(
                    other.is_none_or(|other| other == choice),
                    "two choices are both named {name}"
                );
            }
        }
        for (name, choice) in named {
            write!(choices, "\n\nchoice {name} {choice}")?;
        }
        for (name, text) in
            [("forms.txt", forms), ("choices.txt", choices), ("samples.txt", samples)]
        {
            fs::write(self.folder.join(name), text + "\n")?;
        }
        Ok(())
    }
}
