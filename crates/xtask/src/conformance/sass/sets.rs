//! The code that the decoder is measured on.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use cubinscope_api::{Image, ImageKind};
use cubinscope_core::{Input, Workspace};

use super::answers::Writer;
use crate::corpus;
use crate::tools::{self, Toolkit};
use crate::wheels::{self, Member, Role};

const SAMPLE: SampleSize = SampleSize { total: 200_000, per_cubin: 5_000, largest_image: u64::MAX };
/// Larger kernels are mostly one unrolled loop.
const LARGEST_FUNCTION: usize = 10_000;
/// ptxas takes about ten seconds for a megabyte.
const LARGEST_PTX: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub struct SampleSize {
    /// In instructions.
    pub total: usize,
    /// A cubin's share, so that the sample spreads over some tens of them.
    pub per_cubin: usize,
    /// In bytes.
    pub largest_image: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Set {
    /// Every sm_75 to sm_90 instruction of torchvision and torchao.
    Whole,
    /// 200,000 instructions for each architecture, from many cubins of many wheels.
    Sample,
    /// Our own builds of rare instructions: the held-out half of the corpus.
    Rare,
}

impl Set {
    pub fn title(self) -> &'static str {
        match self {
            Self::Whole => "All of torchvision and torchao",
            Self::Sample => "A sample of the wheels (* assembled from their PTX)",
            Self::Rare => "Our own builds of rare instructions",
        }
    }

    pub fn footnote(self, sm: u32) -> &'static str {
        let is_shipped = held_out().any(|(_, member)| has_cubins(member, sm));
        if self == Self::Sample && !is_shipped { "*" } else { "" }
    }

    /// The file of cuobjdump's answers, if the set has code for this architecture.
    pub fn answers(self, sm: u32) -> Result<Option<PathBuf>> {
        let cached = |name: &str, fill: &dyn Fn(&mut Writer) -> Result<()>| {
            let path = tools::folder("conformance/sass").join(format!("{name}.sm_{sm}.txt"));
            let make = |partial: &_| {
                eprintln!("Asking cuobjdump about {name}, sm_{sm}");
                let mut writer = Writer::create(partial, sm)?;
                fill(&mut writer)?;
                writer.finish()
            };
            tools::cached(path, make).map(Some)
        };
        match self {
            Self::Whole if whole_members(sm).next().is_none() => Ok(None),
            Self::Whole => cached("whole", &|writer| add_whole(writer, sm)),
            Self::Sample => cached("sample", &|writer| add_sample(writer, sm)),
            Self::Rare => {
                let paths = corpus::build(corpus::Set::HeldOut, sm)?;
                let cubins = paths.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
                cached(&format!("rare-{:016x}", hash(&cubins)), &|writer| {
                    let names = paths.iter().filter_map(|path| path.file_name()?.to_str());
                    names.zip(&cubins).try_for_each(|(name, cubin)| writer.add(name, cubin, &[]))
                })
            }
        }
    }
}

type Library = (&'static wheels::Wheel, &'static Member);

fn held_out() -> impl Iterator<Item = Library> {
    wheels::members().filter(|(_, member)| member.role == Role::HeldOut)
}

fn number(arch: &str) -> Option<u32> {
    arch.rsplit('_').next()?.trim_end_matches(['a', 'f']).parse().ok()
}

fn has_cubins(member: &Member, sm: u32) -> bool {
    member.archs.iter().any(|arch| arch.starts_with("sm") && number(arch) == Some(sm))
}

fn is_cubin_for(image: &Image, sm: u32) -> bool {
    image.kind == ImageKind::Cubin && image.arch.is_some_and(|arch| arch.sm == sm)
}

fn whole_members(sm: u32) -> impl Iterator<Item = Library> {
    held_out().filter(move |(wheel, member)| {
        matches!((wheel.name(), sm), ("torchvision" | "torchao", 75..=90)) && has_cubins(member, sm)
    })
}

fn add_whole(writer: &mut Writer, sm: u32) -> Result<()> {
    for (wheel, member) in whole_members(sm) {
        let workspace = wheels::open(&wheel.unpack(member)?)?;
        for image in workspace.images().iter().filter(|image| is_cubin_for(image, sm)) {
            let name = format!("{} {}", member.path, image.index);
            writer.add(&name, &workspace.image_bytes(image.index)?, &[])?;
        }
    }
    Ok(())
}

