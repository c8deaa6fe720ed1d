//! Writes the site to `dist/` and the npm package to `pkg/`.
//!
//! Everything goes into one classic script, wasm included, because the page's security policy forbids
//! fetching, and to a browser loading a `.wasm` file is a fetch.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use lzma_rust2::{LzmaOptions, LzmaWriter};
use miniz_oxide::deflate::{compress_to_vec, compress_to_vec_zlib};
use serde_json::json;

use super::wasm::{self, Profile};
use super::{manual, offline};
use crate::shell::root;

/// What a visitor may have to download for the script, with its wasm and all decode tables.
const GZIPPED_BUDGET: usize = 2_000_000;

/// Frameworks also import the package on their servers.
const IN_BROWSERS_ONLY: &str = "if (typeof document === 'undefined') return;";

/// How to build the site.
#[derive(Default, clap::Args)]
pub struct Build {
    /// Skip optimisation: the build is quick, and the page is large and slow.
    #[arg(long)]
    quick: bool,
    /// Optimise only what reads files, as `serve` does: the page is fast, and its script is large.
    #[arg(long, conflicts_with = "quick")]
    draft: bool,
}

impl Build {
    pub fn is_quick(&self) -> bool {
        self.quick
    }

    pub fn or_draft(self) -> Self {
        Self { draft: !self.quick, ..self }
    }

    fn profile(&self) -> Profile {
        match self {
            Self { quick: true, .. } => Profile::Dev,
            Self { draft: true, .. } => Profile::Draft,
            _ => Profile::Site,
        }
    }
}

/// Builds everything, and returns the site's folder.
pub fn dist(build: &Build) -> Result<PathBuf> {
    let [page, worker] = wasm::build(build.profile())?;
    let (www, dist) = (root().join("www"), root().join("dist"));
    let style = read(&www.join("style/theme.css"))?
        + &join(&www.join("style"), "css", |name| name != "theme.css")?;
    let worker_script = format!(
        "{}\nconst workerGlue = wasm_bindgen;\n{}",
        worker.glue,
        read(&www.join("loader/worker.js"))?
    );
    // A server's gzip does a third worse on base64 than on the bytes, so the wasm is packed first.
    let (packing, packed_worker) = match build.profile() {
        Profile::Site => ("lzma", lzma(&worker.wasm)?),
        Profile::Dev | Profile::Draft => ("deflate", deflate(&worker.wasm, build)?),
    };
    let constants = [
        ("PAGE_WASM", BASE64_STANDARD.encode(deflate(&page.wasm, build)?)),
        ("WORKER_WASM", BASE64_STANDARD.encode(packed_worker)),
        ("WORKER_PACKING", packing.to_owned()),
        ("WORKER_SCRIPT", worker_script),
        ("STYLE_SHEET", style.clone()),
    ];
    let script = format!(
        "(() => {{\n'use strict';\n{IN_BROWSERS_ONLY}\n{}\nconst pageGlue = wasm_bindgen;\n{}{}}})();\n",
        page.glue,
        constants.map(|(name, text)| format!("const {name} = {};\n", json!(text))).concat(),
        join(&www.join("loader"), "js", |name| !["start.js", "worker.js"].contains(&name))?
            + &read(&www.join("loader/start.js"))?,
    );

    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    fs::create_dir_all(dist.join("examples"))?;
    for name in ["index.html", "icon.svg"] {
        fs::copy(www.join(name), dist.join(name))?;
    }
    let examples = examples(&www.join("examples"))?;
    for (name, files) in &examples {
        let script = format!("document.currentScript.exampleFiles = {files};\n");
        fs::write(dist.join(format!("examples/{name}.js")), script)?;
    }
    let icon = read(&www.join("icon.svg"))?;
    let parts = offline::Parts { script: &script, style: &style, icon: &icon, examples: &examples };
    fs::write(
        dist.join("cubinscope.html"),
        offline::page(&read(&www.join("index.html"))?, &parts)?,
    )?;
    fs::write(dist.join("cubinscope.css"), style)?;
    fs::write(dist.join("cubinscope.js"), &script)?;
    manual::write(&dist)?;
    fs::write(root().join("pkg/cubinscope.js"), &script)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(licence), root().join("pkg").join(licence))?;
        fs::copy(root().join(licence), dist.join(licence))?;
    }
    eprintln!("Wrote dist/ and pkg/; the script has {} kB.", script.len() / 1000);
    Ok(dist)
}

/// Fails if an optimised script has outgrown its budget, at the level of compression that hosts use.
pub fn check_budget(build: &Build) -> Result<()> {
    if build.profile() == Profile::Site {
        let script = fs::read(root().join("dist/cubinscope.js"))?;
        let size = compress_to_vec(&script, 6).len();
        eprintln!(
            "The script has {} kB gzipped, of {} allowed.",
            size / 1000,
            GZIPPED_BUDGET / 1000
        );
        ensure!(size <= GZIPPED_BUDGET, "the script is over its budget");
    }
    Ok(())
}

/// Zopfli writes an ordinary zlib stream, a few percent shorter than other encoders do.
fn deflate(bytes: &[u8], build: &Build) -> Result<Vec<u8>> {
    if build.profile() != Profile::Site {
        return Ok(compress_to_vec_zlib(bytes, 0));
    }
    let options = zopfli::Options { iteration_count: NonZeroU64::MIN, ..Default::default() };
    let mut deflated = Vec::new();
    zopfli::compress(options, zopfli::Format::Zlib, bytes, &mut deflated)?;
    Ok(deflated)
}

/// The page's wasm undoes this, so only the worker's can have it.
fn lzma(bytes: &[u8]) -> Result<Vec<u8>> {
    // Wasm is not aligned to anything, so a byte's position says nothing about it.
    let options = LzmaOptions { lc: 4, pb: 0, ..LzmaOptions::with_preset(6) };
    let mut writer = LzmaWriter::new_use_header(Vec::new(), &options, Some(bytes.len() as u64))?;
    writer.write_all(bytes)?;
    Ok(writer.finish()?)
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("could not read {}", path.display()))
}

/// Joins the wanted files of a folder in the order of their names.
fn join(folder: &Path, extension: &str, is_wanted: fn(&str) -> bool) -> Result<String> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        names.insert(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| name.rsplit('.').next() == Some(extension) && is_wanted(name));
    names.iter().map(|name| read(&folder.join(name))).collect()
}

/// Each example's name, and as JSON its files in base64.
fn examples(parent: &Path) -> Result<Vec<(String, String)>> {
    let name = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    let mut examples = Vec::new();
    for folder in fs::read_dir(parent)? {
        let folder = folder?;
        if folder.path().is_dir() {
            let mut files = BTreeMap::new();
            for file in fs::read_dir(folder.path())? {
                let file = file?;
                files.insert(name(&file), BASE64_STANDARD.encode(fs::read(file.path())?));
            }
            examples.push((name(&folder), json!(files).to_string()));
        }
    }
    examples.sort();
    Ok(examples)
}
