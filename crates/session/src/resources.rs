//! What a binary records about its functions: in the strip, in the drawer, and as CSV.

use std::sync::Arc;

use cubinscope_api::words::count;
use cubinscope_protocol::{Answers, CsvPart, ExportCsv, Fact, ListFacts, Refusal, Tone};

use crate::index::shelf_name;
use crate::{Session, View};
use cubinscope_core::names::Query;
use cubinscope_core::{FunctionResources, ImageBuild};

/// The facts of [`FunctionResources::other_facts`] that change how a kernel may be launched.
const IN_STRIP: [&str; 3] = ["Launch bounds", "Block size", "Cluster"];
/// Queries wait while a part is made, so a part ends after this many bytes of images.
const PART_BYTES: u64 = 4 << 20;

fn sheet(view: &View) -> Option<FunctionResources> {
    let module = view.listing.module();
    FunctionResources::of(module, view.listing.index(), Arc::new(ImageBuild::of(module)))
}

pub(crate) fn facts(_: &Session, view: &View) -> Vec<Fact> {
    let Some(sheet) = sheet(view) else { return Vec::new() };
    let arch = shelf_name(view.listing.module().image()).unwrap_or_default();
    let mut facts =
        vec![Fact::new("Architecture", arch, "The GPU generation that this code is for")];
    facts.extend(sheet.build.debug_build.then(|| Fact {
        tone: Tone::Warning,
        tab: Some("findings".into()),
        ..Fact::new("Build", "-G".to_owned(), "A debug build: the code is not optimised")
    }));
    facts.extend(sheet.main_facts());
    facts.extend(sheet.other_facts().into_iter().filter(|fact| IN_STRIP.contains(&&*fact.label)));
    facts.extend((view.length > 0).then(|| {
        Fact::new("Instructions", count(view.length as u64), "Without the padding at the end")
    }));
    facts
}

impl Answers<ListFacts> for Session {
    fn answer(&self, query: ListFacts) -> Result<Vec<Fact>, Refusal> {
        Ok(sheet(&*self.view(query.function)?).map_or_else(Vec::new, |sheet| sheet.facts()))
    }
}

impl Answers<ExportCsv> for Session {
    fn answer(&self, query: ExportCsv) -> Result<CsvPart, Refusal> {
        let catalog = self.catalog.borrow();
        let entries = catalog.shelf(&query.arch).map_or(&[][..], |shelf| &shelf.entries);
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
            let sheets = passing.filter_map(|entry| {
                FunctionResources::of(&module, entry.id.index as usize, build.clone())
            });
            text.extend(sheets.map(|sheet| sheet.csv()));
            bytes += module.image().size;
        }
        Ok(CsvPart { text, next: (next < entries.len()).then_some(next as u32) })
    }
}
