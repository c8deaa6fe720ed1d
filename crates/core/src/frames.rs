//! Inline chains with the name of each frame's function.

use cubinscope_api::Frame;
use cubinscope_cubin::Callee;

use crate::findings::is_system_header;
use crate::source::{PathMatch, match_path};
use crate::{FrameRef, Function, template_name};

/// The chains of one function. The line table names only the functions that were inlined, so this
/// adds the outermost: the section's own, or a callee that was placed inside it.
pub struct Chains<'a> {
    function: &'a Function,
    callees: Vec<Callee>,
}

impl Function {
    pub fn chains(&self) -> Chains<'_> {
        Chains { function: self, callees: self.callees() }
    }

    /// The rows that have this line in their chain. `name` is a file's name, or any end of its path.
    pub fn rows_of_line(&self, name: &str, line: u32) -> Vec<usize> {
        let code = self.code();
        let is_wanted = |frame: FrameRef| {
            frame.line == line && match_path(name, [frame.file]) != PathMatch::Missing
        };
        let has_line = |&row: &usize| self.chain(self.chain_id(code.offset_of(row))).any(is_wanted);
        (0..code.unpadded_len()).filter(has_line).collect()
    }
}

impl Chains<'_> {
    /// Equal for two offsets whose chains are equal.
    pub fn id(&self, offset: u32) -> (Option<u32>, usize) {
        (self.function.chain_id(offset), self.callees_up_to(offset))
    }

    /// Innermost first.
    pub fn at(&self, offset: u32) -> Vec<FrameRef<'_>> {
        let mut frames: Vec<_> = self.function.chain(self.function.chain_id(offset)).collect();
        if let Some(outermost) = frames.last_mut() {
            outermost.function.get_or_insert(self.routine_at(offset));
        }
        frames
    }

    /// The mangled name of the function that was compiled to the code at this offset.
    pub fn routine_at(&self, offset: u32) -> &str {
        match self.callees[..self.callees_up_to(offset)].last() {
            Some(callee) => &callee.name,
            None => self.function.name(),
        }
    }

    fn callees_up_to(&self, offset: u32) -> usize {
        self.callees.partition_point(|callee| callee.offset <= offset)
    }
}

/// The place in a chain of the innermost line that the user can edit: one outside the toolkit's and
/// the system's headers, or else the outermost.
pub fn own_frame<'a>(files: impl ExactSizeIterator<Item = &'a str>) -> Option<usize> {
    let outermost = files.len().checked_sub(1)?;
    Some({ files }.position(|file| !is_system_header(file)).unwrap_or(outermost))
}

impl From<&FrameRef<'_>> for Frame {
    fn from(frame: &FrameRef) -> Self {
        let function = frame.function.map(str::to_owned);
        Self { file: frame.file.to_owned(), line: frame.line, function }
    }
}

/// An inlined function in a word or two: `BlockReduce::Sum`, `warp_sum`, `lambda`.
pub fn bare_name(mangled: &str) -> String {
    let name = template_name(mangled);
    let mut parts = name.rsplit("::");
    match (parts.next().unwrap_or_default(), parts.next()) {
        (_, Some(scope)) if scope.ends_with('}') => "lambda".to_owned(),
        // A namespace says little, and a class a lot. Only their spelling tells them apart.
        (last, Some(scope)) if is_spelled_like_class(scope) || last.starts_with("operator") => {
            format!("{scope}::{last}")
        }
        (last, _) => last.to_owned(),
    }
}

fn is_spelled_like_class(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}
