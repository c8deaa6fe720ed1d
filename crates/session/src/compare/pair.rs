//! The two functions on screen: their lines, and their code side by side.

use std::collections::HashMap;
use std::rc::Rc;

use cubinscope_api::Location;
use cubinscope_api::diff::{Figure, LineChange, Sides, Trend};
use cubinscope_protocol::{
    AlignedRow, Answers, ChangeDetails, ChangedLine, ChangedLoop, DescribeChange, ListAligned,
    Refusal, Window, comparing,
};

use super::{Compared, Terms, Work, candidate, change};
use crate::Session;
use crate::latest::Latest;
use cubinscope_core::diff::{Detail, DiffRow, Pair, Summary};
use cubinscope_core::names::Query;
use cubinscope_core::source::{Encoding, Lookup, SourceFiles};
use cubinscope_core::{SourceText, Workspace};

const CONTEXT: usize = 3;
const MOST_LINES: usize = 500;

#[derive(Default)]
pub(super) struct PairCache {
    aligned: Latest<(Terms, Pair), Result<Option<Aligned>, String>>,
    /// By the folds that the user opened.
    folded: Latest<(Terms, Pair, Vec<u32>), Vec<DiffRow>>,
}

/// Two functions, aligned.
struct Aligned {
    summary: Summary,
    detail: Detail,
    lines: Vec<(LineChange, Option<usize>)>,
}

impl Compared<'_> {
    fn chosen(&self, work: &Work) -> Pair {
        let names = comparing::KERNEL.map(|key| self.session.setting::<String>(key));
        if names == [None, None] {
            let first = work.summaries.first().filter(|first| work.is_done() && first.is_notable());
            let is_paired = |first: &&Summary| first.versions.iter().all(Option::is_some);
            return first.filter(is_paired).map(Summary::pair).unwrap_or_default();
        }
        [0, 1].map(|side| {
            let (name, members) = (names[side].as_ref()?, &work.identities[side]);
            let image = self.session.setting::<usize>(comparing::IMAGE[side]);
            let closest = Query::new(name).closest(members, |member| &member.name);
            closest.into_iter().min_by_key(|member| Some(member.image) != image).cloned()
        })
    }

    fn aligned(&self, pair: &Pair) -> Result<Rc<Result<Option<Aligned>, String>>, Refusal> {
        let aligned =
            self.session.comparison.pair.aligned.get((self.terms.clone(), pair.clone()), || {
                let compared = self.comparer().detail(pair).map_err(|error| error.to_string())?;
                Ok(compared.map(|(summary, detail)| Aligned {
                    lines: detail.lines(),
                    summary,
                    detail,
                }))
            });
        match &*aligned {
            Err(message) => Err(Refusal(String::clone(message))),
            Ok(_) => Ok(aligned),
        }
    }

    fn shown(&self, pair: &Pair, detail: &Detail, unfolded: Vec<u32>) -> Rc<Vec<DiffRow>> {
        let key = (self.terms.clone(), pair.clone(), unfolded.clone());
        self.session.comparison.pair.folded.get(key, || detail.folded(CONTEXT, &unfolded))
    }
}

