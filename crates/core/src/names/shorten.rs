//! Cuts long names down so that they still differ.

use std::hash::Hash;

use super::hashing::{HashMap, HashSet};

/// Names that still look alike after this many cuts are numbered.
const MOST_CUTS: usize = 3;

/// At most `width` characters of a text: its start and its end.
pub fn shorten(text: &str, width: usize) -> String {
    let length = text.chars().count();
    if length <= width {
        return text.to_owned();
    }
    let tail = width.saturating_sub(1) / 2;
    let head = width.saturating_sub(1) - tail;
    text.chars().take(head).chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

/// Shortens each text, and keeps different ones different. Where start and end are not enough for
/// that, the part that differs takes the place of the end.
pub fn shorten_apart(texts: &[&str], width: usize) -> Vec<String> {
    let mut short: Vec<_> = texts.iter().map(|text| shorten(text, width)).collect();
    for _ in 0..MOST_CUTS {
        let lookalikes = lookalikes(&short, texts);
        if lookalikes.is_empty() {
            return short;
        }
        for alike in lookalikes {
            let whole: Vec<_> = alike.iter().map(|&index| texts[index]).collect();
            let start = first_differing_word(&whole);
            for index in alike {
                short[index] = around(texts[index], start, width);
            }
        }
    }
    number_lookalikes(&mut short, texts, width);
    short
}

/// The last resort: `#1` and `#2` end labels that are equal though their identities are not.
pub(super) fn number_lookalikes(
    labels: &mut [String],
    identities: &[impl Hash + Eq],
    width: usize,
) {
    for alike in lookalikes(labels, identities) {
        let mut numbers = HashMap::default();
        for index in alike {
            let next = numbers.len() + 1;
            let number = format!(" #{}", numbers.entry(&identities[index]).or_insert(next));
            labels[index] = shorten(&labels[index], width.saturating_sub(number.len())) + &number;
        }
    }
}

/// The positions of each label that stands for more than one identity.
fn lookalikes(labels: &[String], identities: &[impl Eq]) -> Vec<Vec<usize>> {
    let mut by_label = HashMap::<&str, Vec<usize>>::default();
    for (index, label) in labels.iter().enumerate() {
        by_label.entry(label).or_default().push(index);
    }
    let differ =
        |alike: &Vec<usize>| alike.iter().any(|&at| identities[at] != identities[alike[0]]);
    by_label.into_values().filter(differ).collect()
}

pub(super) fn count_distinct<'a>(texts: impl IntoIterator<Item = &'a str>) -> usize {
    texts.into_iter().collect::<HashSet<_>>().len()
}

/// Where the texts first differ, or up to a few letters earlier, at the start of that word.
fn first_differing_word(texts: &[&str]) -> usize {
    const LONGEST_WORD: usize = 8;
    let shared =
        |text: &&str| text.bytes().zip(texts[0].bytes()).take_while(|(a, b)| a == b).count();
    let end = texts[0].floor_char_boundary(texts.iter().map(shared).min().unwrap_or(0));
    let word = texts[0][..end].bytes().rev().take_while(u8::is_ascii_alphanumeric);
    end - word.take(LONGEST_WORD).count()
}

/// A little of a text's start, then as much as fits from the byte `start` on.
fn around(text: &str, start: usize, width: usize) -> String {
    let mut kept: String = text[..start].chars().take(width / 3).collect();
    if kept.len() < start {
        kept.push('…');
    }
    truncate(&(kept + &text[start..]), width)
}

/// At most `width` characters of a text: its start.
pub(super) fn truncate(text: &str, width: usize) -> String {
    if text.chars().nth(width).is_none() {
        return text.to_owned();
    }
    text.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_a_long_name_is_kept() {
        let names = ["triton_poi_fused_add_mul_relu_3", "triton_poi_fused_add_mul_relu_17", "mm"];
        assert_eq!(shorten_apart(&names, 17), ["triton_p…l_relu_3", "triton_p…_relu_17", "mm"]);
    }

    #[test]
    fn so_is_a_middle_that_differs() {
        let names =
            ["64x64", "64x128"].map(|tile| format!("xmma_gemm_f16_tile_{tile}_execute_kernel"));
        assert_eq!(
            shorten_apart(&[&names[0], &names[1], &names[0]], 18),
            ["xmma_g…64x64_exec…", "xmma_g…64x128_exe…", "xmma_g…64x64_exec…"]
        );
    }
}
