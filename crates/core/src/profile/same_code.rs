//! Whether the instructions on a source page are those of a function in a binary.

use cubinscope_profile::{Instruction, Page};
use cubinscope_sass::Mnemonic;

use crate::Function;

/// Where the two part.
pub struct Mismatch {
    /// How many instructions agreed before it.
    pub agreed: usize,
    pub reason: String,
}

/// Returns how many instructions could not be compared, for being unknown to the decoder.
pub fn compare(
    page: Page,
    printed: &[Instruction],
    function: &Function,
) -> Result<usize, Mismatch> {
    let code = function.code();
    let (mut unchecked, mut ours) = (0, String::new());
    let lengths =
        || format!("the CSV has {} instructions, and the binary has {}", printed.len(), code.len());
    for (agreed, Instruction { offset, text, .. }) in printed.iter().enumerate() {
        let found = code.index_at(*offset).and_then(|row| Some((row, code.get(row)?)));
        let Some((row, instruction)) = found else {
            return Err(Mismatch { agreed, reason: lengths() });
        };
        if !instruction.is_known() {
            unchecked += 1;
            continue;
        }
        ours.clear();
        instruction.write_text(&mut ours);
        let theirs = text.as_deref().unwrap_or_default();
        // The page shows addresses as they were after loading.
        let has_address = instruction.target().is_some()
            || instruction.is(Mnemonic::CALL)
            || function.labels().reference(row).is_some();
        if words(&ours, has_address) != words(theirs, has_address) {
            let theirs = theirs.split_whitespace().collect::<Vec<_>>().join(" ");
            let reason = format!(
                "at offset {offset:#06x} the CSV has `{theirs}`, and the binary has `{ours}`"
            );
            return Err(Mismatch { agreed, reason });
        }
    }
    // A file that ends within the padding has lost no counts.
    if page == Page::Sass && printed.len() < code.unpadded_len() {
        return Err(Mismatch { agreed: printed.len(), reason: lengths() });
    }
    Ok(unchecked)
}

/// What two spellings of one instruction share. Releases differ in showing reuse flags, descriptors and labels.
fn words(text: &str, has_address: bool) -> Vec<String> {
    // A spreadsheet may put an apostrophe before `@`, to keep it from starting a formula.
    let mut text = text.trim_start_matches('\'').to_ascii_uppercase().replace(".REUSE", "");
    for (open, close) in [("`(", ')'), ("DESC[", ']'), ("(*", ')')] {
        while let Some(start) = text.find(open) {
            let end = text[start..].find(close).map_or(text.len(), |length| start + length + 1);
            text.replace_range(start..end, " ");
        }
    }
    let words =
        text.split([' ', ',', ';', '[', ']', '+', '{', '}']).filter(|word| !word.is_empty());
    let is_number = |word: &str| word.trim_start_matches('-').starts_with("0X");
    words.filter(|word| !(has_address && is_number(word))).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_differ_where_instructions_do_not() {
        assert_eq!(words("@P0   BRA `(.L_x_0) 0x7f5caf7af800", true), words("@P0 BRA 0x100", true));
        assert_eq!(words("LDG.E R4, [R2.64]", false), words("LDG.E R4, desc[UR4][R2.64]", false));
        assert_eq!(words("FADD R0, R1.reuse, R2", false), words("FADD R0, R1, R2", false));
        assert_ne!(words("FMUL R0, R0, 2", false), words("FMUL R0, R0, 3", false));
        assert_ne!(words("LDS R0, [R2+0x4]", false), words("LDS R0, [R2+0x8]", false));
        assert_ne!(words("@P0 BRA 0x10", true), words("@!P0 BRA 0x10", true));
    }
}
