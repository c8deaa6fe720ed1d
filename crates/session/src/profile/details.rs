//! One launch: its summary, its hottest lines and its metrics.

use std::cmp::Reverse;
use std::rc::Rc;

use cubinscope_api::words::file_name;
use cubinscope_protocol::{
    Advice, Answers, BarPart, DescribeLaunch, FunctionId, Gauge, HeatChoice, HotSpot,
    LaunchDetails, ListMetrics, MetricRow, Metrics, Pane, Position, Refusal, StallCause,
    StallShare,
};

use super::{GROUPS, scaled, stall_bar};
use crate::{Session, View};
use cubinscope_core::profile::{Attribution, Counter, Heat, Line, Measurement, words};

const MOST_HOT_SPOTS: usize = 30;

/// A measurement, and the function of it that is on screen.
struct ProfiledFunction {
    measurement: Rc<Measurement>,
    view: Option<Rc<View>>,
    /// Its position in the measurement.
    function: Option<usize>,
}

impl Session {
    fn profiled(&self, function: Option<FunctionId>) -> Result<Option<ProfiledFunction>, Refusal> {
        if let Some(function) = function {
            let view = self.view(function)?;
            return Ok(self.overlay(&view).map(|overlay| ProfiledFunction {
                measurement: overlay.measurement.clone(),
                view: Some(view),
                function: Some(overlay.function),
            }));
        }
        let Some(launch) = self.chosen_launch().or(self.workspace.launches().first()) else {
            return Ok(None);
        };
        let measurement = self.measurement(launch)?;
        Ok(measurement.kernel().is_none().then_some(ProfiledFunction {
            measurement,
            view: None,
            function: None,
        }))
    }

    fn hottest(&self, profiled: &ProfiledFunction, heat: Heat) -> Vec<HotSpot> {
        let measurement = &profiled.measurement;
        let (lines, _) = measurement.hottest(heat, self.attribution());
        let most = lines.first().map_or(0, |line| heat.of(&line.counts));
        let spot = |line: &Line| {
            let part = heat.of(&line.counts);
            let mut bar = stall_bar(&line.counts, most);
            if heat != Heat::Samples || bar.is_empty() {
                bar = vec![BarPart { class: "heat".into(), length: scaled(part, most, 1000) }];
            }
            HotSpot {
                share: words::share(part, heat.of(&measurement.total)),
                bar,
                main_stall: words::main_stall(&line.counts).unwrap_or_default(),
                ..self.locate_spot(profiled, line)
            }
        };
        lines.iter().take(MOST_HOT_SPOTS).map(spot).collect()
    }

    fn locate_spot(&self, profiled: &ProfiledFunction, line: &Line) -> HotSpot {
        let (label, code, file, position);
        if let Some(location) = &line.location {
            let is_here =
                profiled.view.as_ref().is_some_and(|view| view.files.contains(&location.file));
            label = format!("{}:{}", file_name(&location.file), location.line);
            code =
                self.source_line(&location.file, location.line).map(|text| text.trim().to_owned());
            file = is_here.then(|| location.file.clone());
            position = is_here.then_some(Position { pane: Pane::SOURCE, number: location.line });
        } else {
            let instruction = |&(function, index): &(usize, usize)| {
                (function, &profiled.measurement.functions[function].instructions[index])
            };
            let all = line.instructions.iter().map(instruction);
            let busiest = all.min_by_key(|(_, found)| Reverse(found.counts.get(Counter::Samples)));
            let only = busiest.filter(|_| line.instructions.len() == 1);
            let is_here = |function| profiled.function == Some(function);
            label = only.map_or("no line".into(), |(_, found)| format!("{:04x}", found.offset));
            code = only.and_then(|(at, found)| profiled.measurement.functions[at].text_of(found));
            file = None;
            position = (busiest.filter(|&(function, _)| is_here(function)))
                .map(|(_, found)| Position { pane: Pane::SASS, number: found.offset });
        }
        HotSpot {
            label,
            code: code.unwrap_or_default(),
            file,
            position,
            share: String::new(),
            bar: Vec::new(),
            main_stall: String::new(),
        }
    }
}

