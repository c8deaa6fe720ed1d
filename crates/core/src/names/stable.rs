//! Mangled names without the parts that change from build to build.

use std::borrow::Cow;
use std::ops::Range;

use super::demangle::split_clone;

/// Each start of a name that holds a hash, and what stands for the whole name with its length.
const HASHED: [(&str, &str); 2] = [("_GLOBAL__N_", "12_GLOBAL__N_1"), ("_INTERNAL_", "9_INTERNAL")];
/// What clang puts between a file-local name and its hash.
const SUFFIXES: [&str; 4] = ["__intern__", "__static__", ".intern.", ".static."];

/// CUB and Thrust put their version and the list of architectures into a namespace: `CUB_200400_750_800_NS`.
const VERSIONED: [(&str, &str); 3] = [("CUB_", "3CUB"), ("THRUST_", "6THRUST"), ("_V_", "2_V")];

/// The name without the hashes and file names that make a file-local symbol unique. It still demangles.
pub fn stable_name(name: &str) -> Cow<'_, str> {
    let name = without_module(name).unwrap_or(name);
    let hash_follows = |suffix| {
        let (start, hash) = name.rsplit_once(suffix)?;
        (hash.len() >= 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(start)
    };
    let mut stable = Cow::Borrowed(SUFFIXES.into_iter().find_map(hash_follows).unwrap_or(name));
    if let Some((original, _)) = split_clone(&stable) {
        stable = format!("{original}$0").into();
    }
    for (marker, plain) in HASHED {
        if stable.contains(marker) {
            stable = replace_components(&stable, marker, plain).into();
        }
    }
    for (marker, plain) in VERSIONED {
        while let Some(component) = versioned_component(&stable, marker) {
            stable.to_mut().replace_range(component, plain);
        }
    }
    stable
}

/// The first name that is `marker`, a version of six digits and more, with its length before it.
fn versioned_component(name: &str, marker: &str) -> Option<Range<usize>> {
    name.match_indices(marker).find_map(|(at, _)| {
        let version = name.get(at + marker.len()..)?.as_bytes().first_chunk::<6>()?;
        let fits = |digits: usize| {
            let start = at.checked_sub(digits)?;
            let length = name.get(start..at)?.parse::<u8>().ok()?;
            let end = at + usize::from(length);
            (name.get(at..end)?.len() >= marker.len() + version.len()).then_some(start..end)
        };
        (2..=3).find_map(fits).filter(|_| version.iter().all(u8::is_ascii_digit))
    })
}

/// With `-rdc`, nvcc writes `__nv_static_LENGTH__MODULE_NAME`.
fn without_module(name: &str) -> Option<&str> {
    let (length, rest) = name.strip_prefix("__nv_static_")?.split_once('_')?;
    rest.get(usize::from(length.parse::<u16>().ok()?) + 1..)
}

fn replace_components(mut rest: &str, marker: &str, plain: &str) -> String {
    let mut stable = String::new();
    while let Some(at) = rest.find(marker) {
        let (before, from) = rest.split_at(at);
        // The name before may end in digits too, so the length is the shortest that is long enough.
        let least = marker.len() + least_length(&from[marker.len()..]);
        let component = (2..=4).find_map(|digits| {
            let start = before.len().checked_sub(digits)?;
            let length = before.get(start..)?.parse().ok().filter(|&length| length >= least)?;
            Some((&before[..start], from.get(length..)?))
        });
        let (kept, middle, after) = match component {
            Some((kept, after)) => (kept, plain, after),
            None => (before, marker, &from[marker.len()..]),
        };
        stable.extend([kept, middle]);
        rest = after;
    }
    stable + rest
}

/// nvcc writes `HASH_LENGTH_FILE_MORE`, and before CUDA 11 it left out the hash.
fn least_length(text: &str) -> usize {
    let mut parts = text.trim_start_matches('_').split('_');
    let first = parts.next().unwrap_or_default();
    let length = if first.len() == 8 { parts.next().unwrap_or_default() } else { first };
    match parts.next().and(length.parse::<u16>().ok()).filter(|&length| length > 1) {
        Some(length) => first.len() + usize::from(length),
        None => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_and_file_names_are_dropped() {
        let cases = [
            ("_ZN33_GLOBAL__N__adadcf7f_4_k_cu_table4anonEPf", "_ZN12_GLOBAL__N_14anonEPf"),
            ("_ZN2v138_GLOBAL__N__0588b1b8_6_new_cu_6876cc171kEv", "_ZN2v112_GLOBAL__N_11kEv"),
            ("_ZN31_INTERNAL_adadcf7f_4_k_cu_table6calleeEf", "_ZN9_INTERNAL6calleeEf"),
            (
                "_ZN3cub25CUB_200400_750_800_900_NS11EmptyKernelIvEEvv",
                "_ZN3cub3CUB11EmptyKernelIvEEvv",
            ),
            ("_ZN3cub16_V_300000_SM_90011EmptyKernelIvEEvv", "_ZN3cub2_V11EmptyKernelIvEEvv"),
            ("_Z1kN6thrust20THRUST_200302_900_NS4plusE", "_Z1kN6thrust6THRUST4plusE"),
            ("__nv_static_22__adadcf7f_4_k_cu_table__Z4statPf", "_Z4statPf"),
            ("_Z6calleePKfi$15", "_Z6calleePKfi$0"),
            ("_ZN12_GLOBAL__N_11kEv__intern__3b9aca07d2c1e4f5", "_ZN12_GLOBAL__N_11kEv"),
        ];
        for (name, stable) in cases {
            assert_eq!(stable_name(name), stable);
        }
    }

    #[test]
    fn other_names_stay_as_they_are() {
        for name in [
            "",
            "_Z5saxpyif",
            "my_INTERNAL_k",
            "99_GLOBAL__N_",
            "é9_INTERNAL_",
            "a__static__b",
            "_Z12CUB_kernel_av",
        ] {
            assert_eq!(stable_name(name), name);
        }
    }
}
