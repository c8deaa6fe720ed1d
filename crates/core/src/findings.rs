//! What is wrong with a function or a file, each with its lines, cause and fix.

mod build;
mod code;
mod cost;
mod division;
mod fp64;
mod grid;
mod join;
mod language;
mod local;
mod place;
mod ptx;
mod recipes;
mod samples;
mod spill;
mod warpgroup;

use cubinscope_api::words::counted;
use cubinscope_api::{Finding, FindingCode, Severity};

pub(crate) use build::BuildSurvey;
pub(crate) use code::CodeSearch;
pub use join::{JoinKey, Joining};
pub(crate) use language::Language;
pub(crate) use place::is_system_header;
pub use recipes::line_info_recipes;

use crate::Function;

impl Function {
    /// `too-many-registers`, if the function has more than `most`.
    pub fn excess_registers(&self, most: u32) -> Option<Finding> {
        let resources = self.module().unmeasured_resources(self.index());
        let registers = resources.registers.filter(|&registers| registers > most)?;
        let message = format!(
            "It uses {}, {} over the limit of {most}.",
            counted(registers, "register"),
            registers - most
        );
        let language = Language::of(self);
        let mut cap = language.register_cap(most);
        if language == Language::Cuda {
            cap += &format!(" or `-maxrregcount={most}`");
        }
        let fix =
            format!("Cap it with {cap}, which may spill, or {}.", language.fewer_live_values());
        let finding = Finding {
            amount: registers.into(),
            weight: registers.into(),
            ..Finding::new(FindingCode::TooManyRegisters, Severity::Error, message, fix)
        };
        Some(self.locate_entry(finding))
    }
}
