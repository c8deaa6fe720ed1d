//! One image in memory.

use std::sync::{Arc, OnceLock};

use cubinscope_api as api;
use cubinscope_container::{self as container, Kind};
use cubinscope_cubin::{self as cubin, Cubin, LineTable, Ptx, SassListing, TextCubin, Toolkit};
use cubinscope_sass::Code;

use crate::{Error, TritonMetadata, decode_text};

/// One image in memory: a cubin or a PTX module. Its functions are numbered from 0.
pub struct Module {
    image: api::Image,
    sm: u32,
    toolkit: Toolkit,
    pub(crate) contents: Contents,
    pub(crate) triton: Result<Option<TritonMetadata>, Error>,
    /// For a cubin with line info, the PTX images that it may have been assembled from.
    pub(crate) ptx_beside: Vec<container::Image>,
    is_debug_build: OnceLock<bool>,
    source_lines: OnceLock<Result<LineTable, cubin::Error>>,
    ptx_lines: OnceLock<Result<LineTable, cubin::Error>>,
    debug_ptx: OnceLock<Vec<(String, OnceLock<Arc<Ptx>>)>>,
}

pub(crate) enum Contents {
    Cubin(Box<Cubin>),
    Text(TextCubin),
    Listing(SassListing),
    Ptx(Arc<Ptx>),
}

impl Module {
    pub(crate) fn parse(
        image: api::Image,
        stored: &container::Image,
        bytes: Vec<u8>,
    ) -> Result<Self, cubin::Error> {
        let contents = match stored.kind {
            Kind::Ptx => Contents::Ptx(Arc::new(Ptx::parse(lines_of(&bytes)))),
            Kind::SassListing => Contents::Listing(SassListing::parse(&lines_of(&bytes))?),
            // The fatbins of CUDA 2 and 3 can hold text under the kind of a cubin.
            _ if stored.kind == Kind::TextCubin || bytes.starts_with(b"architecture") => {
                Contents::Text(TextCubin::parse(&decode_text(&bytes))?)
            }
            _ => Contents::Cubin(Box::new(Cubin::parse(bytes)?)),
        };
        let (sm, toolkit) = match &contents {
            Contents::Cubin(cubin) => (cubin.sm(), cubin.toolkit()),
            _ => (stored.arch.map_or(0, |arch| arch.sm), Toolkit::default()),
        };
        Ok(Self {
            image,
            sm,
            toolkit,
            contents,
            triton: Ok(None),
            ptx_beside: Vec::new(),
            is_debug_build: OnceLock::new(),
            source_lines: OnceLock::new(),
            ptx_lines: OnceLock::new(),
            debug_ptx: OnceLock::new(),
        })
    }

    pub fn image(&self) -> &api::Image {
        &self.image
    }

    /// The architecture's number: 90 for both sm_90 and sm_90a.
    pub fn sm(&self) -> u32 {
        self.sm
    }

    pub fn target(&self) -> api::Target {
        self.image.arch.unwrap_or(api::Target::baseline(self.sm))
    }

    /// The toolkit's major and minor version.
    pub fn toolkit_version(&self) -> Option<(u32, u32)> {
        self.toolkit.version
    }

    /// The assembler's options, where they are recorded.
    pub fn toolkit_options(&self) -> Option<&str> {
        self.toolkit.options.as_deref()
    }

    /// What Triton's JSON beside the image says.
    pub fn triton(&self) -> Option<&TritonMetadata> {
        self.triton.as_ref().ok()?.as_ref()
    }

    /// Whether a spill without a mark is none.
    pub(crate) fn marks_spills(&self) -> bool {
        self.toolkit.marks_spills()
    }

    /// Whether it was built with `-G`.
    pub fn is_debug_build(&self) -> bool {
        *self.is_debug_build.get_or_init(|| match &self.contents {
            Contents::Ptx(ptx) => {
                let mut header = (1..=ptx.line_count().min(64)).map(|line| ptx.line(line));
                header.any(|line| line.starts_with(".target") && line.contains("debug"))
            }
            _ => self.cubin().is_some_and(Cubin::is_debug_build),
        })
    }

    /// Whether arrays stayed in memory and constants were not folded: `-G`, or `-Ofc` from `mid` up.
    pub(crate) fn is_unoptimised(&self) -> bool {
        let options = self.toolkit_options().unwrap_or_default();
        self.is_debug_build() || options.contains("-Ofc mid") || options.contains("-Ofc max")
    }

    /// Gives up the image's memory, for [`Workspace::load`](crate::Workspace::load) to reuse.
    pub fn into_buffer(self) -> Vec<u8> {
        match self.contents {
            Contents::Cubin(cubin) => cubin.into_bytes(),
            _ => Vec::new(),
        }
    }

