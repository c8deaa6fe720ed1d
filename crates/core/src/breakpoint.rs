//! Whether a source line has code, and where a breakpoint on it ends up.

mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use cubinscope_api::{self as api, LineStatus};

use crate::workspace::Contents;
use crate::{Function, Module, PathMatch, match_path};

/// What the images seen so far say about one line.
pub struct LineSearch {
    name: String,
    line: u32,
    images: Builds,
    /// Those of `images` that have a line table.
    with_lines: u32,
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
    /// The function, mangled, whose lines surround the line or follow it most closely.
    nearest: Option<Span>,
    is_in_ptx: bool,
    next_in_ptx: Option<u32>,
}

#[derive(Clone)]
struct Span {
    function: String,
    is_kernel: bool,
    lines: RangeInclusive<u32>,
}

impl LineSearch {
    /// `name` is a file's name, or any end of its path.
    pub fn new(name: &str, line: u32) -> Self {
        let (images, with_lines, paths, files) = Default::default();
        Self { name: name.to_owned(), line, images, with_lines, paths, files }
    }

    /// Takes in some functions of one image.
    pub fn add(&mut self, module: &Module, functions: &[Function]) {
        if functions.is_empty() {
            return;
        }
        let is_debug = module.is_debug_build();
        self.images.add(Builds { all: 1, debug: is_debug.into() });
        if let Contents::Ptx(ptx) = &module.contents {
            self.with_lines += u32::from(ptx.has_source_lines());
            let lines = functions
                .iter()
                .flat_map(|function| ptx.functions()[function.index()].lines.clone());
            let mut places: Vec<_> = lines.flat_map(|line| ptx.chain(line)).collect();
            places.sort_unstable();
            places.dedup();
            for in_file in places.chunk_by(|a, b| a.0 == b.0) {
                let wanted = self.line;
                if let Some(file) = self.file(in_file[0].0) {
                    let mut lines = in_file.iter().map(|&(_, line)| line);
                    file.is_in_ptx |= lines.clone().any(|line| line == wanted);
                    file.next_in_ptx = earlier(file.next_in_ptx, lines.find(|&line| line > wanted));
                }
            }
        } else if let Some(table) = module.source_lines()
            && functions.iter().any(Function::has_source_lines)
        {
            self.with_lines += 1;
            for path in table.files() {
                let line = self.line;
                if let Some(file) = self.file(path) {
                    file.cubins.add(Builds { all: 1, debug: is_debug.into() });
                    functions.iter().for_each(|function| file.add(function, path, line));
                }
            }
        }
    }

    /// Takes in a search for the same line over other images.
    pub fn merge(&mut self, other: Self) {
        self.images.add(other.images);
        self.with_lines += other.with_lines;
        self.paths.extend(other.paths);
        for (path, file) in other.files {
            self.files.entry(path).or_default().merge(file, self.line);
        }
    }

    pub fn answer(mut self) -> api::LineAnswer {
        let chosen = match match_path(&self.name, self.files.keys().map(String::as_str)) {
            PathMatch::Missing => Vec::new(),
            PathMatch::One(position) => vec![position],
            PathMatch::Ambiguous(positions) => positions,
        };
        let (mut paths, mut file) = (Vec::new(), FileUse::default());
        for (position, (path, other)) in std::mem::take(&mut self.files).into_iter().enumerate() {
            if chosen.contains(&position) {
                paths.push(path);
                file.merge(other, self.line);
            }
        }
        let is_ptx_only = file.cubins.all == 0;
        let status = match () {
            _ if self.with_lines == 0 => LineStatus::NoLineInfo,
            _ if paths.is_empty() => LineStatus::UnknownFile,
            _ if !file.locations.is_empty() || (is_ptx_only && file.is_in_ptx) => LineStatus::Code,
            _ => LineStatus::NoCode,
        };
        if is_ptx_only {
            file.next_line = file.next_in_ptx;
        }
        let builds = if is_ptx_only { self.images } else { file.cubins };
        api::LineAnswer {
            status,
            next_line: file.next_line.filter(|_| status == LineStatus::NoCode),
            message: self.explain(status, builds, &file, &paths),
            debug_build: builds.all > 0 && builds.debug == builds.all,
            only_inlined: file.is_only_inlined(),
            locations: file.locations,
            files: paths,
        }
    }

    /// Notes a recorded path, and returns its entry if the name could mean it.
    fn file(&mut self, path: &str) -> Option<&mut FileUse> {
        self.paths.insert(path.to_owned());
        (match_path(&self.name, [path]) != PathMatch::Missing)
            .then(|| self.files.entry(path.to_owned()).or_default())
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
        let (mut first, mut has_own_code) = (None, false);
        let (mut next_line, mut own_lines) = (None, None::<RangeInclusive<u32>>);
        let body_end = function.callees().first().map_or(u32::MAX, |callee| callee.offset);
        // Of the rows at one offset, only the last has an instruction.
        for row in rows.chunk_by(|a, b| a.offset == b.offset).filter_map(<[_]>::last) {
            let frames: Vec<_> = function.chain(row.chain).collect();
            for (depth, frame) in frames.iter().enumerate().filter(|(_, frame)| frame.file == path)
            {
                if frame.line == wanted {
                    first.get_or_insert(row.offset);
                    has_own_code |= frames.len() == 1;
                }
                next_line = earlier(next_line, Some(frame.line).filter(|&line| line > wanted));
                // A callee inside the section has lines of its own, elsewhere in the file.
                if depth + 1 == frames.len() && row.offset < body_end {
                    let known = own_lines.unwrap_or(frame.line..=frame.line);
                    own_lines = Some(frame.line.min(*known.start())..=frame.line.max(*known.end()));
                }
            }
        }
        let code = function.code();
        let location = first.map(|offset| api::CodeLocation {
            image: module.image().index,
            arch: module.target(),
            function: function.name().to_owned(),
            // Before sm_70 a row can start on a word of scheduling bits.
            offset: code.index_at(offset).map_or(offset, |row| code.offset_of(row)),
            inlined: !has_own_code,
        });
        let nearest = own_lines.filter(|lines| *lines.end() >= wanted).map(|lines| Span {
            function: function.name().to_owned(),
            is_kernel: function.is_kernel(),
            lines,
        });
        let locations = location.into_iter().collect();
        self.merge(Self { locations, next_line, nearest, ..Self::default() }, wanted);
    }

    fn merge(&mut self, other: Self, line: u32) {
        self.cubins.add(other.cubins);
        self.locations.extend(other.locations);
        self.next_line = earlier(self.next_line, other.next_line);
        self.is_in_ptx |= other.is_in_ptx;
        self.next_in_ptx = earlier(self.next_in_ptx, other.next_in_ptx);
        let spans = self.nearest.take().into_iter().chain(other.nearest);
        self.nearest = spans.min_by_key(|span| {
            (span.lines.start().saturating_sub(line), span.lines.end() - span.lines.start())
        });
    }

    fn is_only_inlined(&self) -> bool {
        !self.locations.is_empty() && self.locations.iter().all(|location| location.inlined)
    }
}

fn earlier(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    a.into_iter().chain(b).min()
}
