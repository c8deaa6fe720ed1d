//! An instruction's meaning with its own operands. The words are those of `cuobjdump -sass` for sm_90.

use cubinscope_sass::Code;
use cubinscope_semantics::{Effect, Expr, Meaning};

const CASES: [(u64, u64, &str, &str); 10] = [
    (0x3f80000003097423, 0x001fc80000000108, "FFMA R9, -R3, R8, 1", "R9 = -R3 * R8 + 1.0f"),
    (
        0x000000080a037223,
        0x000fe20000008007,
        "FFMA.RP R3, R10, R8, R7",
        "R3 = rounded_up(R10 * R8 + R7)",
    ),
    (
        0x0000000402067825,
        0x002fca00078e0206,
        "IMAD.WIDE R6, R2, 0x4, R6",
        "R7:R6 = (int64)R2 * 4 + R7:R6",
    ),
    (
        0x000000ff06067812,
        0x000fe200078ec0ff,
        "LOP3.LUT R6, R6, 0xff, RZ, 0xc0, !PT",
        "R6 = R6 & 255",
    ),
    (
        0x0000000aff03a212,
        0x000fc800078e33ff,
        "@!P2 LOP3.LUT R3, RZ, R10, RZ, 0x33, !PT",
        "if (!P2) R3 = ~R10",
    ),
    (0x000000ff0a00720c, 0x000fe40003f06270, "ISETP.GE.AND P0, PT, R10, RZ, PT", "P0 = R10 >= 0"),
    (0x000000ff07067207, 0x000fe40001000000, "SEL R6, R7, RZ, P2", "R6 = P2 ? R7 : 0"),
    (
        0x0000000407ff738c,
        0x004fe80000000000,
        "ATOMS.ADD RZ, [R7], R4",
        "atomicAdd(&shared[R7], R4)",
    ),
    (
        0x0000000c10007986,
        0x001fe2000c101b06,
        "STG.E.64 desc[UR6][R16.64], R12",
        "global64[R17:R16] = {R12, R13}",
    ),
    (
        0x0a001f0005007f89,
        0x001e2400000e0000,
        "SHFL.DOWN PT, R0, R5, 0x10, 0x1f",
        "R0 = shfl_down(R5, 16, 31)",
    ),
];

#[test]
fn a_meaning_reads_like_c() {
    for (low, high, spelled, meaning) in CASES {
        let bytes = [low.to_le_bytes(), high.to_le_bytes()].concat();
        let instruction = Code::new(90, &bytes).get(0).unwrap();
        assert_eq!(Meaning::of(&instruction).text().as_deref(), Some(meaning), "{spelled}");
    }
}

/// ptxas makes `bar.sync a, b` into this word, after `R5 = b << 16 | a & 15`.
#[test]
fn a_barrier_with_one_register_has_its_count_in_the_high_half() {
    let bytes = [0x000000050000731du64, 0x0001e40000010000].map(u64::to_le_bytes).concat();
    let meaning = Meaning::of(&Code::new(90, &bytes).get(0).unwrap());
    let [Effect::Barrier { number, threads: Some(threads), .. }] = &meaning.effects[..] else {
        panic!("{meaning:?}");
    };
    assert_eq!([number, threads].map(|it| value_of(it, 96 << 16 | 3)), [3, 96]);
}

fn value_of(expr: &Expr, register: u64) -> u64 {
    let Expr::Apply(operator, ty, operands) = expr else { return expr.bits().unwrap_or(register) };
    let operand = |at: usize| operands.get(at).map_or(0, |it| value_of(it, register));
    operator.evaluate(*ty, [0, 1, 2].map(operand))
}
