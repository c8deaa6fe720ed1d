//! Finds the functions that a profiler's table is about.
//!
//! Profilers demangle in their own way, so a name only narrows the search. The code decides.

use std::collections::HashMap;

use cubinscope_api::ImageKind;
use cubinscope_profile::{Launch, Measurements, Page, metric};

use super::Joined;
use super::same_code::{self, Mismatch};
use crate::{Function, Workspace, demangle};

/// A function that a table may be about: its image and its mangled name.
type Candidate<'a> = (usize, &'a str);

impl Workspace {
    /// The cubins, by the mangled names of their functions.
    pub(super) fn binaries(&self) -> &HashMap<String, Vec<usize>> {
        self.profiles.binaries.get_or_init(|| {
            let mut holders = HashMap::<_, Vec<_>>::new();
            for image in self.images().iter().filter(|image| image.kind == ImageKind::Cubin) {
                for function in self.function_names(image.index).unwrap_or_default() {
                    holders.entry(function.name).or_default().push(image.index);
                }
            }
            holders
        })
    }

    pub(super) fn function_named(&self, image: usize, name: &str) -> Option<Function> {
        let module = self.module(image).ok()?;
        let index = module.find(name)?;
        Function::new(module, index).ok()
    }

    /// Fails with the first mismatch, since counts on the wrong code would mislead.
    pub(super) fn join(
        &self,
        page: Page,
        launches: Vec<(Launch, Measurements)>,
    ) -> Result<Vec<Joined>, String> {
        let mut candidates = HashMap::new();
        let mut joined = Vec::new();
        for (mut launch, mut measurements) in launches {
            let candidates = candidates
                .entry(launch.name.clone())
                .or_insert_with_key(|name| self.candidates(name));
            let found = self.choose(page, &measurements, candidates).map_err(|reason| {
                format!(
                    "it was not recorded from this binary. In `{}`, {reason}. \
                     Open the build that was profiled",
                    launch.name
                )
            })?;
            let mut unchecked = 0;
            if let Some(((image, name), count)) = found {
                launch.name = name.to_owned();
                measurements.code.resize_with(1, Default::default);
                (measurements.code[0].module, measurements.code[0].name) =
                    (Some(image), Some(name.to_owned()));
                unchecked = count;
            }
            joined.push(Joined { launch, measurements, unchecked });
        }
        if !self.binaries().is_empty() && candidates.values().all(Vec::is_empty) {
            let name = joined.first().map_or("", |first| &first.launch.name);
            return Err(format!(
                "it was not recorded from this binary, which has neither `{name}` nor any other of \
                 its kernels. Open the build that was profiled"
            ));
        }
        Ok(self.gather_callees(joined))
    }

    /// The functions that could have this name, the most alike first.
    fn candidates(&self, printed: &str) -> Vec<Candidate<'_>> {
        let binaries = self.binaries();
        let identifier = identifier(printed);
        let in_mangled = format!("{}{identifier}", identifier.len());
        let is_mangled = binaries.contains_key(printed);
        let is_candidate = |name: &str| {
            if is_mangled {
                return name == printed;
            }
            name == identifier
                || (name.contains(&in_mangled) && self::identifier(&demangle(name)) == identifier)
        };
        let mut found: Vec<_> = (binaries.iter().filter(|(name, _)| is_candidate(name)))
            .flat_map(|(name, images)| {
                let distance = distance(printed, &demangle(name));
                images.iter().map(move |&image| (distance, image, name.as_str()))
            })
            .collect();
        found.sort_unstable();
        found.into_iter().map(|(_, image, name)| (image, name)).collect()
    }

    /// The candidate that agrees with the table, and how many of its instructions went unchecked.
    fn choose<'a>(
        &self,
        page: Page,
        measurements: &Measurements,
        candidates: &mut [Candidate<'a>],
    ) -> Result<Option<(Candidate<'a>, usize)>, String> {
        let (mut best, mut nearest) = (None::<(usize, usize)>, None::<Mismatch>);
        for (position, &(image, name)) in candidates.iter().enumerate() {
            let Some(function) = self.function_named(image, name) else { continue };
            let outcome = match measurements.code.first() {
                Some(code) => same_code::compare(page, &code.instructions, &function),
                None => same_resources(measurements, &function).map(|()| 0),
            };
            match outcome {
                Ok(unchecked) if best.is_none_or(|best| unchecked < best.1) => {
                    best = Some((position, unchecked));
                }
                Err(found) if nearest.as_ref().is_none_or(|other| found.agreed > other.agreed) => {
                    nearest = Some(found);
                }
                _ => {}
            }
            if best.is_some_and(|(_, unchecked)| unchecked == 0) {
                break;
            }
        }
        match (best, nearest) {
            (Some((position, unchecked)), _) => {
                // The kernel's next launch tries this one first.
                candidates[..=position].rotate_right(1);
                Ok(Some((candidates[0], unchecked)))
            }
            (None, Some(mismatch)) => Err(mismatch.reason),
            (None, None) => Ok(None),
        }
    }

    /// The source page prints a called function as if it were a launch, just before or after its kernel.
    fn gather_callees(&self, tables: Vec<Joined>) -> Vec<Joined> {
        let mut launches: Vec<Joined> = Vec::new();
        // The last of `launches` that are called functions, and belong to no kernel yet.
        let mut waiting = 0;
        for mut table in tables {
            if self.own_function(&table).is_some_and(|function| !function.is_kernel()) {
                let before = launches.len().checked_sub(waiting + 1);
                match before.filter(|&before| self.lacks(&launches[before], &table)) {
                    Some(before) => launches[before].take_in(table),
                    None => {
                        launches.push(table);
                        waiting += 1;
                    }
                }
                continue;
            }
            for callee in launches.split_off(launches.len() - std::mem::take(&mut waiting)) {
                if self.lacks(&table, &callee) {
                    table.take_in(callee)
                } else {
                    launches.push(callee)
                }
            }
            launches.push(table);
        }
        launches
    }

    fn own_function(&self, table: &Joined) -> Option<Function> {
        self.function_named(table.measurements.code.first()?.module?, &table.launch.name)
    }

    /// Whether a kernel reaches a function by direct calls, and has no table for it yet.
    fn lacks(&self, kernel: &Joined, callee: &Joined) -> bool {
        let name = Some(&callee.launch.name);
        let Some(function) = self.own_function(kernel) else { return false };
        let (module, mut reached, mut next) = (function.module(), vec![function.index()], 0);
        while let (Some(cubin), Some(&caller)) = (module.cubin(), reached.get(next)) {
            for reference in cubin.references(&cubin.functions()[caller]) {
                if let Some(callee) = module.find(&reference.symbol)
                    && !reached.contains(&callee)
                {
                    reached.push(callee);
                }
            }
            next += 1;
        }
        module.find(&callee.launch.name).is_some_and(|callee| reached.contains(&callee))
            && !kernel.measurements.code.iter().any(|code| code.name.as_ref() == name)
    }
}

