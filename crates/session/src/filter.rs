//! What the kernel filter asks of the code: instructions that a function has or lacks, or an address.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::rc::Rc;

use cubinscope_api::Gencode;
use cubinscope_api::words::{count, counted};
use cubinscope_core::mix::{OpcodeIndex, Pattern};
use cubinscope_core::{AddressSearch, CodeAddress, Function};
use cubinscope_protocol::{
    Answers, FilterHit, FilterStatus, FindAddress, FunctionSummary, HAS, LACKS, Refusal, StepFilter,
};

use crate::Session;
use crate::index::{Entry, TargetIndex};
use crate::latest::Latest;

/// Queries wait while a step runs, so a step ends after this many bytes of code.
const STEP_BYTES: u64 = 2 << 20;
/// An address is looked for while the user types, so in no more than this many bytes of images.
const ADDRESS_BYTES: u64 = 24 << 20;

#[derive(Default)]
pub(crate) struct FilterCache {
    /// Numbered as the entries of that architecture.
    opcodes: RefCell<(Gencode, OpcodeIndex)>,
    /// By the text, and by how many functions were known and decoded.
    latest: Latest<(Gencode, String, [usize; 2]), Filter>,
}

/// The text of the filter, with all but its names worked out.
#[derive(Default)]
pub(crate) struct Filter {
    /// What is left to look for in names.
    pub names: String,
    /// By position in the index. `None` if it asks nothing of the code.
    pub hits: Option<HashMap<u32, FilterHit>>,
    message: Option<String>,
}

impl Filter {
    fn nothing(message: String) -> Self {
        Self { hits: Some(HashMap::new()), message: Some(message), ..Self::default() }
    }
}

/// The pattern of a word such as `has:HMMA`, and whether a function must have it or lack it.
fn condition(word: &str) -> Option<(&str, bool)> {
    let wanted = word.strip_prefix(HAS).map(|pattern| (pattern, true));
    // `has::` would start a namespace.
    wanted.or(word.strip_prefix(LACKS).map(|it| (it, false))).filter(|it| !it.0.starts_with(':'))
}

fn asks_for_instructions(target: &TargetIndex, text: &str) -> bool {
    !target.arch.is_ptx && text.split_whitespace().any(|word| condition(word).is_some())
}

impl Session {
    pub(crate) fn filter(&self, target: &TargetIndex, text: &str) -> Rc<Filter> {
        let mut opcodes = self.opcode_index(target);
        // A small file has its answer at once.
        if opcodes.is_empty() && asks_for_instructions(target, text) {
            self.decode_more(&mut opcodes, target);
        }
        let key = (target.arch, text.to_owned(), [target.entries.len(), opcodes.len()]);
        self.filter.latest.get(key, || {
            let has_conditions = text.split_whitespace().any(|word| condition(word).is_some());
            let address = CodeAddress::parse(text).filter(|_| !has_conditions);
            if target.arch.is_ptx && (has_conditions || address.is_some()) {
                return Filter::nothing("PTX has no machine instructions to search.".to_owned());
            }
            match address {
                Some(address) => self.at_address(target, &address),
                None if has_conditions => with_instructions(&opcodes, text),
                // An address that is still being typed.
                None => {
                    let unfinished =
                        ["+0x", "+"].into_iter().find_map(|end| text.strip_suffix(end));
                    Filter { names: unfinished.unwrap_or(text).to_owned(), ..Filter::default() }
                }
            }
        })
    }

    fn opcode_index(&self, target: &TargetIndex) -> RefMut<'_, OpcodeIndex> {
        let mut opcodes = self.filter.opcodes.borrow_mut();
        if opcodes.0 != target.arch {
            *opcodes = (target.arch, OpcodeIndex::default());
        }
        RefMut::map(opcodes, |opcodes| &mut opcodes.1)
    }

    fn decode_more(&self, opcodes: &mut OpcodeIndex, target: &TargetIndex) {
        let mut bytes = 0;
        while let Some(entry) = target.entries.get(opcodes.len()).filter(|_| bytes < STEP_BYTES) {
            bytes += entry.code_bytes.unwrap_or(0);
            opcodes.add(self.function_of(entry).as_ref());
        }
    }

    /// The index has already warned of an image that cannot be read.
    fn function_of(&self, entry: &Entry) -> Option<Function> {
        self.workspace.function(entry.id.image as usize, entry.id.index as usize).ok()
    }

    fn at_address(&self, target: &TargetIndex, address: &CodeAddress) -> Filter {
        let size = |image: usize| self.workspace.images()[image].size;
        let mut candidates: Vec<_> = (0_u32..).zip(&target.entries).collect();
        let is_small =
            target.images.iter().copied().map(size).fold(0, u64::saturating_add) <= ADDRESS_BYTES;
        if !is_small {
            candidates = address.closest(candidates, |(_, entry)| &entry.name.mangled);
        }
        let (mut search, mut bytes, mut searched) = (AddressSearch::default(), 0, 0);
        for of_image in candidates.chunk_by(|one, next| one.1.id.image == next.1.id.image) {
            if bytes > ADDRESS_BYTES {
                break;
            }
            bytes = size(of_image[0].1.id.image as usize).saturating_add(bytes);
            searched += of_image.len();
            for function in of_image.iter().filter_map(|(_, entry)| self.function_of(entry)) {
                search.add(address, &function);
            }
        }
        let Some(answer) = search.answer() else {
            let advice = if is_small {
                ""
            } else {
                " In a file this large, name the kernel and not its callee."
            };
            return Filter::nothing(format!(
                "No function for {} is called `{}`.{advice}",
                target.arch,
                address.name()
            ));
        };
        let offsets: HashMap<_, _> =
            answer.locations.iter().map(|at| ((at.image, &*at.function), at.offset)).collect();
        let mut hits = HashMap::new();
        for (position, entry) in &candidates {
            if let Some(&offset) = offsets.get(&(entry.id.image as usize, &*entry.name.mangled)) {
                hits.insert(
                    *position,
                    FilterHit { note: format!("at {offset:04x}"), offset: Some(offset) },
                );
            }
        }
        let mut message = answer.message.clone();
        if let left @ 1.. = candidates.len() - searched {
            let left = counted(left as u32, "more function");
            message += &format!(" Not searched: {left} of that name. Give its template arguments.");
        }
        Filter { names: String::new(), hits: Some(hits), message: Some(message) }
    }
}

