//! Cuts some images and their sources out of a large file, into a zip that opens like any other file.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::sync::Arc;

use cubinscope_api as api;
use cubinscope_container::ZipWriter;

use crate::workspace::Contents;
use crate::{Error, Function, Module, Workspace, decode_text, triton};

/// What to put into a zip.
pub struct Extract<'a> {
    /// Whether the function with this mangled name was asked for. Only those get their sources.
    pub is_wanted: &'a dyn Fn(&str) -> bool,
    /// The bytes of the source file with this recorded path.
    pub source: &'a dyn Fn(&str) -> Option<Vec<u8>>,
}

impl Workspace {
    /// Writes these cubins and PTX images whole, as `code/N/NAME.sm_90.cubin`, and sources under `sources/`.
    pub fn extract(
        &self,
        images: impl IntoIterator<Item = usize>,
        what: &Extract,
        out: impl Write,
    ) -> Result<api::Disclosure, Error> {
        let mut zip = Zip { writer: ZipWriter::new(out), files: Vec::new(), taken: HashSet::new() };
        let mut seen = Seen::default();
        for index in images {
            let module = self.module(index)?;
            let image = module.image();
            let origin = self.file_of(image);
            let name = api::words::file_name(origin).split('.').next().unwrap_or_default();
            let name = format!("code/{}/{}", self.first_of_family(image), safe_name(name));
            let arch = image.arch.unwrap_or_default();
            let kind = if self.is_listing(image) { "sass" } else { image.kind.name() };
            let mut stem = format!("{name}.{arch}");
            if zip.has(&format!("{stem}.{kind}")) {
                stem = format!("{stem}-{index}");
            }
            let bytes = match &module.contents {
                Contents::Ptx(ptx) => without_source_comments(ptx.text()).into(),
                Contents::Listing(_) => {
                    code_of_listing(&decode_text(&self.image_bytes(index)?)).into()
                }
                Contents::Cubin(_) | Contents::Text(_) => self.image_bytes(index)?,
            };
            zip.add(format!("{stem}.{kind}"), &bytes)?;
            if module.triton().is_some() {
                for extension in triton::COMPANIONS {
                    if let Some(file) = self.file_beside(image, extension) {
                        zip.add(format!("{stem}.{extension}"), &file.read()?)?;
                    }
                }
            }
            seen.add(&module, what.is_wanted)?;
        }
        let (mut sources, mut missing_sources) = (Vec::new(), Vec::new());
        for recorded in seen.needed {
            match (what.source)(&recorded) {
                Some(bytes) => {
                    zip.add(source_path(&recorded), &bytes)?;
                    sources.push(recorded);
                }
                None => missing_sources.push(recorded),
            }
        }
        zip.writer.finish().map_err(Error::Write)?;
        let [functions, other_functions, paths] =
            [seen.functions, seen.other_functions, seen.paths].map(Vec::from_iter);
        let files = zip.files;
        Ok(api::Disclosure { files, functions, other_functions, paths, sources, missing_sources })
    }
}

struct Zip<W> {
    writer: ZipWriter<W>,
    files: Vec<String>,
    taken: HashSet<String>,
}

impl<W: Write> Zip<W> {
    fn has(&self, path: &str) -> bool {
        self.taken.contains(path)
    }

    /// Two spellings of one source path are one member.
    fn add(&mut self, path: String, bytes: &[u8]) -> Result<(), Error> {
        if self.taken.insert(path.clone()) {
            self.writer.add(&path, bytes).map_err(Error::Write)?;
            self.files.push(path);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Seen {
    functions: BTreeSet<String>,
    other_functions: BTreeSet<String>,
    paths: BTreeSet<String>,
    /// The paths that the wanted functions were compiled from.
    needed: BTreeSet<String>,
}

impl Seen {
    fn add(&mut self, module: &Arc<Module>, is_wanted: &dyn Fn(&str) -> bool) -> Result<(), Error> {
        let mut note = |path: &str, is_needed: bool| {
            self.paths.insert(path.to_owned());
            if is_needed {
                self.needed.insert(path.to_owned());
            }
        };
        for (index, (name, _)) in module.names().enumerate() {
            let is_wanted = is_wanted(name);
            let names = if is_wanted { &mut self.functions } else { &mut self.other_functions };
            names.insert(name.to_owned());
            let function = Function::new(module.clone(), index)?;
            for (path, _) in function.source_files() {
                note(path, is_wanted);
            }
        }
        for ptx in module.ptx().iter().filter(|ptx| ptx.has_source_lines()) {
            for (name, lines) in ptx.functions() {
                let paths = lines.flat_map(|line| ptx.chain(line)).map(|(path, _)| path);
                for path in BTreeSet::from_iter(paths) {
                    note(path, is_wanted(name));
                }
            }
        }
        Ok(())
    }
}

/// `nvcc -src-in-ptx` puts lines of source into PTX, as `//k.cu:5 x[i] = 0;`. They are left blank, so
/// that the other lines keep their numbers. ptxas drops them from a cubin's own copy.
fn without_source_comments(ptx: &str) -> String {
    let is_source = |line: &str| {
        let comment = line.trim_start().strip_prefix("//").filter(|rest| !rest.starts_with(' '));
        let mut after_colons = comment.into_iter().flat_map(|comment| comment.split(':').skip(1));
        after_colons.any(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()))
    };
    ptx.split_inclusive('\n').map(|line| if is_source(line) { "\n" } else { line }).collect()
}

/// `nvdisasm` prints a cubin's other sections too, and paths and source in comments. None of that is
/// read, so none of it could be listed.
fn code_of_listing(listing: &str) -> String {
    let mut code = String::new();
    let mut is_in_code = true;
    for line in listing.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()) {
        if let Some(name) = line.strip_prefix(".section").filter(|it| it.starts_with([' ', '\t'])) {
            is_in_code = name.trim_start().starts_with(".text.");
        }
        let is_read =
            [".", "$", "/*", "code for", "Function"].iter().any(|it| line.starts_with(it));
        if is_in_code && is_read {
            code.extend([line, "\n"]);
        }
    }
    code
}

/// The recorded path under `sources/`. It cannot lead out of the folder that the zip is unpacked in.
fn source_path(recorded: &str) -> String {
    let mut components = Vec::new();
    for component in recorded.split(['/', '\\']) {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()),
            _ => components.push(safe_name(component)),
        }
    }
    format!("sources/{}", if components.is_empty() { "_".into() } else { components.join("/") })
}

/// A name that every file system takes as it is.
fn safe_name(name: &str) -> String {
    // Windows drops dots and spaces from the end of a name, which would turn `.. ` into `..`.
    let name = name.trim_end_matches(['.', ' ']);
    let name = name.replace(|letter: char| letter.is_control() || "<>:\"|?*".contains(letter), "_");
    if name.is_empty() { "_".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_stays_under_its_folder() {
        assert_eq!(source_path("/build/bin/../include/a.h"), "sources/build/include/a.h");
        assert_eq!(source_path(r"C:\Users\größe\a.cu"), "sources/C_/Users/größe/a.cu");
        assert_eq!(source_path("../../.. /\x1b[2J/.bashrc"), "sources/_/_[2J/.bashrc");
        assert_eq!(source_path("/.."), "sources/_");
    }
}
