//! Building, serving, packaging and testing the site.

mod bundle;
mod manual;
mod node;
mod offline;
pub mod package;
mod recipes;
mod serve;
mod wasm;

pub use bundle::{Build, check_budget, dist};
pub use node::{browser_tests, install_browsers, node, npm_tool, test_alone};
pub use recipes::test_recipes;
pub use serve::serve;
pub use wasm::cargo_for_wasm;
