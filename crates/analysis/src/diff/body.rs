//! A function as the comparison sees it: rows of fields, with registers and jumps kept apart.

use std::ops::Range;

/// A part of a row that is compared on its own, and marked on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field(u8);

impl Field {
    /// The row's own offset, and the addresses in it.
    pub const ADDRESS: Self = Self(0);
    /// The names of the labels that it jumps to.
    pub const LABEL: Self = Self(1);
    pub const SCHEDULE: Self = Self(2);
    /// What the text does not show: the row's note, and registers that it implies.
    pub const UNSEEN: Self = Self(3);
    pub const GUARD: Self = Self(4);
    /// The mnemonic and its modifiers.
    pub const OPCODE: Self = Self(5);
    pub const FIRST_OPERAND: Self = Self(6);
    /// It also stands for all later operands.
    const LAST: Self = Self(63);

    pub(super) fn operand(position: usize) -> Self {
        Self((Self::FIRST_OPERAND.index() + position).min(Self::LAST.index()) as u8)
    }

    pub(super) fn index(self) -> usize {
        self.0.into()
    }

    fn next(self) -> Self {
        Self(self.0 + 1).min(Self::LAST)
    }
}

/// A set of fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fields(pub(super) u64);

impl Fields {
    pub fn has(self, field: Field) -> bool {
        self.0 >> field.0 & 1 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn insert(&mut self, field: Field) {
        self.0 |= 1 << field.0;
    }
}

/// All that [`FieldCursor`] needs to know of a token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    Mnemonic,
    Modifier,
    Comma,
    Other,
}

/// Tells which field each token of a row belongs to, left to right.
pub struct FieldCursor(Field);

impl Default for FieldCursor {
    fn default() -> Self {
        Self(Field::GUARD)
    }
}

impl FieldCursor {
    pub fn advance(&mut self, piece: Piece) -> Field {
        self.0 = match (self.0, piece) {
            (Field::GUARD, Piece::Mnemonic) | (Field::OPCODE, Piece::Modifier) => Field::OPCODE,
            (Field::GUARD, _) => Field::GUARD,
            (field @ Field::OPCODE, _) | (field, Piece::Comma) => field.next(),
            (field, _) => field,
        };
        self.0
    }
}

/// A running hash. Each step is one to one, so inputs that differ in a single step never collide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digest(pub u64);

impl Digest {
    #[must_use]
    pub fn number(self, number: u64) -> Self {
        let mixed = (self.0 ^ number).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(mixed ^ mixed >> 29)
    }

    #[must_use]
    pub fn bytes(self, bytes: &[u8]) -> Self {
        let (words, rest) = bytes.as_chunks();
        let whole = words.iter().fold(self, |sum, &word| sum.number(u64::from_le_bytes(word)));
        whole.number(rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)))
    }
}

/// One register that a row reads or writes.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub field: Field,
    pub writes: bool,
    /// Whether code elsewhere expects the value in this very register.
    pub is_pinned: bool,
    pub name: u32,
    /// Mentions that can see each other's data share this number, whatever else the register holds.
    pub value: u32,
}

/// Where a row's parts start in the lists of its body.
#[derive(Clone, Copy)]
struct Starts {
    fields: u32,
    mentions: u32,
    targets: u32,
}

/// One function. It is built a row at a time: the methods that change it work on the latest row.
#[derive(Default)]
pub struct Body {
    starts: Vec<Starts>,
    fields: Vec<Digest>,
    pub(super) mentions: Vec<Mention>,
    targets: Vec<(Field, u32)>,
    mnemonics: Vec<Digest>,
    notes: Vec<(u32, String)>,
    /// Whether some of the data flow is unknown, so that no renaming can be proved harmless.
    pub(super) is_unsure: bool,
}

impl Body {
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn start_row(&mut self) {
        let [fields, mentions, targets] =
            [self.fields.len(), self.mentions.len(), self.targets.len()].map(|at| at as u32);
        self.starts.push(Starts { fields, mentions, targets });
        self.fields.extend([Digest::default(); Field::FIRST_OPERAND.0 as usize]);
        self.mnemonics.push(Digest::default());
    }

    /// Rows with one mnemonic may be paired although they differ.
    pub fn add_mnemonic(&mut self, mnemonic: &str) {
        if let Some(own) = self.mnemonics.last_mut() {
            *own = own.bytes(mnemonic.as_bytes());
        }
        self.add_text(Field::OPCODE, mnemonic);
    }

    pub fn add_text(&mut self, field: Field, text: &str) {
        let digest = self.field(field);
        *digest = digest.bytes(text.as_bytes());
    }

