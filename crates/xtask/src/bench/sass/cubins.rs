//! The cubins that disassembling is timed on: about 2 MB from each of five projects.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::report::count;
use crate::{tools, wheels};

/// An image of a library of `wheels.json`, as `cubinscope list` numbers them.
pub struct Sample {
    project: &'static str,
    library: &'static str,
    image: usize,
}

const TORCH: &str = "torch/lib/libtorch_cuda.so";
const CUPY: &str = "cupy/random/_generator_api.cpython-311-x86_64-linux-gnu.so";
const COMFY: &str = "comfy_kitchen/backends/cuda/_C.abi3.so";

pub const LARGE: Sample = Sample { project: "PyTorch", library: TORCH, image: 824 };
/// A single kernel of 48 instructions, which shows the cost of starting.
pub const SMALL: Sample = Sample { project: "PyTorch", library: TORCH, image: 2748 };
pub const FIVE: [Sample; 5] = [
    Sample { project: "CuPy", library: CUPY, image: 9 },
    LARGE,
    Sample { project: "XGBoost", library: "xgboost/lib/xgboost.dll", image: 212 },
    Sample { project: "torchao", library: "torchao/_C.abi3.so", image: 6 },
    Sample { project: "comfy-kitchen", library: COMFY, image: 233 },
];

impl Sample {
    /// The image as a file.
    pub fn path(&self) -> Result<PathBuf> {
        let name = format!("{}.{}.cubin", self.project, self.image);
        tools::cached(tools::folder("bench").join(name), |partial| {
            let library = wheels::open(&wheels::library(self.library)?)?;
            Ok(fs::write(partial, library.image_bytes(self.image)?)?)
        })
    }

    pub fn sm(&self) -> Result<u32> {
        Ok(wheels::open(&self.path()?)?.module(0)?.sm())
    }

    /// `CuPy, sm_90, 81,264`
    pub fn title(&self) -> Result<String> {
        Ok(format!("{}, sm_{}, {}", self.project, self.sm()?, count(instructions(&self.path()?)?)))
    }
}

pub fn instructions(cubin: &Path) -> Result<usize> {
    let workspace = wheels::open(cubin)?;
    let functions = workspace.module(0)?.names().count();
    (0..functions).map(|function| Ok(workspace.function(0, function)?.len())).sum()
}
