//! Finds the profiles among the files that hold no device code.

use cubinscope_api::{Gap, Warning};
use cubinscope_container::{Foreign, OtherFile, Scan, Span};
use cubinscope_profile::{self as profile, Report, Table};

use super::merge::merge_pages;
use super::{Contents, ProfileFile, Profiles};
use crate::{Error, Workspace, decode_text};

/// A wheel or a source tree has thousands of text files. With more than this many, a table must
/// announce itself within `SHORT_START`, unless it has one of the `EXTENSIONS`.
const FEW: usize = 8;
const SHORT_START: usize = 4 << 10;
/// A program's own output can come first.
const LONG_START: usize = 256 << 10;
const EXTENSIONS: [&str; 7] = ["csv", "tsv", "txt", "log", "out", "prof", "nvprof"];

impl Profiles {
    /// Opens the reports that a scan passed over, and adds their cubins and sources to it.
    pub(crate) fn open_reports(scan: &mut Scan, default_name: &str) -> Self {
        let mut profiles = Self::default();
        for other in std::mem::take(&mut scan.others) {
            let may_be_report = matches!(other.what, Foreign::Report | Foreign::Compressed("zstd"));
            let name = other.member.as_deref().unwrap_or(default_name).to_owned();
            match other.data.as_ref().filter(|_| may_be_report).map_or(Ok(None), Report::open) {
                Ok(None) => scan.others.push(other),
                Ok(Some(report)) => {
                    let images = add_contents(scan, &other, &report);
                    let contents = Contents::Report { report: Box::new(report), images };
                    profiles.files.push(ProfileFile { name, contents });
                }
                Err(error) => profiles.refusals.push(unreadable(&name, error)),
            }
        }
        profiles
    }

    pub(crate) fn into_refusals(self) -> impl Iterator<Item = Error> {
        self.refusals.into_iter()
    }
}

/// Returns the image of each module.
fn add_contents(scan: &mut Scan, file: &OtherFile, report: &Report) -> Vec<Option<usize>> {
    let mut sources: Vec<_> = report.modules().iter().flat_map(|module| &module.sources).collect();
    sources.sort_by_key(|source| &source.path);
    sources.dedup_by_key(|source| &source.path);
    scan.others.extend(sources.into_iter().map(|source| OtherFile {
        member: Some(source.path.as_str().into()),
        what: Foreign::CudaSource,
        data: Some(source.text.clone()),
    }));
    // The workspace numbers superseded images last.
    let mut next = scan.images.iter().filter(|image| !image.superseded).count();
    let mut add_cubin = |cubin: &Span| {
        let before = scan.images.len();
        scan.add(file.member.as_deref(), cubin.clone());
        let added = scan.images[before..].iter().filter(|image| !image.superseded).count();
        next += added;
        (added == 1).then(|| next - 1)
    };
    report.modules().iter().map(|module| module.cubin.as_ref().and_then(&mut add_cubin)).collect()
}

impl Workspace {
    /// Reads the tables among the text files, and turns what went wrong with any profile into warnings.
    pub(crate) fn open_tables(&mut self) {
        for file in &self.profiles.files {
            if let Contents::Report { report, .. } = &file.contents
                && let Some(fault) = report.fault()
            {
                // What is lost of a report may have had cubins too.
                let warning = partly_read(&file.name, fault, report.launch_count());
                self.warnings.push(Warning { gap: Gap::Code, ..warning });
            }
        }
        // Only reports have been refused so far.
        let refused_reports = self.profiles.refusals.len();

        let texts = self.other_files().iter().filter(|file| file.what.is_text());
        let count = texts.clone().count();
        let candidates = texts.filter(|file| may_be_table(file, count));
        let tables: Vec<_> =
            candidates.filter_map(|file| self.read_table(file).transpose()).collect();
        let reports = self.profiles.files.len();
        for table in tables {
            match table {
                Ok((file, warning)) => {
                    self.warnings.extend(warning);
                    self.profiles.files.push(file);
                }
                Err(error) => self.profiles.refusals.push(error),
            }
        }
        self.profiles.files.rotate_left(reports);
        self.profiles.has_merged_tables = merge_pages(&mut self.profiles.files);
        for (position, refusal) in self.profiles.refusals.iter().enumerate() {
            if let Error::Unreadable { name, reason } = refusal {
                let gap = if position < refused_reports { Gap::Code } else { Gap::Launches };
                self.warnings.push(Warning::new(name, reason, gap));
            }
        }
    }

    fn read_table(
        &self,
        file: &crate::OtherFile,
    ) -> Result<Option<(ProfileFile, Option<Warning>)>, Error> {
        let name = &file.path;
        let table = Table::parse(&decode_text(&file.read()?));
        let table = table.map_err(|error| unreadable(name, error))?;
        let Some(Table { page, launches, fault }) = table else { return Ok(None) };
        let launches = self.join(page, launches).map_err(|reason| unreadable(name, reason))?;
        let warning = fault.map(|fault| partly_read(name, &fault, launches.len()));
        let contents = Contents::Table { page, launches };
        Ok(Some((ProfileFile { name: name.clone(), contents }, warning)))
    }
}

fn may_be_table(file: &crate::OtherFile, text_count: usize) -> bool {
    let extension = file.path.rsplit_once('.').map(|parts| parts.1.to_ascii_lowercase());
    let is_named_so = extension.is_some_and(|found| EXTENSIONS.contains(&found.as_str()));
    let are_few = text_count <= FEW;
    let start = if is_named_so || are_few { LONG_START } else { SHORT_START };
    (are_few && is_named_so) || Table::is_announced(&decode_text(&file.start(start)))
}

fn partly_read(name: &str, fault: &profile::Error, whole: usize) -> Warning {
    let shown = match whole {
        1 => "The one launch that is whole is shown".to_owned(),
        _ => format!("The {whole} launches that are whole are shown"),
    };
    Warning::new(name, format!("{fault}. {shown}"), Gap::Launches)
}

pub(super) fn unreadable(name: &str, reason: impl ToString) -> Error {
    Error::Unreadable { name: name.to_owned(), reason: reason.to_string() }
}
