//! Compares our text with that of `cuobjdump -sass`, on code that the tables were not learned from.

mod answers;
pub mod sets;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use cubinscope_sass::Code;

use crate::corpus::ARCHITECTURES;
use crate::report::{self, Checks, count};
use sets::Set;

#[derive(clap::Args)]
pub struct Args {
    /// Only these architectures, such as 75,90.
    #[arg(long, value_delimiter = ',')]
    sm: Vec<u32>,
    /// Only these sets of code.
    #[arg(long, value_delimiter = ',')]
    set: Vec<Set>,
    /// How many kinds of mismatch to print for each row, to standard error.
    #[arg(long, default_value_t = 20)]
    show: usize,
    /// Cache cuobjdump's answers, which is the slow part, and compare nothing.
    #[arg(long)]
    prepare: bool,
}

pub fn run(args: Args) -> Result<()> {
    let architectures = if args.sm.is_empty() { &ARCHITECTURES[..] } else { &args.sm };
    let mut checks = Checks::default();
    for &set in if args.set.is_empty() { Set::value_variants() } else { &args.set } {
        let columns = ["GPU", "Cubins", "Instructions", "Exact", "Unknown", "Wrong"];
        report::table(set.title(), &columns);
        for &sm in architectures {
            let Some(answers) = set.answers(sm)? else { continue };
            if args.prepare {
                continue;
            }
            let tally = Tally::of(sm, &answers)?;
            let exact = (tally.total - tally.unknown - tally.wrong) as f64 / tally.total as f64;
            let claim = format!("{}, sm_{sm}: every instruction is exact", set.title());
            checks.check(tally.unknown + tally.wrong == 0, claim);
            let [cubins, total, unknown, wrong] =
                [tally.cubins, tally.total, tally.unknown, tally.wrong].map(count);
            // Rounded down, so that 100% means all.
            let exact = format!("{:.4}%", (exact * 1e6).floor() / 1e4);
            let name = format!("sm_{sm}{}", set.footnote(sm));
            report::row(&[&name, &cubins, &total, &exact, &unknown, &wrong]);
            tally.print_mismatches(args.show);
        }
    }
    checks.finish()
}

#[derive(Default)]
struct Tally {
    cubins: usize,
    total: usize,
    unknown: usize,
    wrong: usize,
    /// By whether we knew the word, and the shape of the right text: how many there are, and the first.
    mismatches: BTreeMap<(bool, String), (usize, String)>,
}

impl Tally {
    fn of(sm: u32, answers: &Path) -> Result<Self> {
        let (mut tally, mut ours) = (Self::default(), String::new());
        tally.cubins = answers::each_function(answers, |bytes, texts| {
            let code = Code::new(sm, bytes);
            ensure!(texts.len() == code.len(), "cuobjdump has another number of instructions");
            for (instruction, line) in code.iter().zip(texts) {
                let (offset, theirs) = line.split_once(' ').context("the cache is damaged")?;
                ensure!(offset.parse() == Ok(instruction.offset()), "offsets differ at {offset}");
                ours.clear();
                instruction.write_text(&mut ours);
                tally.total += 1;
                let is_known = instruction.is_known();
                if is_known && (ours == theirs || ours.replace(' ', "") == theirs.replace(' ', ""))
                {
                    continue;
                }
                *(if is_known { &mut tally.wrong } else { &mut tally.unknown }) += 1;
                let example = || {
                    let ours = if is_known { format!("  but ours is  {ours}") } else { "".into() };
                    (
                        0,
                        format!(
                            "{:#034x} at {:#x}  {theirs}{ours}",
                            instruction.bits(),
                            instruction.offset()
                        ),
                    )
                };
                tally.mismatches.entry((is_known, shape(theirs))).or_insert_with(example).0 += 1;
            }
            Ok(())
        })?;
        Ok(tally)
    }

    /// The wrong ones first, then the most frequent.
    fn print_mismatches(&self, most: usize) {
        let mut kinds: Vec<_> = self.mismatches.iter().collect();
        kinds.sort_by_key(|((is_known, _), (times, _))| std::cmp::Reverse((is_known, times)));
        for ((is_known, _), (times, example)) in kinds.iter().take(most) {
            eprintln!("  {} x{times}  {example}", if *is_known { "wrong" } else { "unknown" });
        }
        if kinds.len() > most {
            eprintln!("  and {} more kinds", kinds.len() - most);
        }
    }
}

/// The opcode and the kinds of its operands.
fn shape(text: &str) -> String {
    let mut words = text.split(' ').skip_while(|word| word.starts_with('@'));
    let opcode = words.next().unwrap_or_default();
    let kinds = words.filter_map(|operand| operand.chars().find(char::is_ascii_alphanumeric));
    format!("{opcode} {}", String::from_iter(kinds.map(|first| first.max('9'))))
}
