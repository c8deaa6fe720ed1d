//! Sorts an execution's addresses by space, and counts what they cost.

use cubinscope_sass::Space;

use super::{Decision, Execution, Machine};
use crate::cost::{Copy, Cost, Request, Service};
use crate::lanes::{Mask, Origin, each, mask_of};
use crate::memory::{SHARED_OFFSET_MASK, WORD, space_of};
use crate::program::Location;
use crate::warp::Warp;
use crate::{Example, Traffic};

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
        for lane in each(shared) {
            request.addresses[lane] &= SHARED_OFFSET_MASK;
        }
        Self {
            request,
            global,
            shared,
            unknown: lanes & !addresses.known,
            origin: addresses.origin_in(lanes),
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

impl Machine {
    pub(super) fn count(
        &mut self,
        it: &Execution,
        at: Location,
        lanes: Mask,
        service: Service,
    ) -> Targets {
        let targets = Targets::new(it.warp, at, lanes);
        if targets.unknown != 0 {
            self.tallies[it.row].lose_traffic(targets.origin.dependency);
            self.has_whole_traces &= !it.step.may_touch(Space::Shared);
        } else if it.guard.unsure == 0 {
            self.note_assumption(it.row, targets.origin);
            if targets.global != 0 {
                let request = targets.only(targets.global);
                self.add(it, Space::Global, &request, request.sectors());
            }
            if targets.shared != 0 {
                let request = targets.only(targets.shared);
                self.add(it, Space::Shared, &request, request.wavefronts(service));
                self.trace(it.row, request, service);
            }
        }
        targets
    }

    /// A copy of fewer bytes than its size costs less in ways that were not measured.
    pub(super) fn count_copy(
        &mut self,
        it: &Execution,
        [from, to]: [&Targets; 2],
        reads: Decision,
        bypasses_l1: bool,
        is_partial: bool,
    ) {
        self.has_whole_traces &= to.unknown == 0;
        if to.unknown == 0 && it.guard.unsure == 0 {
            self.trace(it.row, to.request.clone(), Service::Store);
        }
        let origin = from.origin.union(to.origin).union(reads.origin);
        if from.unknown | to.unknown | reads.unsure | it.guard.unsure != 0 {
            return self.tallies[it.row].lose_traffic(origin.union(it.guard.origin).dependency);
        }
        self.note_assumption(it.row, origin);
        let copy = Copy { from: &from.request, reading: reads.yes, to: &to.request, bypasses_l1 };
        let sectors = Cost { is_estimate: is_partial, ..copy.sectors() };
        self.add(it, Space::Global, &from.only(reads.yes), sectors);
        self.add(it, Space::Shared, &to.request, copy.wavefronts());
    }

    fn add(&mut self, it: &Execution, space: Space, request: &Request, cost: Cost) {
        let tally = &mut self.tallies[it.row];
        let traffic = if space == Space::Global { &mut tally.global } else { &mut tally.shared };
        let Some(Traffic { actual, ideal, is_estimate, worst }) = traffic.as_deref_mut() else {
            return;
        };
        actual.add(cost.actual, self.sample.weight);
        ideal.add(cost.ideal, self.sample.weight);
        *is_estimate |= cost.is_estimate;
        let waste = |cost: Cost| cost.actual - cost.ideal;
        if worst.as_ref().is_none_or(|worst| waste(cost) > waste(worst.cost)) {
            *worst = Some(Example {
                request: request.clone(),
                cost,
                block: self.sample.index,
                warp: it.warp.index,
            });
        }
    }

    fn trace(&mut self, row: usize, request: Request, service: Service) {
        self.has_whole_traces &= self.traced < MOST_TRACED && self.global.is_none();
        if self.has_whole_traces {
            self.traced +=
                usize::from(self.traces.entry(row).or_default().insert((request, service)));
        }
    }
}
