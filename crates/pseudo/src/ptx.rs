//! The PTX that ptxas makes one instruction from, for those that have no semantics.
//!
//! Each row was found by compiling its PTX alone, for sm_80, sm_90 or sm_120.

/// One instruction of PTX, and how the operands of the SASS fill it.
pub(crate) struct Form {
    pub opcode: String,
    /// `@` stands for the opcode. The numbers count the results and arguments in the order of the SASS.
    pub text: &'static str,
    /// A letter for each operand of the SASS.
    ///
    /// - `r`, `R`, `p`: a result of 32 bits, of 64 bits, and a predicate. `l` has 16 bits.
    /// - `w`, `W`, `h`: a source of 32, 64 and 16 bits. `a` is a word between bars, or a positive number.
    /// - `g`, `s`, `c`: a generic address, one in the block's shared memory, and one in the cluster's.
    /// - `L`: an address in local memory.
    /// - `n`: the count that an `mbarrier` starts with.
    /// - `0`: a zero. `-`: what the opcode already says.
    pub operands: &'static str,
}

const ALONE: &str = "@;";
const UNARY: &str = "@ %0, %1;";
const TERNARY: &str = "@ %0, %1, %2, %3;";
const AT: &str = "@ [%0];";
const LINE: &str = "@ [%0], 128;";
const AT_WITH: &str = "@ [%0], %1;";
const IS_IN_SPACE: &str = "{ .reg .pred p; @ p, %1; selp.b32 %0, 1, 0, p; }";
/// The SASS takes the high word of a state.
const WAIT: &str = "{ .reg .pred p; .reg .b64 s; mov.b64 s, {0, %2}; @ p, [%1], s; \
    selp.b32 %0, 1, 0, p; }";
/// The instructions after the SASS add what the lanes below brought, so this takes it off.
const NO_COMPLETE: &str = "{ .reg .b32 l, h, t; @ %0, [%1], %2; mov.b64 {l, h}, %0; \
    mov.u32 t, %%lanemask_lt; and.b32 t, t, l; popc.b32 t, t; mul.lo.s32 t, t, %2; \
    mad.lo.s32 h, t, -2048, h; mov.b64 %0, {l, h}; }";