    /// Each function's mangled name, and whether it is a kernel.
    pub fn names(&self) -> impl Iterator<Item = (&str, bool)> {
        (0..).map_while(|index| self.name(index))
    }

    /// The index of the function with this mangled name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.names().position(|(other, _)| other == name)
    }

    /// Why the source lines of this image are missing, if it has a table of them that is damaged.
    pub fn line_table_fault(&self) -> Option<String> {
        self.source_lines();
        self.source_lines.get()?.as_ref().err().map(ToString::to_string)
    }

    pub fn name(&self, index: usize) -> Option<(&str, bool)> {
        match &self.contents {
            Contents::Cubin(cubin) => {
                cubin.functions().get(index).map(|found| (&*found.name, found.is_kernel))
            }
            Contents::Text(cubin) => cubin.kernels.get(index).map(|found| (&*found.name, true)),
            Contents::Listing(listing) => {
                listing.functions.get(index).map(|found| (&*found.name, found.is_kernel()))
            }
            Contents::Ptx(ptx) => {
                ptx.functions().get(index).map(|found| (&*found.name, found.is_kernel))
            }
        }
    }

    pub(crate) fn cubin(&self) -> Option<&Cubin> {
        match &self.contents {
            Contents::Cubin(cubin) => Some(cubin),
            _ => None,
        }
    }

    pub(crate) fn recorded_resources(&self, index: usize) -> Option<&cubin::Resources> {
        match &self.contents {
            Contents::Cubin(cubin) => Some(&cubin.functions().get(index)?.resources),
            Contents::Text(cubin) => Some(&cubin.kernels.get(index)?.resources),
            Contents::Listing(_) | Contents::Ptx(_) => None,
        }
    }

    pub fn code_bytes(&self, index: usize) -> &[u8] {
        match &self.contents {
            Contents::Cubin(cubin) => {
                cubin.functions().get(index).map_or(&[], |function| cubin.code(function))
            }
            Contents::Text(cubin) => cubin.kernels.get(index).map_or(&[], |kernel| &kernel.code),
            Contents::Listing(listing) => {
                listing.functions.get(index).map_or(&[], |function| &function.code)
            }
            Contents::Ptx(_) => &[],
        }
    }

    /// The functions inside this one's section, by offset.
    pub(crate) fn callees(&self, index: usize) -> Vec<cubin::Callee> {
        match &self.contents {
            Contents::Cubin(cubin) => cubin.callees(&cubin.functions()[index]),
            Contents::Listing(listing) => {
                let callees = listing.functions[index].callees.iter();
                callees
                    .map(|callee| cubin::Callee { name: callee.name.clone(), ..*callee })
                    .collect()
            }
            Contents::Text(_) | Contents::Ptx(_) => Vec::new(),
        }
    }

    pub(crate) fn code(&self, index: usize) -> Code<'_> {
        Code::new(self.sm, self.code_bytes(index))
    }

    pub(crate) fn constant(
        &self,
        function: usize,
        bank: u8,
        offset: u64,
    ) -> Option<cubin::Constant<'_>> {
        self.cubin()?.constant(function, bank, offset)
    }

    pub fn source_lines(&self) -> Option<&LineTable> {
        let cubin = self.cubin()?;
        let mended = || {
            let mut table = cubin.source_lines()?;
            self.mend_lines(cubin, &self.ptx_beside, &mut table);
            Ok(table)
        };
        self.source_lines.get_or_init(mended).as_ref().ok()
    }

    pub(crate) fn ptx_lines(&self) -> Option<&LineTable> {
        let cubin = self.cubin()?;
        self.ptx_lines.get_or_init(|| cubin.ptx_lines()).as_ref().ok()
    }

    /// The PTX that a cubin built with line info carries, one text for each input of a device link.
    pub(crate) fn debug_ptx(&self) -> impl Iterator<Item = (&str, impl Fn() -> Arc<Ptx>)> {
        self.cubin().into_iter().flat_map(|cubin| {
            let unparsed =
                || cubin.ptx_sections().into_iter().map(|name| (name, OnceLock::new())).collect();
            self.debug_ptx.get_or_init(unparsed).iter().map(move |(name, text)| {
                (name.as_str(), move || {
                    text.get_or_init(|| Arc::new(Ptx::parse(cubin.ptx_text(name)))).clone()
                })
            })
        })
    }
}

/// Text whose lines end in LF or CRLF, even if it was saved with CR alone.
fn lines_of(bytes: &[u8]) -> String {
    let text = decode_text(bytes);
    if text.contains('\n') { text } else { text.replace('\r', "\n") }
}
