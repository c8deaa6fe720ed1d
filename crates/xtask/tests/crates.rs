//! The rules of `docs/dev/architecture.md` about which crate may use which, and what a library may do.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

#[derive(PartialEq)]
enum Kind {
    /// It does no I/O, starts no thread and reads no clock.
    Library,
    /// It runs in a browser, and may use its interfaces.
    Browser,
    Program,
}
use Kind::{Browser, Library, Program};

/// Each crate by its folder, after all that it may use.
const CRATES: &[(&str, Kind, &[&str])] = &[
    ("api", Library, &[]),
    ("container", Library, &["api"]),
    ("cubin", Library, &[]),
    ("profile", Library, &["container"]),
    ("sass", Library, &[]),
    ("semantics", Library, &["sass"]),
    ("analysis", Library, &["api", "sass", "semantics"]),
    ("emulate", Library, &["api", "sass", "semantics", "analysis"]),
    ("pseudo", Library, &["sass", "semantics", "analysis"]),
    (
        "core",
        Library,
        &[
            "api",
            "container",
            "cubin",
            "profile",
            "sass",
            "semantics",
            "analysis",
            "emulate",
            "pseudo",
        ],
    ),
    ("protocol", Library, &["api"]),
    ("session", Library, &["api", "sass", "analysis", "core", "protocol"]),
    ("cli", Program, &["api", "sass", "core", "protocol", "session"]),
    ("worker", Browser, &["api", "container", "core", "protocol", "session"]),
    ("web", Browser, &["api", "protocol"]),
    ("sassgen", Program, &["sass"]),
    ("wasm-bench", Program, &["sass"]),
    ("wasm-glue", Program, &[]),
    ("xtask", Program, &["api", "sass", "semantics", "analysis", "emulate", "core"]),
];

const BROWSER_INTERFACES: [&str; 3] = ["js-sys", "wasm-bindgen", "web-sys"];
/// It turns on the lists of `clippy.toml`.
const NO_IO: &str =
    "#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]";

fn metadata() -> Value {
    let arguments = ["metadata", "--format-version=1", "--no-deps", "--offline"];
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let output = Command::new(env!("CARGO")).current_dir(root).args(arguments).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

fn folder(package: &Value) -> &Path {
    Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap()
}

fn rule(package: &Value) -> &'static (&'static str, Kind, &'static [&'static str]) {
    let found = CRATES.iter().find(|(name, ..)| folder(package).ends_with(name));
    found.unwrap_or_else(|| panic!("add {} to CRATES", package["name"]))
}

#[test]
fn a_crate_uses_only_what_it_may() {
    for package in metadata()["packages"].as_array().unwrap() {
        let (name, kind, allowed) = rule(package);
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        for dependency in dependencies.filter(|dependency| dependency["kind"] != "dev") {
            let used = dependency["name"].as_str().unwrap();
            let is_allowed = match dependency["path"].as_str() {
                Some(path) => allowed.iter().any(|folder| Path::new(path).ends_with(folder)),
                None => *kind == Browser || !BROWSER_INTERFACES.contains(&used),
            };
            assert!(is_allowed, "{name} may not use {used}");
        }
    }
}

#[test]
fn clippy_keeps_every_library_from_io() {
    for package in metadata()["packages"].as_array().unwrap() {
        if let (name, Library, _) = rule(package) {
            let root = fs::read_to_string(folder(package).join("src/lib.rs")).unwrap();
            assert!(root.contains(NO_IO), "crates/{name}/src/lib.rs lacks {NO_IO}");
        }
    }
}

#[test]
fn cargo_test_leaves_out_only_what_is_built_for_wasm() {
    let metadata = metadata();
    let tested = metadata["workspace_default_members"].as_array().unwrap();
    for package in metadata["packages"].as_array().unwrap() {
        let (name, kind, _) = rule(package);
        let is_for_wasm = *kind == Browser || name.starts_with("wasm-");
        assert!(is_for_wasm || tested.contains(&package["id"]), "add {name} to default-members");
    }
}