/// From the text of an opcode, and of its last operand.
pub(crate) fn form(opcode: &str, last: &str) -> Option<Form> {
    let opcode = opcode.to_lowercase();
    let (mnemonic, rest) = opcode.split_once('.').unwrap_or((&opcode, ""));
    let has = |word| rest.split('.').any(|it| it == word);
    let is_within = |known: &str| rest.split('.').all(|it| known.split(' ').any(|word| word == it));
    let given = |word, text| if has(word) { text } else { "" };
    let pair = if has("bf16_v2") { "bf16x2" } else { "f16x2" };
    let number = last.strip_prefix("0x").map(|_| last);
    let (opcode, text, operands) = match (mnemonic, rest) {
        ("prmt", "rc8" | "rc16" | "ecl" | "ecr") => {
            (format!("prmt.b32.{rest}"), "@ %0, %1, %3, %2;", "rwww")
        }
        ("clmad", "lo" | "hi") => (format!("clmad.{rest}.u64"), TERNARY, "RWWW"),
        ("vabsdiff4", "u8") => ("vabsdiff4.u32.u32.u32".into(), TERNARY, "rwww"),
        ("i2ip", "u4.s32.sat" | "s4.s32.sat" | "u2.s32.sat" | "s2.s32.sat")
            if last.ends_with(if rest.contains('4') { ".24" } else { ".28" }) =>
        {
            (format!("cvt.pack.sat.{}.s32.b32", &rest[..2]), TERNARY, "rwww")
        }
        ("fmnmx" | "hmnmx2", _) if has("xorsign") && is_within("xorsign ftz nan bf16_v2") => {
            let verb = [("PT", "min"), ("!PT", "max")].into_iter().find(|it| it.0 == last)?.1;
            let (flush, nan) = (given("ftz", ".ftz"), given("nan", ".NaN"));
            let ty = if mnemonic == "fmnmx" { "f32" } else { pair };
            (format!("{verb}{flush}{nan}.xorsign.abs.{ty}"), "@ %0, %1, %2;", "raa-")
        }
        ("hfma2", _) if has("oob") && is_within("oob relu bf16_v2") => {
            (format!("fma.rn.oob{}.{pair}", given("relu", ".relu")), TERNARY, "rwww")
        }
        ("mufu", "tanh.bf16") => ("tanh.approx.bf16".into(), UNARY, "lh"),
        ("mufu", "ex2.bf16") => ("ex2.approx.ftz.bf16".into(), UNARY, "lh"),
        ("f2fp", _) if has("tf32") && is_within("satfinite relu rz f32 tf32 pack_b") => {
            let (relu, finite) = (given("relu", ".relu"), given("satfinite", ".satfinite"));
            let rounding = if has("rz") { "rz" } else { "rn" };
            (format!("cvt.{rounding}{relu}{finite}.tf32.f32"), UNARY, "rw")
        }
        ("f2fp", _) => return small_floats(rest, last),
        ("s2r" | "s2ur", "") if last == "SR_VIRTUALSMID" => {
            ("smid".into(), "mov.u32 %0, %%@;", "r-")
        }
        ("cs2r", "" | "32") => {
            let name = match (last, rest) {
                ("SR_GLOBALTIMERLO", "") => "globaltimer".into(),
                ("SR_GLOBALTIMERLO", _) => "globaltimer_lo".into(),
                ("SR_GLOBALTIMERHI", "32") => "globaltimer_hi".into(),
                _ => {
                    let counter: u8 = last.strip_prefix("SR_PM")?.parse().ok()?;
                    format!("pm{counter}{}", if has("32") { "" } else { "_64" })
                }
            };
            if has("32") {
                (name, "mov.u32 %0, %%@;", "r-")
            } else {
                (name, "mov.u64 %0, %%@;", "R-")
            }
        }
        ("qspc", "e.d") => ("isspacep.shared::cluster".into(), IS_IN_SPACE, "p0g"),
        ("cctl", "e.pf1") => ("prefetch.L1".into(), AT, "g"),
        ("cctl", "e.pf2") => ("prefetch.L2".into(), AT, "g"),
        ("cctl", "e.pml2") => ("prefetch.global.L2::evict_last".into(), AT, "g"),
        ("cctl", "e.dml2") => ("applypriority.global.L2::evict_normal".into(), LINE, "g"),
        ("cctl", "e.rml2") => ("discard.global.L2".into(), LINE, "g"),
        ("cctll", "pf1") => ("prefetch.local.L1".into(), AT, "L"),
        ("cctll", "pf2") => ("prefetch.local.L2".into(), AT, "L"),
        ("atoms", "arrive.64") => ("mbarrier.arrive.shared.b64".into(), "@ %0, [%1];", "Rs"),
        ("pmtrig", "") => (format!("pmevent.mask {}", number?), ALONE, "-"),
        ("usetmaxreg", "dealloc.ctapool") => {
            (format!("setmaxnreg.dec.sync.aligned.u32 {}", number?), ALONE, "-")
        }
        // The PTX is a loop that tries until it succeeds.
        ("usetmaxreg", "try_alloc.ctapool") => {
            (format!("setmaxnreg.inc.sync.aligned.u32 {}", number?), "@; mov.u32 %0, 1;", "p-")
        }
        ("fence", "view.async.s") => ("fence.proxy.async.shared::cta".into(), ALONE, ""),
        ("fence", "view.async.g") => ("fence.proxy.async.global".into(), ALONE, ""),
        ("ucgabar_arv", "") => ("barrier.cluster.arrive.relaxed.aligned".into(), ALONE, ""),
        ("ucgabar_wait", "") => ("barrier.cluster.wait.aligned".into(), ALONE, ""),
        // The pause of a `try_wait` with a time limit. It changes only when the next test is made.
        ("nanosleep", "syncs") => ("nanosleep.u32".into(), "@ %0;", "w"),
        ("arrives", "ldgstsbar.64" | "ldgstsbar.64.arvcnt") => {
            ("cp.async.mbarrier.arrive.noinc.shared.b64".into(), AT, "s")
        }
        ("arrives", "ldgstsbar.64.transcnt") => {
            ("cp.async.mbarrier.arrive.shared.b64".into(), AT, "s")
        }
        ("syncs", _) => return memory_barrier(rest),
        _ => return None,
    };
    Some(Form { opcode, text, operands })
}

