//! Occupancy for the drawer and the strip of facts.

use cubinscope_api::words::percent;
use cubinscope_api::{BlockSizeFrom, LaunchSettings};
use cubinscope_protocol::{
    Answers, Calculate, CalculatedOccupancy, Calculation, Fact, Refusal, StripFact, Tab, Tone,
    setting,
};

use crate::{Session, View};
use cubinscope_core::{Error, Launch, LaunchOptions, gpu_classes};

impl Answers<Calculate> for Session {
    fn answer(&self, query: Calculate) -> Result<Calculation, Refusal> {
        let Some(function) = query.function else { return Ok(calculate(&query.settings)) };
        let view = self.view(function)?;
        let options = match self.launch_options(&query.settings) {
            Ok(options) => options,
            Err(error) => return Ok(calculation(Err(error))),
        };
        let (launch, caution) = self.launch(&view, &options);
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
    /// On a named GPU it is the launch of the cubin which that GPU loads, and a note may say so.
    fn launch(
        &self,
        view: &View,
        options: &LaunchOptions,
    ) -> (Result<Launch, Error>, Option<String>) {
        let Some(gpu) = options.gpu else {
            return (self.workspace.launch(&view.function, options), None);
        };
        let (loaded, note) = self.workspace.function_on(&view.function, gpu);
        (self.workspace.launch(&loaded, options), note)
    }

    pub(crate) fn launch_settings(&self) -> LaunchSettings {
        LaunchSettings::from_link(|name| self.setting(name))
    }

    pub(crate) fn launch_options(&self, settings: &LaunchSettings) -> Result<LaunchOptions, Error> {
        Ok(LaunchOptions { profiled: self.setting(setting::LAUNCH), ..settings.try_into()? })
    }
}

pub(crate) fn fact(session: &Session, view: &View) -> Vec<StripFact> {
    let Ok(options) = session.launch_options(&session.launch_settings()) else { return Vec::new() };
    let launch = session.launch(view, &options).0.ok();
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