fn add_sample(writer: &mut Writer, sm: u32) -> Result<()> {
    draw_sample(sm, SAMPLE, |name, cubin, functions| {
        writer.add(name, cubin, functions).map(|()| writer.instructions)
    })
}

/// Takes cubins from the libraries in turn, and then, if they run out, their PTX.
///
/// `add` gets a name, a cubin and some of its functions (none for all), and says how large the sample is now.
pub fn draw_sample(
    sm: u32,
    size: SampleSize,
    mut add: impl FnMut(&str, &[u8], &[&str]) -> Result<usize>,
) -> Result<()> {
    let libraries = held_out()
        .map(|(wheel, member)| Ok((member, wheels::open(&wheel.unpack(member)?)?)))
        .collect::<Result<Vec<_>>>()?;
    let mut candidates = Vec::new();
    for (member, workspace) in &libraries {
        let is_usable_ptx = |image: &Image| {
            let target =
                image.arch.filter(|arch| arch.features == cubinscope_api::Features::Baseline);
            let fits = target.is_some_and(|target| target.sm <= sm);
            image.kind == ImageKind::Ptx && fits && image.size <= LARGEST_PTX
        };
        let images = workspace.images().iter().filter(|image| image.size <= size.largest_image);
        let mut images: Vec<_> =
            images.filter(|image| is_cubin_for(image, sm) || is_usable_ptx(image)).collect();
        images.sort_by_key(|image| (image.kind == ImageKind::Ptx, hash((sm, image.index))));
        // One library may hold the same source as PTX for several targets.
        let newest = images.iter().filter(|image| image.kind == ImageKind::Ptx);
        let newest = newest.filter_map(|image| image.arch).max();
        images.retain(|image| image.kind == ImageKind::Cubin || image.arch == newest);
        candidates.extend((0..).zip(images).map(|(turn, image)| (turn, member, workspace, image)));
    }
    candidates.sort_by_key(|&(turn, _, _, image)| (image.kind == ImageKind::Ptx, turn));
    for (_, member, workspace, image) in candidates {
        let name = format!("{} {}", member.path, image.index);
        let bytes = workspace.image_bytes(image.index)?;
        let so_far = if image.kind == ImageKind::Cubin {
            add_some_functions(&mut add, size, &name, bytes)?
        } else {
            assemble(&bytes, sm)?.map(|cubin| add(&name, &cubin, &[])).transpose()?
        };
        if so_far >= Some(size.total) {
            break;
        }
    }
    Ok(())
}

fn add_some_functions(
    add: impl FnOnce(&str, &[u8], &[&str]) -> Result<usize>,
    size: SampleSize,
    name: &str,
    cubin: Vec<u8>,
) -> Result<Option<usize>> {
    let cubin = Arc::new(cubin);
    let workspace = Workspace::open(vec![Input { name: name.into(), data: cubin.clone() }])?;
    let module = workspace.module(0)?;
    let mut functions: Vec<_> = module.names().map(|(name, _)| name).enumerate().collect();
    functions.sort_by_key(|(_, name)| hash((module.sm(), name)));
    let (mut chosen, mut instructions) = (Vec::new(), 0);
    for (index, name) in functions {
        let length = workspace.function(0, index)?.len();
        if instructions < size.per_cubin && length <= LARGEST_FUNCTION {
            chosen.push(name);
            instructions += length;
        }
    }
    if chosen.is_empty() {
        return Ok(None);
    }
    add(name, &cubin, &chosen).map(Some)
}

/// `None` if ptxas refuses the PTX, as it does where an old instruction was dropped.
fn assemble(ptx: &[u8], sm: u32) -> Result<Option<Vec<u8>>> {
    let folder = tools::folder("conformance/sass");
    fs::create_dir_all(&folder)?;
    let input = folder.join(format!("{}.ptx", std::process::id()));
    let output = input.with_extension("cubin");
    fs::write(&input, ptx.split(|&byte| byte == 0).next().unwrap_or_default())?;
    let mut ptxas = Toolkit::for_sm(sm).command("ptxas")?;
    ptxas.args(["-w", &format!("-arch=sm_{sm}")]).arg(&input).arg("-o").arg(&output);
    let cubin = tools::output(&mut ptxas).ok().and_then(|_| fs::read(&output).ok());
    let _ = [input, output].map(fs::remove_file);
    Ok(cubin)
}

/// Stands in for a random order that is the same in every run.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