impl Joined {
    fn take_in(&mut self, callee: Self) {
        self.measurements.code.extend(callee.measurements.code);
        self.measurements.measured = self.measurements.measured.union(callee.measurements.measured);
        self.unchecked += callee.unchecked;
    }
}

/// All that a table without instructions can be held to.
pub(super) fn same_resources(
    measurements: &Measurements,
    function: &Function,
) -> Result<(), Mismatch> {
    let built_for = function.module().sm();
    if let Some(sm) = measurements.sm.filter(|&sm| sm / 10 != built_for / 10 || sm < built_for) {
        let reason =
            format!("the profile is of an sm_{sm} GPU, and the binary is for sm_{built_for}");
        return Err(Mismatch { agreed: 0, reason });
    }
    let measured = measurements.metric(metric::REGISTERS).and_then(|value| value.number());
    let built = function.module().resources(function.index()).registers;
    match measured.zip(built) {
        // A launch is given 16 registers at least.
        Some((measured, built)) if ![built, built.max(16)].contains(&(measured as u32)) => {
            let reason =
                format!("the profile has {measured} registers, and the binary has {built}");
            Err(Mismatch { agreed: 1, reason })
        }
        _ => Ok(()),
    }
}

/// `void ns::f<int>` of `void ns::f<int>(int, float *)`.
pub(super) fn without_parameters(name: &str) -> &str {
    let mut depth = 0;
    let start = name.rfind(|letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    });
    start.filter(|&start| start > 0 && name.ends_with(')')).map_or(name, |start| &name[..start])
}

/// `f` of `void ns::f<int>(int, float *)`.
pub(super) fn identifier(name: &str) -> &str {
    let name = without_parameters(name);
    let mut depth = 0;
    let last = name.rfind(|letter| {
        let was_outside = depth == 0;
        depth += i32::from(letter == '>') - i32::from(letter == '<');
        was_outside && depth == 0
    });
    let name = last.and_then(|last| name.get(..=last)).unwrap_or(name);
    name.rsplit([':', ' ']).next().unwrap_or(name)
}

/// How many words one signature has and the other lacks. Their order and the punctuation vary.
fn distance(a: &str, b: &str) -> usize {
    let mut surplus = HashMap::<&str, isize>::new();
    for (text, step) in [(a, 1), (b, -1)] {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        for word in words.filter(|word| !word.is_empty()) {
            *surplus.entry(word).or_default() += step;
        }
    }
    surplus.values().map(|count| count.unsigned_abs()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_identifier_is_found_in_any_spelling() {
        for (name, expected) in [
            ("void transpose<float, (int)32>(int, const T1 *, T1 *)", "transpose"),
            ("void at::<unnamed>::fill<at::F<float>>(void (*)(int))", "fill"),
            ("(anonymous namespace)::scan(int*)", "scan"),
            ("softmax", "softmax"),
            ("", ""),
        ] {
            assert_eq!(identifier(name), expected);
        }
    }
}
