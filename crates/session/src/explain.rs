//! One instruction in words.

use cubinscope_protocol::{Answers, Explain, Explanation, Refusal, Work};
use cubinscope_sass::glossary::{self, Class};
use cubinscope_sass::{Instruction, Operand, OperandKind, TokenKind};

use crate::{Session, View, control};

impl Answers<Explain> for Session {
    fn answer(
        &self,
        Explain { function, offset }: Explain,
    ) -> Result<Option<Explanation>, Refusal> {
        let view = self.view(function)?;
        Ok(view.listing.code().index_at(offset).and_then(|index| explain(&view, index)))
    }
}

pub(crate) fn work(class: Class) -> Work {
    Work { class: class.name().to_owned(), title: class.title().to_owned() }
}

fn explain(view: &View, index: usize) -> Option<Explanation> {
    let instruction = view.listing.code().get(index)?;
    let mnemonic = instruction.mnemonic()?;
    let entry = glossary::mnemonic(mnemonic);
    let mut parts = Vec::new();
    if let Some(guard) = instruction.guard() {
        let (sign, value) = if guard.negated { ("!", "false") } else { ("", "true") };
        let name = guard.register;
        parts.push((
            format!("@{sign}{name}"),
            format!("Runs only in the threads where {name} is {value}."),
        ));
    }
    let operands = operand_texts(&instruction);
    if let Some(formula) = formula(&instruction) {
        parts.push(("Computes".to_owned(), format!("`{formula}`")));
    }
    instruction.tokens(|kind, text| {
        let terms: Vec<_> = match kind {
            TokenKind::Modifier => text
                .split('.')
                .skip(1)
                .map(|name| (format!(".{name}"), glossary::modifier(mnemonic, name)))
                .collect(),
            TokenKind::Name | TokenKind::Register(_) => {
                vec![(text.to_owned(), glossary::operand_name(text))]
            }
            _ => Vec::new(),
        };
        for (term, meaning) in terms {
            if let Some(meaning) = meaning.filter(|_| parts.iter().all(|part| part.0 != term)) {
                parts.push((term, meaning.to_owned()));
            }
        }
    });
    if let Some(note) = view.listing.note(index, &instruction) {
        let constant = operands.iter().find(|text| text.contains("c["));
        parts.retain(|part| part.0 != "c");
        parts.push((constant.map_or("Refers to", String::as_str).to_owned(), note));
    }
    parts
        .extend(instruction.control().map(|bits| ("Schedule".to_owned(), control::in_words(bits))));
    Some(Explanation {
        mnemonic: mnemonic.to_owned(),
        work: work(entry.map_or(Class::Other, |entry| entry.class)),
        text: entry
            .map_or("The glossary has no entry for this instruction.", |entry| entry.text)
            .to_owned(),
        parts,
    })
}

/// Each operand as the text shows it, without `.reuse`.
fn operand_texts(instruction: &Instruction) -> Vec<String> {
    let mut text = String::new();
    instruction.write_text(&mut text);
    let words_before = 1 + usize::from(instruction.guard().is_some());
    let operands = text.splitn(words_before + 1, ' ').nth(words_before).unwrap_or_default();
    operands.split(',').map(|operand| operand.trim().replace(".reuse", "")).collect()
}

/// What a truth table makes of the three operands before it.
pub(crate) fn formula(instruction: &Instruction) -> Option<String> {
    if !matches!(instruction.mnemonic()?, "LOP3" | "ULOP3" | "PLOP3" | "UPLOP3") {
        return None;
    }
    // After the table comes a predicate, or in PLOP3 the table of its second result, or before sm_70 nothing.
    let kinds: Vec<_> = instruction.operands().map(Operand::kind).collect();
    let position = match kinds[..] {
        [.., OperandKind::Integer(_), OperandKind::Register(_)] => kinds.len() - 2,
        [.., OperandKind::Integer(_), OperandKind::Integer(_)] => kinds.len() - 2,
        _ => kinds.len().checked_sub(1)?,
    };
    let OperandKind::Integer(table) = kinds[position] else { return None };
    let texts = operand_texts(instruction);
    let [a, b, c] = texts.get(..position).filter(|_| texts.len() == kinds.len())?.last_chunk()?;
    Some(glossary::boolean_expression(table.try_into().ok()?, [a, b, c].map(String::as_str)))
}
