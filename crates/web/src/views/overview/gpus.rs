//! Which GPUs the file runs on.

use cubinscope_api::words::{count, counted};
use cubinscope_api::{Compatibility, GpuClass, Verdict};
use cubinscope_protocol::{GpuVerdict, JudgeGpus, Obstacle, setting};
use yew::prelude::*;

use crate::controls::{Field, finding_entry, gpu_choices, prose};
use crate::state::{Action, Move, Page, Scope, use_page, use_query};

/// These get a cell only on request, or when they have machine code: systems on a chip, and the long gone.
const RARE: [&str; 10] =
    ["sm_32", "sm_50", "sm_52", "sm_53", "sm_60", "sm_62", "sm_72", "sm_88", "sm_101", "sm_110"];

#[derive(PartialEq, Properties)]
pub struct GpuGridProps {
    pub scope: Scope,
}

#[component]
pub fn GpuGrid(GpuGridProps { scope }: &GpuGridProps) -> Html {
    let page = use_page();
    let shows_all = page.setting::<u8>(setting::ALL_GPUS) == Some(1);
    let toggle_all = Move::Set(setting::ALL_GPUS.into(), (!shows_all).then(|| "1".to_owned()));
    let (gpu, driver) =
        (page.setting::<String>(setting::GPU), page.setting::<String>(setting::DRIVER));
    let query = JudgeGpus { arch: scope.arch, gpu: gpu.clone(), driver: driver.clone() };
    let Some(answered) = use_query(scope.is_complete.then_some(query)) else { return html! {} };
    let verdicts = &answered.answer;
    if verdicts
        .grid
        .iter()
        .all(|GpuVerdict { compatibility: it, .. }| it.verdict.is_none() && it.unjudged == 0)
    {
        return html! {};
    }
    let is_all_judged = verdicts.grid.iter().all(|gpu| gpu.compatibility.unjudged == 0);
    let chosen = verdicts.chosen.as_ref().ok().and_then(Option::as_ref);
    let is_chosen = |class: &GpuClass| chosen.is_some_and(|chosen| chosen.gpu == class.arch);
    let cells = verdicts.grid.iter().filter(|GpuVerdict { class, compatibility: verdict }| {
        shows_all
            || is_chosen(class)
            || verdict.native > 0 && !class.products.is_empty()
            || !RARE.contains(&class.arch.to_string().as_str())
    });
    let set = |name: &'static str| {
        page.act.reform(move |value| Action::Go(Move::Set(name.into(), value)))
    };
    let choices = gpu_choices(verdicts.grid.iter().map(|gpu| &gpu.class));
    html! {
        <section class="gpus">
            <header>
                <h2>{"Will it run?"}</h2>
                <Field label="GPU" value={gpu} placeholder={Some("RTX 5090".to_owned())} {choices} onchange={set(setting::GPU)} />
                <Field label="Driver" value={driver} placeholder={Some("12.4 or 550.54".to_owned())} onchange={set(setting::DRIVER)} />
                <button class="chip" aria-pressed={shows_all.to_string()} onclick={page.go_on_event(toggle_all)}>
                    {"All GPUs"}
                </button>
            </header>
            <div class="gpu-grid" role="group" aria-label="GPUs">
                for GpuVerdict { class, compatibility } in cells { {cell(class, compatibility, is_chosen(class), &page)} }
            </div>
            if let Err(message) = &verdicts.chosen {
                <p class="tone-error" role="alert">{prose(message)}</p>
            }
            if let Some(chosen) = chosen {
                <p role="status"><b>{&chosen.message}</b></p>
            }
            if answered.query.driver.is_some() && verdicts.chosen.is_ok() && verdicts.obstacles.is_empty() && is_all_judged {
                <p>{"This driver is new enough."}</p>
            }
            <ul class="findings">
                for obstacle in &verdicts.obstacles { {finding_entry(&obstacle.finding, kernels(obstacle))} }
            </ul>
        </section>
    }
}

fn cell(class: &GpuClass, verdict: &Compatibility, is_chosen: bool, page: &Page) -> Html {
    let (kind, word) = match verdict.verdict {
        Some(Verdict::Native) => ("native", "native".to_owned()),
        Some(Verdict::Jit) => match &verdict.oldest_driver {
            Some(driver) => ("jit", format!("JIT ≥ {driver}")),
            None => ("jit", "JIT".to_owned()),
        },
        None => ("unjudged", "not judged".to_owned()),
        _ if verdict.native + verdict.jit == 0 => ("fails", "fails".to_owned()),
        _ => ("partly", format!("{} fail", count(verdict.fails as u64))),
    };
    let product = class.products.first().cloned().unwrap_or(class.arch.into());
    let short = ["GeForce ", "Tesla ", "Jetson ", "DGX "]
        .iter()
        .fold(&*product, |name, brand| name.trim_start_matches(brand));
    let choose = Move::Set(setting::GPU.into(), (!is_chosen).then(|| product.clone()));
    let title = format!("{}\n{}: {}", verdict.message, class.generation, class.products.join(", "));
    html! {
        <button class={kind} aria-pressed={is_chosen.to_string()} {title} onclick={page.go_on_event(choose)}>
            <b>{short}</b>{" "}<span class="muted">{class.arch.to_string()}</span>{" "}<span class="word">{word}</span>
        </button>
    }
}

fn kernels(obstacle: &Obstacle) -> Html {
    let member =
        obstacle.finding.member.as_ref().map(|member| html! { <>{" in "}<code>{member}</code></> });
    let unlisted = obstacle.kernel_count as usize - obstacle.kernels.len();
    let gpu = obstacle.finding.arch.map_or("NAME".to_owned(), |arch| arch.to_string());
    html! {
        if obstacle.kernel_count > 0 {
            <details open={obstacle.kernel_count <= 3}>
                <summary>{counted(obstacle.kernel_count, "failing kernel")}{member}</summary>
                <ul class="names">
                    for name in &obstacle.kernels { <li title={name.clone()}><code>{name}</code></li> }
                    if unlisted > 0 {
                        <li class="muted">{prose(&format!("and {} more; `cubinscope check FILE --gpu {gpu} --all` lists them", count(unlisted as u64)))}</li>
                    }
                </ul>
            </details>
        } else if member.is_some() {
            <p class="muted">{"Found"}{member}</p>
        }
    }
}
