//! Why a sampled warp was not issuing an instruction.
//!
//! The reasons are those of "Warp Stall Reasons" in Nsight Compute's Profiling Guide.

/// One reason for a warp to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stall(u8);

/// Reasons with a like cure. There are few enough groups for each to have a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StallGroup {
    /// Global, local or texture memory.
    Memory,
    /// Shared memory, and the other units behind its queue.
    Shared,
    /// Arithmetic.
    Compute,
    /// Other warps.
    Sync,
    /// Instructions, constants and branches.
    Fetch,
    /// Nothing is wrong: the warp ran, or could have.
    Ready,
}

struct Reason {
    /// As in the metric's name.
    name: &'static str,
    /// As in the source page's heading.
    short: &'static str,
    group: StallGroup,
    advice: &'static str,
}

const fn reason(
    name: &'static str,
    short: &'static str,
    group: StallGroup,
    advice: &'static str,
) -> Reason {
    Reason { name, short, group, advice }
}

const WARPGROUP_ADVICE: &str = "The warp waits for its warpgroup's matrix product (wgmma) to start \
    or to finish, which is expected while the tensor cores are busy: if they are not, issue the \
    next product or load before waiting for this one.";

#[rustfmt::skip]
const REASONS: [Reason; 21] = {
    use StallGroup::*;
    [
        reason("long_scoreboard", "long_sb", Memory,
            "The warp waits for a value from global, local or texture memory: coalesce the access, load earlier, or keep the data in registers or shared memory."),
        reason("short_scoreboard", "short_sb", Shared,
            "The warp waits for shared memory, a constant, a special function or a conversion: remove bank conflicts, and keep values that are reused in registers."),
        reason("lg_throttle", "lg", Memory,
            "The queue of global and local accesses is full: make fewer and wider accesses, and remove spills and local arrays."),
        reason("tex_throttle", "tex", Memory,
            "The queue of the texture unit is full. It takes texture and surface accesses, and on GeForce and workstation cards FP64 arithmetic too: use fewer of whichever waits here."),
        reason("drain", "drain", Memory,
            "The warp has finished and waits for its stores to leave: coalesce them, or give each thread more work so that they overlap with it."),
        reason("mio_throttle", "mio", Shared,
            "The queue for shared memory, shuffles and special functions is full: use fewer and wider shared accesses, and remove bank conflicts."),
        reason("math_pipe_throttle", "math", Compute,
            "The arithmetic unit that this instruction needs is busy: use a cheaper type or operation, so that the work spreads over more units."),
        reason("wait", "wait", Compute,
            "The warp sits out the fixed delay of the instruction before: give each thread independent work, by unrolling for one, or run more warps."),
        reason("dispatch_stall", "dispatch", Compute,
            "The instruction was ready, but held back by a clash with others inside the scheduler: there is little to do unless this dominates."),
        // One reason: a report names it `warpgroup_arrive`, and the source page `gmma`.
        reason("gmma", "gmma", Compute, WARPGROUP_ADVICE),
        reason("warpgroup_arrive", "warpgroup_arrive", Compute, WARPGROUP_ADVICE),
        reason("barrier", "barrier", Sync,
            "The warp waits at a barrier for the rest of its block: even out the work before it, or use smaller blocks so that another can run meanwhile."),
        reason("membar", "membar", Sync,
            "The warp waits at a fence for its earlier accesses to finish: use fewer fences, or a narrower scope."),
        reason("sleeping", "sleep", Sync,
            "Every thread of the warp is asleep or has yielded: shorten the sleeps, and look at what they wait for."),
        reason("branch_resolving", "branch_resolving", Fetch,
            "The warp waits to learn where a branch leads: unroll short loops, and take branches out of hot ones."),
        reason("no_instructions", "no_inst", Fetch,
            "The next instruction has not been fetched yet, as is usual at the start of a short kernel: give each block more work, or unroll and inline less."),
        reason("imc_miss", "imc", Fetch,
            "A constant or parameter missed its cache, as it does on first use: give each block more work, and have a warp's threads read the same constant."),
        reason("not_selected", "not_selected", Ready,
            "The warp was ready and another one ran: there are enough warps, so only fewer instructions would help."),
        reason("selected", "selected", Ready,
            "The warp ran its instruction: this is useful work, and only fewer instructions would reduce it."),
        reason("misc", "misc", Fetch,
            "The hardware gave no particular reason: there is nothing to act on."),
        reason("other", "other", Fetch,
            "A reason that this release does not know, or that the CSV has no column for: look it up in the report."),
    ]
};

impl Stall {
    pub(crate) const COUNT: usize = REASONS.len();
    pub const LONG_SCOREBOARD: Self = Self(0);
    pub const SHORT_SCOREBOARD: Self = Self(1);
    pub const LG_THROTTLE: Self = Self(2);
    pub const TEX_THROTTLE: Self = Self(3);
    pub const MIO_THROTTLE: Self = Self(5);
    pub const MATH_PIPE_THROTTLE: Self = Self(6);
    pub const BARRIER: Self = Self(11);
    pub(crate) const OTHER: Self = Self(Self::COUNT as u8 - 1);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    /// The reason that a metric or a column counts. Those for "not issued" count a part of it again.
    pub(crate) fn named(name: &str) -> Option<Self> {
        if !name.as_bytes().windows(5).any(|word| word.eq_ignore_ascii_case(b"stall")) {
            return None;
        }
        let name = name.to_ascii_lowercase().replace(' ', "_");
        let rest = name
            .strip_prefix("smsp__pcsamp_warps_issue_stalled_")
            .or(name.strip_prefix("stall_"))?;
        if rest.contains("not_issued") {
            return None;
        }
        let known = Self::all().find(|stall| rest == stall.name() || rest == stall.reason().short);
        Some(known.unwrap_or(Self::OTHER))
    }

    /// Such as `long_scoreboard`.
    pub fn name(self) -> &'static str {
        self.reason().name
    }

    pub fn group(self) -> StallGroup {
        self.reason().group
    }

    /// What it means and what to try, whichever instruction it is that waits.
    pub fn advice(self) -> &'static str {
        self.reason().advice
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    fn reason(self) -> &'static Reason {
        &REASONS[self.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metrics_and_headings_name_the_same_reasons() {
        let name = |name| Stall::named(name).map(Stall::name);
        assert_eq!(Stall::named("stall_long_sb"), Some(Stall::LONG_SCOREBOARD));
        assert_eq!(Stall::named("STALL_SHORT_SB"), Some(Stall::SHORT_SCOREBOARD));
        assert_eq!(
            [Stall::LG_THROTTLE, Stall::TEX_THROTTLE, Stall::MIO_THROTTLE].map(Stall::name),
            ["lg_throttle", "tex_throttle", "mio_throttle"]
        );
        assert_eq!(Stall::named("stall_barrier"), Some(Stall::BARRIER));
        assert_eq!(Stall::named("stall_math"), Some(Stall::MATH_PIPE_THROTTLE));
        assert_eq!(name("smsp__pcsamp_warps_issue_stalled_not_selected"), Some("not_selected"));
        assert_eq!(name("smsp__pcsamp_warps_issue_stalled_not_invented_yet"), Some("other"));
        assert_eq!(name("smsp__pcsamp_warps_issue_stalled_wait_not_issued"), None);
        assert_eq!(name("stall_wait (Not Issued)"), None);
    }
}
