//! The answer about a line, in sentences.

use cubinscope_api::LineStatus;
use cubinscope_api::words::{counted, file_name, listed};

use super::{Builds, Extent, FileUse, LineSearch};
use crate::names::shorten;
use crate::{near_matches, short_name};

/// A sentence lists this many functions or paths.
const MOST_LISTED: usize = 3;
const MOST_SUGGESTIONS: usize = 4;
const LONGEST_NAME: usize = 80;

impl LineSearch {
    pub(super) fn explain(
        &self,
        status: LineStatus,
        builds: Builds,
        file: &FileUse,
        paths: &[String],
    ) -> String {
        let build = match builds.debug {
            0 => "This is not a `-G` build, so a debugger sees optimised code.",
            debug if debug == builds.all => "This is a `-G` build.",
            _ => "Only some of this code was built with `-G`.",
        };
        let mut sentences = vec![build.to_owned()];
        match status {
            LineStatus::NoLineInfo if self.with_lines == 0 => sentences.push(
                "It has no line table, so no breakpoint on a device line can bind. Rebuild with `-G` \
                 to debug, or `-lineinfo` to profile; `-g` covers host code only."
                    .to_owned(),
            ),
            LineStatus::NoLineInfo | LineStatus::UnknownFile => {
                self.explain_unknown_file(&mut sentences);
            }
            LineStatus::Code => sentences.push(self.explain_code(file)),
            LineStatus::NoCode => self.explain_no_code(builds, file, &mut sentences),
        }
        if paths.len() > 1 {
            sentences.push(format!(
                "The name fits {}; give more of the path to choose.",
                listed(paths.iter().cloned(), MOST_LISTED)
            ));
        }
        sentences.join(" ")
    }

    fn explain_unknown_file(&self, sentences: &mut Vec<String>) {
        let name = file_name(&self.name);
        if let Some(doubt) = self.doubt() {
            sentences.push(format!("{doubt} No other function has code from {name}."));
        } else if self.is_narrowed {
            sentences.push(format!("None of the selected functions has code from {name}."));
        } else {
            sentences.push(format!(
                "No device code in it comes from {name}: the file is host code, is not part of this \
                 binary, or none of its functions is used."
            ));
        }
        let names = self.paths.iter().map(|path| file_name(path));
        let near = near_matches(name, names, MOST_SUGGESTIONS).into_iter().map(str::to_owned);
        sentences.push(format!("The nearest names are {}.", listed(near, MOST_SUGGESTIONS)));
    }

    /// Why the line may have code all the same.
    fn doubt(&self) -> Option<String> {
        if self.without_lines.is_empty() {
            return None;
        }
        let names = listed(self.without_lines.iter().map(|name| quoted(name)), MOST_LISTED);
        Some(format!(
            "There is no line info for {} ({names}), and the line may be theirs: build every file with \
             `-G` or `-lineinfo`.",
            counted(self.without_lines.len() as u32, "function")
        ))
    }

    fn explain_code(&self, file: &FileUse) -> String {
        let mut names: Vec<_> = file.locations.iter().map(|found| &found.function).collect();
        names.sort_unstable();
        names.dedup();
        let names = listed(names.into_iter().map(|name| quoted(name)), MOST_LISTED);
        let line = self.line;
        if file.locations.is_empty() {
            format!(
                "Line {line} has PTX. Whether it keeps any machine code is up to the driver that compiles it."
            )
        } else if file.is_only_inlined() {
            format!(
                "Line {line} has code only through inlining, in {names}. A breakpoint binds to each \
                 inlined copy, and there is no call to step into."
            )
        } else {
            format!(
                "Line {line} has code in {names}. A breakpoint binds there once that kernel is loaded, \
                 which may be as late as its first launch."
            )
        }
    }

    fn explain_no_code(&self, builds: Builds, file: &FileUse, sentences: &mut Vec<String>) {
        let line = self.line;
        let Some(around) = file.around(line) else {
            return self.explain_outside(file, sentences);
        };
        let cause = if file.is_in_ptx {
            "it has PTX, but ptxas removed it or merged it into another line"
        } else if builds.debug > 0 {
            "it is no statement, `#if` leaves it out, or its result is never used, which even `-G` leaves out"
        } else {
            "it is no statement, `#if` leaves it out, or the compiler removed it or merged it into another line"
        };
        let place = around.function.as_ref().map(|name| format!(" in {}", quoted(name)));
        sentences.push(format!(
            "Line {line} has no instructions{}: {cause}.",
            place.unwrap_or_default()
        ));
        if let Some(next) = file.next_line {
            sentences.push(format!("A debugger slides to line {next}."));
            sentences.extend(host_stub(around));
        }
    }

    fn explain_outside(&self, file: &FileUse, sentences: &mut Vec<String>) {
        let line = self.line;
        if self.is_narrowed {
            sentences.push(format!("Line {line} lies in none of the selected functions."));
        } else {
            sentences.push(format!(
                "Line {line} lies in no device function that has code here. It is host code, where a \
                 breakpoint binds as usual, or it lies between functions, in one that nothing uses, or \
                 in what `#if` leaves out."
            ));
        }
        sentences.extend(self.doubt());
        let (Some(next), Some(below)) = (file.next_line, &file.nearest) else { return };
        let name = below.function.as_ref().map_or("device code".to_owned(), |name| quoted(name));
        sentences.push(format!(
            "If it is a heading, a comment or blank, a breakpoint moves to line {next}, where {name} starts."
        ));
        sentences.extend(host_stub(below));
    }
}

fn host_stub(function: &Extent) -> Option<String> {
    if !function.is_kernel {
        return None;
    }
    Some(format!(
        "The kernel also has a host stub on lines {} and {}, and a debugger can bind there instead, most \
         of all before the kernel is loaded. Break on launch (`set cuda break_on_launch application` in \
         cuda-gdb), or keep blank lines around the kernel.",
        function.lines.start(),
        function.lines.end()
    ))
}

fn quoted(mangled: &str) -> String {
    format!("`{}`", shorten(&short_name(mangled), LONGEST_NAME))
}
