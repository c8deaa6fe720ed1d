//! A function as CUDA statements: for reading, or as a file that nvcc compiles again.

mod banks;

use std::collections::HashSet;

use cubinscope_api::{FunctionPseudo, PseudoStatement};
use cubinscope_pseudo::{Listing, PREAMBLE, Parameter, Section, Spelling};

use crate::names::parameter_types;
use crate::{Function, template_name};
use banks::Banks;

impl Function {
    /// The first call decodes the whole function.
    pub fn pseudo(&self) -> FunctionPseudo<'_> {
        self.describe_listing(self.listing(Spelling::Readable), 0)
    }

    /// Why this function can have no pseudo-code, if it cannot.
    pub fn why_no_pseudo(&self) -> Option<String> {
        let sm = self.module().sm();
        if self.is_empty() {
            Some("There is no SASS to reconstruct it from.".to_owned())
        } else if !cubinscope_pseudo::covers(sm) || !self.code().has_tables() {
            Some(format!(
                "What the instructions of sm_{sm} compute is not known. Pseudo-code needs sm_70 to sm_121."
            ))
        } else {
            None
        }
    }

    fn listing(&self, spelling: Spelling) -> Listing {
        if let Some(reason) = self.why_no_pseudo() {
            let missing = vec![format!("the instructions of sm_{}", self.module().sm())];
            let unlifted = self.unpadded_len();
            return Listing {
                text: format!("// {reason}\n"),
                unlifted,
                missing,
                ..Listing::default()
            };
        }
        let (code, cubin) = (self.code(), self.module().cubin());
        let resources = self.module().recorded_resources(self.index());
        let references =
            cubin.map_or(Vec::new(), |it| it.references(&it.functions()[self.index()]));
        let mut references: Vec<_> = references
            .into_iter()
            .filter_map(|it| Some((code.index_at(it.offset)?, it.symbol)))
            .collect();
        references.sort();
        let callees = self.callees().into_iter();
        let section = Section {
            code,
            flow: self.flow(),
            symbol: self.name(),
            name: plain_name(self.name()),
            is_kernel: self.is_kernel(),
            parameters: self.pseudo_parameters(),
            shared: resources.map_or(0, |it| it.shared.try_into().unwrap_or(u32::MAX)),
            stack: resources.and_then(|it| it.stack.max(it.frame)),
            spill_offsets: self.spill_offsets(),
            indirect_branches: self.indirect_branches(),
            callees: callees
                .filter_map(|it| Some((code.index_at(it.offset)?, plain_name(&it.name))))
                .collect(),
            references,
            banks: &Banks { cubin, function: self.index() },
        };
        cubinscope_pseudo::lift(&section, spelling)
    }

    fn pseudo_parameters(&self) -> Vec<Parameter> {
        let cubin = self.module().cubin();
        let places: Vec<_> = cubin.into_iter().flat_map(|it| it.parameters(self.index())).collect();
        // A pack or an empty structure may make the name's list differ from the cubin's.
        let mut declared = parameter_types(self.name());
        if declared.len() != places.len() {
            declared.clear();
        }
        let mut declared = declared.into_iter();
        let parameter = |bytes: std::ops::Range<u64>| Parameter {
            offset: bytes.start as u32,
            size: (bytes.end - bytes.start) as u32,
            declared: declared.next(),
        };
        places.into_iter().map(parameter).collect()
    }

    fn unpadded_len(&self) -> u32 {
        let blocks = self.flow().graph().blocks().iter().filter(|block| !block.is_padding);
        blocks.map(|block| block.rows.len() as u32).sum()
    }

    fn describe_listing(&self, listing: Listing, lines_before: u32) -> FunctionPseudo<'_> {
        let code = self.code();
        let statement = |it: cubinscope_pseudo::Statement| PseudoStatement {
            line: it.line + lines_before,
            offsets: it.rows.into_iter().map(|row| code.offset_of(row as usize)).collect(),
        };
        FunctionPseudo {
            id: self.id(),
            text: listing.text,
            statements: listing.statements.into_iter().map(statement).collect(),
            unlifted: listing.unlifted,
            instructions: self.unpadded_len(),
            gotos: listing.gotos,
            not_compilable: None,
        }
    }

    /// The same statements as [`Self::pseudo`], in a file of their own.
    pub fn compilable_pseudo(&self) -> FunctionPseudo<'_> {
        let part = self.compilable_part();
        let (mut text, not_compilable) = (CudaFile::START.to_owned(), part.why_not());
        CudaFile::default().add(&part, &mut text);
        let lines_after = CudaFile::LINES_AFTER + part.listing.text.lines().count();
        let lines_before = (text.lines().count() - lines_after) as u32;
        FunctionPseudo { text, not_compilable, ..self.describe_listing(part.listing, lines_before) }
    }

    pub fn compilable_part(&self) -> CudaPart {
        CudaPart { symbol: self.name().to_owned(), listing: self.listing(Spelling::Compilable) }
    }
}

/// One function on its way into a [`CudaFile`].
pub struct CudaPart {
    pub symbol: String,
    listing: Listing,
}

impl CudaPart {
    /// Why nvcc cannot compile it, if it cannot.
    pub fn why_not(&self) -> Option<String> {
        let missing = &self.listing.missing;
        Some(format!("it has no CUDA for {}", missing.join(", "))).filter(|_| !missing.is_empty())
    }
}

/// Puts functions into one file for nvcc, each after the helpers that it is the first to need.
#[derive(Default)]
pub struct CudaFile {
    defined: HashSet<String>,
    symbols: HashSet<String>,
}

impl CudaFile {
    pub const START: &str = PREAMBLE;
    const LINES_AFTER: usize = 1;

    /// False if the file has a function of that name already, and so cannot take this one.
    pub fn add(&mut self, part: &CudaPart, text: &mut String) -> bool {
        if !self.symbols.insert(part.symbol.clone()) {
            return false;
        }
        *text += "\n";
        if let Some(reason) = part.why_not() {
            text.extend(["#if 0  // Left out: ", &reason, "\n", &part.listing.text, "#endif\n"]);
            return true;
        }
        for definition in &part.listing.definitions {
            if self.defined.insert(definition.key.clone()) {
                *text += &definition.text;
            }
        }
        // Each function has its own callees, structures and shared memory.
        *text += &format!("namespace function{} {{\n{}}}\n", self.symbols.len(), part.listing.text);
        true
    }
}

/// Without scope, template arguments or parameters.
fn plain_name(symbol: &str) -> String {
    // A callee inside a section is called `$caller$callee`.
    let own = symbol.rsplit('$').find(|part| !part.is_empty()).unwrap_or(symbol);
    let own = without_file_prefix(own).unwrap_or(own);
    template_name(own).rsplit("::").next().unwrap_or_default().to_owned()
}

/// With `-rdc`, a static variable is called `__nv_static_LENGTH_FILE_NAME`.
fn without_file_prefix(symbol: &str) -> Option<&str> {
    let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
    rest.get(length.parse().ok()?..)?.strip_prefix('_')
}
