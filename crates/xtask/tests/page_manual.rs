//! The manual has every field of a link, and every key that the page lists.

use std::fs;
use std::path::Path;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

/// The string literals of the lines that start so.
fn literals(text: &str, start: &str) -> Vec<String> {
    let lines = text.lines().filter(|line| line.trim_start().starts_with(start));
    lines.flat_map(|line| line.split('"').skip(1).step_by(2)).map(str::to_owned).collect()
}

fn gutter_ids(folder: &Path, ids: &mut Vec<String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            gutter_ids(&path, ids);
        } else {
            ids.extend(literals(&fs::read_to_string(path).unwrap(), "id: \""));
        }
    }
}

#[test]
fn every_setting_gutter_and_tab_is_on_the_page_of_links() {
    let mut names = literals(&read("crates/protocol/src/setting.rs"), "pub const");
    names.extend(literals(&read("crates/protocol/src/compare.rs"), "pub const"));
    names.extend(literals(&read("crates/protocol/src/annotation.rs"), "Self::"));
    gutter_ids(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../session/src"), &mut names);
    assert!(names.len() > 40);
    let manual = read("docs/links.md");
    let documented: Vec<_> =
        manual.split('`').skip(1).step_by(2).flat_map(|it| it.split(',')).collect();
    names.retain(|name| !documented.contains(&name.as_str()));
    assert!(names.is_empty(), "docs/links.md lacks {names:?}");
}

#[test]
fn every_listed_key_is_in_the_key_table() {
    let (help, manual) = (read("crates/web/src/views/help.rs"), read("docs/site.md"));
    let lists = help.split("(&[\"").skip(1).filter_map(|entry| entry.split("\"],").next());
    let mut keys: Vec<_> = lists.flat_map(|list| list.split("\", \"")).collect();
    assert!(keys.len() > 20);
    keys.retain(|key| !manual.contains(&format!("`{key}`")));
    assert!(keys.is_empty(), "docs/site.md lacks {keys:?}");
}
