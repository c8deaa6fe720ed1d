//! Opening a set of files.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use cubinscope_api::{self as api, Gap, Warning};
use cubinscope_container::{self as container, Foreign, Kind, Scan, Span, ToolText};

use super::cache::Cache;
use super::family::{Family, shared_stem};
use super::file_names::{Suggested, has_extension};
use super::{Input, OtherFile, Workspace, left_out};
use crate::Error;
use crate::profile::Profiles;

/// How to open some inputs.
#[derive(Default)]
pub struct OpenOptions {
    /// Whether even a single input is shown as a member.
    pub as_members: bool,
    /// The names of the inputs that the user named, as against those that were found in a folder.
    pub named: HashSet<String>,
    /// Whether a library's data is searched for images however large it is.
    pub search_all: bool,
    /// Text files that only say more about an input, as Triton's JSON does. They are not searched.
    pub companions: Vec<Input>,
}

impl Workspace {
    /// Lists the images in `inputs`. One that has no folder in its name counts as named by the user.
    pub fn open(inputs: Vec<Input>) -> Result<Self, Error> {
        let names = inputs.iter().map(|input| &input.name);
        let named =
            names.filter(|name| inputs.len() == 1 || !name.contains('/')).cloned().collect();
        Self::open_with(inputs, &OpenOptions { named, ..OpenOptions::default() })
    }

    /// The same for the files of a folder.
    pub fn open_folder(inputs: Vec<Input>) -> Result<Self, Error> {
        Self::open_with(inputs, &OpenOptions { as_members: true, ..OpenOptions::default() })
    }

    /// Of a binary it reads only the headers and the data, where arrays may lie. Profiles and listings
    /// are read through. It fails if there is neither an image nor a profile, saying what the files are.
    pub fn open_with(inputs: Vec<Input>, options: &OpenOptions) -> Result<Self, Error> {
        let input_count = inputs.len();
        let as_members = options.as_members || input_count != 1;
        let name = if as_members { String::new() } else { inputs[0].name.clone() };
        let path = |member: &Option<Arc<str>>| member.as_deref().unwrap_or(&name).to_owned();

        let mut scan = Scan::default();
        scan.searches_all = options.search_all;
        for input in inputs {
            let member = if as_members { Some(input.name.as_str()) } else { None };
            scan.add(member, Span::new(input.data));
        }
        search_others(&mut scan, &name, &options.named);
        let profiles = Profiles::open_reports(&mut scan, &name);
        let faults = scan.warnings.iter();
        let warnings = faults.map(|fault| left_out::fault(&path(&fault.member), fault)).collect();
        let others = scan.others.into_iter().map(|other| other_file(path(&other.member), other));
        let others = others.collect();

        // Superseded images come last, so that leaving them out leaves no gap in the numbering.
        let mut stored = scan.images;
        stored.sort_by_key(|image| image.superseded);
        let mut families = HashMap::<_, Vec<_>>::new();
        for (index, image) in stored.iter().enumerate() {
            families.entry(Family::of(index, image)).or_default().push(index);
        }
        let images = stored.iter().enumerate().map(describe).collect();
        let cache = Cache::default();
        let mut workspace = Self {
            name,
            stored,
            images,
            families,
            others,
            other_positions: OnceLock::new(),
            best_configs: OnceLock::new(),
            warnings,
            profiles,
            cache,
        };
        workspace.open_tables();
        if workspace.images.is_empty() && workspace.profile_names().len() == 0 {
            return Err(workspace.into_cause(input_count));
        }
        workspace.note_left_out(&options.named);
        for Input { name, data } in options.companions.iter().cloned() {
            workspace.others.push(OtherFile {
                path: name,
                what: Foreign::Text,
                data: Some(Span::new(data)),
            });
        }
        Ok(workspace)
    }

