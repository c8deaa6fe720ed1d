//! Whether a source line has code, and where a breakpoint on it ends up.

mod extents;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use cubinscope_api::{self as api, LineStatus};
use cubinscope_cubin::Ptx;

use self::extents::Extent;
use crate::workspace::Contents;
use crate::{FrameRef, Function, Module, PathMatch, match_path};

/// A line this close above a function is most likely its heading, its comment or a blank line.
/// Further up it may as well be host code, in which a debugger stops at once.
const LINES_OF_HEADING: u32 = 2;

/// What the images seen so far say about one line.
#[derive(Default)]
pub struct LineSearch {
    name: String,
    line: u32,
    /// Whether only some functions are searched.
    is_narrowed: bool,
    images: Builds,
    with_lines: u32,
    /// The mangled names of the user's functions that have no line info.
    without_lines: BTreeSet<String>,
    /// Every recorded path, for suggestions.
    paths: BTreeSet<String>,
    /// The recorded paths whose last component is that of `name`.
    files: BTreeMap<String, FileUse>,
}

#[derive(Clone, Copy, Default)]
struct Builds {
    all: u32,
    debug: u32,
}

#[derive(Default)]
struct FileUse {
    cubins: Builds,
    locations: Vec<api::CodeLocation>,
    /// The first later line with machine code.
    next_line: Option<u32>,
    /// The function whose lines surround the line or follow it most closely.
    nearest: Option<Extent>,
    is_in_ptx: bool,
    next_in_ptx: Option<u32>,
    highest_line: u32,
}

impl LineSearch {
    /// `name` is a file's name, or any end of its path.
    pub fn new(name: &str, line: u32) -> Self {
        Self { name: name.to_owned(), line, ..Self::default() }
    }

    /// Says that functions were left out, so that the answer does not speak for them.
    pub fn narrow(&mut self) {
        self.is_narrowed = true;
    }

    /// Takes in some functions of one image.
    pub fn add(&mut self, module: &Module, functions: &[Function]) {
        if functions.is_empty() {
            return;
        }
        let build = Builds { all: 1, debug: module.is_debug_build().into() };
        self.images.add(build);
        for function in functions {
            if function.has_line_info() {
                self.with_lines += 1;
            } else if function.is_user_code() {
                self.without_lines.insert(function.name().to_owned());
            }
        }
        if let Contents::Ptx(ptx) = &module.contents {
            for function in functions {
                self.add_ptx(ptx, function);
            }
        } else if let Some(table) = module.source_lines()
            && functions.iter().any(Function::has_source_lines)
        {
            let line = self.line;
            for path in table.files() {
                let Some(file) = self.file(path) else { continue };
                file.cubins.add(build);
                for function in functions {
                    file.add(function, path, line);
                }
            }
        }
    }

    fn add_ptx(&mut self, ptx: &Ptx, function: &Function) {
        let frame = |(file, line)| FrameRef { file, line, function: None };
        let lines = ptx.functions()[function.index()].lines.clone();
        let mut chains: Vec<Vec<_>> =
            lines.map(|line| ptx.chain(line).map(frame).collect()).collect();
        chains.dedup();
        let chains: Vec<_> = chains.iter().map(Vec::as_slice).collect();
        let frames = || chains.iter().copied().flatten();
        let wanted = self.line;
        for path in frames().map(|frame| frame.file).collect::<BTreeSet<_>>() {
            let Some(file) = self.file(path) else { continue };
            for frame in frames().filter(|frame| frame.file == path) {
                file.is_in_ptx |= frame.line == wanted;
                file.highest_line = file.highest_line.max(frame.line);
                if frame.line > wanted {
                    file.next_in_ptx = earlier(file.next_in_ptx, Some(frame.line));
                }
            }
            file.add_extents(extents::find(path, function, None, &chains), wanted);
        }
    }

    /// Takes in a search for the same line over other images.
    pub fn merge(&mut self, other: Self) {
        self.images.add(other.images);
        self.with_lines += other.with_lines;
        self.without_lines.extend(other.without_lines);
        self.paths.extend(other.paths);
        for (path, file) in other.files {
            self.files.entry(path).or_default().merge(file, self.line);
        }
    }

    /// The highest line of a recorded path that has code, which its source must reach.
    pub fn highest_lines(&self) -> BTreeMap<String, u32> {
        self.files.iter().map(|(path, file)| (path.clone(), file.highest_line)).collect()
    }

