//! What a binary records about its functions: in the strip, in the drawer, and as CSV.

use std::collections::HashMap;
use std::sync::Arc;

use cubinscope_api::FunctionResources;
use cubinscope_api::words::count;
use cubinscope_core::{resources_csv_header, resources_csv_row};
use cubinscope_protocol::{
    Answers, CsvPart, CsvRow, ExportCsv, Fact, ListFacts, Refusal, StripFact, Tab, Tone,
};

use crate::{Session, View};

/// The facts of [`FunctionResources::other_facts`] that change how a kernel may be launched.
const IN_STRIP: [&str; 3] = ["Launch bounds", "Block size", "Cluster"];
/// Queries wait while a part is made, so a part ends after this many bytes of images.
const PART_BYTES: u64 = 4 << 20;

fn resources(view: &View) -> Option<FunctionResources> {
    let module = view.function.module();
    module.function_resources(view.function.index(), Arc::new(module.build()))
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
    fn answer(&self, ExportCsv { list, from }: ExportCsv) -> Result<CsvPart, Refusal> {
        let mut part = CsvPart { header: resources_csv_header(), rows: Vec::new(), next: None };
        let catalog = self.catalog.borrow();
        let Some(target) = catalog.target(list.arch) else { return Ok(part) };
        let ranks: HashMap<_, _> = self
            .matches
            .borrow_mut()
            .sorted(self, target, &list)
            .iter()
            .copied()
            .zip(0..)
            .collect();
        let (mut start, mut bytes) = (from, 0);
        let rest = target.entries.get(from as usize..).unwrap_or_default();
        for of_image in rest.chunk_by(|a, b| a.id.image == b.id.image) {
            if bytes >= PART_BYTES {
                part.next = Some(start);
                break;
            }
            let passing: Vec<_> = (start..)
                .zip(of_image)
                .filter_map(|(at, entry)| Some((*ranks.get(&at)?, entry)))
                .collect();
            start += of_image.len() as u32;
            if passing.is_empty() {
                continue;
            }
            let module = self.workspace.load(of_image[0].id.image as usize, Vec::new())?;
            let build = Arc::new(module.build());
            for (rank, entry) in passing {
                if let Some(resources) =
                    module.function_resources(entry.id.index as usize, build.clone())
                {
                    part.rows.push(CsvRow { rank, text: resources_csv_row(&resources) });
                }
            }
            bytes += module.image().size;
        }
        Ok(part)
    }
}
