//! One cubin as `cuobjdump -sass` or `nvdisasm -hex` prints it.
//!
//! Only names and encodings are read. The instructions are decoded afresh from their bits, so it does
//! not matter which release spelled them.

use crate::{Callee, Error, LONGEST_NAME};

const WHAT: &str = "the listing";
const WORD_SIZE: usize = size_of::<u64>();

/// The functions of a listing. It has nothing else of its cubin.
pub struct SassListing {
    pub functions: Vec<ListedFunction>,
}

/// One code section.
#[derive(Default)]
pub struct ListedFunction {
    /// Mangled, unless the listing went through `c++filt`.
    pub name: String,
    pub code: Vec<u8>,
    /// Only `nvdisasm` names them.
    pub callees: Vec<Callee>,
    /// What `nvdisasm` says. `cuobjdump` does not.
    is_entry: Option<bool>,
    has_exit: bool,
    has_absolute_return: bool,
}

impl ListedFunction {
    /// Where the listing does not say, a kernel is what exits, and never returns to another section.
    pub fn is_kernel(&self) -> bool {
        self.is_entry.unwrap_or(self.has_exit && !self.has_absolute_return)
    }

    fn add_line(&mut self, line: &str) -> Result<(), String> {
        if let Some((symbol, flags)) = directive(line, ".other") {
            if symbol == self.name {
                self.is_entry = Some(flags.contains("STO_CUDA_ENTRY"));
            }
        } else if let Some(label) = line.strip_prefix('$').and_then(|line| line.strip_suffix(':')) {
            // The names are `$CALLER$NAME` and `$__internal_0_$NAME`.
            let name = label.split_once('$').map_or(label, |parts| parts.1);
            self.callees.push(Callee { offset: self.code.len() as u32, name: name.to_owned() });
        } else if let Some((before, word)) = split_encoding(line) {
            // Before sm_70 a control word has no offset, and from then on a second half has none.
            if let Some(offset) = offset_of(before)
                && offset != self.code.len()
            {
                return Err(format!(
                    "`{:.80}` goes on at {offset:#x}, but its encodings so far end at {:#x}. \
                     Copy the function whole",
                    self.name,
                    self.code.len()
                ));
            }
            self.has_exit |= before.contains(" EXIT");
            self.has_absolute_return |= before.contains(" RET.ABS");
            self.code.extend(word.to_le_bytes());
        }
        Ok(())
    }
}

impl SassListing {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut functions: Vec<ListedFunction> = Vec::new();
        let mut is_in_code = false;
        for line in text.lines() {
            // `nvdisasm -plr` draws its table in a comment after every line.
            let line = line.split("//").next().unwrap_or(line).trim();
            if let Some(name) = function_name(line) {
                if name.len() > LONGEST_NAME {
                    return Err(Error::NameTooLong);
                }
                functions.push(ListedFunction { name: name.to_owned(), ..Default::default() });
                is_in_code = true;
            } else if directive(line, ".section").is_some() {
                is_in_code = false;
            } else if let Some(function) = functions.last_mut().filter(|_| is_in_code) {
                function.add_line(line).map_err(|reason| Error::damaged(WHAT, reason))?;
            } else if split_encoding(line).is_some() {
                let reason = "it has instructions before the line that names their function";
                return Err(Error::damaged(WHAT, reason));
            }
        }
        functions.retain(|function| !function.code.is_empty());
        Ok(Self { functions })
    }
}

fn function_name(line: &str) -> Option<&str> {
    match line.strip_prefix("Function") {
        Some(rest) => Some(rest.trim_start().strip_prefix(':')?.trim_start()),
        None => directive(line, ".section")?.0.strip_prefix(".text."),
    }
}

/// The two parts of `.other NAME,@"FLAGS"`.
fn directive<'a>(line: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let rest = line.strip_prefix(name)?.strip_prefix([' ', '\t'])?.trim_start();
    rest.split_once(",\"").or_else(|| rest.split_once(",@"))
}

/// What comes before `/* 0x000fe40000000f00 */`, and that word.
fn split_encoding(line: &str) -> Option<(&str, u64)> {
    let (before, rest) = line.split_once("/* 0x")?;
    let digits = rest.split_once(" */")?.0;
    if digits.len() != 2 * WORD_SIZE {
        return None;
    }
    Some((before, u64::from_str_radix(digits, 16).ok()?))
}

/// Reads `/*01a0*/`.
fn offset_of(instruction: &str) -> Option<usize> {
    usize::from_str_radix(instruction.strip_prefix("/*")?.split_once("*/")?.0, 16).ok()
}