    pub fn answer(mut self) -> api::LineAnswer {
        let chosen = match match_path(&self.name, self.files.keys().map(String::as_str)) {
            PathMatch::Missing => Vec::new(),
            PathMatch::One(position) => vec![position],
            PathMatch::Ambiguous(positions) => positions,
        };
        let (mut paths, mut file) = (Vec::new(), FileUse::default());
        for (position, (path, other)) in std::mem::take(&mut self.files).into_iter().enumerate() {
            if chosen.binary_search(&position).is_ok() {
                paths.push(path);
                file.merge(other, self.line);
            }
        }
        let is_ptx_only = file.cubins.all == 0;
        let status = if self.with_lines == 0 || (paths.is_empty() && !self.without_lines.is_empty())
        {
            LineStatus::NoLineInfo
        } else if paths.is_empty() {
            LineStatus::UnknownFile
        } else if !file.locations.is_empty() || (is_ptx_only && file.is_in_ptx) {
            LineStatus::Code
        } else {
            LineStatus::NoCode
        };
        if is_ptx_only {
            file.next_line = file.next_in_ptx;
        }
        let slides =
            |next: &u32| file.around(self.line).is_some() || next - self.line <= LINES_OF_HEADING;
        file.next_line = file.next_line.filter(|next| status == LineStatus::NoCode && slides(next));
        let builds = if is_ptx_only { self.images } else { file.cubins };
        api::LineAnswer {
            status,
            next_line: file.next_line,
            message: self.explain(status, builds, &file, &paths),
            debug_build: builds.all > 0 && builds.debug == builds.all,
            only_inlined: file.is_only_inlined(),
            locations: file.locations,
            files: paths,
        }
    }

    /// Notes a recorded path, and returns its entry if the name could mean it.
    fn file(&mut self, path: &str) -> Option<&mut FileUse> {
        if !self.paths.contains(path) {
            self.paths.insert(path.to_owned());
            if match_path(&self.name, [path]) != PathMatch::Missing {
                self.files.insert(path.to_owned(), FileUse::default());
            }
        }
        self.files.get_mut(path)
    }
}

impl Builds {
    fn add(&mut self, other: Self) {
        self.all += other.all;
        self.debug += other.debug;
    }
}

impl FileUse {
    fn add(&mut self, function: &Function, path: &str, wanted: u32) {
        let module = function.module();
        let rows = module.source_lines().map_or(&[][..], |table| table.rows(function.index()));
        // Of the rows at one offset, only the last has an instruction.
        let rows = rows.chunk_by(|a, b| a.offset == b.offset).filter_map(<[_]>::last);
        let code = function.code();
        // Before sm_70 a row can start on a word of scheduling bits.
        let instruction = |offset| code.index_at(offset).map_or(offset, |row| code.offset_of(row));
        let rows: Vec<(u32, Vec<_>)> = rows
            .map(|row| (instruction(row.offset), function.chain(row.chain).collect()))
            .collect();
        let (mut first, mut has_own_code) = (None, false);
        for (offset, chain) in &rows {
            for frame in chain.iter().filter(|frame| frame.file == path) {
                self.highest_line = self.highest_line.max(frame.line);
                if frame.line == wanted {
                    first.get_or_insert(*offset);
                    has_own_code |= chain.len() == 1;
                } else if frame.line > wanted {
                    self.next_line = earlier(self.next_line, Some(frame.line));
                }
            }
        }
        if let Some(offset) = first {
            self.locations.push(api::CodeLocation {
                image: module.image().index,
                arch: module.target(),
                function: function.name().to_owned(),
                offset,
                inlined: !has_own_code,
            });
        }
        // A callee inside the section has lines of its own, elsewhere in the file.
        let callees = function.callees();
        let callee_at =
            |offset: u32| callees.partition_point(|it| instruction(it.offset) <= offset);
        for routine in rows.chunk_by(|a, b| callee_at(a.0) == callee_at(b.0)) {
            let callee = callees[..callee_at(routine[0].0)].last().map(|callee| &*callee.name);
            if !callee.is_some_and(cubinscope_analysis::findings::is_builtin) {
                let chains: Vec<_> = routine.iter().map(|(_, chain)| chain.as_slice()).collect();
                self.add_extents(extents::find(path, function, callee, &chains), wanted);
            }
        }
    }

    fn add_extents(&mut self, extents: impl IntoIterator<Item = Extent>, line: u32) {
        let extents = self.nearest.take().into_iter().chain(extents);
        self.nearest = extents.filter(|extent| *extent.lines.end() >= line).min_by_key(|extent| {
            let (start, end) = (*extent.lines.start(), *extent.lines.end());
            (start.saturating_sub(line), extent.function.is_none(), end - start)
        });
    }

    fn merge(&mut self, other: Self, line: u32) {
        self.cubins.add(other.cubins);
        self.locations.extend(other.locations);
        self.next_line = earlier(self.next_line, other.next_line);
        self.is_in_ptx |= other.is_in_ptx;
        self.next_in_ptx = earlier(self.next_in_ptx, other.next_in_ptx);
        self.highest_line = self.highest_line.max(other.highest_line);
        self.add_extents(other.nearest, line);
    }

    fn around(&self, line: u32) -> Option<&Extent> {
        self.nearest.as_ref().filter(|extent| extent.lines.contains(&line))
    }

    fn is_only_inlined(&self) -> bool {
        !self.locations.is_empty() && self.locations.iter().all(|location| location.inlined)
    }
}

fn earlier(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    a.into_iter().chain(b).min()
}
