//! Which GPUs the open files run on.

use std::collections::HashMap;

use cubinscope_api::{Compatibility, Finding, Gencode};
use cubinscope_protocol::{Answers, GpuVerdict, GpuVerdicts, JudgeGpus, Obstacle, Refusal};

use crate::Session;
use cubinscope_core::{Fatbins, Gpu, Version, gpu_classes, short_name};

const KERNELS_NAMED: usize = 30;
const OBSTACLES_LISTED: usize = 30;

pub(crate) struct Judged {
    fatbins: Fatbins,
    grid: Vec<Compatibility>,
}

impl Answers<JudgeGpus> for Session {
    fn answer(&self, query: JudgeGpus) -> Result<GpuVerdicts, Refusal> {
        let judged = self.gpus.get_or_init(|| {
            let mut known = self.kernels_by_image(query.arch);
            let fatbins = self.workspace.fatbins_knowing(|_| true, |image| known.remove(&image));
            Judged { grid: fatbins.grid(), fatbins }
        });
        let classes = gpu_classes().into_iter();
        let grid = classes.filter_map(|class| {
            let verdict = judged.grid.iter().find(|verdict| verdict.gpu == class.arch)?;
            Some(GpuVerdict { class, compatibility: verdict.clone() })
        });
        let (chosen, obstacles) = match self.judge_chosen(&judged.fatbins, &query) {
            Ok((chosen, findings)) => (Ok(chosen), group(findings)),
            Err(Refusal(message)) => (Err(message), Vec::new()),
        };
        Ok(GpuVerdicts { grid: grid.collect(), chosen, obstacles })
    }
}

impl Session {
    fn kernels_by_image(&self, arch: Gencode) -> HashMap<usize, Vec<String>> {
        let catalog = self.catalog.borrow();
        let mut kernels = HashMap::<_, Vec<_>>::new();
        let entries = catalog.target(arch).into_iter().flat_map(|target| &target.entries);
        for entry in entries.filter(|entry| entry.is_kernel) {
            kernels.entry(entry.id.image as usize).or_default().push(entry.name.mangled.clone());
        }
        kernels
    }

    fn judge_chosen(
        &self,
        fatbins: &Fatbins,
        query: &JudgeGpus,
    ) -> Result<(Option<Compatibility>, Vec<Finding>), Refusal> {
        let gpu = query.gpu.as_deref().map(str::parse::<Gpu>).transpose()?;
        let driver = query.driver.as_deref().map(Version::of_driver).transpose()?;
        let mut findings = gpu.map_or_else(Vec::new, |gpu| fatbins.findings(gpu));
        if let Some(driver) = driver {
            findings.extend(fatbins.driver_findings(&self.workspace, gpu, driver));
        }
        findings.sort_by_key(Finding::rank);
        Ok((gpu.map(|gpu| fatbins.verdict(gpu)), findings))
    }
}

/// Joins the kernels of one library that fail for the same reason.
fn group(findings: Vec<Finding>) -> Vec<Obstacle> {
    let mut obstacles: Vec<Obstacle> = Vec::new();
    for finding in findings {
        let is_same = |known: &Obstacle| {
            (&known.finding.member, &known.finding.message) == (&finding.member, &finding.message)
        };
        let position = obstacles.iter().position(is_same).unwrap_or(obstacles.len());
        if position == obstacles.len() && position < OBSTACLES_LISTED {
            obstacles.push(Obstacle {
                finding: finding.clone(),
                kernels: Vec::new(),
                kernel_count: 0,
            });
        }
        if let Some(obstacle) = obstacles.get_mut(position).filter(|_| !finding.function.is_empty())
        {
            obstacle.kernel_count += 1;
            if obstacle.kernels.len() < KERNELS_NAMED {
                obstacle.kernels.push(short_name(&finding.function));
            }
        }
    }
    obstacles
}
