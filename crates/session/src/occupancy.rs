//! Occupancy for the drawer and the strip of facts.

use cubinscope_api::words::percent;
use cubinscope_api::{BlockSizeFrom, parse_bytes};
use cubinscope_protocol::{
    Answers, Calculate, CalculatedOccupancy, Calculation, Fact, LaunchForm, Refusal, StripFact,
    Tab, Tone, setting,
};

use crate::{Session, View};
use cubinscope_core::{Error, Launch, LaunchOptions, gpu_classes};

impl Answers<Calculate> for Session {
    fn answer(&self, query: Calculate) -> Result<Calculation, Refusal> {
        let Some(function) = query.function else { return Ok(calculate(&query.form)) };
        let view = self.view(function)?;
        let options = match self.launch_options(&query.form) {
            Ok(options) => options,
            Err(error) => return Ok(calculation(Err(error))),
        };
        let (launch, caution) = self.launch(&view, &options);
        Ok(Calculation { caution, ..calculation(launch.map_err(Refusal::from)) })
    }
}

/// The occupancy of a launch that a form describes in full.
pub fn calculate(form: &LaunchForm) -> Calculation {
    calculation(read(form).and_then(|options| Ok(Launch::new(&options)?)))
}

fn calculation(launch: Result<Launch, Refusal>) -> Calculation {
    let result = launch
        .map(|launch| CalculatedOccupancy { now: launch.explained(), curves: launch.curves() });
    Calculation { result: result.map_err(|refusal| refusal.0), caution: None, gpus: gpu_classes() }
}

fn read(form: &LaunchForm) -> Result<LaunchOptions, Refusal> {
    fn field<T>(
        label: &str,
        text: &Option<String>,
        parse: fn(&str) -> Result<T, &'static str>,
    ) -> Result<Option<T>, Refusal> {
        let Some(text) = text else { return Ok(None) };
        parse(text)
            .map(Some)
            .map_err(|advice| Refusal(format!("{label} cannot be `{text}`: {advice}.")))
    }
    let number =
        |text: &str| text.trim().trim_end_matches('%').parse().or(Err("give a whole number"));
    Ok(LaunchOptions {
        gpu: form.gpu.as_deref().map(str::parse).transpose()?,
        block: field("The block", &form.block, str::parse)?,
        registers: field("The registers", &form.registers, number)?,
        shared: field("Static shared memory", &form.shared, parse_bytes)?,
        dynamic_shared: field("Dynamic shared memory", &form.dynamic_shared, parse_bytes)?,
        carveout: field("The carve-out", &form.carveout, number)?,
        profiled: None,
    })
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

    /// The launch that the user described, without the what-ifs about the kernel itself.
    pub(crate) fn launch_settings(&self) -> LaunchForm {
        LaunchForm { registers: None, shared: None, ..LaunchForm::of(&self.settings) }
    }

    pub(crate) fn launch_options(&self, form: &LaunchForm) -> Result<LaunchOptions, Refusal> {
        Ok(LaunchOptions { profiled: self.setting(setting::LAUNCH), ..read(form)? })
    }
}

pub(crate) fn fact(session: &Session, view: &View) -> Vec<StripFact> {
    let options = match session.launch_options(&session.launch_settings()) {
        Ok(options) => options,
        Err(Refusal(message)) => {
            let fact = Fact::new("Occupancy", "bad setting".to_owned(), &message.replace('`', ""));
            return vec![StripFact::linked(Fact { tone: Tone::Error, ..fact }, Tab::Occupancy)];
        }
    };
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
