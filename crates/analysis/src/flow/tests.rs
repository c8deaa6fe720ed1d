mod soundness;

use super::assembler::{device_function, kernel, register};
use super::spills::{self, Spill};
use super::{Flow, Liveness, Transfer};

/// The rows after which a register is live.
fn live_after(flow: &Flow, name: &str) -> Vec<usize> {
    let liveness = Liveness::of(flow);
    (0..flow.len()).filter(|&row| liveness.after(row).contains(register(name))).collect()
}

fn depths(flow: &Flow) -> Vec<u32> {
    (0..flow.len()).map(|row| flow.graph().loop_depth(row)).collect()
}

#[test]
fn loops_nest_and_padding_is_no_loop() {
    let flow = kernel("R0 =; a: R2 =; b: R3 =; @P0 jump b; @P1 jump a; exit; end: jump end; nop");
    assert_eq!(depths(&flow), [0, 1, 2, 2, 1, 0, 0, 0]);
    let sizes: Vec<_> = flow.graph().loops().iter().map(|found| found.instructions).collect();
    assert_eq!(sizes, [4, 2]);
    assert!(flow.graph().blocks().iter().all(|block| block.is_padding == (block.rows.start >= 6)));
}

#[test]
fn a_jump_back_from_code_placed_out_of_line_is_no_loop() {
    assert_eq!(depths(&kernel("@P0 jump far; back: R0 =; exit; far: R2 =; jump back")), [0; 5]);
}

#[test]
fn a_loop_can_have_two_ways_in() {
    let flow = kernel("top: @P0 jump b; a: R0 =; b: R2 =; @P1 jump a; @P2 jump top; exit");
    assert_eq!(depths(&flow), [1, 2, 2, 2, 1, 0]);
}

#[test]
fn a_callee_knows_the_loops_around_its_calls() {
    let flow = kernel("a: call f; @P0 jump a; exit; g: return; f: call g; @P1 jump f; return");
    let depths = [3, 4, 6].map(|row| flow.graph().loop_depth_with_callers(row));
    assert_eq!(depths, [2, 2, 1]);
}

#[test]
fn sync_break_and_continue_go_where_the_stack_says() {
    let flow = kernel(
        "PBK out; PCNT top; top: SSY outer; SSY inner; @P0 BRK; SYNC; inner: SYNC; outer: CONT; out: exit",
    );
    assert_eq!([4, 5, 6, 7].map(|row| flow.transfer(row)), [8, 6, 7, 2].map(Transfer::Jump));
    assert_eq!(kernel("SYNC; exit").unsure_rows().collect::<Vec<_>>(), [0]);
}

#[test]
fn a_guarded_write_keeps_the_old_value() {
    let flow = kernel("R2 =; @P0 R2 =; @P1 jump on; nop; on: R2; exit");
    assert_eq!(live_after(&flow, "R2"), [0, 1, 2, 3]);
    assert_eq!(flow.writes_reaching(4, register("R2")), [0, 1]);
    assert_eq!(flow.reads_fed(0, register("R2")), [4]);
}

#[test]
fn writes_under_both_values_of_a_predicate_end_a_range() {
    let flow = kernel("R2 =; @P0 R2 =; @!P0 R2 =; @P1 R2; exit");
    assert_eq!(live_after(&flow, "R2"), [1, 2]);
    assert_eq!(flow.writes_reaching(3, register("R2")), [1, 2]);
    assert_eq!(live_after(&kernel("UR4 =; @UP0 UR4 =; @!UP0 UR4 =; UR4; exit"), "UR4"), [1, 2]);
    let changed = kernel("R2 =; @P0 R2 =; P0 =; @!P0 R2 =; R2; exit");
    assert_eq!(live_after(&changed, "R2"), [0, 1, 2, 3]);
}

#[test]
fn a_read_under_the_guard_of_its_write_needs_nothing_older() {
    assert_eq!(live_after(&kernel("R2 =; @P0 R2 =; @P0 R2; exit"), "R2"), [1]);
    assert_eq!(live_after(&kernel("R2 =; @P0 R2 =; @!P0 exit; R2; exit"), "R2"), [1, 2]);
}

#[test]
fn nothing_is_live_before_it_can_have_been_written() {
    assert_eq!(live_after(&kernel("nop; nop; @P0 R2 =; R2; exit"), "R2"), [2]);
}

#[test]
fn a_value_lives_through_the_call_that_it_crosses_and_no_other() {
    let flow = kernel("R6 =; call f; R6 R3; call f; R3; exit; f: R3 =; return");
    assert_eq!(live_after(&flow, "R6"), [0, 1, 6, 7]);
    assert_eq!(live_after(&flow, "R3"), [1, 3, 6, 7]);
    assert_eq!(flow.writes_reaching(4, register("R3")), [6]);
    assert_eq!(flow.reads_fed(6, register("R3")), [2, 4]);
    let twice = kernel("R6 =; call f; R6; R6 =; call f; R6; exit; f: return");
    assert_eq!(twice.writes_reaching(5, register("R6")), [3]);
    assert_eq!(twice.reads_fed(0, register("R6")), [2]);
}

#[test]
fn code_elsewhere_follows_the_convention() {
    let flow = kernel("R4 =; R30 =; R31 =; outside; R4 R30; exit");
    assert_eq!(live_after(&flow, "R4"), [0, 1, 2, 3]);
    assert_eq!(live_after(&flow, "R30"), [1, 2, 3]);
    assert_eq!(live_after(&flow, "R31"), []);
    assert_eq!(flow.writes_reaching(4, register("R4")), [3]);
    let function = device_function("R16; R16 R33 = R4; R4 = R16; R16 =; return R20");
    assert_eq!(live_after(&function, "R16"), [1, 3, 4]);
    assert_eq!(live_after(&function, "R4"), [0, 2, 3, 4]);
    assert_eq!(live_after(&function, "R33"), []);
}

#[test]
fn an_unknown_word_may_have_written_anything_and_is_reported() {
    let flow = kernel("nop; unknown; R2; exit");
    assert_eq!(live_after(&flow, "R2"), [1]);
    assert_eq!(flow.unsure_rows().collect::<Vec<_>>(), [1]);
}

#[test]
fn a_wait_links_to_the_holders_since_the_last_wait() {
    let flow = kernel(
        "signal 0; wait 0 signal 0; hold 1; signal 2; top: wait 0 wait 1; signal 0; @P0 jump top",
    );
    let waits: Vec<_> =
        flow.waits(4).iter().map(|wait| (wait.scoreboard, wait.row, wait.for_result)).collect();
    assert_eq!(waits, [(0, 1, true), (0, 5, true), (1, 2, false)]);
}

#[test]
fn spill_slots_are_live_from_store_to_load() {
    let flow = kernel("nop; nop; nop; nop; nop; exit");
    let spill = |row, is_store, words| Spill { row, routine: 0, is_store, words };
    let spills = vec![spill(0, true, 0..300), spill(2, false, 0..299), spill(4, false, 299..300)];
    assert_eq!(spills::count(&flow, spills).unwrap(), [0, 300, 1, 1, 0, 0]);
}

#[test]
fn an_empty_section_has_no_blocks() {
    let flow = Flow::new(Default::default(), Default::default());
    assert!(flow.graph().blocks().is_empty());
    Liveness::of(&flow);
}
