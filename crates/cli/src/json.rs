//! The fields that every function has in JSON.

use std::sync::LazyLock;

use cubinscope_api::FunctionRef;
use cubinscope_core::{Demangler, Function, demangle};
use serde::Serialize;

pub static DEMANGLER: LazyLock<Demangler> = LazyLock::new(|| Demangler::new(demangle));

/// Names a function. Flatten it into an answer with `#[serde(flatten)]`.
#[derive(Serialize)]
pub struct FunctionId<'a>(pub FunctionRef<'a>);

impl<'a> FunctionId<'a> {
    pub fn of(function: &'a Function) -> Self {
        Self(function.id())
    }
}
