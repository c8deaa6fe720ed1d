//! The files that a command reads, and the flags that narrow them.

mod print;

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use cubinscope_api::Target;
use cubinscope_core::names::Query;
pub use cubinscope_core::selection::Wanted;
use cubinscope_core::{Function, Module, Workspace, selection};
pub use print::Page;

use crate::parallel::{Emit, Threads};
use crate::{files, status};

const NO_MACHINE_CODE: &str = "There is no machine code here, only PTX or IR, which is compiled when it is linked or loaded.
See it with `cubinscope list` and `cubinscope ptx`, or assemble PTX with `ptxas -arch=sm_90 -lineinfo FILE.ptx -o FILE.cubin`.";

/// `FILE...` and the filters. A command with other positional arguments takes [`Filters`] alone.
#[derive(clap::Args)]
pub struct Files {
    /// A cubin, fatbin, PTX file, program, library, object, wheel, zip or folder; `-` is standard input.
    #[arg(required = true, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub filters: Filters,
}

impl Files {
    pub fn open(&self, wanted: Wanted) -> Result<Selection> {
        self.filters.select(files::open(&self.paths)?, wanted)
    }
}

#[derive(clap::Args, Clone, Default)]
pub struct Filters {
    /// Only this architecture. sm_90 also selects sm_90a.
    #[arg(long, value_name = "SM")]
    pub arch: Option<Target>,
    /// Only the function with this mangled name, or else those whose names contain it.
    #[arg(long, short, value_name = "TEXT")]
    pub kernel: Option<String>,
    /// Only this image, as `list` numbers them. It picks one of several functions of a name.
    #[arg(long, value_name = "N")]
    pub image: Option<usize>,
}

impl Filters {
    pub fn to_core(&self) -> selection::Filters {
        let kernel = self.kernel.as_deref().map(Query::new);
        selection::Filters { arch: self.arch, image: self.image, kernel }
    }

    /// Fails with near matches if a filter matches nothing.
    pub fn select(&self, workspace: Workspace, wanted: Wanted) -> Result<Selection> {
        let chosen =
            selection::Selection::new(Arc::new(workspace), &self.to_core(), wanted, &Threads)?;
        let mut selection = Selection(chosen);
        selection.print_notes();
        if wanted == Wanted::Cubins && selection.images().next().is_none() {
            status::note(NO_MACHINE_CODE);
        }
        Ok(selection)
    }
}

/// The core's selection, on all cores and with its messages on standard error.
pub struct Selection(selection::Selection);

impl Selection {
    /// Runs `work` on each image's selected functions, and `take` on what it emits, in order.
    pub fn each_module<T: Send>(
        &self,
        work: impl Fn(&Module, &[Function], Emit<T>) -> Result<()> + Sync,
        take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.0.each_module(&Threads, work, take)
    }

    pub fn print_notes(&mut self) {
        for note in self.notes.drain(..) {
            status::note(note);
        }
    }
}

impl Deref for Selection {
    type Target = selection::Selection;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Selection {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
