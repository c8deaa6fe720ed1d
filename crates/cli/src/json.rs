//! The fields that every function has in JSON.

use std::sync::{Arc, LazyLock};

use cubinscope_api::Target;
use cubinscope_core::{Demangler, Function, demangle};
use serde::{Serialize, Serializer};

pub static DEMANGLER: LazyLock<Demangler> = LazyLock::new(|| Demangler::new(demangle));

/// Names a function. Flatten it into an answer with `#[serde(flatten)]`.
#[derive(Serialize)]
pub struct FunctionId<'a> {
    image: usize,
    arch: Option<Target>,
    name: &'a str,
    #[serde(serialize_with = "shared_text")]
    demangled: Arc<str>,
}

impl<'a> FunctionId<'a> {
    pub fn of(function: &'a Function) -> Self {
        let (image, name) = (function.module().image(), function.name());
        Self { image: image.index, arch: image.arch, name, demangled: DEMANGLER.get(name) }
    }
}

fn shared_text<S: Serializer>(text: &Arc<str>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}
