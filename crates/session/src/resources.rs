//! What a binary records about its functions: in the strip, in the drawer, and as CSV.

use std::sync::Arc;

use cubinscope_api::words::count;
use cubinscope_protocol::{
    Answers, CsvPart, ExportCsv, Fact, ListFacts, Refusal, StripFact, Tab, Tone,
};

use crate::{Session, View};
use cubinscope_core::names::Query;
use cubinscope_core::{FunctionResources, ImageBuild};

/// The facts of [`FunctionResources::other_facts`] that change how a kernel may be launched.
const IN_STRIP: [&str; 3] = ["Launch bounds", "Block size", "Cluster"];
/// Queries wait while a part is made, so a part ends after this many bytes of images.
const PART_BYTES: u64 = 4 << 20;

fn resources(view: &View) -> Option<FunctionResources> {
    let module = view.function.module();
    FunctionResources::of(module, view.function.index(), Arc::new(ImageBuild::of(module)))
}

pub(crate) fn facts(_: &Session, view: &View) -> Vec<StripFact> {
    let Some(resources) = resources(view) else { return Vec::new() };
    let mut facts = Vec::new();
    if resources.build.debug_build {
        let fact = Fact::new("Build", "-G".to_owned(), "A debug build: the code is not optimised");
        facts.push(StripFact::linked(Fact { tone: Tone::Warning, ..fact }, Tab::Findings));
    }
    let launch =
        resources.other_facts().into_iter().filter(|fact| IN_STRIP.contains(&&*fact.label));
    facts.extend(resources.main_facts().into_iter().chain(launch).map(StripFact::from));
    if view.length > 0 {
        let instructions = count(view.length as u64);
        facts
            .push(Fact::new("Instructions", instructions, "Without the padding at the end").into());
    }
    facts
}

impl Answers<ListFacts> for Session {
    fn answer(&self, query: ListFacts) -> Result<Vec<Fact>, Refusal> {
        Ok(resources(&*self.view(query.function)?)
            .map_or_else(Vec::new, |resources| resources.facts()))
    }
}

impl Answers<ExportCsv> for Session {
    fn answer(&self, query: ExportCsv) -> Result<CsvPart, Refusal> {
        let catalog = self.catalog.borrow();
        let entries = catalog.target(query.arch).map_or(&[][..], |target| &target.entries);
        let filter = Query::new(&query.filter);
        let mut text = if query.from == 0 { FunctionResources::CSV_HEADER } else { "" }.to_owned();
        let (mut next, mut bytes) = (entries.len().min(query.from as usize), 0);
        for of_image in entries[next..].chunk_by(|a, b| a.id.image == b.id.image) {
            if bytes >= PART_BYTES {
                break;
            }
            next += of_image.len();
            let passing = of_image
                .iter()
                .filter(|entry| filter.finds(&entry.name.mangled, &entry.name.searchable));
            let Some(first) = passing.clone().next() else { continue };
            let module = self.workspace.load(first.id.image as usize, Vec::new())?;
            let build = Arc::new(ImageBuild::of(&module));
            let rows = passing.filter_map(|entry| {
                FunctionResources::of(&module, entry.id.index as usize, build.clone())
            });
            text.extend(rows.map(|resources| resources.csv()));
            bytes += module.image().size;
        }
        Ok(CsvPart { text, next: (next < entries.len()).then_some(next as u32) })
    }
}
