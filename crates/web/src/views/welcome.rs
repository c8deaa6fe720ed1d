//! The empty screen.

use yew::prelude::*;

use crate::controls::prose;
use crate::platform::{self, Choice};
use crate::state::{Action, EXAMPLES, open_dialog};
use crate::views::occupancy::Calculator;

#[derive(PartialEq, Properties)]
pub struct WelcomeProps {
    pub act: Callback<Action>,
}

#[component]
pub fn Welcome(WelcomeProps { act }: &WelcomeProps) -> Html {
    let was_opened = use_state_eq(|| false);
    html! {
        <div class="welcome">
            <h1>{"See what the compiler made of your CUDA code."}</h1>
            <p class="lead">{"Source, PTX and SASS side by side, from one file. No GPU, no toolkit."}</p>
            <div class="drop-zone">
                <p class="invitation">{"Drop a CUDA binary here, with its sources if you have them"}</p>
                <p class="muted">
                    {prose("A cubin, program, library, wheel, JIT cache or Nsight Compute report. Build with `-lineinfo` to see source lines.")}
                </p>
                <p class="actions">
                    <button class="button primary" onclick={open_dialog(act, Choice::Files)}>{"Choose files"}</button>
                    <button class="button" onclick={open_dialog(act, Choice::Folder)}>{"Choose a folder"}</button>
                </p>
            </div>
            <p class="privacy">
                <strong>{"Nothing leaves this machine. "}</strong>
                {"Your files are read in this tab. Its security policy forbids connections: it can \
                  only load its own scripts, styles and images."}
            </p>
            <h2>{"No binary at hand? Start from a question."}</h2>
            <ul class="examples">
                for example in EXAMPLES {
                    <li>
                        <a href={example.link().to_fragment()}>
                            {example.question}
                            <code>{example.teaser}</code>
                        </a>
                    </li>
                }
            </ul>
            <details class="calculator" ontoggle={let opened = was_opened.setter(); move |_| opened.set(true)}>
                <summary>{"Occupancy calculator, without a file"}</summary>
                if *was_opened { <Calculator /> }
            </details>
            <p class="small-print">{"Open source under MIT or Apache-2.0. Not affiliated with NVIDIA."}</p>
            if platform::script_address().is_some() {
                <p class="privacy">
                    <a href="README.html#manual">{"Manual"}</a>{" · "}
                    <a href="docs/widget.html">{"A widget for your docs"}</a>{" · "}
                    <a href="cubinscope.html" download="">{"This page as one file, for offline use"}</a>
                </p>
            }
        </div>
    }
}
