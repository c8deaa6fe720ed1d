//! Each access to global or shared memory, with the lanes of one execution.

use cubinscope_api::prediction::{AccessCost, LaneTrace, MemorySpace, PredictedAccess};
use cubinscope_emulate::cost::Cost;
use cubinscope_emulate::{Example, LANES, allocation_of};

use super::Counted;
use super::unknowns::Unknowns;

impl Counted {
    pub(super) fn accesses(&self, unknowns: &mut Unknowns) -> Vec<PredictedAccess> {
        let mut accesses = Vec::new();
        for (row, tally) in self.outcome.tallies.iter().enumerate() {
            let spaces =
                [(MemorySpace::Global, &tally.global), (MemorySpace::Shared, &tally.shared)];
            for (space, traffic) in spaces {
                let Some(traffic) = traffic else { continue };
                if traffic.worst.is_none() && traffic.unseen.is_none() {
                    continue;
                }
                let cost = traffic.least_cost().map(describe_cost);
                let example = traffic.worst.as_ref().filter(|_| cost.is_some());
                accesses.push(PredictedAccess {
                    offset: self.offset_of(row),
                    space,
                    cost: cost
                        .map(|it| AccessCost { estimate: it.estimate || self.is_rough(), ..it }),
                    waits_for: traffic.dependency().map(|dependency| unknowns.position(dependency)),
                    example: example.map(|example| trace(example, space)),
                });
            }
        }
        accesses
    }
}

fn describe_cost(cost: Cost) -> AccessCost {
    AccessCost { actual: cost.actual, ideal: cost.ideal, estimate: cost.is_estimate }
}

fn trace(example: &Example, space: MemorySpace) -> LaneTrace {
    let request = &example.request;
    let distance =
        |address| allocation_of(address).map_or(address as i64, |(_, distance)| distance);
    let address =
        |lane: usize| (request.lanes >> lane & 1 == 1).then(|| distance(request.addresses[lane]));
    LaneTrace {
        block: example.block,
        warp: example.warp,
        bytes: request.bytes,
        group: if space == MemorySpace::Shared { request.group_size() } else { LANES } as u32,
        addresses: (0..LANES).map(address).collect(),
        relative: example.is_relative,
        argument: example.parameter,
        cost: describe_cost(example.cost),
    }
}
