//! Which functions have line info, and which should.

use cubinscope_analysis::findings::is_builtin;

use crate::Function;
use crate::workspace::Contents;

impl Function {
    /// Whether any instruction, or in a PTX image any statement, has a source line.
    pub fn has_line_info(&self) -> bool {
        match &self.module().contents {
            Contents::Ptx(ptx) => ptx.has_source_lines(),
            _ => self.has_source_lines(),
        }
    }

    /// False for what no build gives a source to: the compiler's own helpers, its C library (`fabsf`),
    /// and the implicit constructors that unoptimised code keeps.
    pub fn is_user_code(&self) -> bool {
        let may_be_implicit = self.module().is_unoptimised() || !self.name().contains("_Z");
        let is_implicit = may_be_implicit && !self.has_line_info();
        self.is_kernel() || !(is_builtin(self.name()) || is_implicit)
    }
}