    pub fn add_number(&mut self, field: Field, number: u64) {
        let digest = self.field(field);
        *digest = digest.number(number);
    }

    /// Adds a register that may be renamed. Names are small numbers, and fields must come in order.
    pub fn add_register(&mut self, field: Field, name: u32, writes: bool) {
        self.add_number(field, u64::from(writes));
        self.mentions.push(Mention { field, writes, is_pinned: false, name, value: name });
    }

    /// Adds a place in the function. Fields must come in order.
    pub fn add_target(&mut self, field: Field, row: usize) {
        self.add_text(field, "->");
        self.targets.push((field, row as u32));
    }

    /// Adds something that counts although the text does not show it, in words for the reader.
    pub fn add_note(&mut self, note: &str) {
        self.add_text(Field::UNSEEN, note);
        let row = self.len().saturating_sub(1) as u32;
        match self.notes.last_mut() {
            Some((last, notes)) if *last == row => notes.extend(["; ", note]),
            _ => self.notes.push((row, note.to_owned())),
        }
    }

    /// Says that an operand of an earlier row has turned out to be an address.
    pub(super) fn count_as_address(&mut self, row: usize, operand: usize) {
        let start = self.starts[row].fields as usize;
        let operand = start + Field::FIRST_OPERAND.index() + operand;
        let number = std::mem::take(&mut self.fields[operand]);
        let address = &mut self.fields[start + Field::ADDRESS.index()];
        *address = address.number(number.0);
    }

    pub fn note(&self, row: usize) -> Option<&str> {
        let found = self.notes.binary_search_by_key(&(row as u32), |note| note.0).ok()?;
        Some(&self.notes[found].1)
    }

    /// Fills in [`Field::LABEL`] from the name of each row that is jumped to.
    pub fn name_labels<'a>(&mut self, name: impl Fn(usize) -> Option<&'a str>) {
        for row in 0..self.len() {
            let names = self.targets(row).iter().filter_map(|target| name(target.1 as usize));
            let digest = names.fold(Digest::default(), |sum, name| sum.bytes(name.as_bytes()));
            self.fields[self.starts[row].fields as usize + Field::LABEL.index()] = digest;
        }
    }

    fn field(&mut self, field: Field) -> &mut Digest {
        let at = self.starts.last().map_or(0, |starts| starts.fields as usize) + field.index();
        if at >= self.fields.len() {
            self.fields.resize(at + 1, Digest::default());
        }
        &mut self.fields[at]
    }

    fn range(&self, row: usize, start: fn(&Starts) -> u32, end: usize) -> Range<usize> {
        let end = self.starts.get(row + 1).map_or(end, |next| start(next) as usize);
        start(&self.starts[row]) as usize..end
    }

    pub(super) fn fields(&self, row: usize) -> &[Digest] {
        &self.fields[self.range(row, |starts| starts.fields, self.fields.len())]
    }

    pub(super) fn mention_range(&self, row: usize) -> Range<usize> {
        self.range(row, |starts| starts.mentions, self.mentions.len())
    }

    pub(super) fn mentions(&self, row: usize) -> &[Mention] {
        &self.mentions[self.mention_range(row)]
    }

    pub(super) fn targets(&self, row: usize) -> &[(Field, u32)] {
        &self.targets[self.range(row, |starts| starts.targets, self.targets.len())]
    }

    pub(super) fn mnemonics(&self) -> &[Digest] {
        &self.mnemonics
    }

    /// Each row without its addresses, scheduling and register numbers.
    pub(super) fn shapes(&self) -> Vec<Digest> {
        let shape = |row| {
            let fields = self.fields(row)[Field::UNSEEN.index()..].iter();
            fields.fold(Digest::default(), |shape, field| shape.number(field.0))
        };
        (0..self.len()).map(shape).collect()
    }

    /// Each row's shape with the lineages of the rows that feed it. This tells unrolled copies apart.
    pub(super) fn lineages(&self, shapes: &[Digest]) -> Vec<Digest> {
        let names = self.mentions.iter().map(|mention| mention.name as usize + 1).max();
        let mut held = vec![Digest::default(); names.unwrap_or(0)];
        let lineage = |(row, &shape): (usize, &Digest)| {
            let mentions = || self.mentions(row).iter();
            let reads = mentions().filter(|mention| !mention.writes);
            let lineage = reads.fold(shape, |sum, read| sum.number(held[read.name as usize].0));
            for (write, lane) in mentions().filter(|mention| mention.writes).zip(0..) {
                held[write.name as usize] = lineage.number(lane);
            }
            lineage
        };
        shapes.iter().enumerate().map(lineage).collect()
    }
}