/// `F2FP` to and from pairs of floats of 8 bits or fewer. The last source gives the rest of the word.
fn small_floats(modifiers: &str, last: &str) -> Option<Form> {
    /// A scale of 1 for both, as the low half of a literal and as the high half.
    const UNSCALED: [&str; 2] = ["4.5736980577097704378e-41.H0", "3.38953138925153547590e+38"];
    let (mut rounding, mut flags, mut types, mut shape) = (".rn", String::new(), Vec::new(), "");
    for word in modifiers.split('.') {
        match word {
            "rz" => rounding = ".rz",
            "rp" => rounding = ".rp",
            "satfinite" | "relu" => flags.extend([".", word]),
            "f32" => types.push(word.to_owned()),
            "f16" | "bf16" | "e4m3" | "e5m2" | "e2m3" | "e3m2" | "e2m1" => {
                types.push(format!("{word}x2"))
            }
            "e8" => types.push("ue8m0x2".into()),
            "s2_6" => types.push("s2f6x2".into()),
            _ if shape.is_empty() => shape = word,
            _ => return None,
        }
    }
    let [to, from] = &types[..] else { return None };
    let (is_byte, is_scaled) = (to == "e2m1x2" || from == "e2m1x2", UNSCALED.contains(&last));
    let (text, operands) = match shape {
        _ if to == "s2f6x2" && !is_scaled || is_scaled && shape != "unpack_b" && to != "s2f6x2" => {
            return None;
        }
        "pack_ab_merge_c" if is_scaled => ("@ %0, %1, %2;", "lww-"),
        "unpack_b_merge_c" if is_scaled => (UNARY, "lw-"),
        "pack_ab_merge_c" if is_byte => (
            "{ .reg .b8 t, a, b, c, d; @ t, %1, %2; mov.b32 {a, b, c, d}, %3; mov.b32 %0, {t, a, b, c}; }",
            "rwww",
        ),
        "pack_ab_merge_c" => ("{ .reg .b16 t; @ t, %1, %2; mov.b32 %0, {t, %3}; }", "rwwh"),
        "unpack_b_merge_c" if is_byte => ("{ .reg .b8 t; @ t, %1; cvt.u32.u8 %0, t; }", "rw0"),
        "unpack_b_merge_c" => (UNARY, "lw0"),
        "unpack_b" => (
            if is_byte { "{ .reg .b8 t; cvt.u8.u16 t, %1; @ %0, t; }" } else { UNARY },
            if is_scaled { "rh-" } else { "rh" },
        ),
        _ => return None,
    };
    Some(Form { opcode: format!("cvt{rounding}{flags}.{to}.{from}"), text, operands })
}

fn memory_barrier(modifiers: &str) -> Option<Form> {
    const COUNTED: &str = "@ %0, [%1], %2;";
    const REMOTE: &str = "@ _, [%0], %1;";
    let arrive = if modifiers.contains(".optout") { "arrive_drop" } else { "arrive" };
    let modifiers = modifiers.replace(".optout", "").replace(".trans64", "");
    let (verb, kind, text, operands) = match &*modifiers {
        "exch.64" => ("init", "", AT_WITH, "0sn"),
        "cctl.iv" => ("inval", "", AT, "s"),
        "phasechk" => ("test_wait", "", WAIT, "psw"),
        "phasechk.trywait" => ("try_wait", "", WAIT, "psw"),
        "arrive" => (arrive, ".expect_tx", COUNTED, "Rsw"),
        "arrive.a1t0" => (arrive, "", "@ %0, [%1];", "Rs0"),
        "arrive.art0" => (arrive, "", COUNTED, "Rsw"),
        "arrive.tmask.art0" => (arrive, ".noComplete", NO_COMPLETE, "Rsw"),
        "arrive.red" => (arrive, ".expect_tx", REMOTE, "0cw"),
        "arrive.red.a1t0" => (arrive, "", "@ _, [%0];", "0c0"),
        "arrive.red.art0" => (arrive, "", REMOTE, "0cw"),
        "arrive.red.a0tr" if arrive == "arrive" => {
            ("expect_tx", ".relaxed.cluster", AT_WITH, "0cw")
        }
        "arrive.red.a0tx" if arrive == "arrive" => {
            ("complete_tx", ".relaxed.cluster", AT_WITH, "0cw")
        }
        _ => return None,
    };
    let cluster = if operands.contains('c') { "::cluster" } else { "" };
    Some(Form { opcode: format!("mbarrier.{verb}{kind}.shared{cluster}.b64"), text, operands })
}