impl Answers<DescribeChange> for Session {
    fn answer(&self, query: DescribeChange) -> Result<Option<ChangeDetails>, Refusal> {
        let Some(compared) = Compared::of(self) else { return Ok(None) };
        let work = compared.work();
        let work = work.borrow();
        let pair = compared.chosen(&work);

        let mut details = ChangeDetails {
            functions: pair.each_ref().map(|member| member.as_ref().map(candidate)).into(),
            is_listed: work.summaries.iter().any(|summary| summary.pair() == pair),
            change: None,
            notes: Vec::new(),
            loops: Vec::new(),
            lines: Vec::new(),
            is_ptx: Sides::default(),
            runs: Vec::new(),
        };
        let aligned = compared.aligned(&pair)?;
        let Ok(Some(Aligned { summary, detail, lines })) = &*aligned else {
            return Ok(Some(details));
        };
        let shown = compared.shown(&pair, detail, query.unfolded);
        let is_change =
            |at: usize| matches!(shown[at], DiffRow::Aligned(row) if detail.is_change(row));
        let starts =
            (0..shown.len()).filter(|&at| is_change(at) && (at == 0 || !is_change(at - 1)));
        let position = |row: usize| {
            shown.partition_point(|shown| match shown {
                DiffRow::Aligned(other) => *other < row,
                DiffRow::Fold(rows) => rows.end <= row,
            })
        };
        let mut sources = compared.comparer().workspaces.map(Sources::new);
        let line = |(line, row): &(LineChange, Option<usize>)| ChangedLine {
            title: line.title(),
            source: own_texts(&mut sources, line),
            samples: line.samples.map(Figure::of_counts).unwrap_or_default(),
            instructions: summary.line_figure(line),
            message: line.message.clone(),
            row: row.map(|row| position(row) as u32),
        };
        for change in summary.loops.iter().take(MOST_LINES) {
            let [instructions, floor] = change.figures();
            details.loops.push(ChangedLoop {
                title: change.title.clone(),
                depth: change.depth(),
                instructions,
                floor,
                message: change.message.clone(),
                row: detail.row_of_loop(change).map(|row| position(row) as u32),
            });
        }
        details.lines = lines.iter().take(MOST_LINES).map(line).collect();
        details.runs = starts.map(|at| at as u32).collect();
        details.notes = notes_of(summary, lines.len().saturating_sub(MOST_LINES));
        (details.change, details.is_ptx) = (Some(change(summary)), detail.is_ptx().into());
        Ok(Some(details))
    }
}

fn notes_of(summary: &Summary, unlisted_lines: usize) -> Vec<Figure> {
    let findings = [
        (&summary.findings_gained, "Gained", Trend::Worse),
        (&summary.findings_lost, "Lost", Trend::Better),
    ];
    let findings = findings.into_iter().flat_map(|(findings, fate, trend)| {
        let text = move |at: &cubinscope_api::Finding| {
            format!("{fate} `{}`: {}", at.code.name(), at.message)
        };
        findings.iter().map(move |finding| Figure { text: text(finding), trend })
    });
    let unlisted = (unlisted_lines > 0)
        .then(|| format!("The last {unlisted_lines} changed lines are not listed."));
    let notes = summary.notes.iter().cloned().chain(unlisted);
    findings.chain(notes.map(|text| Figure { text, trend: Trend::Steady })).collect()
}

/// A line goes by its name in the new build, so the old text never stands there alone.
fn own_texts([old, new]: &mut [Sources; 2], line: &LineChange) -> Sides<Option<String>> {
    let after = new.line(&line.after);
    let before = old.line(&line.before).filter(|_| after.is_some() || line.after.is_none());
    Sides { before, after }
}

/// The sources that came with one build. Those given later may be of either, so they are not used.
struct Sources {
    files: SourceFiles,
    texts: HashMap<String, Option<SourceText>>,
}

impl Sources {
    fn new(workspace: &Workspace) -> Self {
        Self { files: SourceFiles::of(workspace), texts: HashMap::new() }
    }

    fn line(&mut self, location: &Option<Location>) -> Option<String> {
        let Location { file, line } = location.as_ref()?;
        let text =
            self.texts.entry(file.clone()).or_insert_with(|| match self.files.matches(file) {
                Lookup::Found(found, _) => found.text(Encoding::default()).ok(),
                Lookup::Missing | Lookup::Ambiguous(_) => None,
            });
        Some(format!("{:.300}", text.as_ref()?.line(*line)?.trim()))
    }
}

impl Answers<ListAligned> for Session {
    fn answer(&self, query: ListAligned) -> Result<Window<AlignedRow>, Refusal> {
        let nothing = Window::empty();
        let Some(compared) = Compared::of(self) else { return Ok(nothing) };
        let pair = compared.chosen(&compared.work().borrow());
        let aligned = compared.aligned(&pair)?;
        let Ok(Some(Aligned { detail, .. })) = &*aligned else { return Ok(nothing) };
        let shown = compared.shown(&pair, detail, query.unfolded);
        Ok(Window::of(shown.len(), query.rows, |at| match &shown[at] {
            DiffRow::Aligned(row) => AlignedRow::Code(Box::new(detail.row(*row))),
            DiffRow::Fold(rows) => {
                AlignedRow::Fold { start: rows.start as u32, length: rows.len() as u32 }
            }
        }))
    }
}
