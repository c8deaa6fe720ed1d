//! A real change is never hidden, and noise is never shown: each property over many small edits.

use cubinscope_analysis::diff::Digest;
use cubinscope_sass::{Code, Instruction, RegisterFile, TokenKind};

use super::*;

const FLIPS_PER_CUBIN: u64 = 1200;
const WORD_BYTES: usize = 16;
/// The bits of a word from here up only schedule it.
const CONTROL_START: u64 = 105;

/// One function of a cubin, ready to be edited.
struct Target {
    cubin: &'static [u8],
    original: Arc<Workspace>,
    function: Function,
    /// Where its code lies in the file.
    start: usize,
}

impl Target {
    fn all(cubin: &'static [u8]) -> Vec<Self> {
        let original = Arc::new(open(cubin));
        let target = |index| {
            let function = original.function(0, index).unwrap();
            let start = memchr::memmem::find(cubin, function.code().bytes()).unwrap();
            Self { cubin, original: original.clone(), function, start }
        };
        (0..original.module(0).unwrap().names().count()).map(target).collect()
    }

    fn length(&self) -> usize {
        self.function.code().unpadded_len()
    }

    fn edited(&self, edit: impl FnOnce(&mut [[u8; WORD_BYTES]])) -> Workspace {
        let mut bytes = self.cubin.to_vec();
        edit(bytes[self.start..][..self.length() * WORD_BYTES].as_chunks_mut().0);
        open(&bytes)
    }

    fn changes(&self, edited: &Workspace, strictness: Strictness) -> usize {
        let options = Options { strictness, ..Options::default() };
        let identity = self.function.module().identities([self.function.index()]).remove(0);
        let comparer = Comparer { workspaces: [&self.original, edited], options: &options };
        let summary =
            comparer.summaries(&[[Some(identity.clone()), Some(identity)]]).unwrap().remove(0);
        assert_eq!(summary.status == Status::Changed, summary.changed_instructions > 0);
        summary.changed_instructions
    }
}

/// The text without `.reuse`, and if asked without the numbers of registers.
fn text(instruction: &Instruction, with_numbers: bool) -> String {
    let mut text = String::new();
    instruction.tokens(|kind, piece| match kind {
        TokenKind::Register(register) if !with_numbers && register.number.is_some() => {
            text.push_str(register.file.prefix());
        }
        _ => text.push_str(if piece == ".reuse" { "" } else { piece }),
    });
    text
}

/// For each register that each row reads, the rows that can have written it. The comparison does not use this walk.
fn sources(function: &Function) -> Vec<Vec<usize>> {
    let of_row = |(row, instruction): (usize, Instruction)| {
        let reads = instruction.accesses().into_iter().flatten().filter(|access| access.reads);
        reads
            .flat_map(|read| read.registers())
            .map(move |at| function.flow().writes_reaching(row, at))
    };
    function.code().iter().enumerate().flat_map(of_row).collect()
}

#[test]
fn flipping_any_bit_that_matters_changes_the_kernel() {
    for cubin in [TOUR, DATA] {
        let (targets, mut reported) = (Target::all(cubin), 0);
        for seed in 0..FLIPS_PER_CUBIN {
            let draw = |what: u64, end: usize| {
                (Digest(seed).number(what).number(0).0 % end as u64) as usize
            };
            let target = &targets[draw(1 << 32, targets.len())];
            let (row, bit) =
                (draw(2 << 32, target.length()), draw(3 << 32, CONTROL_START as usize));
            let edited = target.edited(|words| words[row][bit / 8] ^= 1 << (bit % 8));
            let mutant = edited.function(0, target.function.index()).unwrap();
            let [old, new] =
                [&target.function, &mutant].map(|function| function.code().get(row).unwrap());
            if text(&old, true) == text(&new, true) {
                continue;
            }
            if target.changes(&edited, Strictness::default()) > 0 {
                reported += 1;
                continue;
            }
            // All that may pass is a result that nothing reads, put into another free register.
            let what =
                format!("{} became {} in {}", text(&old, true), text(&new, true), mutant.name());
            assert_eq!(text(&old, false), text(&new, false), "{what}");
            assert!(sources(&target.function) == sources(&mutant), "{what}");
        }
        assert!(reported > FLIPS_PER_CUBIN / 3, "only {reported} flips changed an instruction");
    }
}

