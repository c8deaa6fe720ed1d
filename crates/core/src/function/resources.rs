//! Gathers what an image records about its functions.

mod csv;

use std::sync::Arc;

use cubinscope_api::{FunctionResources, ImageBuild};

pub use self::csv::{resources_csv_header, resources_csv_row};
use crate::Module;

impl Module {
    pub fn build(&self) -> ImageBuild {
        let image = self.image();
        ImageBuild {
            image: image.index,
            arch: self.target(),
            member: image.member.clone(),
            toolkit: self.toolkit_version().map(|(major, minor)| format!("{major}.{minor}")),
            options: self.toolkit_options().map(str::to_owned),
            debug_build: self.is_debug_build(),
            dynamic_shared: self.triton().map(|triton| triton.dynamic_shared),
            configuration: self.triton().map(|triton| triton.configuration.clone()),
        }
    }

    /// The functions of an image share its [`build`](Self::build).
    pub fn function_resources(
        &self,
        index: usize,
        build: Arc<ImageBuild>,
    ) -> Option<FunctionResources> {
        let (name, kernel) = self.name(index)?;
        let banks =
            self.recorded_resources(index).into_iter().flat_map(|found| found.constant_banks);
        let constant_banks = banks.enumerate().filter(|&(_, size)| size > 0).collect();
        let (resources, callees) = self.resources_and_callees(index);
        Some(FunctionResources {
            build,
            name: name.to_owned(),
            kernel,
            resources,
            callees,
            constant_banks,
        })
    }
}
