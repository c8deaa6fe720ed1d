//! Cubins from before CUDA 3.0, which are text: `code { name = K  reg = 4  bincode { 0x… } }`.

use crate::{Error, LONGEST_NAME, Resources};

/// A cubin in the old text format.
pub struct TextCubin {
    pub kernels: Vec<TextKernel>,
}

/// One `code` block.
#[derive(Default)]
pub struct TextKernel {
    /// Mangled.
    pub name: String,
    /// `shared` includes the parameters and 16 bytes of launch data, as those GPUs allocate it.
    pub resources: Resources,
    pub code: Vec<u8>,
}

const WHAT: &str = "the text cubin";

impl TextCubin {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let spaced = text.replace('{', " { ").replace('}', " } ").replace('=', " = ");
        let mut words = spaced.split_whitespace();
        let mut kernels: Vec<TextKernel> = Vec::new();
        let mut blocks = Vec::new();
        let mut previous = "";
        while let Some(word) = words.next() {
            match (word, blocks.as_slice(), kernels.last_mut()) {
                ("{", outer, _) => {
                    if outer.is_empty() && previous == "code" {
                        kernels.push(TextKernel::default());
                    }
                    blocks.push(previous);
                }
                ("}", [], _) => return Err(Error::damaged(WHAT, "a brace closes nothing")),
                ("}", ..) => drop(blocks.pop()),
                ("=", ["code"], Some(kernel)) => {
                    kernel.set(previous, words.next().unwrap_or_default())?
                }
                (_, ["code", "bincode"], Some(kernel)) => {
                    kernel.code.extend(number(word)?.to_le_bytes())
                }
                _ => {}
            }
            previous = word;
        }
        if !blocks.is_empty() {
            return Err(Error::Truncated("a closing brace"));
        }
        Ok(Self { kernels })
    }
}

impl TextKernel {
    fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        match key {
            "name" if value.len() > LONGEST_NAME => return Err(Error::NameTooLong),
            "name" => self.name = value.to_owned(),
            "reg" => self.resources.registers = Some(number(value)?),
            "smem" => self.resources.shared = number(value)?.into(),
            "lmem" => self.resources.local = number(value)?.into(),
            "bar" => self.resources.barriers = number(value)?,
            _ => {}
        }
        Ok(())
    }
}

fn number(word: &str) -> Result<u32, Error> {
    let parsed = match word.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => word.parse(),
    };
    parsed.map_err(|_| Error::damaged(WHAT, format!("`{word:.40}` is not a number")))
}
