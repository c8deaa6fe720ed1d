//! C++ names for people.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use cpp_demangle::{BorrowedSymbol, DemangleOptions, ParseOptions};

use super::hashing::HashMap;

/// Back-references let a short name stand for an exponentially long one. The longest real one is 13 KB.
const LONGEST_DEMANGLED: usize = 1 << 17;
/// CUTLASS's epilogues nest deeper than the library's 96. Optimised, this takes up to 640 KiB of wasm's 1 MiB of stack.
const DEEPEST: u32 = 128;

/// The full signature, or `name` itself if it is not a C++ name.
pub fn demangle(name: &str) -> String {
    demangle_with(name, DemangleOptions::new())
}

/// The name with its template arguments, but without parameters or return type: `transpose<float, 32>`.
pub fn short_name(name: &str) -> String {
    let options =
        DemangleOptions::new().no_params().no_return_type().hide_expression_literal_types();
    let mut name = demangle_with(name, options);
    // Numba's tag is a hash of 90 letters.
    while let Some(start) = name.find("[abi:")
        && let Some(length) = name[start..].find(']')
    {
        name.replace_range(start..=start + length, "");
    }
    name
}

/// The name that all instances of a template share: `cub::DeviceScanKernel`.
pub fn template_name(name: &str) -> String {
    let mut depth = 0u32;
    let mut name = short_name(split_clone(name).map_or(name, |(original, _)| original));
    name.retain(|letter| {
        let was_outside = depth == 0;
        match letter {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside && depth == 0
    });
    name
}

/// With `-rdc`, ptxas copies a function for the callers in its own file, as `NAME$NUMBER`.
pub(super) fn split_clone(name: &str) -> Option<(&str, u32)> {
    let (original, number) = name.rsplit_once('$')?;
    Some((original, number.parse().ok()?))
}

fn demangle_with(name: &str, options: DemangleOptions) -> String {
    match split_clone(name) {
        Some((original, number)) if original.starts_with("_Z") => {
            format!("{} [clone {number}]", demangle_original(original, options))
        }
        _ => demangle_original(name, options),
    }
}

fn demangle_original(name: &str, options: DemangleOptions) -> String {
    // With `-rdc`, nvcc makes a file-local name unique as `__nv_static_LENGTH__MODULE_MANGLED`.
    let after_module = |rest: &'_ str| {
        let (length, module) = rest.split_once('_')?;
        Some(name.len() - module.len() + length.parse::<u16>().ok().map(usize::from)? + 1)
    };
    let start = name.strip_prefix("__nv_static_").and_then(after_module).unwrap_or(0);
    let mut out = Bounded(String::new());
    // Without the check, a C name such as `f` would be read as the type `float`.
    let mangled = name.get(start..).filter(|mangled| mangled.starts_with("_Z"));
    let limit = ParseOptions::default().recursion_limit(DEEPEST);
    let symbol =
        mangled.and_then(|name| BorrowedSymbol::new_with_options(name.as_bytes(), &limit).ok());
    match symbol
        .map(|symbol| symbol.structured_demangle(&mut out, &options.recursion_limit(DEEPEST)))
    {
        Some(Ok(())) => out.0,
        _ => name.to_owned(),
    }
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_DEMANGLED { Err(fmt::Error) } else { Ok(()) }
    }
}

/// Remembers its answers, since a library holds each name once for every architecture. Threads may share it.
pub struct Demangler {
    spell: fn(&str) -> String,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    names: HashMap<Box<str>, Arc<str>>,
    bytes: usize,
}

impl Demangler {
    /// The copies of a name lie in neighbouring images, so forgetting everything now and then costs little.
    const CAPACITY: usize = 32 << 20;

    /// `spell` is [`demangle`], [`short_name`] or [`template_name`].
    pub fn new(spell: fn(&str) -> String) -> Self {
        Self { spell, known: Mutex::default() }
    }

    pub fn get(&self, name: &str) -> Arc<str> {
        let lock = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(spelled) = lock().names.get(name) {
            return spelled.clone();
        }
        let spelled: Arc<str> = (self.spell)(name).into();
        let mut known = lock();
        if known.bytes > Self::CAPACITY {
            *known = Known::default();
        }
        known.bytes += name.len() + spelled.len();
        known.names.insert(name.into(), spelled.clone());
        spelled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_have_three_lengths() {
        let name = "_Z9transposeIfLi32EEviPKT_PS0_";
        assert_eq!(demangle(name), "void transpose<float, 32>(int, float const*, float*)");
        assert_eq!(short_name(name), "transpose<float, 32>");
        assert_eq!(template_name(name), "transpose");
    }

    #[test]
    fn a_clone_keeps_its_number_and_a_short_name_has_no_tags() {
        assert_eq!(demangle("_Z6calleePKfi$5"), "callee(float const*, int) [clone 5]");
        assert_eq!(short_name("_Z6calleePKfi$5"), "callee [clone 5]");
        assert_eq!(template_name("_Z6calleePKfi$5"), "callee");
        assert_eq!(short_name("_ZN4main5scaleB2v1B8cw51cXTLEx"), "main::scale");
    }

    #[test]
    fn a_deeply_nested_name_is_demangled() {
        let name = format!("_Z1fI{}i{}Evv", "N1a1bIJ".repeat(11), "EEE".repeat(11));
        assert!(BorrowedSymbol::new(name.as_bytes()).is_err());
        assert_eq!(template_name(&name), "f");
    }

    #[test]
    fn c_names_stay_as_they_are() {
        for name in ["f", "softmax", "_Z", "", "__nv_static_99__x"] {
            assert_eq!(demangle(name), name);
        }
    }

    #[test]
    fn a_name_that_doubles_at_each_step_stays_mangled() {
        let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
        let doublings: String =
            digits.chars().map(|last| format!("S_IS{last}_S{last}_E")).collect();
        let name = format!("_Z1f1AIiiE{doublings}");
        assert_eq!(demangle(&name), name);
        assert!(
            demangle(&name[..10 + 10 * 3])
                .starts_with("f(A<int, int>, A<A<int, int>, A<int, int> >")
        );
    }
}
