//! The language that a function was written in, so that a fix is given in its words.

use crate::Function;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Language {
    /// Also what is taken when nothing tells.
    #[default]
    Cuda,
    Triton,
    Numba,
    Julia,
    /// It is no C++, but we know none of its words.
    Other,
}

/// Numba's mangled names carry its flags in a tag that starts so.
const NUMBA_SIGNS: [&str; 2] = ["cw51cXTL", "_ZN6cudapy"];
const JULIA_SIGNS: [&str; 2] = ["CuDeviceArray", "CuKernelContext"];
/// CuTe's Python kernels fix their block size as Triton's do.
const CUTE_PREFIX: &str = "kernel_cutlass";

impl Language {
    pub fn of(function: &Function) -> Self {
        let (module, name) = (function.module(), function.name());
        let has = |signs: [&str; 2]| signs.iter().any(|sign| name.contains(sign));
        let path = function.own_source_file().unwrap_or_default();
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        if has(NUMBA_SIGNS) {
            return Self::Numba;
        }
        if has(JULIA_SIGNS) || extension == "jl" {
            return Self::Julia;
        }
        let has_fixed_block =
            module.unmeasured_resources(function.index()).required_threads.is_some();
        let looks_like_triton =
            extension == "py" && has_fixed_block && !name.starts_with(CUTE_PREFIX);
        if module.triton().is_some() || name.starts_with("triton_") || looks_like_triton {
            return Self::Triton;
        }
        match extension.to_ascii_lowercase().as_str() {
            "py" | "rs" | "f" | "f90" | "cuf" | "mojo" | "mlir" => Self::Other,
            _ => Self::Cuda,
        }
    }

    /// How launch bounds are written, where the language has them.
    pub fn launch_bounds(self, threads: impl std::fmt::Display, blocks: u32) -> Option<String> {
        match self {
            Self::Cuda => Some(format!("`__launch_bounds__({threads}, {blocks})`")),
            Self::Numba => Some(format!("`launch_bounds=({threads}, {blocks})`")),
            Self::Julia => Some(format!("`@cuda maxthreads={threads} blocks_per_sm={blocks}`")),
            Self::Other => Some(format!("Launch bounds of {threads} threads × {blocks}")),
            Self::Triton => None,
        }
    }

    /// How one kernel's registers are capped.
    pub fn register_cap(self, registers: u32) -> String {
        match self {
            Self::Cuda => format!("`__maxnreg__({registers})`"),
            Self::Triton => format!("`maxnreg={registers}`"),
            Self::Numba => format!("`max_registers={registers}`"),
            Self::Julia => format!("`@cuda maxregs={registers}`"),
            Self::Other => format!("PTX's `.maxnreg {registers}`"),
        }
    }

    /// The end of a sentence, from its verb on.
    pub fn fewer_live_values(self) -> &'static str {
        match self {
            Self::Triton => {
                "keep fewer values live at once: use smaller block sizes or fewer `num_stages`"
            }
            _ => "keep fewer values live at once: unroll less, or use smaller tiles",
        }
    }

    pub fn inlining(self) -> &'static str {
        match self {
            Self::Cuda => "Let it be inlined: `__forceinline__`, or `-dlto` across files.",
            Self::Triton => "Let it be inlined: remove `noinline=True`.",
            Self::Numba => "Let it be inlined: `@cuda.jit(device=True, forceinline=True)`.",
            Self::Julia => "Let it be inlined: `@inline`.",
            Self::Other => "Let it be inlined.",
        }
    }

    /// What makes a number a double unasked, as the end of "The usual cause is".
    pub fn double_literal(self) -> &'static str {
        match self {
            Self::Cuda => "a literal without `f`",
            Self::Numba => "a Python literal, which is a `float64`",
            Self::Julia => "a literal such as `0.5`, which is a `Float64`",
            Self::Triton | Self::Other => "a literal or an argument that is taken as a double",
        }
    }

    /// A sentence without its full stop. `example` is a constant of the kernel.
    pub fn float_literals(self, example: f64) -> String {
        match self {
            Self::Cuda => "Write literals with `f` (`0.5f`, `float(M_PI)`)".to_owned(),
            Self::Numba => format!("Give literals a type, as in `float32({example:?})`"),
            Self::Julia => "Write literals with `f0` (`0.5f0`, `Float32(π)`)".to_owned(),
            Self::Triton => {
                "Convert doubles before they are used, with `tl.cast(x, tl.float32)`".to_owned()
            }
            Self::Other => "Give literals a 32-bit type".to_owned(),
        }
    }

    pub fn float_type(self) -> &'static str {
        match self {
            Self::Cuda => "`float`",
            Self::Numba | Self::Triton => "`float32`",
            Self::Julia => "`Float32`",
            Self::Other => "32-bit float",
        }
    }

    pub fn constant_divisor(self) -> &'static str {
        match self {
            Self::Cuda => {
                "Make the divisor a constant or a template argument, shift by a power of two, or pass a \
                 multiplier that the host works out (`cuda::fast_mod_div`)."
            }
            Self::Triton => "Make the divisor a `tl.constexpr`, or shift by a power of two.",
            Self::Numba => {
                "Make the divisor a global or a variable of a closure, which Numba compiles in, or shift \
                 by a power of two."
            }
            Self::Julia => "Pass the divisor as a `Val`, or shift by a power of two.",
            Self::Other => "Make the divisor a compile-time constant, or shift by a power of two.",
        }
    }

    pub fn narrow_indexes(self) -> &'static str {
        match self {
            Self::Numba => {
                "Use `int32` for both operands where that is enough; integers widen to `int64`."
            }
            Self::Triton => "Keep indexes in `tl.int32` where that is enough.",
            Self::Julia => "Use `Int32` indexes where they are enough.",
            Self::Cuda | Self::Other => "Use 32-bit indexes where they are enough.",
        }
    }

    pub fn known_indexes(self) -> &'static str {
        match self {
            Self::Cuda => {
                "Give every index a value that the compiler knows, with `#pragma unroll` on loops of a \
                 fixed length, or move the array to shared memory."
            }
            Self::Numba => {
                "Give every index a value that the compiler knows, with loops over a constant `range`, \
                 or use `cuda.shared.array`."
            }
            _ => {
                "Give every index a value that the compiler knows, by unrolling loops of a fixed length, \
                 or move the array to shared memory."
            }
        }
    }
}

impl Function {
    /// The file in which the function itself is written.
    fn own_source_file(&self) -> Option<String> {
        if let Some(ptx) = self.own_ptx() {
            return ptx.numbers().find_map(|line| Some(ptx.chain(line).last()?.0.to_owned()));
        }
        let rows = self.module().source_lines()?.rows(self.index());
        rows.iter().find_map(|row| Some(self.chain(row.chain).last()?.file.to_owned()))
    }
}
