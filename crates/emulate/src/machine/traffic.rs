//! Sorts an execution's addresses by space, and counts what they cost.

use cubinscope_sass::Space;

use super::{Decision, Execution, Machine};
use crate::cost::{Copy, Cost, LINE_BYTES, Request, Service};
use crate::lanes::{Mask, Origin, each, mask_of};
use crate::memory::{SHARED_OFFSET_MASK, WORD, allocation_of, space_of};
use crate::program::Location;
use crate::warp::Warp;
use crate::{Dependency, Example};

/// So many distinct requests to shared memory are kept for a whole launch.
const MOST_TRACED: usize = 1 << 15;

/// The addresses of one execution, sorted by space.
pub(super) struct Targets {
    /// In the lanes that may act and whose addresses are known.
    pub request: Request,
    pub global: Mask,
    pub shared: Mask,
    /// The lanes that may act, but whose addresses are unknown.
    pub unknown: Mask,
    pub origin: Origin,
}

impl Targets {
    pub fn new(warp: &Warp, at: Location, lanes: Mask) -> Self {
        let addresses = &warp.slots[at.address];
        let mut request = Request::new(&addresses.bits, lanes & addresses.known, at.bytes);
        let [global, shared] = [Space::Global, Space::Shared].map(|space| match at.space {
            Space::Generic => {
                request.lanes & mask_of(|lane| space_of(request.addresses[lane]) == space)
            }
            given if given == space => request.lanes,
            _ => 0,
        });
        if shared == request.lanes {
            request.addresses = request.addresses.map(|address| address & SHARED_OFFSET_MASK);
        } else {
            each(shared).for_each(|lane| request.addresses[lane] &= SHARED_OFFSET_MASK);
        }
        Self {
            request,
            global,
            shared,
            unknown: lanes & !addresses.known,
            origin: Origin { varies: addresses.varies_in(lanes), ..addresses.origin_in(lanes) },
        }
    }

    pub fn local(&self) -> Mask {
        self.request.lanes & !self.global & !self.shared
    }

    fn only(&self, lanes: Mask) -> Request {
        if lanes == self.request.lanes {
            return self.request.clone();
        }
        Request::new(&self.request.addresses, lanes, self.request.bytes)
    }

    pub fn space(&self, lane: usize) -> Space {
        match (self.global >> lane & 1, self.shared >> lane & 1) {
            (1, _) => Space::Global,
            (_, 1) => Space::Shared,
            _ => Space::Local,
        }
    }

    /// The address of a lane's word of a wide access, and the bytes of that word.
    pub fn word(&self, lane: usize, word: usize) -> (u64, u32) {
        let address = self.request.addresses[lane].wrapping_add(word as u64 * u64::from(WORD));
        (address, self.request.bytes.min(WORD))
    }
}

/// The addresses by which an execution is counted.
struct Pattern {
    request: Request,
    /// What moves all of them alike, if they are only known as distances from the lowest.
    shift: Option<Dependency>,
}

impl Pattern {
    fn of(warp: &Warp, at: Location, targets: &Targets) -> Option<Self> {
        if targets.unknown == 0 {
            return Some(Self { request: targets.request.clone(), shift: None });
        }
        let lanes = targets.request.lanes | targets.unknown;
        let offsets =
            warp.slots[at.address].offsets(lanes).filter(|_| at.space != Space::Generic)?;
        let first = offsets[lanes.trailing_zeros() as usize];
        let distances = offsets.map(|offset| i64::from(offset.wrapping_sub(first) as i32));
        let lowest = each(lanes).map(|lane| distances[lane]).min()?;
        let request = Request::new(&distances.map(|at| (at - lowest) as u64), lanes, at.bytes);
        Some(Self { request, shift: Some(targets.origin.dependency) })
    }

    /// Whether it costs the same wherever it starts: whole words only move to other banks.
    fn ignores_shift(&self, space: Space) -> bool {
        space == Space::Shared && self.request.bytes >= WORD
            || self.request.addresses.iter().all(|&address| address == 0)
    }
}

impl Machine {
    pub(super) fn count(
        &mut self,
        it: &Execution,
        at: Location,
        lanes: Mask,
        service: Service,
    ) -> Targets {
        let targets = Targets::new(it.warp, at, lanes);
        self.has_whole_traces &= targets.unknown == 0 || !it.step.may_touch(Space::Shared);
        if targets.unknown != 0 {
            self.count_relative(it, at, &targets, service);
        } else if it.guard.unsure == 0 {
            self.note_assumption(it.row, targets.origin);
            if targets.global != 0 {
                let request = targets.only(targets.global);
                self.add(it, Space::Global, &request, request.sectors(), false);
            }
            let own = targets.shared & !self.remote_lanes(it.warp, at);
            if own != 0 {
                let access = (targets.only(own), service);
                let cost = self.trace(it.row, &access);
                self.add(it, Space::Shared, &access.0, cost, false);
            }
        }
        targets
    }

