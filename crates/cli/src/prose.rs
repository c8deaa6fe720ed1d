//! Sentences for people.

use cubinscope_api::TokenKind;
use cubinscope_api::words::printable;
use unicode_width::UnicodeWidthStr;

use crate::table::NARROWEST_SCREEN;
use crate::text::{Style, Text};

impl Text {
    /// Wraps sentences after `lead`, and under its end. Code in backticks stays on one line, to be copied.
    pub fn paragraph(&mut self, lead: &str, sentences: &str) -> &mut Self {
        self.trusted(Style::Dim, lead);
        let (mut column, mut in_code) = (lead.len(), false);
        let words = sentences.split(|letter| {
            in_code ^= letter == '`';
            letter == ' ' && !in_code
        });
        for word in words {
            let width = printable(word).width();
            if column > lead.len() && column + 1 + width > NARROWEST_SCREEN {
                self.newline().spaces(lead.len());
                column = lead.len();
            } else if column > lead.len() {
                self.spaces(1);
                column += 1;
            }
            for (position, part) in word.split('`').enumerate() {
                if position % 2 == 0 {
                    self.put(Style::Plain, part);
                } else {
                    self.put(Style::Token(TokenKind::Register), format_args!("`{part}`"));
                }
            }
            column += width;
        }
        self.newline()
    }

    /// How each build system turns line info on.
    pub fn line_info_recipes(&mut self) -> &mut Self {
        self.trusted(Style::Heading, "Turning line info on").newline();
        for recipe in cubinscope_core::line_info_recipes() {
            self.paragraph(&format!("  {:<15}", recipe.tool), &recipe.switch);
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_never_split() {
        let mut text = Text::new(false);
        text.paragraph("Fix: ", &format!("{} `-gencode arch=compute_90`.", "a".repeat(80)));
        assert!(text.as_bytes().ends_with(b"a\n     `-gencode arch=compute_90`.\n"));
    }
}