    fn note_left_out(&mut self, named: &HashSet<String>) {
        // A profile, whether it was read or refused, has had its word.
        let mut told: HashSet<_> = self.profile_names().map(str::to_owned).collect();
        told.extend(self.warnings.iter().map(|warning| warning.what.clone()));
        for file in self.others.iter().filter(|file| !told.contains(&file.path)) {
            self.warnings.extend(left_out::passed_over(file, named.contains(&file.path)));
        }
        let listings = self.images.iter().filter(|image| self.is_listing(image));
        let mut listings: Vec<_> = listings.map(|image| self.file_of(image).to_owned()).collect();
        listings.dedup();
        for path in listings {
            self.warnings.push(Warning::new(path, left_out::LISTING_LACKS, Gap::None));
        }
    }

    /// Why there is neither an image nor a profile.
    fn into_cause(self, input_count: usize) -> Error {
        if let Some(refusal) = self.profiles.into_refusals().next() {
            return refusal;
        }
        let is_all = self.others.is_empty();
        match self.warnings.into_iter().find(|warning| is_all || warning.gap != Gap::None) {
            Some(Warning { what, reason, .. }) => Error::Unreadable { name: what, reason },
            None => left_out::explain_absence(&self.others, input_count),
        }
    }
}

/// Looks for code in texts and pickles. A folder's listings, logs and pickles mostly repeat the binaries
/// beside them, so one is searched only if it was named, or is named for its code, or is all there is.
fn search_others(scan: &mut Scan, default_name: &str, named: &HashSet<String>) {
    let members = scan.images.iter().filter_map(|image| image.member.as_deref());
    let stems: HashSet<_> = members.map(shared_stem).collect();
    let has_images = !scan.images.is_empty();
    for other in std::mem::take(&mut scan.others) {
        let path = other.member.as_deref().unwrap_or(default_name);
        let is_wanted = match other.what {
            Foreign::Disassembly if !has_images => true,
            Foreign::Disassembly if has_extension(path, "sass") => {
                named.contains(path) || !stems.contains(&shared_stem(path))
            }
            what if what.is_text() || what == Foreign::Pickle => match Suggested::by(path) {
                Suggested::Code => true,
                Suggested::Source | Suggested::Companion => false,
                _ => named.contains(path),
            },
            _ => false,
        };
        if !(is_wanted && scan.search(&other)) {
            scan.others.push(other);
        }
    }
}

/// Where the first pages of a text mislead, its name is the better guide.
fn other_file(path: String, other: container::OtherFile) -> OtherFile {
    let what = match other.what {
        what @ Foreign::Tool(ToolText::ByteArray) => what,
        what if what.is_text() && has_extension(&path, "cu") => Foreign::CudaSource,
        Foreign::Tool(_) | Foreign::Disassembly if Suggested::by(&path) == Suggested::Source => {
            Foreign::Text
        }
        what => what,
    };
    OtherFile { path, what, data: other.data }
}

fn describe((index, image): (usize, &container::Image)) -> api::Image {
    api::Image {
        index,
        kind: match image.kind {
            Kind::Cubin | Kind::TextCubin | Kind::SassListing => api::ImageKind::Cubin,
            Kind::Ptx => api::ImageKind::Ptx,
            Kind::LtoIr => api::ImageKind::LtoIr,
            Kind::TileIr => api::ImageKind::TileIr,
            Kind::Unknown(_) => api::ImageKind::Unknown,
        },
        arch: image.arch,
        member: image.member.as_deref().map(str::to_owned),
        size: image.size,
        compression: match image.compression {
            container::Compression::None => api::Compression::None,
            container::Compression::Lz4 => api::Compression::Lz4,
            container::Compression::Zstd => api::Compression::Zstd,
        },
        stored_size: image.stored_size,
        fatbin: image.fatbin,
        source_name: image.source_name.clone(),
        ptx_version: image.ptx_version.map(|(major, minor)| format!("{major}.{minor}")),
        superseded: image.superseded,
    }
}
