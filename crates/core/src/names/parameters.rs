//! The types of a function's parameters, as its mangled name gives them.

use super::demangle;
use super::parts::unwrap;

/// Such as `float const*`. Empty for a name that is not mangled.
pub(crate) fn parameter_types(mangled: &str) -> Vec<String> {
    let name = demangle(mangled);
    let mut depth = 0;
    let mut is_opening = |letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    };
    let start = name.ends_with(')').then(|| name.rfind(&mut is_opening)).flatten();
    let types = start.map_or(Vec::new(), |start| unwrap(&name[start..]).1);
    types.into_iter().filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_a_type_do_not_split_it() {
        assert_eq!(
            parameter_types("_Z1fIiEv4PairIT_fEPKfPFviiE"),
            ["Pair<int, float>", "float const*", "void (*)(int, int)"]
        );
        assert!(parameter_types("_Z1fv").is_empty());
        assert!(parameter_types("plain").is_empty());
    }
}
