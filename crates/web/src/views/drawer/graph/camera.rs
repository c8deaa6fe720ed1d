//! Pan and zoom. They change one attribute, so nothing is rendered again.

use std::cell::Cell;
use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::platform::{self};

/// Text is no longer legible below this scale, so the first view goes no lower.
const SMALLEST_AT_FIRST: f64 = 0.8;
const SCALES: (f64, f64) = (0.02, 3.0);
/// A press that moves less is a click.
const LEAST_DRAG: f64 = 4.0;
const KEY_STEP: f64 = 60.0;

/// A corner and a size, in the graph's pixels.
pub type Bounds = ([i32; 2], [i32; 2]);

#[derive(Clone, Default)]
pub struct Camera(Rc<State>);

#[derive(Default)]
struct State {
    frame: NodeRef,
    scene: NodeRef,
    scene_size: Cell<[f64; 2]>,
    /// Where the scene's corner is in the frame.
    shift: Cell<[f64; 2]>,
    scale: Cell<f64>,
    /// The pointer's place at a press, and the shift then.
    press: Cell<Option<([f64; 2], [f64; 2])>>,
}

fn pair(value: impl FnMut(usize) -> f64) -> [f64; 2] {
    std::array::from_fn(value)
}

fn position(event: &MouseEvent) -> [f64; 2] {
    [event.client_x(), event.client_y()].map(f64::from)
}

impl Camera {
    pub fn frame(&self) -> NodeRef {
        self.0.frame.clone()
    }

    pub fn scene(&self) -> NodeRef {
        self.0.scene.clone()
    }

    pub fn handler<E: 'static>(&self, action: fn(&Self, &E)) -> Callback<E> {
        let camera = self.clone();
        Callback::from(move |event| action(&camera, &event))
    }

    /// Shows all of a new scene if that is legible, and else its first node.
    pub fn start(&self, size: [i32; 2], (corner, extent): Bounds) {
        self.0.scene_size.set(size.map(f64::from));
        self.fit();
        if self.0.scale.get() < SMALLEST_AT_FIRST {
            let middle = f64::from(corner[0] + extent[0] / 2) * SMALLEST_AT_FIRST;
            self.set([self.frame_size()[0] / 2.0 - middle, 0.0], SMALLEST_AT_FIRST);
        }
    }

    pub fn fit(&self) {
        let (frame, scene) = (self.frame_size(), self.0.scene_size.get());
        let scale = (frame[0] / scene[0]).min(frame[1] / scene[1]).clamp(SCALES.0, 1.0);
        self.set(pair(|axis| (frame[axis] - scene[axis] * scale) / 2.0), scale);
    }

    /// Centres on the first of some nodes, unless the middle of one is in view.
    pub fn reveal(&self, nodes: &[Bounds]) {
        let (frame, shift, scale) = (self.frame_size(), self.0.shift.get(), self.0.scale.get());
        let middle =
            |(corner, size): &Bounds| pair(|axis| f64::from(corner[axis] + size[axis] / 2) * scale);
        let is_in_view = |node| {
            (0..2).all(|axis| (0.0..frame[axis]).contains(&(middle(node)[axis] + shift[axis])))
        };
        if let Some(first) = nodes.first().filter(|_| !nodes.iter().any(is_in_view)) {
            self.set(pair(|axis| frame[axis] / 2.0 - middle(first)[axis]), scale);
        }
    }

    pub fn zoom_middle(&self, factor: f64) {
        self.zoom(factor, self.frame_size().map(|length| length / 2.0));
    }

    pub fn press(&self, event: &PointerEvent) {
        self.0.press.set(Some((position(event), self.0.shift.get())));
    }

    pub fn drag(&self, event: &PointerEvent) {
        let press = self.0.press.get().filter(|_| event.buttons() != 0);
        self.0.press.set(press);
        let Some(((from, shift), frame)) = press.zip(self.0.frame.cast::<Element>()) else {
            return;
        };
        let moved = pair(|axis| position(event)[axis] - from[axis]);
        if moved[0].hypot(moved[1]) >= LEAST_DRAG || frame.has_pointer_capture(event.pointer_id()) {
            // The click that ends a drag then goes to the frame, and selects nothing.
            let _ = frame.set_pointer_capture(event.pointer_id());
            self.set(pair(|axis| shift[axis] + moved[axis]), self.0.scale.get());
        }
    }

    pub fn key(&self, event: &KeyboardEvent) {
        let pan = |step: [f64; 2]| {
            self.set(
                pair(|axis| self.0.shift.get()[axis] + step[axis] * KEY_STEP),
                self.0.scale.get(),
            );
        };
        match event.key().as_str() {
            _ if platform::has_modifier(event) => return,
            "ArrowLeft" => pan([1.0, 0.0]),
            "ArrowRight" => pan([-1.0, 0.0]),
            "ArrowUp" => pan([0.0, 1.0]),
            "ArrowDown" => pan([0.0, -1.0]),
            "+" | "=" => self.zoom_middle(1.25),
            "-" => self.zoom_middle(0.8),
            _ => return,
        }
        event.prevent_default();
    }

    /// Zooms with the wheel until the result is called. Yew's own listeners cannot keep the page from scrolling.
    pub fn listen_to_wheel(self) -> impl FnOnce() {
        let listener = self.0.frame.cast::<Element>().map(|frame| {
            let options = EventListenerOptions::enable_prevent_default();
            EventListener::new_with_options(&frame.clone(), "wheel", options, move |event| {
                let (event, bounds) =
                    (event.unchecked_ref::<WheelEvent>(), frame.get_bounding_client_rect());
                event.prevent_default();
                let ([x, y], turn) = (position(event), event.delta_y().clamp(-100.0, 100.0));
                self.zoom((-turn / 500.0).exp(), [x - bounds.left(), y - bounds.top()]);
            })
        });
        move || drop(listener)
    }

    fn zoom(&self, factor: f64, fixed: [f64; 2]) {
        let (shift, old) = (self.0.shift.get(), self.0.scale.get().max(SCALES.0));
        let scale = (old * factor).clamp(SCALES.0, SCALES.1);
        self.set(pair(|axis| fixed[axis] - (fixed[axis] - shift[axis]) * scale / old), scale);
    }

    fn frame_size(&self) -> [f64; 2] {
        let bounds = self.0.frame.cast::<Element>().map(|frame| frame.get_bounding_client_rect());
        bounds.map_or([1.0; 2], |bounds| [bounds.width(), bounds.height()])
    }

    fn set(&self, shift: [f64; 2], scale: f64) {
        self.0.shift.set(shift);
        self.0.scale.set(scale);
        let transform =
            format!("translate({} {}) scale({scale})", shift[0] as i32, shift[1] as i32);
        if let Some(scene) = self.0.scene.cast::<Element>() {
            let _ = scene.set_attribute("transform", &transform);
        }
    }
}
