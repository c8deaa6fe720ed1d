//! How much room an element has.

use web_sys::Element;
use yew::prelude::*;

use crate::platform::observe_size;

/// The inner width of an element in pixels, once it has been laid out.
#[hook]
pub fn use_width(node: NodeRef) -> Option<u32> {
    let width = use_state_eq(|| None);
    let setter = width.setter();
    use_effect_with(node, move |node| {
        let measured = node.clone();
        let measure = move || {
            let pixels = measured.cast::<Element>().map(|element| element.client_width() as u32);
            setter.set(pixels.filter(|&pixels| pixels > 0));
        };
        measure();
        observe_size(node.cast(), measure)
    });
    *width
}
