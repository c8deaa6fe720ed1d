//! The words that the driver puts into constant bank 0, with the PTX that reads each.
//!
//! Found by compiling each register alone, for every architecture from sm_75 on.

use cubinscope_sass::glossary;

const WORD: u32 = 4;
const PAIR: u32 = 8;
const ENVIRONMENT_REGISTERS: u32 = 32;
/// From sm_100 on, some words lie in one of several records of this size, by the size of the cluster.
pub(crate) const RECORD_BYTES: u64 = 160;
const RECORD: std::ops::Range<u32> = 0x250..0x2d0;

/// By their names in the glossary.
const NAMED: [(&str, &str); 9] = [
    ("dynamic shared memory size", "dynamic_smem_size"),
    ("number of SM IDs", "nsmid"),
    ("blocks in the cluster, x", "cluster_nctaid.x"),
    ("blocks in the cluster, y", "cluster_nctaid.y"),
    ("blocks in the cluster, z", "cluster_nctaid.z"),
    ("blocks in the cluster", "cluster_nctarank"),
    ("clusters in the grid, x", "nclusterid.x"),
    ("clusters in the grid, y", "nclusterid.y"),
    ("clusters in the grid, z", "nclusterid.z"),
];
/// Where a record has them.
const IN_RECORD: [u32; 9] = [0x2ac, 0x2d0, 0x2a0, 0x2a4, 0x2a8, 0x2cc, 0x2c0, 0x2c4, 0x2c8];

const EXPLICIT_CLUSTER: &str =
    "{ .reg .pred p; mov.pred p, %%is_explicit_cluster; selp.b32 %0, 1, 0, p; }";
const PARAMETERS: &str = "cvta.param.u64 t, t;";
/// The last address for which `isspacep.param` holds, found bit by bit.
const PARAMETERS_END: &str = "cvta.param.u64 t, t; .reg .pred p; .reg .b64 bit, next; \
    mov.u64 bit, 65536; again: add.u64 next, t, bit; isspacep.param p, next; \
    selp.b64 t, next, t, p; shr.u64 bit, bit, 1; setp.ne.u64 p, bit, 0; @p bra again;";
/// Before sm_90, the window starts with the bank, which has this much ahead of the parameters.
const AHEAD: u32 = 0x160;

/// The words that ptxas computes a register of PTX from.
#[derive(Clone, Copy)]
pub(crate) enum Input {
    ReservedShared,
    MostShared,
    /// The reciprocal of the cluster's side along y, and along z.
    ClusterScaleY,
    ClusterScaleZ,
    /// Whether `fence.proxy.alias` may stop at the GPU: its lowest bit, or before sm_90 any.
    AliasFence,
}

impl Input {
    pub fn offset(self, sm: u32) -> Option<u32> {
        let offsets = match self {
            Self::ReservedShared => [Some(0x114), Some(0x114), Some(0x16c)],
            Self::MostShared => [None, Some(0x13c), Some(0x2bc)],
            Self::ClusterScaleY => [None, Some(0x154), Some(0x2b4)],
            Self::ClusterScaleZ => [None, Some(0x158), Some(0x2b8)],
            Self::AliasFence => [Some(0x128), Some(0x18c), Some(0x2d8)],
        };
        match sm {
            ..80 => None,
            80..90 => offsets[0],
            90..100 => offsets[1],
            _ => offsets[2],
        }
    }
}

pub(crate) fn is_in_record(sm: u32, offset: u32) -> bool {
    sm >= 100 && RECORD.contains(&offset)
}

/// The name of a helper that gives a word, and its PTX.
pub(crate) fn word(sm: u32, offset: u32, has_variables: bool) -> Option<(String, String)> {
    let register = |name: &str| (name.replace('.', "_"), format!("mov.u32 %0, %%{name};"));
    let is_at = |&(at, &(name, _)): &(usize, &(&str, &str))| {
        glossary::driver_constant(sm, offset) == Some(name) || sm >= 100 && IN_RECORD[at] == offset
    };
    if !offset.is_multiple_of(WORD) {
        return None;
    }
    if let Some((_, (_, name))) = NAMED.iter().enumerate().find(is_at) {
        return Some(register(name));
    }
    if let Some(number) = (0..ENVIRONMENT_REGISTERS).find(|&it| environment(sm, it) == offset) {
        return Some(register(&format!("envreg{number}")));
    }
    let pair = offset - offset % PAIR;
    let (name, ptx) = match (sm, offset, glossary::driver_constant(sm, pair)) {
        (90, 0x140, _) | (100.., 0x36c, _) => {
            return Some(("is_explicit_cluster".to_owned(), EXPLICIT_CLUSTER.to_owned()));
        }
        (80..90, 0x12c, _) => {
            let size = format!(
                "mov.u64 s, 0; cvta.param.u64 s, s; sub.u64 t, t, s; add.u64 t, t, {AHEAD};"
            );
            let ptx = format!(
                "{{ .reg .b64 t, s; mov.u64 t, 0; {PARAMETERS_END} {size} cvt.u32.u64 %0, t; }}"
            );
            return Some(("parameter_window_size".to_owned(), ptx));
        }
        (75, 0x120..0x128, _)
        | (80..90, 0x130..0x138, _)
        | (90, 0x190..0x198, _)
        | (100.., 0x2e8..0x2f0, _) => {
            ("current_graph_exec", "mov.u64 t, %%current_graph_exec;".to_owned())
        }
        (75..90, 0x40..0x48, _) => {
            ("parameter_window", format!("{PARAMETERS} sub.u64 t, t, {AHEAD};"))
        }
        (90, 0x198..0x1a0, _) | (100.., 0x348..0x350, _) => {
            ("parameter_window", PARAMETERS.to_owned())
        }
        (90, 0x1a0..0x1a8, _) | (100.., 0x350..0x358, _) => {
            ("parameter_window_end", PARAMETERS_END.to_owned())
        }
        (.., Some("grid ID")) => ("gridid", "mov.u64 t, %%gridid;".to_owned()),
        // Variables may lie elsewhere in the window after compiling again.
        (.., Some("constant memory window")) if !has_variables => {
            ("constant_window", "cvta.const.u64 t, t;".to_owned())
        }
        _ => return None,
    };
    let (half, halves) = if offset == pair { ("low", "%0, u") } else { ("high", "u, %0") };
    let ptx =
        format!("{{ .reg .b64 t; .reg .b32 u; mov.u64 t, 0; {ptx} mov.b64 {{{halves}}}, t; }}");
    Some((format!("{name}_{half}"), ptx))
}

fn environment(sm: u32, number: u32) -> u32 {
    let first = match sm {
        ..90 => 0x88,
        90..100 => 0x40,
        _ if number < ENVIRONMENT_REGISTERS / 2 => RECORD.start,
        _ => 0x90,
    };
    first + number * WORD
}
