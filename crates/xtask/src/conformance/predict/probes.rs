//! The rules for counting, against single accesses of one warp with chosen addresses.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::read_to_string;

use anyhow::{Context, Result, bail};
use cubinscope_emulate::LANES;
use cubinscope_emulate::cost::{Copy, Cost, Request, Service};
use ruzstd::decoding::StreamingDecoder;

use crate::report::{self, Checks, count};
use crate::shell::root;

/// The least share of exact wavefronts, for the forms whose rule is an estimate.
const ESTIMATED: [(&str, f64); 10] = [
    ("lds16", 0.97),
    ("cpca4", 0.81),
    ("cpca8", 0.81),
    ("cpca16", 0.81),
    ("cptileca4", 0.92),
    ("cptileca8", 0.92),
    ("cptileca16", 0.92),
    ("cptilecg16", 0.81),
    ("cptilezfill16", 0.81),
    (RANDOM_BYPASS, 0.27),
];
/// The only form whose sectors are not all exact.
const RANDOM_BYPASS: &str = "cpzfill16";
const MATRIX_ROW_BYTES: u32 = 16;

#[derive(Default)]
struct Score {
    probes: usize,
    sectors: usize,
    wavefronts: usize,
    /// Wavefronts that differ although they are not marked as an estimate.
    wrong: usize,
}

pub fn run(checks: &mut Checks) -> Result<()> {
    let file = File::open(root().join("tests/fixtures/predict/probes.txt.zst"))?;
    let mut scores = BTreeMap::<_, Score>::new();
    let text = read_to_string(StreamingDecoder::new(file)?)?;
    for line in text.lines() {
        let (form, rest) = line.split_once(';').context("a probe has no form")?;
        let numbers =
            |field: &str| field.split(' ').map(str::parse).collect::<Result<Vec<i64>, _>>();
        let fields = rest.split(';').map(numbers).collect::<Result<Vec<_>, _>>()?;
        let [sectors, wavefronts] = predict(form, &fields[1], &fields[fields.len() - 1])?;
        let is_exact =
            |cost: Cost, theirs: &[i64]| [cost.actual as i64, cost.ideal as i64] == theirs;
        let score = scores.entry(form).or_default();
        score.probes += 1;
        score.sectors += usize::from(is_exact(sectors, &fields[0][..2]));
        score.wavefronts += usize::from(is_exact(wavefronts, &fields[0][2..]));
        score.wrong +=
            usize::from(!is_exact(wavefronts, &fields[0][2..]) && !wavefronts.is_estimate);
    }
    report::table("Probes", &["Form", "Probes", "Sectors exact", "Wavefronts exact"]);
    let mut exact = 0;
    for (form, Score { probes, sectors, wavefronts, wrong }) in scores {
        let least = ESTIMATED.iter().find(|entry| entry.0 == form).map_or(1.0, |entry| entry.1);
        checks
            .check(wavefronts as f64 >= least * probes as f64, format!("{form}: wavefronts agree"));
        checks.check(wrong == 0, format!("{form}: what differs is marked as an estimate"));
        checks.check(sectors == probes || form == RANDOM_BYPASS, format!("{form}: sectors agree"));
        if sectors == probes && wavefronts == probes {
            exact += probes;
        } else {
            report::row(&[
                &format!("`{form}`"),
                &count(probes),
                &count(sectors),
                &count(wavefronts),
            ]);
        }
    }
    report::row(&["All others", &count(exact), &count(exact), &count(exact)]);
    Ok(())
}

/// Sectors and wavefronts. A form's name ends in its bytes, or in its number of matrices.
fn predict(form: &str, shared: &[i64], global: &[i64]) -> Result<[Cost; 2]> {
    let (kind, digits) =
        form.split_at(form.find(|letter: char| letter.is_ascii_digit()).unwrap_or(form.len()));
    let size = digits.trim_end_matches('t').parse().unwrap_or(4);
    let (to, from) = (request(shared, size), request(global, size));
    let in_shared = |request: &Request, service| Ok([Cost::default(), request.wavefronts(service)]);
    match kind {
        "ldg" | "stg" | "redg" | "atomg" => Ok([from.sectors(), Cost::default()]),
        "lds" => in_shared(&to, Service::Load),
        "sts" | "atoms_inc" => in_shared(&to, Service::Store),
        "atoms_add" | "atoms_max" | "atoms_exch" => in_shared(&to, Service::Atomic(1)),
        "atoms_cas" => in_shared(&to, Service::Atomic(2)),
        "ldsm" | "stsm" => {
            in_shared(&request(&shared[..8 * size as usize], MATRIX_ROW_BYTES), Service::Store)
        }
        "cpca" | "cptileca" | "cptilecg" | "cpzfill" | "cptilezfill" => {
            let copy = Copy {
                from: &from,
                reading: from.lanes,
                to: &to,
                bypasses_l1: !kind.ends_with("ca"),
            };
            Ok([copy.sectors(), copy.wavefronts()])
        }
        _ => bail!("there is no rule for {form}"),
    }
}

/// A lane with a negative address is idle.
fn request(addresses: &[i64], bytes: u32) -> Request {
    let (mut all, mut lanes) = ([0; LANES], 0);
    for (lane, &address) in addresses.iter().enumerate().filter(|(_, address)| **address >= 0) {
        all[lane] = address as u64;
        lanes |= 1 << lane;
    }
    Request::new(&all, lanes, bytes)
}

#[test]
fn the_rules_agree_with_the_probes() -> Result<()> {
    let mut checks = Checks::default();
    run(&mut checks)?;
    checks.finish()
}
