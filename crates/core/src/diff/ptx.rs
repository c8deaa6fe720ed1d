//! From PTX to a [`Body`]. Comments, debug directives, labels and declarations of registers are no rows.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use cubinscope_analysis::diff::{Body, Digest, Field, FieldCursor, Piece};
use cubinscope_api::TokenKind;

use super::data::{plain_name, short_hash};
use crate::PtxView;

/// A longer declaration is shown by a hash.
const LONGEST_DECLARATION: usize = 64;

/// A token that says something, and its field.
pub(super) struct Word {
    pub field: Field,
    pub kind: TokenKind,
    pub text: String,
}

/// The tokens of a line without its comment and outer space. Each mark of punctuation is one.
pub(super) fn words(view: &PtxView, line: u32) -> Vec<Word> {
    let (mut words, mut cursor) = (Vec::<Word>::new(), FieldCursor::default());
    let mut push = |kind, text: &str| {
        let field = cursor.advance(match kind {
            TokenKind::Mnemonic | TokenKind::Directive => Piece::Mnemonic,
            TokenKind::Modifier => Piece::Modifier,
            _ if text == "," => Piece::Comma,
            _ => Piece::Other,
        });
        if text != " " || words.last().is_some_and(|last| last.text != " ") {
            words.push(Word { field, kind, text: text.to_owned() });
        }
    };
    view.tokens(line, |kind, text| match kind {
        TokenKind::Comment => {}
        TokenKind::Punctuation => text.chars().for_each(|mark| {
            push(kind, if mark.is_whitespace() { ' ' } else { mark }.encode_utf8(&mut [0; 4]));
        }),
        _ => push(kind, text),
    });
    words.pop_if(|last| last.text == " ");
    words
}

type Variables = Rc<HashMap<String, String>>;

/// The variables outside the functions of the latest PTX module, each with a note on what it holds.
#[derive(Default)]
pub(super) struct Declarations(RefCell<Option<(PtxView, Variables)>>);

impl Declarations {
    fn of(&self, view: &PtxView) -> Variables {
        let mut latest = self.0.borrow_mut();
        latest.take_if(|(other, _)| !std::ptr::eq(other.text(), view.text()));
        latest.get_or_insert_with(|| (view.clone(), Rc::new(variables(view)))).1.clone()
    }
}

fn variables(view: &PtxView) -> HashMap<String, String> {
    let mut functions = view.functions().map(|function| function.1).peekable();
    let (mut variables, mut open) = (HashMap::new(), Vec::new());
    for (text, line) in view.text().lines().zip(1..) {
        while functions.next_if(|lines| lines.end <= line).is_some() {}
        let declares = [".const", ".global", ".shared"].iter().any(|space| text.contains(space));
        if functions.peek().is_some_and(|lines| lines.contains(&line))
            || !declares && open.is_empty()
        {
            continue;
        }
        open.extend(words(view, line));
        if open.last().is_some_and(|last| last.text == ";") {
            let words = std::mem::take(&mut open);
            let is_name = |word: &Word| matches!(word.kind, TokenKind::Name | TokenKind::Mnemonic);
            let spell = |word: &Word| {
                if is_name(word) { plain_name(&word.text) } else { word.text.clone() }
            };
            let text: String = words.iter().map(spell).collect();
            let Some(name) = words.iter().find(|word| is_name(word)) else { continue };
            let note = match text.len() <= LONGEST_DECLARATION {
                true => text,
                false => {
                    format!("{} {}", spell(name), short_hash(Digest(0).bytes(text.as_bytes())))
                }
            };
            variables.insert(name.text.clone(), note);
        }
    }
    variables
}

/// A function and all that it calls, a statement to a row.
pub(super) struct PtxRows {
    pub view: PtxView,
    pub lines: Vec<u32>,
    pub labels: HashMap<usize, String>,
    pub mnemonics: Vec<Option<String>>,
}

impl PtxRows {
    pub fn read(view: PtxView, name: &str, declarations: &Declarations) -> Option<(Self, Body)> {
        let pending = vec![(name.to_owned(), view.lines_of(name)?)];
        let (lines, labels, mnemonics) = Default::default();
        let mut reader = Reader {
            variables: declarations.of(&view),
            rows: Self { view, lines, labels, mnemonics },
            body: Body::default(),
            seen: [name.to_owned()].into(),
            pending,
            registers: HashMap::new(),
        };
        for position in 0.. {
            let Some((name, lines)) = reader.pending.get(position).cloned() else { break };
            reader.function(position, &name, lines);
        }
        let Reader { rows, mut body, .. } = reader;
        body.name_labels(|row| rows.labels.get(&row).map(String::as_str));
        Some((rows, body))
    }
}

struct Reader {
    rows: PtxRows,
    body: Body,
    variables: Variables,
    seen: HashSet<String>,
    /// The function, then its callees as they are met.
    pending: Vec<(String, Range<u32>)>,
    /// By the function's position in `pending`, and the register's name.
    registers: HashMap<(usize, String), u32>,
}

