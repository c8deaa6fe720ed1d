//! The list of keys.

use web_sys::HtmlDialogElement;
use yew::prelude::*;

const ANYWHERE: &[(&[&str], &str)] = &[
    (&["/"], "Filter the kernels by name, by has:HMMA or by kernel+0x1a0; then ↑ ↓ and Enter"),
    (&["1", "2", "3"], "Go to the Source, PTX or SASS pane"),
    (&["h"], "Go to a profile's next hottest line"),
    (&["?"], "Show these keys"),
];

const IN_A_PANE: &[(&[&str], &str)] = &[
    (&["↑", "↓"], "Select the row above or below"),
    (&["PgUp", "PgDn", "Home", "End"], "Move further"),
    (&["n", "N"], "Scroll to the next or previous selected run"),
    (&["Enter"], "Follow the row's label"),
    (&["[", "]"], "After a click on a register, step through its writes and reads"),
    (&["f"], "Find text; then Enter and Shift+Enter"),
    (&["g"], "Go to a line or an offset"),
    (&["c", "Ctrl+C"], "Copy the selected rows, or all of them"),
    (&["Esc"], "Clear the selection"),
];

const IN_A_COMPARISON: &[(&[&str], &str)] = &[(&["n", "N"], "Go to the next or previous change")];

#[derive(PartialEq, Properties)]
pub struct HelpProps {
    /// A widget must not cover its host page.
    pub is_modal: bool,
    pub onclose: Callback<()>,
}

#[component]
pub fn Help(props: &HelpProps) -> Html {
    let dialog = use_node_ref();
    use_effect_with((dialog.clone(), props.is_modal), |(dialog, is_modal)| {
        let Some(dialog) = dialog.cast::<HtmlDialogElement>() else { return };
        if *is_modal {
            let _ = dialog.show_modal();
        } else {
            dialog.show();
        }
    });
    let close = {
        let dialog = dialog.clone();
        Callback::from(move |()| {
            if let Some(dialog) = dialog.cast::<HtmlDialogElement>() {
                dialog.close();
            }
        })
    };
    // Only a modal dialog closes on Escape by itself.
    let onkeydown = {
        let close = close.clone();
        move |event: KeyboardEvent| {
            if event.key() == "Escape" {
                event.prevent_default();
                close.emit(());
            }
        }
    };
    html! {
        <dialog class="help" aria-label="Keys" ref={dialog} {onkeydown} onclose={props.onclose.reform(drop)}>
            <button class="tool" aria-label="Close" onclick={close.reform(drop)}>{"×"}</button>
            {section("Anywhere", ANYWHERE)}
            {section("In a pane", IN_A_PANE)}
            {section("In a comparison", IN_A_COMPARISON)}
        </dialog>
    }
}

fn section(title: &str, entries: &[(&[&str], &str)]) -> Html {
    html! {
        <>
            <h2>{title}</h2>
            <dl>
                for (keys, meaning) in entries {
                    <dt>for key in *keys { <kbd>{*key}</kbd> }</dt>
                    <dd>{*meaning}</dd>
                }
            </dl>
        </>
    }
}
