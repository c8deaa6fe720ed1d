//! The zip that "Embed" offers.

use base64::prelude::{BASE64_STANDARD, Engine};
use cubinscope_protocol::{Answers, Bundle, Embed, Refusal};

use crate::Session;
use crate::sources::Source;
use cubinscope_core::{Extract, short_name};

const LONGEST_NAME: usize = 60;

impl Answers<Embed> for Session {
    fn answer(&self, Embed { function, with_sources }: Embed) -> Result<Bundle, Refusal> {
        let (workspace, view) = (&self.workspace, self.view(function)?);
        let (name, image) = (view.function.name(), view.function.module().image());
        // PTX beside a cubin has the source lines that the cubin's own copy lacks.
        let ptx = workspace
            .ptx_beside(image)
            .into_iter()
            .find(|&index| workspace.module(index).is_ok_and(|module| module.find(name).is_some()));
        let ptx = ptx.filter(|_| image.kind == cubinscope_api::ImageKind::Cubin);
        let text = |path: &str| match &*self.source(path) {
            Source::Found { file, .. } => file.bytes(self.encoding()).ok(),
            _ => None,
        };
        let what = Extract {
            is_wanted: &|other| other == name,
            source: &|path| if with_sources { text(path) } else { None },
        };
        let mut zip = Vec::new();
        let mut disclosure =
            workspace.extract([image.index].into_iter().chain(ptx), &what, &mut zip)?;
        for name in disclosure.functions.iter_mut().chain(&mut disclosure.other_functions) {
            *name = short_name(name);
        }
        let stem: String = short_name(name).chars().take(LONGEST_NAME).collect();
        let stem = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        Ok(Bundle {
            name: format!("{stem}.zip"),
            bytes: zip.len() as u64,
            base64: BASE64_STANDARD.encode(zip),
            disclosure,
        })
    }
}
