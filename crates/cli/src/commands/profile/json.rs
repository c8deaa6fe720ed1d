//! A profile as JSON, printed launch by launch.

use anyhow::Result;
use cubinscope_core::profile::Launch;

use super::Job;
use crate::output::Output;

pub fn print(job: &Job, groups: &[Vec<&Launch>], output: &Output) -> Result<()> {
    let mut before = "{\"launches\":[";
    job.each(groups, |measurement| {
        let mut text = output.text();
        text.raw(std::mem::replace(&mut before, ","));
        output.print(text.json(&measurement.answer(job.attribution, &job.searches)))
    })?;
    output.write(b"]}\n")
}
