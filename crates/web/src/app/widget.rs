//! The page inside a `<cubin-scope>`, whose element is in `www/loader/widget.js`.

use cubinscope_protocol::{Arrival, Pane};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::{AppHandle, Callback, Renderer};

use super::given::Given;
use super::{App, AppProps, Home, Update};
use crate::platform::Files;
use crate::state::{Action, CurrentFunction, Link, Message, SourceOffer};

#[wasm_bindgen]
extern "C" {
    /// The element's end: the files that it loaded, and what it wants to hear.
    #[derive(Clone, PartialEq)]
    pub type Host;

    #[wasm_bindgen(method, getter)]
    fn code(this: &Host) -> Files;

    #[wasm_bindgen(method, getter)]
    fn sources(this: &Host) -> Files;

    #[wasm_bindgen(method, getter)]
    fn baseline(this: &Host) -> Files;

    #[wasm_bindgen(method, getter)]
    fn warning(this: &Host) -> Option<String>;

    #[wasm_bindgen(method)]
    fn opened(this: &Host);

    #[wasm_bindgen(method)]
    fn failed(this: &Host, message: &str);

    #[wasm_bindgen(method)]
    fn selected(this: &Host, json: &str);
}

impl Host {
    pub fn given(&self) -> Given {
        let other = Some(self.baseline()).filter(|files| !files.is_empty());
        let sources = vec![(SourceOffer::Files(self.sources()), Arrival::AfterBuild)];
        Given { sources, other, ..Given::new(self.code()) }
    }

    pub fn finish_opening(&self, act: &Callback<Action>) {
        if let Some(warning) = self.warning() {
            act.emit(Action::Warn(warning));
        }
        self.opened();
    }

    /// Says that nothing is open or opening any more.
    pub fn give_up(&self, message: Option<&Message>) {
        match message {
            Some(Message::Error(text)) => self.failed(text),
            _ => self.failed(&format!(
                "{} is source text, and nothing is compiled here. Name the binary in `src`, and its \
                 sources in `sources`.",
                self.code().describe()
            )),
        }
    }

    pub fn announce(&self, current: &CurrentFunction) {
        self.selected(&serde_json::to_string(&Selected::of(current)).expect("it is plain data"));
    }
}

/// `CubinSelection` of `pkg/cubinscope.d.ts`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Selected<'a> {
    kernel: &'a str,
    demangled: &'a str,
    arch: String,
    pane: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    ptx_line: Option<u32>,
    offset: Option<u32>,
    chain: Vec<Location<'a>>,
}

#[derive(Clone, Copy, Serialize)]
struct Location<'a> {
    file: &'a str,
    line: u32,
}

impl<'a> Selected<'a> {
    fn of(current: &'a CurrentFunction) -> Self {
        let (details, selection) = (current.details(), current.selection());
        let number = |pane| selection.number_in(pane);
        let locate = |file: u32, line| {
            Some(Location { file: &details.files.get(file as usize)?.path, line })
        };
        let chain = selection.chain.iter().filter_map(|frame| locate(frame.file, frame.line));
        let chain: Vec<_> = chain.collect();
        let source = match number(Pane::SOURCE) {
            Some(line) => selection.file.and_then(|file| locate(file, line)),
            None => chain.first().copied(),
        };
        Self {
            kernel: &details.summary.mangled,
            demangled: &details.demangled,
            arch: details.arch.to_string(),
            pane: selection.position.as_ref().map(|position| position.pane.name()),
            file: source.map(|source| source.file),
            line: source.map(|source| source.line),
            ptx_line: number(Pane::PTX),
            offset: number(Pane::SASS),
            chain,
        }
    }
}

/// Runs a widget, which leaves its host page alone. `view` has the syntax of a link's fragment.
#[wasm_bindgen(js_name = mountWidget)]
pub fn mount_widget(root: Element, host: Host, view: &str) -> Widget {
    let home = Home::Widget { host, link: Link::parse(view) };
    Widget(Some(Renderer::<App>::with_root_and_props(root, AppProps { home }).render()))
}

/// A running widget. Freeing it ends its worker.
#[wasm_bindgen]
pub struct Widget(Option<AppHandle<App>>);

#[wasm_bindgen]
impl Widget {
    /// Shows another view of the files, once they are open.
    pub fn show(&self, view: &str) {
        if let Some(app) = &self.0 {
            app.send_message(Update::Show(Link::parse(view)));
        }
    }
}

impl Drop for Widget {
    fn drop(&mut self) {
        if let Some(app) = self.0.take() {
            app.destroy();
        }
    }
}
