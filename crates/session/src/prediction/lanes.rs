//! The lanes of one access, laid out against the banks or the sectors.

use std::collections::BTreeSet;

use cubinscope_api::prediction::{LaneTrace, MemorySpace, Remedy};
use cubinscope_api::words::{count, counted};
use cubinscope_protocol::{LaneMark, LanePlot, Tone};

use super::report::units;

const BANKS: i64 = 32;
const BANK_BYTES: i64 = 4;
const SECTOR_BYTES: i64 = 32;

/// The lanes that take part, each with its address.
type Lanes = Vec<(u32, i64)>;
/// Where an address moves, if the remedy has this layout.
type Layout = fn(&Remedy, u64) -> Option<u64>;

/// The access as it is, and then under each layout of the remedy.
pub(super) fn plots(
    trace: &LaneTrace,
    space: MemorySpace,
    remedy: Option<&Remedy>,
) -> Vec<LanePlot> {
    let lanes = (0..).zip(&trace.addresses).filter_map(|(lane, address)| Some((lane, (*address)?)));
    let lanes: Lanes = lanes.collect();
    let cost = trace.cost;
    let is_wasteful = cost.actual > cost.ideal;
    let about = if cost.estimate { "About " } else { "" };
    let mut title = format!("{about}{}", units(cost.actual, space));
    title += &if is_wasteful {
        format!(", where {} would do", cost.ideal)
    } else {
        ", the ideal".to_owned()
    };
    let plot = match space {
        MemorySpace::Shared => banks(trace, &lanes, is_wasteful),
        MemorySpace::Global => sectors(trace, &lanes, is_wasteful),
    };
    let tone = if is_wasteful { Tone::Error } else { Tone::Plain };
    let mut plots = vec![LanePlot { title, tone, ..plot }];

    // A layout moves addresses, so it cannot be drawn from their distances alone.
    if let Some(remedy) = remedy.filter(|_| !trace.relative) {
        let layouts: [(_, Layout); 2] =
            [("Padded", Remedy::padded), ("Swizzled", Remedy::swizzled)];
        for (name, place) in layouts {
            let moved =
                lanes.iter().map(|&(lane, at)| Some((lane, place(remedy, at as u64)? as i64)));
            if let Some(moved) = moved.collect::<Option<Lanes>>() {
                plots.push(LanePlot {
                    title: format!("{name}: no conflict"),
                    ..banks(trace, &moved, false)
                });
            }
        }
    }
    plots
}

fn banks(trace: &LaneTrace, lanes: &Lanes, is_wasteful: bool) -> LanePlot {
    let word = |address: i64| address.div_euclid(BANK_BYTES);
    let bank = |address: i64| word(address).rem_euclid(BANKS);
    let group = trace.group.max(1);
    // Being aligned, two wide accesses share all their banks or none.
    let rivals = |lane: u32, address: i64| {
        let together =
            lanes.iter().filter(move |other| other.0 != lane && other.0 / group == lane / group);
        together.map(|other| other.1).filter(move |&other| bank(other) == bank(address))
    };
    let wants_other_word = |&(lane, address): &(u32, i64)| {
        rivals(lane, address).any(|other| word(other) != word(address))
    };
    // Only atomics take turns at one word.
    let shares_words = lanes.iter().any(wants_other_word);
    let mark = |&(lane, address): &(u32, i64)| {
        let collides = if shares_words {
            wants_other_word(&(lane, address))
        } else {
            rivals(lane, address).next().is_some()
        };
        LaneMark {
            lane,
            start: address.rem_euclid(BANKS * BANK_BYTES) as u32,
            bytes: trace.bytes,
            is_wasteful: is_wasteful && collides,
            meaning: format!("Lane {lane}: byte {}, bank {}", signed(address), bank(address)),
        }
    };
    let groups = if i64::from(group) < BANKS {
        format!("; lanes go {group} at a time")
    } else {
        String::new()
    };
    LanePlot {
        title: String::new(),
        tone: Tone::Plain,
        axis: format!("Banks 0 to {}{groups}", BANKS - 1),
        columns: BANKS as u32,
        column_bytes: BANK_BYTES as u32,
        gaps: Vec::new(),
        group,
        marks: lanes.iter().map(mark).collect(),
    }
}

/// Only the sectors that are touched get a column.
fn sectors(trace: &LaneTrace, lanes: &Lanes, is_wasteful: bool) -> LanePlot {
    let sector = |address: i64| address.div_euclid(SECTOR_BYTES);
    let addresses: BTreeSet<_> = lanes.iter().map(|&(_, address)| address).collect();
    let mut touched: Vec<_> = addresses.iter().map(|&address| sector(address)).collect();
    touched.dedup();
    let of =
        trace.argument.filter(|_| !trace.relative).map(|index| format!(" of argument {index}"));
    let mark = |&(lane, address): &(u32, i64)| {
        let column = touched.partition_point(|&other| other < sector(address)) as i64;
        let neighbours = addresses.iter().filter(|&&other| sector(other) == sector(address));
        let is_whole = neighbours.count() as i64 * i64::from(trace.bytes) >= SECTOR_BYTES;
        LaneMark {
            lane,
            start: (column * SECTOR_BYTES + address.rem_euclid(SECTOR_BYTES)) as u32,
            bytes: trace.bytes,
            is_wasteful: is_wasteful && !is_whole,
            meaning: format!(
                "Lane {lane}: byte {}{}",
                signed(address),
                of.as_deref().unwrap_or_default()
            ),
        }
    };
    let gaps = (1..).zip(touched.windows(2)).filter(|(_, pair)| pair[0] + 1 != pair[1]);
    let used = addresses.len() as u32 * trace.bytes;
    LanePlot {
        title: String::new(),
        tone: Tone::Plain,
        axis: format!(
            "{} of {SECTOR_BYTES} bytes; {used} bytes are used",
            counted(touched.len() as u32, "sector")
        ),
        columns: touched.len() as u32,
        column_bytes: SECTOR_BYTES as u32,
        gaps: gaps.map(|(column, _)| column).collect(),
        group: trace.group,
        marks: lanes.iter().map(mark).collect(),
    }
}

fn signed(address: i64) -> String {
    format!("{}{}", if address < 0 { "-" } else { "" }, count(address.unsigned_abs()))
}
