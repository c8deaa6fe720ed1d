//! What a check is asked: where the code is to run, and what must not be found.

use cubinscope_analysis::gpu::{Driver, Gpu};
use cubinscope_api::{Evidence, Finding, FindingCode, Severity};

use crate::mix::Pattern;
use crate::{LaunchOptions, PredictOptions};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckOptions {
    pub gpus: Vec<Gpu>,
    pub driver: Option<Driver>,
    /// Its GPU is ignored.
    pub launch: LaunchOptions,
    pub predict: PredictOptions,
    pub max_registers: Option<u32>,
    pub deny: Vec<FindingCode>,
    /// Each function must have an instruction that matches each of these.
    pub require: Vec<Pattern>,
    pub forbid: Vec<Pattern>,
}

impl CheckOptions {
    pub fn fails_on(&self, finding: &Finding) -> bool {
        finding.severity == Severity::Error || self.deny.contains(&finding.code)
    }

    /// Whether any gate is asked for.
    pub fn is_gate(&self) -> bool {
        self.gates_any(|_| true)
    }

    /// Whether the user asked to be stopped by findings with this code.
    pub(crate) fn gates(&self, code: FindingCode) -> bool {
        self.deny.contains(&code)
            || match code {
                FindingCode::TooManyRegisters => self.max_registers.is_some(),
                FindingCode::LaunchTooLarge => {
                    self.launch.block.is_some() || self.launch.dynamic_shared.is_some()
                }
                FindingCode::NoImageForGpu => !self.gpus.is_empty(),
                FindingCode::DriverTooOld => self.driver.is_some(),
                FindingCode::MissingInstruction => !self.require.is_empty(),
                FindingCode::ForbiddenInstruction => !self.forbid.is_empty(),
                _ => false,
            }
    }

    /// Whether a gate rests on one of these kinds of evidence.
    pub(crate) fn rests_on(&self, kinds: &[Evidence]) -> bool {
        self.gates_any(|code| kinds.contains(&code.evidence()))
    }

    pub(crate) fn gates_any(&self, is_meant: impl Fn(FindingCode) -> bool) -> bool {
        FindingCode::ALL.into_iter().any(|code| is_meant(code) && self.gates(code))
    }
}
