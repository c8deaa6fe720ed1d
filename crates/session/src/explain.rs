//! One instruction in words.

use cubinscope_protocol::{Answers, Definition, Explain, Explanation, Refusal, Work};
use cubinscope_sass::{Class, glossary};

use crate::{Session, View, control};

impl Answers<Explain> for Session {
    fn answer(
        &self,
        Explain { function, offset }: Explain,
    ) -> Result<Option<Explanation>, Refusal> {
        let view = self.view(function)?;
        Ok(view.function.code().index_at(offset).and_then(|index| explain(&view, index)))
    }
}

pub(crate) fn work(class: Class) -> Work {
    Work { class: class.name().to_owned(), title: class.title().to_owned() }
}

fn explain(view: &View, index: usize) -> Option<Explanation> {
    let instruction = view.function.code().get(index)?;
    let mnemonic = instruction.mnemonic()?;
    let mut parts = glossary::terms(&instruction);
    if let Some(note) = view.function.note(index, &instruction) {
        let constant = instruction.operands().find(|operand| operand.constant().is_some());
        parts.retain(|part| part.0 != glossary::CONSTANT_TERM);
        parts.push((constant.map_or("Refers to".to_owned(), |operand| operand.to_string()), note));
    }
    parts
        .extend(instruction.control().map(|bits| ("Schedule".to_owned(), control::in_words(bits))));
    Some(Explanation {
        mnemonic: mnemonic.to_string(),
        work: work(instruction.class()?),
        effect: view.function.effect(index),
        text: glossary::meaning(mnemonic)
            .unwrap_or("The glossary has no entry for this instruction.")
            .to_owned(),
        parts: parts.into_iter().map(|(term, meaning)| Definition { term, meaning }).collect(),
    })
}
