//! The list of launches.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::scaled;
use crate::Session;
use cubinscope_core::names::Query;
use cubinscope_core::profile::{Launch, by_kernel, shared_sizes, total_duration_ns, words};
use cubinscope_protocol::{
    Answers, LaunchRow, LaunchTarget, ListLaunches, LocateLaunch, Refusal, Window,
};

/// All that the list depends on.
#[derive(PartialEq)]
pub(super) struct Order {
    filter: String,
    longest_first: bool,
    is_summing: bool,
}

impl Answers<ListLaunches> for Session {
    fn answer(&self, query: ListLaunches) -> Result<Window<LaunchRow>, Refusal> {
        let (all, filter) = (self.workspace.launches(), query.filter);
        let order = Order {
            filter: filter.clone(),
            longest_first: query.longest_first,
            is_summing: self.is_summing(),
        };
        let listed = self.profile.listed.get(order, || {
            let mut groups = by_kernel(all);
            let names = Query::new(&filter);
            groups.retain(|group| names.matches(&group[0].name));
            if !self.is_summing() {
                groups = groups.into_iter().flatten().map(|launch| vec![launch]).collect();
            }
            groups.sort_by_cached_key(|group| {
                let duration = total_duration_ns(group.iter().copied());
                (Reverse(duration.filter(|_| query.longest_first)), group[0].index)
            });
            groups.iter().map(|group| group.iter().map(|it| it.index).collect()).collect()
        });
        let mut totals = HashMap::new();
        Ok(Window::of(listed.len(), query.rows, |row| {
            let group: Vec<_> = listed[row].iter().map(|&index| &all[index]).collect();
            let file = group[0].file;
            describe(
                &group,
                *totals.entry(file).or_insert_with(|| self.workspace.total_duration_ns(file)),
            )
        }))
    }
}

fn describe(group: &[&Launch], total: Option<u64>) -> LaunchRow {
    let duration = total_duration_ns(group.iter().copied());

    LaunchRow {
        index: group[0].index as u32,
        name: group[0].short_name(),
        times: group[0].invocations.unwrap_or(group.len() as u64),
        duration: duration.map(words::duration).unwrap_or_default(),
        share: duration
            .zip(total)
            .map(|(part, whole)| words::share(part, whole))
            .unwrap_or_default(),
        grid: shared_sizes(group, |launch| launch.grid).unwrap_or_default(),
        block: shared_sizes(group, |launch| launch.block).unwrap_or_default(),
        percent: duration.zip(total).map_or(0, |(part, whole)| scaled(part, whole, 100) as u8),
    }
}

impl Answers<LocateLaunch> for Session {
    fn answer(
        &self,
        LocateLaunch { index }: LocateLaunch,
    ) -> Result<Option<LaunchTarget>, Refusal> {
        let Some(launch) = self.workspace.launches().get(index as usize) else { return Ok(None) };
        let measurement = self.measurement(launch)?;
        Ok(measurement.kernel().and_then(|kernel| {
            let image = kernel.module().image();
            let mangled = kernel.name().to_owned();
            Some(LaunchTarget { arch: image.gencode()?, mangled, image: image.index as u32 })
        }))
    }
}
