//! The window's history. Each entry has a link's fragment, and says which files it is a view of.

use js_sys::Math;
use wasm_bindgen::JsValue;

use super::window;

/// Names the files of an entry. It outlasts a reload, and is no part of the address.
#[derive(Clone, PartialEq)]
pub struct Stamp {
    pub id: u32,
    pub name: String,
}

/// One that no entry has, even from before a reload.
pub fn new_id() -> u32 {
    (Math::random() * f64::from(u32::MAX)) as u32
}

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

pub fn stamp() -> Option<Stamp> {
    let state = window().history().ok()?.state().ok()?.as_string()?;
    let (id, name) = state.split_once(' ')?;
    Some(Stamp { id: id.parse().ok()?, name: name.to_owned() })
}

/// Changes the current entry, or adds one after it.
pub fn write(fragment: &str, stamp: Option<Stamp>, is_new: bool) {
    let Ok(history) = window().history() else { return };
    let state = JsValue::from(stamp.map(|Stamp { id, name }| format!("{id} {name}")));
    // Browsers limit how often the address may change. Missing an update does no harm.
    let _ = if is_new {
        history.push_state_with_url(&state, "", Some(fragment))
    } else {
        history.replace_state_with_url(&state, "", Some(fragment))
    };
}