impl Answers<DescribeLaunch> for Session {
    fn answer(
        &self,
        DescribeLaunch { function }: DescribeLaunch,
    ) -> Result<Option<LaunchDetails>, Refusal> {
        let Some(profiled) = self.profiled(function)? else { return Ok(None) };
        let measurement = &profiled.measurement;
        let (launch, heat) = (measurement.launch(), self.heat_of(measurement));
        let alike = self.launches_alike(launch);
        let position = alike.partition_point(|other| other.index < launch.index);
        let title = match (measurement.launches.len(), alike.len()) {
            (1, 1) => format!("Launch {}", launch.index),
            (1, all) => format!("Launch {} ({} of {all})", launch.index, position + 1),
            (summed, _) => format!("{summed} launches"),
        };
        let neighbour = |position: Option<usize>| {
            Some(alike.get(position?)?.index as u32).filter(|_| !self.is_summing())
        };
        let facts = measurement.summary().into_iter().map(|fact| Gauge {
            label: fact.label.to_owned(),
            text: fact.text,
            percent: fact.percent.map(|percent| percent.round().min(100.0) as u8),
        });
        let notes = measurement.notes().into_iter();
        let heats: Vec<_> =
            Heat::ALL.into_iter().filter(|it| it.is_in(measurement.measured)).collect();
        let causes = measurement.causes().into_iter().map(|cause| {
            let is_here = profiled.function == Some(cause.function);
            StallCause {
                message: measurement.explain(&cause),
                offset: is_here.then(|| cause.awaited[0]),
            }
        });
        let has_inlining = measurement.functions.iter().any(|function| {
            function.instructions.iter().any(|it| {
                function.line_of(it.offset, Attribution::OwnLine)
                    != function.line_of(it.offset, Attribution::CallSite)
            })
        });
        Ok(Some(LaunchDetails {
            name: launch.demangled(),
            title,
            previous: neighbour(position.checked_sub(1)),
            next: neighbour(Some(position + 1)),
            is_repeated: alike.len() > 1,
            facts: facts.collect(),
            notes: notes
                .map(|note| Advice {
                    message: note.message,
                    command: note.command.map(str::to_owned),
                })
                .collect(),
            heats: heats
                .into_iter()
                .map(|other| HeatChoice {
                    name: other.name().into(),
                    label: other.label().into(),
                    is_chosen: Some(other) == heat,
                })
                .collect(),
            has_inlining,
            hottest: heat.map(|heat| self.hottest(&profiled, heat)).unwrap_or_default(),
            causes: causes.collect(),
            stalls: stall_shares(measurement),
        }))
    }
}

fn stall_shares(measurement: &Measurement) -> Vec<StallShare> {
    let stalls = measurement.total.stalls();
    let all = stalls.iter().map(|&(_, samples)| samples).fold(0, u64::saturating_add);
    let shares = stalls.into_iter().map(|(stall, samples)| StallShare {
        name: words::stall(stall),
        share: words::share(samples, all),
        class: GROUPS
            .iter()
            .filter(|group| group.0 == stall.group())
            .map(|group| group.1)
            .collect(),
        advice: measurement.advice(stall).to_owned(),
    });
    shares.collect()
}

impl Answers<ListMetrics> for Session {
    fn answer(
        &self,
        ListMetrics { function, search, most }: ListMetrics,
    ) -> Result<Metrics, Refusal> {
        let Some(ProfiledFunction { measurement, .. }) = self.profiled(function)? else {
            return Ok(Metrics::default());
        };
        let found = measurement.search(&search);
        let rows = found.iter().take(most as usize).map(|metric| MetricRow {
            name: metric.name.clone(),
            label: metric.label().unwrap_or_default().to_owned(),
            value: words::value(&metric.value),
            unit: metric.unit().unwrap_or_default(),
        });
        // A letter or two is a part of nearly every name.
        let nvprof = measurement.equivalents(&search).into_iter().filter(|_| search.len() > 2);
        let nvprof = nvprof.map(|it| Advice {
            message: format!("nvprof's `{}` {}", it.nvprof, it.message()),
            command: it.command,
        });
        Ok(Metrics { nvprof: nvprof.collect(), total: found.len() as u32, rows: rows.collect() })
    }
}
