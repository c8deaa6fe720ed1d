//! How each build system turns line info on, and which of them built an image.

use cubinscope_api::Recipe;
use cubinscope_api::words::file_name;

use crate::{Module, Workspace};

/// `docs/findings.md` says how each was checked.
const RECIPES: [(&str, &str); 13] = [
    ("nvcc", "add `-lineinfo`, or set `NVCC_APPEND_FLAGS=-lineinfo`; `-g` is for host code only"),
    ("CMake", "configure with `-DCMAKE_CUDA_FLAGS=-lineinfo`"),
    (
        "Visual Studio",
        "set `<GenerateLineInfo>true</GenerateLineInfo>` under `CudaCompile`, in each configuration",
    ),
    ("clang", "add `-gline-tables-only` beside `-O2`"),
    ("NVRTC", "pass `--generate-line-info`, and save the source under the program's name"),
    (
        "PyTorch",
        "pass `extra_cuda_cflags=[\"-lineinfo\"]` to `load`, or put `-lineinfo` in the `nvcc` list \
         of `extra_compile_args`",
    ),
    ("Triton", "it is on unless `TRITON_DISABLE_LINE_INFO=1`"),
    ("Numba", "use `@cuda.jit(lineinfo=True)`, on device functions too"),
    ("CuPy", "pass `options=(\"-lineinfo\",)`, and set `CUPY_CACHE_SAVE_CUDA_SOURCE=1`"),
    ("JAX", "set `XLA_FLAGS=--xla_gpu_generate_line_info=true`"),
    ("CUDA.jl", "it is on unless Julia runs with `-g0`"),
    ("Warp", "set `wp.config.lineinfo = True` and `wp.config.cuda_output = \"cubin\"`"),
    ("Rust-CUDA", "call `CudaBuilder::debug(DebugInfo::LineTables)`"),
];

/// Parts of mangled names that give a build system away.
const SIGNS: [(&str, &str); 6] = [
    ("_cuda_kernel_forward", "Warp"),
    ("CuDeviceArray", "CUDA.jl"),
    ("_ZN6cudapy", "Numba"),
    ("_ZN8__main__", "Numba"),
    ("N3c10", "PyTorch"),
    ("N2at", "PyTorch"),
];

/// The switch of every build system.
pub fn line_info_recipes() -> Vec<Recipe> {
    RECIPES.map(|(tool, switch)| Recipe { tool: tool.into(), switch: switch.into() }).into()
}

/// A tool of [`RECIPES`].
#[derive(Clone, Copy)]
pub(super) struct Producer(&'static str);

impl Producer {
    /// A guess from names, which only decides what is suggested first.
    pub(super) fn of(workspace: &Workspace, module: &Module) -> Option<Self> {
        let image = module.image();
        let file = file_name(workspace.file_of(image)).to_ascii_lowercase();
        let (stem, extension) = file.split_once('.').unwrap_or((&file, ""));
        let by_kernel = || {
            let mut names = module.names().take(64);
            names.find_map(|(name, _)| SIGNS.iter().find(|(sign, _)| name.contains(sign)))
        };
        Some(Self(match () {
            _ if module.triton().is_some() => "Triton",
            _ if stem.len() == 40 && stem.bytes().all(|byte| byte.is_ascii_hexdigit()) => "CuPy",
            _ if ["dll", "exe", "obj", "lib"].contains(&extension) => "Visual Studio",
            _ => by_kernel()?.1,
        }))
    }

    pub(super) fn line_info_fix(producer: Option<Self>) -> String {
        let tools = producer.map_or(["nvcc", "CMake"], |producer| [producer.0, "nvcc"]);
        let recipes = tools.into_iter().filter_map(|tool| RECIPES.iter().find(|row| row.0 == tool));
        let sentences: Vec<_> =
            recipes.map(|(tool, switch)| format!("With {tool}, {switch}.")).collect();
        format!("{} Line info does not change the machine code.", sentences.join(" "))
    }
}
