//! Narrows a choice of code to the cubins that a GPU loads.

use std::collections::HashMap;

use cubinscope_analysis::gpu::Gpu;
use cubinscope_api::ImageKind;

use super::{Selection, SelectionError};
use crate::{Function, Workspace, runs_on};

const OTHER_REGISTERS: &str = "A build for it may use other registers.";

impl Selection {
    /// Of each fatbin's cubins, keeps the one that each GPU loads or else the nearest. If the user chose
    /// the images, they all stay. Returns, for each cubin, the GPUs that run it.
    pub(crate) fn keep_cubins_for(&mut self, gpus: &[Gpu]) -> HashMap<usize, Vec<Gpu>> {
        let mut gpus_of_image = HashMap::<_, Vec<_>>::new();
        if self.has_chosen_images || gpus.is_empty() {
            gpus_of_image.extend(self.images().map(|image| (image.index, gpus.to_vec())));
        } else {
            for (image, gpu) in self.workspace.cubins_for(gpus) {
                gpus_of_image.entry(image).or_default().push(gpu);
            }
        }
        self.retain(|image| {
            image.kind != ImageKind::Cubin || gpus_of_image.contains_key(&image.index)
        });
        for (&image, gpus) in &mut gpus_of_image {
            gpus.retain(|&gpu| runs_on(&self.workspace.all_images()[image], gpu));
        }
        gpus_of_image
    }

    /// The same for one GPU, with a note if it cannot load what is left.
    pub fn narrow_to(&mut self, gpu: Gpu) -> Result<(), SelectionError> {
        let had_any = !self.images.is_empty();
        self.keep_cubins_for(&[gpu]);
        if had_any && self.images.is_empty() {
            return Err(SelectionError::NoCubinForGpu(gpu.to_string()));
        }
        if self.images().any(|image| !runs_on(image, gpu)) {
            self.notes.push(format!("{gpu} cannot load some of these cubins. {OTHER_REGISTERS}"));
        }
        Ok(())
    }
}

impl Workspace {
    /// The build of this function that the GPU loads, or else the nearest, with what to know about that choice.
    pub fn function_on(&self, function: &Function, gpu: Gpu) -> (Function, Option<String>) {
        let own = function.module().image();
        let family = self.first_of_family(own);
        let mut cubins =
            self.cubins_for(&[gpu]).into_iter().map(|(image, _)| &self.images()[image]);
        let loaded = cubins.find(|image| self.first_of_family(image) == family).and_then(|image| {
            let index = self.module(image.index).ok()?.find(function.name())?;
            self.function(image.index, index).ok()
        });
        let chosen = loaded.unwrap_or_else(|| function.fresh());
        let image = chosen.module().image();
        let note = if !runs_on(image, gpu) {
            Some(format!("{gpu} cannot load this image. {OTHER_REGISTERS}"))
        } else if image.index != own.index {
            let target = chosen.module().target();
            Some(format!("These figures are of the cubin for {target}, which {gpu} loads."))
        } else {
            None
        };
        (chosen, note)
    }
}
