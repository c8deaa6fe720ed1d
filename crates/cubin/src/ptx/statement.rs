//! The instructions of a PTX function, taken apart far enough to follow their registers.

use std::ops::Range;

use super::{Ptx, TokenKind, tokens};

/// One instruction, which may span lines.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Statement {
    /// The line of its mnemonic.
    pub line: u32,
    /// The labels that stand before it.
    pub labels: Vec<String>,
    pub is_guarded: bool,
    pub mnemonic: String,
    /// Without their dots.
    pub modifiers: Vec<String>,
    /// The registers, names and numbers in each operand. An address or a vector has several.
    pub operands: Vec<Vec<String>>,
}

impl Statement {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.iter().any(|own| own == modifier)
    }

    /// Whether it is `mnemonic.modifier`, as in `wgmma.fence`.
    pub fn is(&self, mnemonic: &str, modifier: &str) -> bool {
        self.mnemonic == mnemonic && self.has(modifier)
    }
}

impl Ptx {
    /// The instructions on some lines. Declarations and directives are left out.
    pub fn statements(&self, lines: Range<u32>) -> Vec<Statement> {
        let mut reader = Reader::default();
        for line in lines {
            tokens(self.line(line), |kind, text| reader.token(kind, text, line));
            // Some directives, such as `.loc`, end with their line.
            reader.is_in_directive = false;
        }
        reader.statements
    }

    /// Whether a function's header has a directive such as `.maxntid`.
    pub fn header_has(&self, lines: Range<u32>, directive: &str) -> bool {
        let header = lines.map(|line| self.line(line)).take_while(|line| line.trim() != "{");
        header.flat_map(str::split_ascii_whitespace).any(|word| word == directive)
    }
}

#[derive(Default)]
struct Reader {
    statements: Vec<Statement>,
    open: Statement,
    is_in_directive: bool,
    /// How many brackets of any kind are open in the statement.
    depth: u32,
}

impl Reader {
    fn token(&mut self, kind: TokenKind, text: &str, line: u32) {
        let has_started = !self.open.mnemonic.is_empty();
        match kind {
            TokenKind::Comment | TokenKind::String => {}
            TokenKind::Punctuation => {
                for mark in text.chars() {
                    self.punctuation(mark);
                }
            }
            _ if self.is_in_directive => {}
            TokenKind::Directive if !has_started => self.is_in_directive = true,
            TokenKind::Label if !has_started => self.open.labels.push(text.to_owned()),
            TokenKind::Mnemonic if !has_started => {
                (self.open.mnemonic, self.open.line) = (text.to_owned(), line);
                self.open.operands.push(Vec::new());
            }
            TokenKind::Modifier | TokenKind::Directive => {
                self.open.modifiers.extend(text.split('.').skip(1).map(str::to_owned));
            }
            // A guard has no operand to go to.
            _ => {
                if let Some(operand) = self.open.operands.last_mut() {
                    operand.push(text.to_owned());
                }
            }
        }
    }

    fn punctuation(&mut self, mark: char) {
        if self.open.mnemonic.is_empty() {
            self.is_in_directive &= mark != ';';
            self.open.is_guarded |= mark == '@';
            return;
        }
        match mark {
            ';' => {
                self.statements.push(std::mem::take(&mut self.open));
                self.depth = 0;
            }
            ',' if self.depth == 0 => self.open.operands.push(Vec::new()),
            '[' | '{' | '(' => self.depth += 1,
            ']' | '}' | ')' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_keep_their_labels_and_operands_across_lines() {
        let text = ".entry k(\n.param .u64 p\n)\n.maxntid 64, 1, 1\n{\n.reg .b32 %r<4>;\n$L1:\n.loc 1 2 3\n\
            @!%p1 ld.local.v2.u32 {%r1, %r2},\n[%rd1+8]; // x\n{ .reg .b32 t; mov.b32 t, 1; }\nbra $L1;\n}";
        let ptx = Ptx::parse(text.to_owned());
        let lines = ptx.functions()[0].lines.clone();
        let spell = |it: &Statement| {
            format!(
                "{} {:?} {} {:?} {:?}",
                it.line, it.labels, it.mnemonic, it.modifiers, it.operands
            )
        };
        let spelled: Vec<_> = ptx.statements(lines.clone()).iter().map(spell).collect();
        let expected = [
            r#"9 ["$L1"] ld ["local", "v2", "u32"] [["%r1", "%r2"], ["%rd1", "8"]]"#,
            r#"11 [] mov ["b32"] [["t"], ["1"]]"#,
            r#"12 [] bra [] [["$L1"]]"#,
        ];
        assert_eq!(spelled, expected);
        assert!(ptx.header_has(lines.clone(), ".maxntid") && !ptx.header_has(lines, ".maxnreg"));
    }
}