#[test]
fn swapping_two_rows_that_depend_on_each_other_changes_the_kernel() {
    let mut swaps = 0;
    for target in Target::all(TOUR) {
        let flow = target.function.flow();
        let depends = |&row: &usize| !(flow.writes(row - 1) & flow.reads(row)).is_empty();
        for row in (1..target.length()).filter(depends).take(12) {
            let edited = target.edited(|words| words.swap(row - 1, row));
            assert!(
                target.changes(&edited, Strictness::default()) > 0,
                "{} {row}",
                target.function.name()
            );
            swaps += 1;
        }
    }
    assert!(swaps > 30, "{swaps}");
}

/// Adds 100 to the number of each general register in a word.
fn rename(sm: u32, word: &mut [u8; WORD_BYTES]) {
    let numbers = |word: &[u8; WORD_BYTES]| -> u32 {
        let mut sum = 0;
        Code::new(sm, word).get(0).unwrap().tokens(|kind, _| match kind {
            TokenKind::Register(at) if at.file == RegisterFile::General => {
                sum += u32::from(at.number.unwrap_or(0))
            }
            _ => {}
        });
        sum
    };
    for byte in [2, 3, 4, 8] {
        let mut renamed = *word;
        renamed[byte] = renamed[byte].wrapping_add(100);
        if numbers(&renamed) == numbers(word) + 100 {
            *word = renamed;
        }
    }
}

#[test]
fn renamed_registers_count_only_when_asked() {
    for target in Target::all(TOUR) {
        let edited = target.edited(|words| words.iter_mut().for_each(|word| rename(90, word)));
        assert_eq!(target.changes(&edited, Strictness::default()), 0, "{}", target.function.name());
        let strict = Strictness { registers: true, ..Strictness::default() };
        assert!(target.changes(&edited, strict) > target.length() / 3);
    }
}

#[test]
fn a_register_may_be_renamed_for_just_one_of_its_values() {
    let targets = Target::all(TOUR);
    let target = targets.iter().find(|target| target.function.name().contains("spill")).unwrap();
    let flow = target.function.flow();
    let is_only_spilled = |&row: &usize| {
        let written: Vec<_> = flow.writes(row).iter().collect();
        let [register] = written[..] else { return false };
        let [reader] = flow.reads_fed(row, register)[..] else { return false };
        let reader_text = text(&target.function.code().get(reader).unwrap(), true);
        target.function.code().get(row).unwrap().is(cubinscope_sass::Mnemonic::FFMA)
            && reader_text.starts_with("STL ")
            && flow.writes_reaching(reader, register) == [row]
    };
    let row = (0..target.length()).find(is_only_spilled).unwrap();
    let reader = flow.reads_fed(row, flow.writes(row).iter().next().unwrap())[0];
    let both = target.edited(|words| (words[row][2], words[reader][4]) = (200, 200));
    assert_eq!(target.changes(&both, Strictness::default()), 0);
    let only_the_reader = target.edited(|words| words[reader][4] = 200);
    assert_eq!(target.changes(&only_the_reader, Strictness::default()), 1);
}

#[test]
fn scheduling_counts_only_when_asked() {
    let target = &Target::all(TOUR)[0];
    let edited = target.edited(|words| words[3][CONTROL_START as usize / 8] ^= 1 << 2);
    assert_eq!(target.changes(&edited, Strictness::default()), 0);
    assert_eq!(
        target.changes(&edited, Strictness { scheduling: true, ..Strictness::default() }),
        1
    );
}

#[test]
fn changing_any_digit_of_an_instruction_changes_the_ptx() {
    let ptx = str::from_utf8(DATA_PTX).unwrap();
    let mut mutants = 0;
    for line in
        ptx.lines().filter(|line| line.ends_with(';') && !line.trim_start().starts_with('.'))
    {
        // The number of a stack frame is only the function's place in the file.
        let last = line.rfind(|letter: char| letter.is_ascii_digit());
        let Some(last) = last.filter(|_| !line.contains("__local_depot")) else { continue };
        let at = line.as_ptr() as usize - ptx.as_ptr() as usize + last;
        let mut edited = DATA_PTX.to_vec();
        edited[at] = if edited[at] == b'1' { b'2' } else { b'1' };
        assert!(!differing(&compare(DATA_PTX, &edited)).is_empty(), "{line}");
        mutants += 1;
    }
    assert!(mutants > 80, "{mutants}");
}