    /// The lanes that reach into another block of the cluster, which a profile does not count.
    fn remote_lanes(&self, warp: &Warp, at: Location) -> Mask {
        if at.space != Space::Generic {
            return 0;
        }
        let (addresses, own) = (&warp.slots[at.address].bits, self.cluster_rank());
        mask_of(|lane| addresses[lane] as u32 >> SHARED_OFFSET_MASK.count_ones() != own)
    }

    /// `wgmma` reads whole lines. The first warp of its four stands in for what does not divide.
    pub(super) fn count_matrices(&mut self, it: &Execution) {
        const WARPS: u64 = 4;
        let lines = u64::from(it.step.matrix_bytes) / LINE_BYTES;
        let own =
            lines / WARPS + if u64::from(it.warp.index) % WARPS == 0 { lines % WARPS } else { 0 };
        // Its descriptors fix the layout, so that no other can be proposed.
        self.has_whole_traces = false;
        if let Some(traffic) = self.tallies[it.row].traffic_mut(Space::Shared) {
            traffic.add(Cost { actual: own, ideal: own, is_estimate: false }, self.sample.weight);
        }
    }

    fn count_relative(
        &mut self,
        it: &Execution,
        at: Location,
        targets: &Targets,
        service: Service,
    ) {
        let Some(pattern) = Pattern::of(it.warp, at, targets).filter(|_| it.guard.unsure == 0)
        else {
            return self.tallies[it.row].lose_traffic(targets.origin.dependency);
        };
        let request = &pattern.request;
        let cost =
            if at.space == Space::Shared { request.wavefronts(service) } else { request.sectors() };
        self.add(it, at.space, request, cost, true);
        if !pattern.ignores_shift(at.space) {
            self.shift(it.row, at.space, targets.origin.dependency);
        }
    }

    /// A copy of fewer bytes than its size costs less in ways that were not measured.
    pub(super) fn count_copy(
        &mut self,
        it: &Execution,
        at: [Location; 2],
        [from, to]: [&Targets; 2],
        reads: Decision,
        bypasses_l1: bool,
        is_partial: bool,
    ) {
        self.has_whole_traces &= to.unknown == 0;
        if to.unknown == 0 && it.guard.unsure == 0 {
            self.trace(it.row, &(to.request.clone(), Service::Store));
        }
        let origin = from.origin.union(to.origin).union(reads.origin);
        let patterns = Pattern::of(it.warp, at[0], from).zip(Pattern::of(it.warp, at[1], to));
        let Some((from, to)) = patterns.filter(|_| reads.unsure | it.guard.unsure == 0) else {
            return self.tallies[it.row].lose_traffic(origin.union(it.guard.origin).dependency);
        };
        let copy = Copy { from: &from.request, reading: reads.yes, to: &to.request, bypasses_l1 };
        let mut sectors = copy.sectors();
        sectors.is_estimate |= is_partial;
        let read = Request::new(&from.request.addresses, reads.yes, from.request.bytes);
        self.add(it, Space::Global, &read, sectors, from.shift.is_some());
        self.add(it, Space::Shared, &to.request, copy.wavefronts(), to.shift.is_some());
        if from.shift.or(to.shift).is_some() {
            self.shift(it.row, Space::Global, origin.dependency);
            self.shift(it.row, Space::Shared, origin.dependency);
        } else {
            self.note_assumption(it.row, origin);
        }
    }

    fn add(
        &mut self,
        it: &Execution,
        space: Space,
        request: &Request,
        cost: Cost,
        is_relative: bool,
    ) {
        let Some(traffic) = self.tallies[it.row].traffic_mut(space) else { return };
        traffic.add(cost, self.sample.weight);
        let waste = |cost: Cost| cost.actual - cost.ideal;
        if traffic.worst.as_ref().is_none_or(|worst| waste(cost) > waste(worst.cost)) {
            let first = each(request.lanes).next().map(|lane| request.addresses[lane]);
            let example = Example {
                request: request.clone(),
                is_relative,
                parameter: first.and_then(allocation_of).and_then(|at| self.parameter_of(at.0)),
                cost,
                block: self.sample.index,
                warp: it.warp.index,
            };
            if let Some(traffic) = self.tallies[it.row].traffic_mut(space) {
                traffic.worst = Some(example);
            }
        }
    }

    fn shift(&mut self, row: usize, space: Space, why: Dependency) {
        if let Some(traffic) = self.tallies[row].traffic_mut(space) {
            traffic.shifted = Some(traffic.shifted.unwrap_or_default().union(why));
        }
    }

    /// Notes a request to shared memory, and gives its wavefronts. Loops repeat the same few.
    fn trace(&mut self, row: usize, access: &(Request, Service)) -> Cost {
        let trace = self.traces.entry(row).or_default();
        if let Some(&cost) = trace.get(access) {
            return cost;
        }
        let cost = access.0.wavefronts(access.1);
        self.has_whole_traces &= self.traced < MOST_TRACED && self.global.is_none();
        if self.has_whole_traces {
            trace.insert(access.clone(), cost);
            self.traced += 1;
        }
        cost
    }
}
