//! Has nvcc compile pseudo-code. Its answers are kept by the text that it was given.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use cubinscope_core::{CudaFile, CudaPart, Function};

use crate::shell::root;
use crate::tools::{self, Toolkit};

/// A cubin, or the first complaint.
type Built = Result<PathBuf, String>;

pub fn compile(text: &str, arch: &str) -> Result<Built> {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(text);
    let [source, cubin, log] = ["cu", "cubin", "txt"]
        .map(|end| tools::folder(&format!("conformance/pseudo/{hash:016x}.{arch}.{end}")));
    let log = tools::cached(log, |log| {
        fs::write(&source, text)?;
        let mut nvcc = Toolkit::Cuda13.command("nvcc")?;
        nvcc.args(["-w", "-cubin", &format!("-arch={arch}"), "-I"])
            .arg(root().join("tests/fixtures/src"));
        let output = nvcc.arg(&source).arg("-o").arg(&cubin).output()?;
        Ok(fs::write(
            log,
            if output.status.success() { Vec::new() } else { [b"!\n", &*output.stderr].concat() },
        )?)
    })?;
    let complaints = fs::read_to_string(log)?;
    Ok(if complaints.is_empty() { Ok(cubin) } else { Err(complaints) })
}

/// For each kernel, the cubin that holds its new build.
pub fn rebuild(kernels: &[Function]) -> Result<Vec<Built>> {
    let parts: Vec<_> = kernels.iter().map(Function::compilable_part).collect();
    let Some(first) = kernels.first() else { return Ok(Vec::new()) };
    let arch = String::from(first.module().target());
    let able: Vec<_> = parts.iter().filter(|part| part.why_not().is_none()).collect();
    let mut built = together(&able, &arch)?.into_iter();
    Ok(parts.iter().filter_map(|part| part.why_not().map(Err).or_else(|| built.next())).collect())
}

/// One that fails must not take the others with it, so a failure is bisected.
fn together(parts: &[&CudaPart], arch: &str) -> Result<Vec<Built>> {
    if parts.is_empty() {
        return Ok(Vec::new());
    }
    let (mut file, mut text) = (CudaFile::default(), CudaFile::START.to_owned());
    for part in parts {
        file.add(part, &mut text);
    }
    match compile(&text, arch)? {
        Err(complaints) if parts.len() > 1 => {
            let (first, second) = parts.split_at(parts.len() / 2);
            let halves = [together(first, arch)?, together(second, arch)?].concat();
            ensure!(halves.iter().any(Result::is_err), "kernels compile only apart: {complaints}");
            Ok(halves)
        }
        Err(complaints) => {
            let first =
                complaints.lines().find(|line| line.contains("error")).unwrap_or("it failed");
            Ok(vec![Err(format!(
                "nvcc says {}",
                first.rsplit_once("pseudo/").map_or(first, |it| it.1)
            ))])
        }
        built => Ok(vec![built; parts.len()]),
    }
}
