//! The bundled examples. Each opens on the answer to a question.

use crate::state::link::Link;

pub struct Example {
    pub id: &'static str,
    /// A folder of `www/examples`.
    pub folder: &'static str,
    pub question: &'static str,
    /// The line of source that the answer is about.
    pub teaser: &'static str,
    pub answer: &'static str,
    /// What to show, written as in an address.
    view: &'static str,
}

pub const EXAMPLES: &[Example] = &[
    Example {
        id: "fp64",
        folder: "tour",
        question: "Where did FP64 come from?",
        teaser: "x[i] = x[i] * 0.97 + 0.1;",
        answer: "`0.97` and `0.1` are doubles, so line 19 widens the float (`F2F`), computes in FP64 \
                 (`DFMA`) and narrows it again. Write `0.97f` and `0.1f`.",
        view: "kernel=damp&line=19&drawer=findings",
    },
    Example {
        id: "spill",
        folder: "tour",
        question: "Why does this spill?",
        teaser: "__launch_bounds__(1024, 2)",
        answer: "`__launch_bounds__(1024, 2)` leaves 32 registers for 48 accumulators, so line 46 \
                 keeps moving them to local memory (`STL`) and back (`LDL`).",
        view: "kernel=spill&line=46&drawer=findings",
    },
    Example {
        id: "bank-conflicts",
        folder: "tour",
        question: "Do I have bank conflicts?",
        teaser: "__shared__ T tile[Tile][Tile];",
        answer: "Yes. The kernel was run here, with no GPU and no report: line 61 reads a column, so \
                 all 32 lanes want one bank. One more float in each row spreads them out.",
        view: "kernel=transpose&line=61&drawer=prediction&block=32x32&args=0=1024",
    },
    Example {
        id: "profile",
        folder: "profile",
        question: "Which line is hot?",
        teaser: "tile[threadIdx.x][threadIdx.y]",
        answer: "In this Nsight Compute report, line 59 waits for global memory, as it must. Line 61 \
                 reads a column from one bank, in 32 passes.",
        view: "kernel=transpose&line=61&drawer=profile",
    },
    Example {
        id: "inlining",
        folder: "tour",
        question: "What was inlined here?",
        teaser: "sum = warp_sum(sum);",
        answer: "Line 73 became five shuffles and five additions. Click a `SHFL` to see the calls \
                 that it was inlined through.",
        view: "kernel=reduce&line=73",
    },
    Example {
        id: "division",
        folder: "tour",
        question: "What does a division cost?",
        teaser: "rows[i] = i / width;",
        answer: "The GPU has no integer divider: one `div.s32` in PTX becomes a reciprocal in \
                 floating point (`MUFU.RCP`) and a long run of corrections.",
        view: "kernel=unflatten&line=34&drawer=findings",
    },
    Example {
        id: "local-array",
        folder: "tour",
        question: "Why is my array in memory?",
        teaser: "bins[keys[i] & 31] += 1;",
        answer: "Registers cannot be indexed at run time, so `bins` lives on the stack and line 26 \
                 loads (`LDL`) and stores (`STL`) it. This is not a spill.",
        view: "kernel=local_histogram&line=26&drawer=findings",
    },
    Example {
        id: "occupancy",
        folder: "tour",
        question: "What limits my occupancy?",
        teaser: "<<<blocks, 128, 32768>>>",
        answer: "With 32 KiB of dynamic shared memory for each block, shared memory runs out long \
                 before registers do. Change the launch below, or click a plot.",
        view: "kernel=reduce&drawer=occupancy&block=128&dynamic-shared=32768",
    },
    Example {
        id: "breakpoint",
        folder: "tour",
        question: "Why is my breakpoint not hit?",
        teaser: "float unused = 0.0f;",
        answer: "Nothing reads `unused`, so line 8 has no instruction to stop at. Dimmed lines have no \
                 code: click one, and the bar under the panes says where a debugger stops instead.",
        view: "kernel=saxpy&line=8",
    },
    Example {
        id: "compatibility",
        folder: "tour",
        question: "Will it run on an RTX 5090?",
        teaser: "no kernel image is available",
        answer: "No: the file holds machine code for sm_90 alone, and no PTX.",
        view: "gpu=RTX 5090",
    },
    Example {
        id: "compare",
        folder: "tour-slow",
        question: "What did my fix do?",
        teaser: "tile[Tile][Tile] → tile[Tile][Tile + 1]",
        answer: "Two profiles, before and after two edits. Padding the tile in `transpose` ends its bank \
                 conflicts and nearly halves its time, and float literals take the FP64 out of `damp`.",
        view: "compare=newer",
    },
    Example {
        id: "no-source",
        folder: "no-source",
        question: "What does it do, without source?",
        teaser: "out[i] = i / n2;",
        answer: "This cubin has neither line info nor PTX, like most shipped libraries. The pseudo-code \
                 is reconstructed from its SASS: click the last statement to see all that one division takes.",
        view: "kernel=unflatten",
    },
    Example {
        id: "triton",
        folder: "triton",
        question: "What did Triton make of this?",
        teaser: "tl.exp(row - tl.max(row, axis=0))",
        answer: "Triton records line info by default, so a cubin from its cache maps straight back \
                 to Python. `tl.exp` is a multiplication and `MUFU.EX2`.",
        view: "kernel=softmax&line=12",
    },
];

impl Example {
    pub fn named_by(link: &Link) -> Option<&'static Example> {
        EXAMPLES.iter().find(|example| link.example.as_deref() == Some(example.id))
    }

    pub fn link(&self) -> Link {
        Link { example: Some(self.id.to_owned()), ..Link::parse(self.view) }
    }
}
