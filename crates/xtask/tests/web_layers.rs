//! The layers of the page use only those below them, and its views form no circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// From the lowest.
const LAYERS: [&str; 5] = ["platform", "state", "controls", "views", "app"];

/// A layer, or in `views` one view.
fn part(path: &[&str]) -> String {
    match path {
        ["views", view, ..] => format!("views::{view}"),
        _ => path[0].to_owned(),
    }
}

fn gather(folder: &Path, module: &[&str], uses: &mut BTreeMap<String, BTreeSet<String>>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let module = [module, &[path.file_stem().unwrap().to_str().unwrap()]].concat();
        if path.is_dir() {
            gather(&path, &module, uses);
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let leaves_its_part =
            module.len() <= part(&module).split("::").count() && text.contains("super::");
        assert!(
            !leaves_its_part && !text.contains("super::super"),
            "{path:?} must write `crate::`"
        );
        for rest in text.split("crate::").skip(1) {
            let end = rest.find(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
            let used: Vec<_> = rest[..end.unwrap()].split("::").collect();
            assert!(
                !part(&used).ends_with(':') && !used[0].is_empty(),
                "{path:?} must name one part in each `use`"
            );
            if part(&used) != part(&module) {
                uses.entry(part(&module)).or_default().insert(part(&used));
            }
        }
    }
}

#[test]
fn no_import_leads_back() {
    let mut uses = BTreeMap::new();
    gather(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../web/src"), &[], &mut uses);
    let height = |part: &str| LAYERS.iter().position(|layer| part.starts_with(layer)).unwrap();
    assert!(uses.len() > LAYERS.len());
    for (user, used) in &uses {
        for used in used {
            assert!(height(used) <= height(user), "{user} uses {used}");
        }
    }
    while !uses.is_empty() {
        let left: BTreeSet<_> = uses.keys().cloned().collect();
        uses.retain(|_, used| !used.is_disjoint(&left));
        assert!(uses.len() < left.len(), "a circle among {left:?}");
    }
}
