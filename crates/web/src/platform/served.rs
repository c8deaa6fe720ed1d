//! `www/loader/served.js`, which is in use when `cubinscope open` serves the page.

use wasm_bindgen::prelude::*;

use super::Files;

#[wasm_bindgen]
extern "C" {
    /// What the program says about its files.
    #[derive(Clone, PartialEq)]
    pub type News;

    #[wasm_bindgen(method, getter)]
    pub fn name(this: &News) -> String;

    /// The number of the last good build, from 1, or 0 until the program has answered.
    #[wasm_bindgen(method, getter)]
    pub fn build(this: &News) -> u32;

    #[wasm_bindgen(method, getter)]
    pub fn watching(this: &News) -> bool;

    #[wasm_bindgen(method, getter)]
    pub fn change(this: &News) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    pub fn problem(this: &News) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    pub fn unreachable(this: &News) -> Option<bool>;

    #[wasm_bindgen(js_namespace = servedBuilds, js_name = isServed)]
    pub fn is_served() -> bool;

    #[wasm_bindgen(js_namespace = servedBuilds)]
    pub fn follow(tell: &Closure<dyn Fn(News)>);

    /// Stands for the files of a build, which stay with the program.
    #[wasm_bindgen(js_namespace = servedBuilds)]
    pub fn files(name: &str, build: u32) -> Files;

    #[wasm_bindgen(js_namespace = servedBuilds, js_name = buildOf)]
    pub fn build_of(files: &Files) -> Option<u32>;
}
