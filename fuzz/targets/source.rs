#![no_main]

use cubinscope_core::names::{Instance, labels};
use cubinscope_core::{SourceText, match_path, template_name};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = SourceText::decode(bytes);
    let lines = (1..=source.line_count().min(16)).map(|number| source.line(number).unwrap());
    for line in lines.clone() {
        match_path(line, lines.clone());
        template_name(line);
    }
    let instances: Vec<_> =
        lines.map(|name| Instance { mangled: name, short: name, configuration: "" }).collect();
    assert!(labels(&instances, 40).iter().all(|label| label.chars().count() <= 40));
});
