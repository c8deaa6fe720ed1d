//! A kernel that is run without a GPU: how far the run is, what it counted, and the lanes of an access.

use serde::{Deserialize, Serialize};

use super::{FunctionId, HeatChoice, Position, Settings, Tone, setting};

/// Takes the run of the launch in the settings a little further, and says how it stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Predict {
    pub function: FunctionId,
    pub file: Option<u32>,
    /// The worst access in this selection is drawn, or else the kernel's worst.
    pub position: Option<Position>,
    /// Ends the run with what it has counted. Asking without this starts such a run again.
    pub stops: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredictionState {
    /// The arguments that are given, or that a run has waited for.
    pub arguments: Vec<u32>,
    pub stage: PredictionStage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PredictionStage {
    /// Why this kernel or launch cannot be run.
    Refused(String),
    Running {
        percent: u8,
        slices: u32,
    },
    Ended(PredictionReport),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredictionReport {
    pub grid: String,
    pub block: String,
    pub verdict: String,
    pub is_cancelled: bool,
    /// What the gutter can show.
    pub heats: Vec<HeatChoice>,
    /// The most wasteful first.
    pub accesses: Vec<AccessRow>,
    pub unlisted: u32,
    pub assumptions: Vec<String>,
    /// Of one instruction. A copy has one for each space.
    pub pictures: Vec<AccessPicture>,
}

/// The accesses of one kind on one line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessRow {
    /// The worst of them.
    pub offset: u32,
    pub place: String,
    pub mnemonic: String,
    /// Such as `1,024 wavefronts`.
    pub cost: String,
    /// To the ideal, such as `32×`.
    pub ratio: String,
    pub tone: Tone,
    pub is_drawn: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessPicture {
    /// Which execution of which instruction it is, or why there is none to draw.
    pub caption: String,
    /// As it is, and then under each layout that is proposed.
    pub plots: Vec<LanePlot>,
    pub remedy: Option<String>,
}

/// The lanes of a warp from top to bottom, against banks or sectors from left to right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LanePlot {
    pub title: String,
    pub tone: Tone,
    /// What the columns are.
    pub axis: String,
    pub columns: u32,
    pub column_bytes: u32,
    /// The columns that do not follow the one before them in memory.
    pub gaps: Vec<u32>,
    /// How many neighbouring lanes are served together.
    pub group: u32,
    pub marks: Vec<LaneMark>,
}

/// The bytes that one lane touches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaneMark {
    pub lane: u32,
    /// From the left edge of the plot.
    pub start: u32,
    pub bytes: u32,
    pub is_wasteful: bool,
    pub meaning: String,
}

const ARGUMENT_SEPARATOR: &str = ";";

/// Each `INDEX=VALUE` of [`setting::ARGUMENTS`].
pub fn given_arguments(settings: &Settings) -> impl Iterator<Item = &str> {
    let all = settings.get(setting::ARGUMENTS).map_or("", String::as_str);
    all.split(ARGUMENT_SEPARATOR).filter(|argument| !argument.is_empty())
}

pub fn given_argument(settings: &Settings, index: u32) -> Option<&str> {
    given_arguments(settings).find_map(|argument| argument.strip_prefix(&format!("{index}=")))
}

/// The value of [`setting::ARGUMENTS`] with one argument changed.
pub fn with_argument(settings: &Settings, index: u32, value: Option<&str>) -> Option<String> {
    let start = format!("{index}=");
    let new = value.map(|value| start.clone() + &value.replace(ARGUMENT_SEPARATOR, ","));
    let others = given_arguments(settings).filter(|argument| !argument.starts_with(&start));
    let all: Vec<_> = others.chain(new.as_deref()).collect();
    (!all.is_empty()).then(|| all.join(ARGUMENT_SEPARATOR))
}
