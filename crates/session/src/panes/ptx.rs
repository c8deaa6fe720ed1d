//! The PTX pane.

use std::collections::HashMap;

use cubinscope_api::{Target, TokenKind};
use cubinscope_core::PtxView;
use cubinscope_protocol::{Pane, Style};

use super::text::PaneText;
use super::{Presence, TextPane, TextPaneKind, style};
use crate::{Session, View};

/// A mangled name has hundreds of letters, and each load of a parameter repeats it.
const LONGEST_NAME: usize = 16;

pub(super) const PANE: TextPaneKind = TextPaneKind {
    pane: Pane::PTX,
    title: "PTX",
    shown_at_first: |_| true,
    letters: 30..=44,
    presence,
    build,
};

fn presence(_: &Session, view: &View) -> Presence {
    match view.ptx {
        Some(_) => Presence::Present,
        None => Presence::Blank(
            "This file holds no PTX for this function. `-lineinfo` embeds a copy that is tied to the SASS."
                .to_owned(),
        ),
    }
}

fn build(_: &Session, view: &View) -> Option<TextPane> {
    let ptx = view.ptx.as_ref()?;
    let mut labels = HashMap::<_, Vec<_>>::new();
    for number in ptx.numbers() {
        if let Some(label) = ptx.line(number).trim_ascii().strip_suffix(':') {
            labels.entry(label.to_owned()).or_default().push(number);
        }
    }
    Some(TextPane {
        lines: view.ptx_lines.clone(),
        text: Box::new(PtxText { labels }),
        first_work: first_work(ptx, view.function.name()),
        caution: caution(ptx, view),
    })
}

fn caution(ptx: &PtxView, view: &View) -> Option<String> {
    if ptx.is_correlated() || view.function.is_empty() {
        return None;
    }
    let untied = "Without `-lineinfo`, nothing ties these lines to the SASS.";
    // Libraries ship the PTX of one architecture beside the machine code of many.
    let directive = ptx.text().lines().find_map(|line| line.trim_ascii().strip_prefix(".target"));
    let target =
        directive.and_then(|rest| rest.split([' ', '\t', ',']).find_map(|it| it.parse().ok()));
    Some(match target {
        Some(target @ Target { sm, .. }) if sm != view.function.module().sm() => {
            format!("This PTX is for {target}. {untied}")
        }
        _ => untied.to_owned(),
    })
}

/// The end of a parameter's name, such as `_param_0`, if the function's name before it is long.
pub(super) fn without_function_name<'a>(view: &View, token: &'a str) -> Option<&'a str> {
    let name = view.function.name();
    token.strip_prefix(name).filter(|rest| name.len() > LONGEST_NAME && rest.starts_with("_param"))
}

/// The first statement of the function's own body, past its callees, its declarations and the loads of its parameters.
fn first_work(ptx: &PtxView, name: &str) -> Option<u32> {
    let is_heading = |&number: &u32| {
        let mut words = ptx.line(number).split([' ', '\t', '(']);
        words.clone().any(|word| word == ".entry" || word == ".func")
            && words.any(|word| word == name)
    };
    let heading = ptx.numbers().filter(is_heading).last()?;
    let is_work = |&number: &u32| {
        number > heading
            && ptx.is_statement(number)
            && !ptx.line(number).trim_ascii().starts_with("ld.param")
    };
    ptx.numbers().find(is_work).or(Some(heading))
}

struct PtxText {
    /// The lines that define each label. Inline assembly defines its labels again in each block.
    labels: HashMap<String, Vec<u32>>,
}

impl PaneText for PtxText {
    /// Compilers indent with tabs, and a cubin's own copy not at all. Both come out alike.
    fn spans(&self, view: &View, line: u32, emit: &mut dyn FnMut(Style, &str)) {
        let Some(ptx) = &view.ptx else { return };
        let whole = ptx.line(line).trim_ascii();
        let is_outer = whole.ends_with(':')
            || matches!(whole, "{" | "}" | ")")
            || ptx.ranges().iter().any(|range| range.start == line);
        if !is_outer {
            emit(Style::Plain, " ");
        }
        let mut is_first = true;
        ptx.tokens(line, |kind, text| {
            let text = if is_first { text.trim_ascii_start() } else { text };
            is_first = false;
            match kind {
                TokenKind::Label if !whole.ends_with(':') => emit(Style::Target, text),
                TokenKind::Name => emit(Style::Plain, text),
                TokenKind::Punctuation => {
                    emit(Style::Plain, &text.replace(" \t", " ").replace('\t', " "))
                }
                _ => emit(style(kind), text),
            }
        });
    }

    fn target(&self, view: &View, line: u32) -> Option<u32> {
        let mut definitions = None;
        view.ptx.as_ref()?.tokens(line, |kind, text| {
            if kind == TokenKind::Label {
                definitions = self.labels.get(text);
            }
        });
        let nearest = definitions?.iter().copied().min_by_key(|number| number.abs_diff(line));
        nearest.filter(|&number| number != line)
    }
}
