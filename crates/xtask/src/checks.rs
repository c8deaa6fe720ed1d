//! What must pass before a change lands.

use anyhow::Result;

use crate::shell::{command, run};
use crate::site::{self, Build, package};

/// Which tests to run.
#[derive(clap::Args)]
pub struct Tests {
    /// Only the tests that need neither the site nor a browser.
    #[arg(long, conflicts_with = "browser")]
    native: bool,
    /// Only the tests of the site, and of the Python package that holds it.
    #[arg(long)]
    browser: bool,
    #[command(flatten)]
    build: Build,
}

pub fn test(tests: &Tests) -> Result<()> {
    let native_tests = || run(command("cargo").args(["test", "--locked"]));
    if tests.native {
        return native_tests();
    }
    // Downloading and linking the site leave a core idle, so the native tests run beside them.
    let site = std::thread::scope(|scope| {
        let site = scope.spawn(|| {
            site::cargo_for_wasm()?;
            site::install_browsers()?;
            package::test_packages()?;
            site::dist(&tests.build)
        });
        let native = if tests.browser { Ok(()) } else { native_tests() };
        native.and(site.join().expect("building the site does not panic"))
    })?;
    package::install_for_tests(&site)?;
    site::browser_tests()?;
    package::test()?;
    site::test_alone("tests/browser/open.js")?;
    site::check_budget(&tests.build)
}

pub fn lint() -> Result<()> {
    run(command("cargo").args(["fmt", "--all", "--check"]))?;
    let clippy = ["clippy", "--locked", "--workspace", "--all-targets", "--", "-D", "warnings"];
    run(command("cargo").args(clippy))?;
    run(site::npm_tool("biome")?.args(["ci", "--error-on-warnings"]))?;
    for project in ["www/loader", "tests/browser"] {
        run(site::npm_tool("tsc")?.args(["--project", project]))?;
    }
    package::lint()
}
