//! Shorter spellings of template arguments.

/// `128x256x64` for CuTe's `tuple<C<128>, C<256>, C<64> >`.
pub(super) fn shape(argument: &str) -> Option<String> {
    let sides = argument.strip_prefix("tuple<C<")?.strip_suffix("> >")?.split(">, C<");
    let sides: Vec<_> =
        sides.map(|side| side.parse::<u32>().map(|_| side)).collect::<Result<_, _>>().ok()?;
    Some(sides.join("x"))
}

/// Each of the arguments that instances have at one place, without the words with which all start
/// or end: `e4m3` and `e5m2` for `float_e4m3_t` and `float_e5m2_t`.
pub(super) fn briefs(arguments: &[&str]) -> Vec<String> {
    let names: Vec<_> = arguments.iter().map(|it| it.strip_suffix("_t").unwrap_or(it)).collect();
    let (start, end) = shared_words(&names).unwrap_or_default();
    let brief =
        |name: &&str| shape(name).unwrap_or_else(|| name[start..name.len() - end].to_owned());
    names.iter().map(brief).collect()
}

/// How many bytes can go from the start and from the end of each name, so that each keeps a word.
fn shared_words(names: &[&str]) -> Option<(usize, usize)> {
    let is_plain = |name: &&str| name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    let first = names.first().filter(|_| names.iter().all(is_plain))?;
    let may_start_at = |&start: &usize| {
        names.iter().all(|name| {
            let rest = name.strip_prefix(&first[..start]).unwrap_or_default();
            let is_new_word = first[..start].ends_with('_') || rest.starts_with(char::is_uppercase);
            // A number needs the word before it.
            is_new_word && rest.starts_with(char::is_alphabetic)
        })
    };
    let start = (1..first.len()).rfind(may_start_at).unwrap_or(0);
    let is_shared = |ending: &&str| {
        ending.starts_with(|letter: char| letter == '_' || letter.is_uppercase())
            && names.iter().all(|name| name.len() > start + ending.len() && name.ends_with(ending))
    };
    let ending = (start..first.len()).map(|at| &first[at..]).find(is_shared);
    Some((start, ending.map_or(0, str::len)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_words_go() {
        assert_eq!(briefs(&["float_e4m3_t", "float_e5m2_t"]), ["e4m3", "e5m2"]);
        assert_eq!(briefs(&["Sm90ColBroadcast", "Sm90ScalarBroadcast"]), ["Col", "Scalar"]);
        assert_eq!(briefs(&["bfloat16_t", "float"]), ["bfloat16", "float"]);
    }

    #[test]
    fn numbers_and_parts_of_words_stay() {
        for same in [["Sm80", "Sm86"], ["tile_64", "tile_32"], ["128", "120"], ["Add", "AddAdd"]] {
            assert_eq!(briefs(&same), same);
        }
    }
}
