//! The named files at one moment.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail};
use cubinscope_api::ImageKind;
use cubinscope_core::{Input, Workspace};

use super::snapshot::{Snapshot, Stamp};
use crate::files;

/// How much of a watched build is copied to memory at most.
const ROOM_FOR_COPIES: u64 = 256 << 20;
/// How much new code is parsed to see that it is whole. A cut in anything larger shows in its container.
const MOST_VERIFIED: u64 = 16 << 20;

pub struct Build {
    pub workspace: Arc<Workspace>,
    pub inputs: Vec<Input>,
    /// By the name of their input. A pipe has none.
    pub files: BTreeMap<String, Arc<Snapshot>>,
    /// The names of the inputs that hold device code.
    holders: HashSet<String>,
    /// Then it is the last input, after what Triton left beside it, and members are named without it.
    is_one_file: bool,
    /// The sources that were shown, by recorded path. A comparison needs them after they have been edited.
    sources: Mutex<HashMap<String, Arc<Vec<u8>>>>,
}

impl Build {
    /// Files that are as they were in `last` are shared with it.
    pub fn open(paths: &[PathBuf], last: Option<&Self>) -> Result<Self> {
        let (mut inputs, mut snapshots) = (Vec::new(), BTreeMap::new());
        let wrap = |path: &Path, mut input: Input| {
            if let Some(stamp) = Stamp::of(path) {
                let known = last.and_then(|last| last.files.get(&input.name));
                let snapshot = known.filter(|known| known.stamp == stamp).cloned();
                let snapshot =
                    snapshot.unwrap_or_else(|| Arc::new(Snapshot::new(path, stamp, input.data)));
                snapshots.insert(input.name.clone(), snapshot.clone());
                input.data = snapshot;
            }
            inputs.push(input.clone());
            input
        };
        let workspace = Arc::new(files::open_through(paths, wrap)?);
        let mut build = Self {
            workspace,
            inputs,
            files: snapshots,
            holders: HashSet::new(),
            is_one_file: matches!(paths, [only] if !only.is_dir()),
            sources: Mutex::default(),
        };
        let members = build.workspace.all_images().iter().map(|image| image.member.as_deref());
        build.holders = members.filter_map(|member| build.holder_of(member)).cloned().collect();
        Ok(build)
    }

    /// The size of the files that hold device code.
    pub fn code_size(&self) -> u64 {
        let holders = self.inputs.iter().filter(|input| self.holders.contains(&input.name));
        holders.map(|input| input.data.size()).sum()
    }

    /// A source's text as it was when it was first shown with this build.
    pub fn remember_source(
        &self,
        recorded: &str,
        read: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Option<Arc<Vec<u8>>> {
        let mut sources = self.sources.lock().unwrap_or_else(PoisonError::into_inner);
        if !sources.contains_key(recorded) {
            sources.insert(recorded.to_owned(), Arc::new(read()?));
        }
        sources.get(recorded).cloned()
    }

    /// What to open for a comparison. Any other source on disk may be of a later build by now.
    pub fn inputs_with_sources(&self) -> Vec<Input> {
        let code: HashSet<_> = self.code_files().map(|(name, _)| name).collect();
        let code = self.inputs.iter().filter(|input| code.contains(&input.name)).cloned();
        let sources = self.sources.lock().unwrap_or_else(PoisonError::into_inner);
        let source = |(name, text): (&String, &Arc<Vec<u8>>)| Input {
            name: name.clone(),
            data: text.clone(),
        };
        code.chain(sources.iter().map(source)).collect()
    }

    /// Makes the code, and what Triton leaves beside it, outlast a rebuild.
    pub fn keep(&self) -> Result<()> {
        let mut room = ROOM_FOR_COPIES;
        for (_, file) in self.code_files() {
            file.keep(&mut room)?;
        }
        Ok(())
    }

    /// Whether it has code that `last` lacks. Deleting files, or editing a source among them, is no rebuild.
    pub fn is_newer_than(&self, last: &Self) -> bool {
        let known: HashSet<_> = last.code_files().map(|(_, file)| Arc::as_ptr(file)).collect();
        self.code_files().any(|(_, file)| !known.contains(&Arc::as_ptr(file)))
    }

    /// Fails if a file that had code in `last` is half written now.
    pub fn ensure_whole(&self, last: &Self) -> Result<()> {
        let is_rewritten = |name: &String| {
            let files = last.files.get(name).zip(self.files.get(name));
            last.holders.contains(name) && files.is_some_and(|(old, new)| !Arc::ptr_eq(old, new))
        };
        for (name, file) in &self.files {
            if file.stamp.size == 0 && is_rewritten(name) {
                bail!("{name} is empty.");
            }
        }
        for warning in self.workspace.warnings() {
            let is_new = last.workspace.warnings().iter().all(|old| old.what != warning.what);
            if is_new && self.holder_of(Some(&warning.what)).is_some_and(is_rewritten) {
                bail!("{}", warning.message);
            }
        }
        let mut verified = 0;
        for image in self.workspace.images().iter().filter(|image| image.kind == ImageKind::Cubin) {
            let is_doubtful = self.holder_of(image.member.as_deref()).is_some_and(is_rewritten);
            // A cubin that is a file of its own has no container to give its length.
            if is_doubtful && image.fatbin.is_none() && verified < MOST_VERIFIED {
                verified += image.size;
                self.workspace.module(image.index)?;
            }
        }
        Ok(())
    }

    /// The name of the input that a member lies in.
    fn holder_of(&self, member: Option<&str>) -> Option<&String> {
        if self.is_one_file {
            return Some(&self.inputs.last()?.name);
        }
        let member = member?;
        let ends = member.match_indices(['/', ',']).map(|(end, _)| end).chain([member.len()]);
        ends.filter_map(|end| Some(self.files.get_key_value(&member[..end])?.0)).next()
    }

    fn code_files(&self) -> impl Iterator<Item = (&String, &Arc<Snapshot>)> {
        let beside = self.holders.iter().flat_map(|name| files::beside_cubin(Path::new(name)));
        let beside: HashSet<PathBuf> = beside.collect();
        let is_code =
            move |name: &String| self.holders.contains(name) || beside.contains(Path::new(name));
        self.files.iter().filter(move |(name, _)| is_code(name))
    }
}
