//! Occupancy for the drawer and the strip of facts.

use cubinscope_api::words::percent;
use cubinscope_api::{BlockSizeFrom, LaunchSettings};
use cubinscope_protocol::{
    Answers, Calculate, CalculatedOccupancy, Calculation, Fact, Refusal, StripFact, Tab, Tone,
    setting,
};

use crate::{Session, View};
use cubinscope_core::{Error, Gpu, Launch, LaunchOptions, gpu_classes, runs_on};

impl Answers<Calculate> for Session {
    fn answer(&self, query: Calculate) -> Result<Calculation, Refusal> {
        let Some(function) = query.function else { return Ok(calculate(&query.settings)) };
        let view = self.view(function)?;
        let image = view.function.module().image();
        let gpu = query.settings.gpu.as_deref().and_then(|name| name.parse::<Gpu>().ok());
        let caution = gpu.filter(|&gpu| !runs_on(image, gpu)).map(|gpu| {
            format!("{gpu} cannot load this image. A build for it may use other registers.")
        });
        let options = self.launch_options(&query.settings);
        let launch = options.and_then(|options| self.workspace.launch(&view.function, &options));
        Ok(Calculation { caution, ..calculation(launch) })
    }
}

/// The occupancy of a launch that the settings describe in full.
pub fn calculate(settings: &LaunchSettings) -> Calculation {
    calculation(LaunchOptions::try_from(settings).and_then(|options| Launch::new(&options)))
}

fn calculation(launch: Result<Launch, Error>) -> Calculation {
    let result = launch
        .map(|launch| CalculatedOccupancy { now: launch.explained(), curves: launch.curves() });
    Calculation {
        result: result.map_err(|error| error.to_string()),
        caution: None,
        gpus: gpu_classes(),
    }
}

impl Session {
    pub(crate) fn launch_settings(&self) -> LaunchSettings {
        LaunchSettings::from_link(|name| self.setting(name))
    }

    pub(crate) fn launch_options(&self, settings: &LaunchSettings) -> Result<LaunchOptions, Error> {
        Ok(LaunchOptions { profiled: self.setting(setting::LAUNCH), ..settings.try_into()? })
    }
}

pub(crate) fn fact(session: &Session, view: &View) -> Vec<StripFact> {
    let Ok(options) = session.launch_options(&session.launch_settings()) else { return Vec::new() };
    let launch = session.workspace.launch(&view.function, &options).ok();
    let Some(now) = launch.filter(|_| view.function.is_kernel()).map(|launch| launch.explained())
    else {
        return Vec::new();
    };
    let share = percent(now.warps_per_sm.into(), now.max_warps_per_sm.into());
    let (mut value, tone) = match now.warps_per_sm {
        0 => ("cannot launch".to_owned(), Tone::Error),
        _ => (share, Tone::Plain),
    };
    let condition = if now.block_size_from == BlockSizeFrom::Assumed { "if" } else { "at" };
    value += &format!(" {condition} {} threads", now.block_size);
    if options.gpu.is_some() || now.gpu.sm != view.function.module().sm() {
        value += &format!(" on {}", now.gpu);
    }
    if now.warps_per_sm < now.max_warps_per_sm {
        value += &format!(", by {}", now.limited_by.words());
    }
    vec![StripFact::linked(
        Fact { tone, ..Fact::new("Occupancy", value, &now.message) },
        Tab::Occupancy,
    )]
}