/// What one function declares.
#[derive(Default)]
struct Scope<'a> {
    position: usize,
    name: &'a str,
    /// The width of each register, or of each family such as `%r`.
    widths: HashMap<String, String>,
    /// The rows of the labels that are defined just once.
    labels: HashMap<String, usize>,
}

impl Reader {
    fn function(&mut self, position: usize, name: &str, lines: Range<u32>) {
        let lines: Vec<_> = lines.map(|line| (line, words(&self.rows.view, line))).collect();
        let mut definitions = HashMap::<&str, u32>::new();
        for label in lines.iter().filter_map(|(_, words)| defined_label(words)) {
            *definitions.entry(label).or_default() += 1;
        }
        let (mut scope, mut statements) =
            (Scope { position, name, ..Scope::default() }, Vec::new());
        for (line, words) in &lines {
            let row = self.body.len() + statements.len();
            let ends = words.iter().position(|word| word.text == ";");
            match (words.first().map(|word| word.text.as_str()), defined_label(words)) {
                (None | Some(".loc" | ".file"), _) => {}
                (_, Some(label)) if definitions[label] == 1 => {
                    scope.labels.insert(label.to_owned(), row);
                }
                (Some(".reg"), _) if ends == Some(words.len() - 1) => scope.declare(words),
                _ => statements.push((*line, words)),
            }
        }
        statements.into_iter().for_each(|(line, words)| self.statement(&scope, line, words));
    }

    fn statement(&mut self, scope: &Scope, line: u32, words: &[Word]) {
        let mnemonic = words.iter().find(|word| word.kind == TokenKind::Mnemonic);
        self.rows.lines.push(line);
        let modifiers = words.iter().filter(|word| word.kind == TokenKind::Modifier);
        let width = modifiers
            .flat_map(|word| word.text.split('.'))
            .find(|it| matches!(*it, "v2" | "v4" | "v8"));
        let width = width.map(|vector| format!(".{vector}")).unwrap_or_default();
        self.rows.mnemonics.push(mnemonic.map(|word| word.text.clone() + &width));
        self.body.start_row();
        self.body.add_number(Field::ADDRESS, line.into());
        let mut is_address = false;
        for Word { field, kind, text } in words.iter().filter(|word| word.text != " ") {
            is_address |= text == "[";
            let (base, part) = text.split_once('.').unwrap_or((text, ""));
            if let Some(width) = scope.width(base) {
                let next = self.registers.len() as u32;
                let name = *self.registers.entry((scope.position, base.to_owned())).or_insert(next);
                self.body.add_text(*field, width);
                self.body.add_text(*field, part);
                self.body.add_register(*field, name, *field == Field::FIRST_OPERAND && !is_address);
            } else if let Some(&row) = scope.labels.get(text) {
                self.rows.labels.entry(row).or_insert_with(|| text.clone());
                self.body.add_target(*field, row);
            } else if *kind == TokenKind::Name {
                self.name(scope, *field, text);
            } else if *kind == TokenKind::Mnemonic {
                self.body.add_mnemonic(text);
            } else {
                self.body.add_text(*field, text);
            }
        }
    }

    fn name(&mut self, scope: &Scope, field: Field, name: &str) {
        if let Some(lines) = self.rows.view.lines_of(name)
            && self.seen.insert(name.to_owned())
        {
            self.pending.push((name.to_owned(), lines));
        }
        if let Some(note) = self.variables.get(name) {
            self.body.add_note(note);
        }
        // Parameters are named after their function, and stack frames after its place in the file.
        let own = name.strip_prefix(scope.name);
        match own.filter(|rest| rest.is_empty() || rest.starts_with("_param_")) {
            Some(rest) => self.body.add_text(field, rest),
            None if name.starts_with("__local_depot") => self.body.add_text(field, "__local_depot"),
            None => self.body.add_text(field, &plain_name(name)),
        }
    }
}

fn defined_label(words: &[Word]) -> Option<&str> {
    match words {
        [label, colon] if colon.text == ":" => Some(&label.text),
        _ => None,
    }
}

impl Scope<'_> {
    /// Takes in `.reg .b32 %r<6>;`. Instructions have their own types, so only the width matters.
    fn declare(&mut self, words: &[Word]) {
        let types = words[1..].iter().filter(|word| word.kind == TokenKind::Directive);
        let width: String =
            types.map(|word| word.text.trim_start_matches(['.', 'b', 'f', 's', 'u'])).collect();
        for word in words.iter().filter(|word| word.text.starts_with('%')) {
            self.widths.insert(word.text.clone(), width.clone());
        }
    }

    fn width(&self, register: &str) -> Option<&String> {
        let family = register.trim_end_matches(|letter: char| letter.is_ascii_digit());
        register.starts_with('%').then(|| self.widths.get(register).or(self.widths.get(family)))?
    }
}
