//! Ties a finding to its function, its instructions and their source lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cubinscope_api::{Finding, Location, Site};

use crate::{FrameRef, Function, TritonMetadata, demangle};

/// Parts of the paths of the toolkit's and the system's headers, whose lines the user cannot change.
const SYSTEM_HEADERS: [&str; 7] = [
    "/usr/include/",
    "-linux/include/",
    "/bin/../include/",
    "/bin/..//include/",
    "/cuda/include/",
    "/include/crt/",
    "NVIDIA GPU Computing Toolkit",
];

impl Function {
    /// Gives a finding this function, and the lines of the instructions at `offsets`.
    pub fn locate(&self, finding: Finding, offsets: impl IntoIterator<Item = u32>) -> Finding {
        self.locate_in_loops(finding, offsets.into_iter().map(|offset| (offset, false)))
    }

    /// For a finding about the function as a whole.
    pub(crate) fn locate_entry(&self, finding: Finding) -> Finding {
        self.locate(finding, (!self.is_empty()).then(|| self.code().offset_of(0)))
    }

    /// The same as [`locate`](Self::locate), with whether each instruction lies in a loop.
    pub(crate) fn locate_in_loops(
        &self,
        finding: Finding,
        instructions: impl IntoIterator<Item = (u32, bool)>,
    ) -> Finding {
        let mut by_line = BTreeMap::<_, (Vec<u32>, u32)>::new();
        let mut calls = Vec::new();
        for (offset, is_in_loop) in instructions {
            let chain: Vec<_> = self.chain(self.chain_id(offset)).collect();
            let place =
                |frame: &FrameRef<'_>| Location { file: frame.file.into(), line: frame.line };
            let own = chain.iter().find(|frame| !is_system_header(frame.file)).or(chain.last());
            let (offsets, in_loops) = by_line.entry(own.map(place)).or_default();
            offsets.push(offset);
            *in_loops += u32::from(is_in_loop);
            calls.extend(chain.last().filter(|&outermost| Some(outermost) != own).map(place));
        }
        let site = |(location, (offsets, in_loops))| Site { location, offsets, in_loops };
        let mut sites: Vec<_> = by_line.into_iter().map(site).collect();
        sites.sort_by_key(|site| {
            (site.location.is_none(), Reverse((site.in_loops, site.offsets.len())))
        });
        let mut source: Vec<_> = sites.iter().filter_map(|site| site.location.clone()).collect();
        calls.sort_unstable();
        calls.dedup();
        calls.retain(|call| !source.contains(call));
        source.extend(calls);
        let image = self.module().image();
        Finding {
            arch: image.arch,
            function: self.name().to_owned(),
            demangled: demangle(self.name()),
            image: Some(image.index),
            index: Some(self.index()),
            member: image.member.clone(),
            variant: self.module().triton().map(TritonMetadata::words),
            source,
            sites,
            ..finding
        }
    }
}

pub(crate) fn is_system_header(path: &str) -> bool {
    SYSTEM_HEADERS.iter().any(|part| path.contains(part))
}