/// The opcode of an atomic or of `multimem.ld_reduce`, and the type that each register or pair has.
pub(crate) fn atomic(opcode: &str) -> Option<(String, &'static str, usize)> {
    let opcode = opcode.to_lowercase();
    let mut words = opcode.split('.');
    let (head, space) = match words.next()? {
        "atom" => ("atom", ""),
        "atomg" => ("atom", ".global"),
        "atoms" => ("atom", ".shared"),
        "red" | "redg" => ("red", ".global"),
        "ldgmc" => ("multimem.ld_reduce.relaxed", ".global"),
        _ => return None,
    };
    let (mut verb, mut scope, mut size) = (None, "", "32");
    for word in words {
        match word {
            "add" | "min" | "max" | "and" | "or" | "xor" | "inc" | "dec" | "exch" | "cas" => {
                verb = Some(word)
            }
            "f32add" | "hpadd" => verb = Some("add.acc::f32"),
            "sm" | "cta" => scope = ".cta",
            "sys" => scope = ".sys",
            "gpu" | "e" | "strong" | "rn" | "ftz" => {}
            _ if size == "32" => size = word,
            _ => return None,
        }
    }
    let is_fp8 = size.starts_with("e4m3") || size.starts_with("e5m2");
    let verb = verb.map(|it| if is_fp8 && it.contains("acc") { "add.acc::f16" } else { it })?;
    let is_bitwise = matches!(verb, "and" | "or" | "xor" | "exch" | "cas");
    let (element, lanes) = size.split_once('x').unwrap_or((size, "1"));
    let lanes = lanes.parse::<usize>().ok().filter(|lanes| matches!(lanes, 1 | 2 | 4 | 8 | 16))?;
    let (ty, count) = match element {
        "32" => (if is_bitwise { "b32" } else { "u32" }, 1),
        "64" => (if is_bitwise { "b64" } else { "u64" }, 1),
        "128" => ("b128", 1),
        "e4m3" if lanes >= 4 => ("e4m3x4", lanes / 4),
        "e5m2" if lanes >= 4 => ("e5m2x4", lanes / 4),
        "f16" if lanes > 1 => ("f16x2", lanes / 2),
        "bf16" if lanes > 1 => ("bf16x2", lanes / 2),
        _ => (["s32", "s64", "f32", "f64"].into_iter().find(|&it| it == element)?, lanes),
    };
    let is_half = ty.ends_with("x2") && !head.starts_with("multimem");
    // An atomic has the minimum and maximum of one pair only as those of a vector of two.
    let (ty, count) =
        if is_half && count == 1 && verb != "add" { (&ty[..ty.len() - 2], 2) } else { (ty, count) };
    let vector = if count > 1 { format!(".v{count}") } else { String::new() };
    let flush = if is_half { ".noftz" } else { "" };
    Some((format!("{head}{scope}{space}.{verb}{flush}{vector}.{ty}"), ty, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On the left is what ptxas 13 made of the PTX on the right.
    #[test]
    fn an_instruction_has_the_ptx_that_it_was_compiled_from() {
        for (sass, last, ptx) in [
            ("PRMT.RC8", "R5", "prmt.b32.rc8"),
            ("HMNMX2.BF16_V2.NAN.XORSIGN", "!PT", "max.NaN.xorsign.abs.bf16x2"),
            (
                "F2FP.SATFINITE.RELU.E2M1.BF16.UNPACK_B_MERGE_C",
                "RZ",
                "cvt.rn.satfinite.relu.e2m1x2.bf16x2",
            ),
            ("F2FP.E8.F32.PACK_AB_MERGE_C.RP", "RZ", "cvt.rp.ue8m0x2.f32"),
            ("I2IP.S2.S32.SAT", "R4.28", "cvt.pack.sat.s2.s32.b32"),
            ("CS2R", "SR_PM5", "pm5_64"),
            ("SYNCS.ARRIVE.TRANS64.OPTOUT", "R3", "mbarrier.arrive_drop.expect_tx.shared.b64"),
            ("SYNCS.ARRIVE.TRANS64.RED.A1T0", "RZ", "mbarrier.arrive.shared::cluster.b64"),
        ] {
            assert_eq!(form(sass, last).unwrap().opcode, ptx);
        }
        for (sass, ptx) in [
            ("ATOM.E.ADD.F16x2.RN.STRONG.GPU", "atom.add.noftz.f16x2"),
            ("ATOMG.E.MAX.BF16x4.RN.STRONG.SYS", "atom.sys.global.max.noftz.v2.bf16x2"),
            ("ATOMG.E.MIN.F16x2.RN.STRONG.GPU", "atom.global.min.noftz.v2.f16"),
            ("ATOMS.CAS.128", "atom.shared.cas.b128"),
            (
                "LDGMC.E.F32ADD.F16x2.RN.STRONG.SYS",
                "multimem.ld_reduce.relaxed.sys.global.add.acc::f32.f16x2",
            ),
        ] {
            assert_eq!(atomic(sass).unwrap().0, ptx);
        }
    }

    #[test]
    fn a_form_that_ptxas_was_not_seen_to_make_has_none() {
        for (sass, last) in
            [("FMNMX.XORSIGN", "P0"), ("I2IP.S2.S32.SAT", "R4"), ("HFMA2.OOB.SAT", "R4")]
        {
            assert!(form(sass, last).is_none(), "{sass}");
        }
        assert!(atomic("ATOM.E.CAST.SPIN.64.STRONG.SM").is_none());
    }
}
