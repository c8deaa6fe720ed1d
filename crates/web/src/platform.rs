//! The browser, and the parts of `www/loader` that the page calls.

mod client;
pub mod history;
mod lzma;
pub mod served;

pub use client::{Client, Failure, Reading};
use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{
    DataTransfer, Element, Event, HtmlElement, HtmlInputElement, KeyboardEvent, ResizeObserver,
    Window,
};

#[wasm_bindgen]
extern "C" {
    pub type Connection;

    #[wasm_bindgen(constructor)]
    pub fn new(
        on_progress: &Closure<dyn Fn(f64, String)>,
        on_crash: &Closure<dyn Fn(String)>,
    ) -> Connection;

    #[wasm_bindgen(method)]
    pub fn ask(this: &Connection, request: Uint8Array, files: &Files) -> Promise;

    #[wasm_bindgen(method)]
    pub fn close(this: &Connection);

    /// Files that the user gave. The page only passes them on.
    #[derive(Clone, PartialEq)]
    #[wasm_bindgen(extends = Array)]
    pub type Files;

    type GivenFile;

    #[wasm_bindgen(method, getter)]
    fn path(this: &GivenFile) -> String;

    #[wasm_bindgen(js_namespace = fileSources, js_name = ofInput)]
    pub fn files_of_input(input: &HtmlInputElement) -> Files;

    #[wasm_bindgen(js_namespace = fileSources, js_name = ofDrop)]
    pub fn files_of_drop(transfer: &DataTransfer) -> Promise;

    #[wasm_bindgen(js_namespace = fileSources, js_name = ofExample)]
    pub fn files_of_example(name: &str) -> Promise;

    /// Hands text to the browser as a download.
    #[wasm_bindgen(js_namespace = fileSources, js_name = save)]
    pub fn save_text(name: &str, text: &str);

    #[wasm_bindgen(js_namespace = fileSources, js_name = saveBase64)]
    pub fn save_base64(name: &str, base64: &str);

    /// Where this script was loaded from, unless it is part of the page.
    #[wasm_bindgen(js_namespace = fileSources, js_name = scriptAddress)]
    pub fn script_address() -> Option<String>;

    /// Hands this script to the browser as a download.
    #[wasm_bindgen(js_namespace = fileSources, js_name = saveScript)]
    pub fn save_script();

    #[wasm_bindgen(js_namespace = fileSources, js_name = pick)]
    fn pick_files(folder: bool, multiple: bool) -> Promise;

    /// Moves the focus to an element, and presses the same key there.
    #[wasm_bindgen(js_namespace = pageTools, js_name = forwardKey)]
    pub fn forward_key(event: &KeyboardEvent, target: &Element);

    /// Whether the user has marked text, which the browser would copy.
    #[wasm_bindgen(js_namespace = pageTools, js_name = hasMarkedText)]
    pub fn has_marked_text() -> bool;
}

impl Files {
    pub fn none() -> Self {
        Array::new().unchecked_into()
    }

    /// The files that a promise yields, unless the user cancelled.
    pub async fn promised(promise: Promise) -> Option<Self> {
        Some(wasm_bindgen_futures::JsFuture::from(promise).await.ok()?.unchecked_into())
    }

    pub fn is_empty(&self) -> bool {
        self.length() == 0
    }

    /// Those that have one of these paths.
    pub fn only(&self, paths: &[String]) -> Self {
        let kept =
            self.iter().filter(|file| paths.contains(&file.unchecked_ref::<GivenFile>().path()));
        kept.collect::<Array>().unchecked_into()
    }

    /// These files and then `later`, which replace those of the same path.
    pub fn joined(&self, later: &Self) -> Self {
        let path = |file: &JsValue| file.unchecked_ref::<GivenFile>().path();
        let replaced: Vec<_> = later.iter().map(|file| path(&file)).collect();
        let kept = self.iter().filter(|file| !replaced.contains(&path(file)));
        kept.chain(later.iter()).collect::<Array>().unchecked_into()
    }

    fn first_path(&self) -> String {
        self.iter().next().map(|file| file.unchecked_into::<GivenFile>().path()).unwrap_or_default()
    }

    pub fn is_folder(&self) -> bool {
        self.first_path().contains('/')
    }

    /// Names the files in a few words.
    pub fn describe(&self) -> String {
        let first = self.first_path();
        match (self.length(), first.split_once('/')) {
            (1, _) => first,
            (_, Some((folder, _))) => format!("{folder}/"),
            (count, None) => format!("{first} and {} more", count - 1),
        }
    }
}

/// What a file dialog lets the user choose.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    OneFile,
    Files,
    Folder,
}

/// Opens a file dialog.
pub fn choose(choice: Choice) -> Promise {
    pick_files(choice == Choice::Folder, choice == Choice::Files)
}

pub fn window() -> Window {
    web_sys::window().expect("the page runs in a window")
}

/// Sets a computed style. The security policy blocks `style` attributes, but not this.
pub fn set_style(element: &HtmlElement, property: &str, value: &str) {
    let _ = element.style().set_property(property, value);
}

/// Calls `notify` whenever an element changes size, until the result is called.
pub fn observe_size(element: Option<Element>, notify: impl Fn() + 'static) -> impl FnOnce() {
    let notify = Closure::<dyn Fn()>::new(notify);
    let observer = ResizeObserver::new(notify.as_ref().unchecked_ref()).ok();
    if let (Some(observer), Some(element)) = (&observer, element) {
        observer.observe(&element);
    }
    move || {
        if let Some(observer) = observer {
            observer.disconnect();
        }
        drop(notify);
    }
}

/// Moves the focus to the first match under `root`.
pub fn focus(root: &Element, selector: &str) {
    if let Ok(Some(element)) = root.query_selector(selector) {
        let _ = element.unchecked_into::<HtmlElement>().focus();
    }
}

/// Moves the focus to the element of a reference.
pub fn focus_node(node: &yew::NodeRef) {
    if let Some(element) = node.cast::<HtmlElement>() {
        let _ = element.focus();
    }
}

pub fn has_modifier(event: &KeyboardEvent) -> bool {
    event.ctrl_key() || event.meta_key() || event.alt_key()
}

/// Clicks the first match under `root`.
pub fn click(root: &Element, selector: &str) {
    if let Ok(Some(element)) = root.query_selector(selector) {
        element.unchecked_into::<HtmlElement>().click();
    }
}

/// The element where an event began, even inside a shadow root.
pub fn origin(event: &Event) -> Option<Element> {
    event.composed_path().get(0).dyn_into().ok()
}

/// Puts text on the clipboard, which browsers offer only to secure pages.
pub async fn copy(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined()
        && wasm_bindgen_futures::JsFuture::from(clipboard.write_text(text)).await.is_ok()
}
