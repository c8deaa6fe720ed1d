//! What is on screen, in a form that fits an address's fragment. Browsers never send a fragment to a server.

use std::rc::Rc;

use cubinscope_protocol::{FunctionSummary, Pane, Place, Settings, TRACE};
use js_sys::Array;
use web_sys::UrlSearchParams;

#[derive(Clone, Default, PartialEq)]
pub struct Link {
    pub example: Option<String>,
    pub arch: Option<String>,
    /// `None` shows the overview.
    pub kernel: Option<String>,
    pub image: Option<u32>,
    pub file: Option<String>,
    pub place: Option<Place>,
    /// In the order of [`Pane::ALL`].
    pub hidden: [bool; 3],
    /// Every other field, such as the open drawer and the gutters to show.
    pub settings: Rc<Settings>,
}

/// A change of view.
#[derive(Clone)]
pub enum Move {
    Overview,
    Arch(String),
    Function {
        name: String,
        image: u32,
        keep_place: bool,
    },
    /// A click or a key in a pane. There are too many of these to keep in the history.
    Select {
        file: Option<String>,
        place: Option<Place>,
    },
    /// A jump along a label, a frame or a tab, which Back undoes.
    Follow {
        file: Option<String>,
        place: Option<Place>,
    },
    TogglePane(Pane),
    /// Changes a setting, or with `None` takes it back to its default.
    Set(String, Option<String>),
    /// Changes several settings as one step, which Back undoes.
    SetAll(Vec<(&'static str, Option<String>)>),
}

impl Move {
    pub fn to_function(function: &FunctionSummary, keep_place: bool) -> Self {
        Self::Function { name: function.mangled.clone(), image: function.id.image, keep_place }
    }

    pub fn set(name: &str, value: impl ToString) -> Self {
        Self::Set(name.to_owned(), Some(value.to_string()))
    }

    pub fn makes_history(&self) -> bool {
        !matches!(self, Self::Select { .. } | Self::TogglePane(_) | Self::Set(..))
    }
}

/// For each pane, its name in `panes=` and the key of a place in it.
const PANE_KEYS: [(&str, &str); 3] = [("source", "line"), ("ptx", "ptx"), ("sass", "offset")];

impl Link {
    pub fn apply(&mut self, change: Move) {
        if matches!(change, Move::Overview | Move::Function { .. }) {
            self.stop_tracing();
        }
        match change {
            Move::Overview => (self.kernel, self.image, self.file, self.place) = Default::default(),
            Move::Arch(arch) => {
                (self.arch, self.image) = (Some(arch), None);
                self.keep_only_source_place();
            }
            Move::Function { name, image, keep_place } => {
                (self.kernel, self.image) = (Some(name), Some(image));
                if !keep_place {
                    (self.file, self.place) = (None, None);
                }
            }
            Move::Select { file, place } | Move::Follow { file, place } => {
                (self.file, self.place) = (file, place);
            }
            Move::SetAll(settings) => {
                for (name, value) in settings {
                    self.apply(Move::Set(name.to_owned(), value));
                }
            }
            Move::TogglePane(pane) => self.hidden[pane as usize] ^= true,
            Move::Set(name, Some(value)) => {
                drop(Rc::make_mut(&mut self.settings).insert(name, value))
            }
            Move::Set(name, None) => drop(Rc::make_mut(&mut self.settings).remove(&name)),
        }
    }

    /// The same view of another build, where only names and source lines still mean the same.
    pub fn for_another_build(mut self) -> Self {
        (self.example, self.image) = (None, None);
        self.keep_only_source_place();
        self
    }

    /// A traced register belongs to one offset of one function.
    fn stop_tracing(&mut self) {
        if self.settings.contains_key(TRACE) {
            Rc::make_mut(&mut self.settings).remove(TRACE);
        }
    }

    fn keep_only_source_place(&mut self) {
        self.stop_tracing();
        self.place = self.place.filter(|place| place.pane == Pane::Source);
    }

    /// Reads what it can of a fragment.
    pub fn parse(fragment: &str) -> Self {
        let Ok(fields) = UrlSearchParams::new_with_str(fragment.trim_start_matches('#')) else {
            return Self::default();
        };
        let pair = |pair| {
            let pair = Array::from(&pair);
            pair.get(0).as_string().zip(pair.get(1).as_string())
        };
        let mut fields: Settings = Array::from(&fields).iter().filter_map(pair).collect();
        let mut take = |key: &str| fields.remove(key);
        let places = Pane::ALL.map(|pane| {
            Some(Place { pane, number: parse_number(&take(PANE_KEYS[pane as usize].1)?)? })
        });
        let shown = take("panes").map(|panes| panes.to_lowercase());
        Self {
            example: take("example"),
            arch: take("arch"),
            kernel: take("kernel"),
            image: take("image").and_then(|image| parse_number(&image)),
            file: take("file"),
            place: places.into_iter().flatten().next(),
            hidden: PANE_KEYS
                .map(|(name, _)| shown.as_ref().is_some_and(|shown| !shown.contains(name))),
            settings: Rc::new(fields),
        }
    }

    pub fn to_fragment(&self) -> String {
        let shown = PANE_KEYS.iter().zip(self.hidden).filter(|(_, hidden)| !hidden);
        let shown: Vec<_> = shown.map(|((name, _), _)| *name).collect();
        let place = self.place.map(|Place { pane, number }| match pane {
            Pane::Sass => format!("{number:#x}"),
            _ => number.to_string(),
        });
        let fields = [
            ("example", self.example.clone()),
            ("arch", self.arch.clone()),
            ("kernel", self.kernel.clone()),
            ("image", self.image.map(|image| image.to_string())),
            ("file", self.file.clone()),
            (self.place.map_or("", |place| PANE_KEYS[place.pane as usize].1), place),
            ("panes", (shown.len() < PANE_KEYS.len()).then(|| shown.join(","))),
        ];
        let settings =
            self.settings.iter().map(|(name, value)| (name.as_str(), Some(value.clone())));
        let encode = |text: &str| {
            String::from(js_sys::encode_uri_component(text)).replace("%2F", "/").replace("%2C", ",")
        };
        let pairs = fields.into_iter().chain(settings);
        let pairs =
            pairs.filter_map(|(key, value)| Some(format!("{}={}", encode(key), encode(&value?))));
        format!("#{}", pairs.collect::<Vec<_>>().join("&"))
    }
}

/// Reads a decimal number, or a hexadecimal one after `0x`.
fn parse_number(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
