//! One open set of files, and all that the page has said about it.

use cubinscope_api::Gencode;
use cubinscope_protocol::{Answer, FunctionId, Opened, Overview, Refusal, Request, Settings};
use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::str::FromStr;
use std::sync::Arc;

use crate::View;
use crate::compare::ComparisonState;
use crate::filter::FilterCache;
use crate::gpus::Judged;
use crate::index::Catalog;
use crate::list::Matches;
use crate::profile::ProfileCache;
use crate::sources::{self, Sources};
use crate::sweep::Swept;
use cubinscope_core::{Demangler, Error, Foreign, Input, Workspace};

/// Enough for going back and forth between functions, while one can take tens of megabytes.
const KEPT_VIEWS: usize = 3;

/// One open set of files, and all that the page has said about it.
pub struct Session {
    pub workspace: Arc<Workspace>,
    /// The files in a few words.
    pub name: String,
    pub(crate) catalog: RefCell<Catalog>,
    pub(crate) sources: RefCell<Sources>,
    pub(crate) settings: Settings,
    given: Vec<Input>,
    /// The latest last.
    views: RefCell<Vec<Rc<View>>>,
    /// The functions that pass the latest filter.
    pub(crate) matches: RefCell<Matches>,
    pub(crate) filter: FilterCache,
    /// The findings of each architecture, as far as they were gathered.
    pub(crate) sweeps: RefCell<HashMap<Gencode, Swept>>,
    pub(crate) template_names: OnceCell<Demangler>,
    pub(crate) gpus: OnceCell<Judged>,
    pub(crate) profile: ProfileCache,
    pub(crate) comparison: ComparisonState,
}

impl Session {
    /// Opens files. There is no session if they hold only text, which may be the sources of something else.
    pub fn open(name: String, inputs: Vec<Input>) -> Result<(Opened, Option<Self>), Refusal> {
        let looks_like_source =
            inputs.iter().any(|input| sources::is_named_like_source(&input.name));
        let text = |looks_like_source| Ok((Opened::Text { looks_like_source }, None));
        let workspace = match Workspace::open(inputs.clone()) {
            Ok(workspace) => workspace,
            Err(Error::Foreign { what: Foreign::CudaSource, .. }) => return text(true),
            Err(Error::Foreign { what: Foreign::Text, .. }) => return text(looks_like_source),
            Err(Error::NoDeviceCode { .. }) if looks_like_source => return text(true),
            Err(error) => return Err(error.into()),
        };
        let holders = holders(&workspace, &inputs);
        let name = if let [only] = holders[..] { only.name.clone() } else { name };
        let bytes = holders.iter().map(|input| input.data.size()).sum();
        let (overview, session) = Self::of(name, bytes, Arc::new(workspace))?;
        Ok((Opened::Binary(overview), Some(session)))
    }

    /// A session on files that are open already. `bytes` is the size of those that hold device code.
    pub fn of(
        name: String,
        bytes: u64,
        workspace: Arc<Workspace>,
    ) -> Result<(Overview, Self), Refusal> {
        let session = Self {
            catalog: Catalog::new(&workspace).into(),
            sources: Sources::new(&workspace).into(),
            workspace,
            name,
            settings: Settings::new(),
            given: Vec::new(),
            views: RefCell::default(),
            matches: RefCell::default(),
            filter: FilterCache::default(),
            sweeps: RefCell::default(),
            template_names: OnceCell::new(),
            gpus: OnceCell::new(),
            profile: ProfileCache::default(),
            comparison: ComparisonState::default(),
        };
        let overview = session.overview(bytes);
        if let Some(cause) = session.catalog.borrow().total_loss() {
            return Err(Refusal(cause.to_owned()));
        }
        Ok((overview, session))
    }

    /// Answers one request, which may come with files.
    pub fn respond(
        &mut self,
        request: Request,
        settings: Settings,
        given: Vec<Input>,
    ) -> Result<Answer, Refusal> {
        (self.settings, self.given) = (settings, given);
        request.put_to(self)
    }

    /// The files that came with the current request.
    pub fn given(&self) -> &[Input] {
        &self.given
    }

    /// One of the user's choices, unless it is absent or malformed.
    pub fn setting<T: FromStr>(&self, name: &str) -> Option<T> {
        self.settings.get(name)?.parse().ok()
    }

    /// A function laid out for the screen.
    pub fn view(&self, function: FunctionId) -> Result<Rc<View>, Error> {
        let mut views = self.views.borrow_mut();
        let view = match views.iter().position(|view| view.id == function) {
            Some(position) => views.remove(position),
            None => Rc::new(View::new(&self.workspace, function)?),
        };
        if views.len() == KEPT_VIEWS {
            views.remove(0);
        }
        views.push(view.clone());
        Ok(view)
    }

    pub(crate) fn latest_view(&self) -> Option<Rc<View>> {
        self.views.borrow().last().cloned()
    }
}

/// The inputs that hold device code.
fn holders<'a>(workspace: &Workspace, inputs: &'a [Input]) -> Vec<&'a Input> {
    let members = workspace.images().iter().filter_map(|image| image.member.as_deref());
    let outer =
        members.clone().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
    let paths: HashSet<_> = members.chain(outer).collect();
    inputs.iter().filter(|input| inputs.len() == 1 || paths.contains(input.name.as_str())).collect()
}
