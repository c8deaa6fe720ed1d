//! What the page says about a function as a whole, and why a pane is blank.

use cubinscope_api::ImageKind;
use cubinscope_api::words::counted;
use cubinscope_protocol::{
    Answers, Describe, Fact, FunctionDetails, Pane, PaneId, Refusal, SourceFile, SourceText,
};

use crate::annotations::{FACTS, describe_gutters};
use crate::index::shelf_name;
use crate::sources::Source;
use crate::{Session, View};
use cubinscope_core::{Error, demangle};

impl Answers<Describe> for Session {
    fn answer(&self, Describe { function }: Describe) -> Result<FunctionDetails, Refusal> {
        let view = self.view(function)?;
        let (module, index) = (view.listing.module(), view.listing.index());
        let missing = Error::NoSuchFunction { image: function.image as usize, function: index };
        let files = (0..view.files.len() as u32).map(|file| self.source_file(&view, file));
        Ok(FunctionDetails {
            summary: self.summary(module, index).ok_or(missing)?,
            demangled: demangle(view.listing.name()),
            arch: shelf_name(module.image()).unwrap_or_default(),
            facts: FACTS.iter().flat_map(|facts| facts(self, &view)).collect(),
            gutters: describe_gutters(self, &view),
            files: files.collect::<Result<_, _>>()?,
            first_ptx_row: self.first_ptx_row(&view),
            blanks: [why_no_source(&view), why_no_ptx(&view), why_no_sass(&view)],
            cautions: [None, ptx_caution(&view), sass_caution(&view)],
        })
    }
}

impl View {
    /// The end of a file's path: enough to tell it from the function's other files.
    pub fn file_label(&self, file: u32) -> &str {
        let path = &self.files[file as usize];
        let mut ends = path.rmatch_indices(['/', '\\']).map(|(at, _)| &path[at..]);
        let is_unique =
            |end: &&str| self.files.iter().filter(|other| other.ends_with(end)).count() == 1;
        ends.find(is_unique).map_or(path, |end| &end[1..])
    }
}

impl Session {
    fn first_ptx_row(&self, view: &View) -> Option<u32> {
        let (ptx, name) = (view.ptx.as_ref()?, view.listing.name());
        let names_it = |line: &str| {
            let mut words = line.split([' ', '\t', '(']);
            words.clone().any(|word| word == ".entry" || word == ".func")
                && words.any(|word| word == name)
        };
        let heading = view.ptx_lines.iter().find(|(number, _)| names_it(ptx.line(*number)))?;
        let sheet = self.sheet(PaneId { function: view.id, file: None, pane: Pane::Ptx }).ok()?;
        Some(sheet.row_of(heading.0)? as u32)
    }

    fn source_file(&self, view: &View, file: u32) -> Result<SourceFile, Error> {
        let path = &view.files[file as usize];
        let text = match &*self.source(path) {
            Source::Missing => SourceText::Missing,
            Source::Ambiguous(paths) => SourceText::Ambiguous(paths.clone()),
            Source::Unreadable(reason) => SourceText::Unreadable(reason.clone()),
            Source::Found { supplied, text } => {
                let (has, needs) = (text.source().line_count(), view.lines_with_code(file).last());
                let caution = needs.filter(|&needs| needs > has).map(|needs| {
                    format!(
                        "`{supplied}` has {}, but the binary names line {needs}. It is not the text \
                         that was compiled, so the other lines may be wrong too.",
                        counted(has, "line")
                    )
                });
                SourceText::Found { supplied: supplied.clone(), caution }
            }
        };
        // The outermost frame of the first instruction is the function's own heading.
        let chains =
            view.ties.iter().map(|tie| tie.chain).chain(view.ptx_lines.iter().map(|line| line.1));
        let first =
            chains.filter_map(|id| view.chain(id).iter().rfind(|step| step.file == file)).next();
        let sheet =
            self.sheet(PaneId { function: view.id, file: Some(file), pane: Pane::Source })?;
        Ok(SourceFile {
            path: path.clone(),
            label: view.file_label(file).to_owned(),
            text,
            first_row: first.and_then(|step| sheet.row_of(step.line)).unwrap_or(0) as u32,
        })
    }
}

pub(crate) fn member_fact(session: &Session, view: &View) -> Vec<Fact> {
    let member = &view.listing.module().image().member;
    let has_others = session.workspace.images().iter().any(|image| image.member != *member);
    let member = member.iter().filter(|_| has_others);
    member.map(|path| Fact::new("In", path.clone(), "The file that holds this code")).collect()
}

fn why_no_source(view: &View) -> Option<String> {
    view.files.is_empty().then(|| match view.listing.module().line_table_fault() {
        Some(fault) => format!("The line table could not be read: {fault}."),
        None => {
            "No line info was recorded for this function. Build it with `nvcc -lineinfo`, which \
                 leaves the code as it is. (`-G` records lines too, but turns optimisation off.)"
                .to_owned()
        }
    })
}

fn why_no_ptx(view: &View) -> Option<String> {
    view.ptx.is_none().then(|| {
        "This file holds no PTX for this function. `-lineinfo` embeds a copy that is tied to the SASS."
            .to_owned()
    })
}

fn why_no_sass(view: &View) -> Option<String> {
    let image = view.listing.module().image();
    view.listing.is_empty().then(|| match image.kind {
        ImageKind::Ptx => format!(
            "PTX is not machine code: the driver compiles it when the program runs. To see the SASS, \
             open the output of `ptxas -lineinfo -arch={} kernel.ptx -o kernel.cubin`.",
            image.arch.unwrap_or(cubinscope_api::Target::baseline(90))
        ),
        _ => "This function's code section is empty.".to_owned(),
    })
}

fn ptx_caution(view: &View) -> Option<String> {
    let is_untied = !view.ptx.as_ref()?.is_correlated() && !view.listing.is_empty();
    is_untied.then(|| "Without `-lineinfo`, nothing ties these lines to the SASS.".to_owned())
}

fn sass_caution(view: &View) -> Option<String> {
    struct Unknown(u32);
    let (code, sm) = (view.listing.code(), view.listing.module().sm());
    if !code.has_tables() {
        return Some(format!(
            "Instructions for sm_{sm} are not decoded, so these are the raw words."
        ));
    }
    let unknown =
        view.memo.get(|| Unknown(code.iter().filter(|word| !word.is_known()).count() as u32)).0;
    (unknown > 0).then(|| {
        format!(
            "{} could not be decoded. The raw bits stand in their place.",
            counted(unknown, "instruction")
        )
    })
}