fn with_instructions(opcodes: &OpcodeIndex, text: &str) -> Filter {
    let (mut names, mut conditions) = (Vec::new(), Vec::new());
    for word in text.split_whitespace() {
        match condition(word)
            .map(|(pattern, is_wanted)| (pattern, pattern.parse::<Pattern>(), is_wanted))
        {
            None => names.push(word),
            Some(("", ..)) => {
                let classes = Pattern::class_names().collect::<Vec<_>>().join(", ");
                return Filter::nothing(format!(
                    "Go on with an opcode, such as `LDG.*128`, or a class: {classes}."
                ));
            }
            Some((_, Err(error), _)) => return Filter::nothing(format!("In `{word}`, {error}.")),
            Some((spelled, Ok(pattern), is_wanted)) => {
                conditions.push((spelled, opcodes.count(&pattern), is_wanted));
            }
        }
    }
    let (mut hits, mut unsure) = (HashMap::new(), 0);
    for position in 0..opcodes.len() {
        let (mut notes, mut fails, mut is_unsure) = (Vec::new(), false, false);
        for (spelled, counts, is_wanted) in &conditions {
            match counts[position] {
                None => is_unsure = true,
                Some(found) if (found > 0) != *is_wanted => fails = true,
                Some(0) => {}
                Some(found) => notes.push(format!("{} {spelled}", count(found))),
            }
        }
        if !fails && is_unsure {
            unsure += 1;
        } else if !fails {
            hits.insert(position as u32, FilterHit { note: notes.join(", "), offset: None });
        }
    }
    let message = (unsure > 0).then(|| {
        format!("Left out: {} with instructions that are not decoded.", counted(unsure, "function"))
    });
    Filter { names: names.join(" "), hits: Some(hits), message }
}

impl Answers<StepFilter> for Session {
    fn answer(&self, StepFilter { arch, filter }: StepFilter) -> Result<FilterStatus, Refusal> {
        let catalog = self.catalog.borrow();
        let Some(target) = catalog.target(arch) else { return Ok(FilterStatus::default()) };
        let mut status = FilterStatus::default();
        if asks_for_instructions(target, &filter) {
            // A pattern that is wrong is so in an empty index too.
            status.message = with_instructions(&OpcodeIndex::default(), &filter).message;
            if status.message.is_some() {
                return Ok(status);
            }
            let mut opcodes = self.opcode_index(target);
            self.decode_more(&mut opcodes, target);
            (status.done, status.total) = (opcodes.len() as u32, target.entries.len() as u32);
        }
        if status.done == status.total {
            status.message = self.filter(target, &filter).message.clone();
        }
        Ok(status)
    }
}

impl Answers<FindAddress> for Session {
    fn answer(&self, query: FindAddress) -> Result<(FunctionSummary, u32), Refusal> {
        let catalog = self.catalog.borrow();
        let found = catalog.target(query.arch).zip(CodeAddress::parse(&query.address));
        let Some((target, address)) = found else {
            return Err(Refusal(
                "An address is a name and an offset, as in `kernel+0x1a0`.".to_owned(),
            ));
        };
        let Filter { hits, message, .. } = self.at_address(target, &address);
        let hits = hits.unwrap_or_default();
        let mut places =
            hits.iter().filter_map(|(&at, hit)| Some((&target.entries[at as usize], hit.offset?)));
        match places.find(|(entry, _)| entry.id == query.current || hits.len() == 1) {
            Some((entry, offset)) => Ok((target.summary(&self.workspace, entry), offset)),
            None if hits.is_empty() => Err(Refusal(message.unwrap_or_default())),
            None => Err(Refusal(format!(
                "The address fits {}. Type it in the kernel filter, and choose one.",
                counted(hits.len() as u32, "function")
            ))),
        }
    }
}
