//! Which images are builds of the same code.

use cubinscope_container::Image;

/// Builds of the same code, from which a GPU loads one.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Family {
    Fatbin(u32),
    /// Loose files whose paths differ only in architecture and extension.
    Files(String),
    /// An array in a program, or an image of a dump, by its index.
    Alone(usize),
}

impl Family {
    pub fn of(index: usize, image: &Image) -> Self {
        match image.fatbin {
            Some(fatbin) => Self::Fatbin(fatbin),
            None if image.is_embedded => Self::Alone(index),
            None => Self::Files(shared_stem(image.member.as_deref().unwrap_or_default())),
        }
    }
}

/// What `k.sm_80.cubin`, `k_sm90a.cubin` and `k.compute_80.ptx` have in common.
pub(super) fn shared_stem(path: &str) -> String {
    let mut rest = match path.rsplit_once('.') {
        Some((stem, extension)) if !extension.contains('/') => stem,
        _ => path,
    };
    let mut stem = String::new();
    while let Some(letter) = rest.chars().next() {
        let starts_word = !stem.ends_with(char::is_alphanumeric);
        match after_architecture(rest).filter(|_| starts_word) {
            Some(after) => {
                stem.truncate(stem.trim_end_matches(['.', '_', '-']).len());
                rest = after;
            }
            None => {
                stem.push(letter);
                rest = &rest[letter.len_utf8()..];
            }
        }
    }
    stem
}

/// What follows `sm_90a`, `sm90` or `compute_90` at the start of `text`.
fn after_architecture(text: &str) -> Option<&str> {
    let number = ["sm_", "sm", "compute_"].iter().find_map(|prefix| text.strip_prefix(prefix))?;
    let rest = number.trim_start_matches(|letter: char| letter.is_ascii_digit());
    if !(2..=3).contains(&(number.len() - rest.len())) {
        return None;
    }
    let rest = rest.strip_prefix(['a', 'f']).unwrap_or(rest);
    match rest.strip_prefix('-') {
        // `extract` numbers a second image of one architecture.
        Some(index) if index.bytes().all(|byte| byte.is_ascii_digit()) => Some(""),
        _ if rest.starts_with(char::is_alphanumeric) => None,
        _ => Some(rest),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_that_differ_only_in_architecture_share_a_stem() {
        for path in [
            "a/k.ptx",
            "a/k.sm_80.cubin",
            "a/k_sm90a.cubin",
            "a/k-sm_100f.cubin",
            "a/k.compute_80.sm_86.cubin",
            "a/k.sm_80-3.cubin",
        ] {
            assert_eq!(shared_stem(path), "a/k", "{path}");
        }
        assert_eq!(shared_stem("sm_80/k.cubin"), shared_stem("sm_90/k.cubin"));
        for path in ["b/k.cubin", "a/k_sm80_fast.cubin", "a/ksm80.cubin", "a/k_sm8.cubin"] {
            assert_ne!(shared_stem(path), "a/k", "{path}");
        }
    }
}
