//! What is on screen, in a form that fits an address's fragment. Browsers never send a fragment to a server.

use std::rc::Rc;

use cubinscope_api::Gencode;
use cubinscope_protocol::{
    FunctionSummary, Overview, Pane, Position, Settings, Tab, comparing, setting, trace_setting,
};
use js_sys::Array;
use web_sys::UrlSearchParams;

#[derive(Clone, Default, PartialEq)]
pub struct Link {
    pub example: Option<String>,
    /// As the user wrote it.
    pub arch: Option<String>,
    /// `None` shows the overview.
    pub kernel: Option<String>,
    pub image: Option<u32>,
    pub file: Option<String>,
    pub position: Option<Position>,

    /// Every other field, such as the open drawer and the gutters to show.
    pub settings: Rc<Settings>,
}

/// A change of view.
#[derive(Clone)]
pub enum Move {
    Overview,
    Arch(Gencode),
    Function {
        name: String,
        image: u32,
        keep_line: bool,
    },
    /// A click or a key in a pane. There are too many of these to keep in the history.
    Select {
        file: Option<String>,
        position: Option<Position>,
    },
    /// A jump along a label, a frame or a tab, which Back undoes.
    Follow {
        file: Option<String>,
        position: Option<Position>,
    },
    /// Changes a setting, or with `None` takes it back to its default.
    Set(String, Option<String>),
    /// Changes several settings as one step, which Back undoes.
    SetAll(Vec<(&'static str, Option<String>)>),
}

impl Move {
    pub fn to_function(function: &FunctionSummary, keep_line: bool) -> Self {
        Self::Function { name: function.mangled.clone(), image: function.id.image, keep_line }
    }

    pub fn set(name: &str, value: impl ToString) -> Self {
        Self::Set(name.to_owned(), Some(value.to_string()))
    }

    pub fn unset(name: &str) -> Self {
        Self::Set(name.to_owned(), None)
    }

    pub fn switch(name: &str, is_on: bool) -> Self {
        if is_on { Self::set(name, 1) } else { Self::unset(name) }
    }

    pub fn open_tab(tab: Tab) -> Self {
        Self::set(setting::DRAWER, tab.id())
    }

    /// Traces the value of a register at an instruction.
    pub fn trace(register: &str, offset: u32) -> Self {
        Self::set(setting::TRACE, trace_setting(register, offset))
    }

    pub fn makes_history(&self) -> bool {
        !matches!(self, Self::Select { .. } | Self::Set(..))
    }
}

/// The settings that mean nothing for any other function.
const OF_ONE_FUNCTION: [&str; 4] =
    [setting::TRACE, setting::LOOP, setting::REGISTERS, setting::SHARED];

/// The same, but these outlast a rebuild and a change of architecture.
const OF_ONE_KERNEL: [&str; 2] = [setting::GRID, setting::ARGUMENTS];

/// The settings that mean nothing for any other program.
const OF_ONE_PROGRAM: [&str; 6] = [
    setting::FILTER,
    setting::FINDING,
    setting::ENCODING,
    setting::BLOCK,
    setting::DYNAMIC_SHARED,
    setting::CARVEOUT,
];

/// The fields that hold a position in these panes.
const POSITION_FIELDS: [(Pane, &str); 3] =
    [(Pane::SOURCE, "line"), (Pane::PTX, "ptx"), (Pane::SASS, "offset")];
/// The field for a position in any other pane, as in `at=ttir:12`.
const OTHER_POSITION: &str = "at";

impl Link {
    pub fn apply(&mut self, change: Move) {
        if matches!(change, Move::Overview | Move::Function { .. }) {
            self.unset(&OF_ONE_FUNCTION);
            self.unset(&OF_ONE_KERNEL);
        }
        match change {
            Move::Overview => {
                (self.kernel, self.image, self.file, self.position) = Default::default()
            }
            Move::Arch(arch) => {
                // The image stays, so that the worker can find its counterpart.
                self.arch = Some(arch.to_string());
                self.keep_only_source_line();
            }
            Move::Function { name, image, keep_line } => {
                (self.kernel, self.image) = (Some(name), Some(image));
                if !keep_line {
                    (self.file, self.position) = (None, None);
                }
            }
            Move::Select { file, position } | Move::Follow { file, position } => {
                (self.file, self.position) = (file, position);
            }
            Move::SetAll(settings) => {
                for (name, value) in settings {
                    self.apply(Move::Set(name.to_owned(), value));
                }
            }

            Move::Set(name, Some(value)) => {
                Rc::make_mut(&mut self.settings).insert(name, value);
            }
            Move::Set(name, None) => {
                Rc::make_mut(&mut self.settings).remove(&name);
            }
        }
    }

    /// The architecture that it means, if the files have it.
    pub fn arch_in(&self, overview: &Overview) -> Option<Gencode> {
        let Some(asked) = &self.arch else { return Some(overview.first_arch) };
        asked.parse::<Gencode>().ok()?.best_match(overview.architectures.iter().map(|it| it.arch))
    }

    /// The same view of another build, where only names and source lines still mean the same.
    pub fn for_another_build(mut self) -> Self {
        if self.example.take().is_some() {
            self.settings = Rc::default();
        }
        self.image = None;
        self.unset(&comparing::IMAGE);
        self.keep_only_source_line();
        self
    }

    /// What is left of a view for files that have nothing to do with it: how the user likes the page.
    pub fn for_another_program(self) -> Self {
        let mut link = Self { settings: self.for_another_build().settings, ..Self::default() };
        link.end_comparison();
        link.unset(&OF_ONE_PROGRAM);
        link.unset(&OF_ONE_KERNEL);
        link.unset(&[setting::LAUNCH]);
        link
    }

    pub fn end_comparison(&mut self) {
        for names in
            [&[comparing::WITH][..], &comparing::ARCH, &comparing::KERNEL, &comparing::IMAGE]
        {
            self.unset(names);
        }
    }

    pub fn unset(&mut self, names: &[&str]) {
        Rc::make_mut(&mut self.settings).retain(|name, _| !names.contains(&name.as_str()));
    }

    fn keep_only_source_line(&mut self) {
        self.unset(&OF_ONE_FUNCTION);
        self.position = self.position.filter(|position| position.pane == Pane::SOURCE);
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
        let mut position = take(OTHER_POSITION).and_then(|text| {
            let (pane, number) = text.split_once(':')?;
            Some(Position { pane: Pane::parse(pane)?, number: parse_number(number)? })
        });
        for (pane, field) in POSITION_FIELDS {
            let number = take(field).and_then(|text| parse_number(&text));
            position = position.or(number.map(|number| Position { pane, number }));
        }
        Self {
            example: take("example"),
            arch: take("arch"),
            kernel: take("kernel"),
            image: take("image").and_then(|image| parse_number(&image)),
            file: take("file"),
            position,
            settings: Rc::new(fields),
        }
    }

    pub fn to_fragment(&self) -> String {
        let (position_field, position) = self.position.map(position_field).unzip();
        let fields = [
            ("example", self.example.clone()),
            ("arch", self.arch.clone()),
            ("kernel", self.kernel.clone()),
            ("image", self.image.map(|image| image.to_string())),
            ("file", self.file.clone()),
            (position_field.unwrap_or_default(), position),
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

fn position_field(Position { pane, number }: Position) -> (&'static str, String) {
    match POSITION_FIELDS.into_iter().find(|&(other, _)| other == pane) {
        Some((Pane::SASS, field)) => (field, format!("{number:#x}")),
        Some((_, field)) => (field, number.to_string()),
        None => (OTHER_POSITION, format!("{}:{number}", pane.name())),
    }
}

/// Reads a decimal number, or a hexadecimal one after `0x`.
fn parse_number(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
