//! Which GPUs the open files run on.

use std::collections::HashMap;

use cubinscope_api::{Compatibility, Finding, Gencode};
use cubinscope_core::{Driver, Fatbins, Gpu, gpu_classes, short_name};
use cubinscope_protocol::{Answers, GpuVerdict, GpuVerdicts, JudgeGpus, Obstacle, Refusal};

use crate::Session;

const KERNELS_NAMED: usize = 30;
const OBSTACLES_LISTED: usize = 30;

pub(crate) struct Judged(Fatbins);

impl Answers<JudgeGpus> for Session {
    fn answer(&self, query: JudgeGpus) -> Result<GpuVerdicts, Refusal> {
        let Judged(fatbins) = self.gpus.get_or_init(|| {
            let mut known = self.kernels_by_image(query.arch);
            Judged(self.workspace.fatbins_knowing(|_| true, |image| known.remove(&image)))
        });
        let driver = query.driver.as_deref().and_then(|text| text.parse().ok());
        let verdicts = fatbins.grid(&self.workspace, driver);
        let classes = gpu_classes().into_iter();
        let grid = classes.filter_map(|class| {
            let verdict = verdicts.iter().find(|verdict| verdict.gpu == class.arch)?;
            Some(GpuVerdict { class, compatibility: verdict.clone() })
        });
        let (chosen, obstacles) = match self.judge_chosen(fatbins, &query) {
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
        let driver = query.driver.as_deref().map(str::parse::<Driver>).transpose()?;
        let mut judgement = fatbins.judge(&self.workspace, gpu, driver);
        judgement.findings.sort_by_key(Finding::rank);
        Ok((judgement.compatibility, judgement.findings))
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
