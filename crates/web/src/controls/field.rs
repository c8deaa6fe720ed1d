//! A labelled input whose empty value means "the default".

use cubinscope_api::GpuClass;
use web_sys::HtmlInputElement;
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct FieldProps {
    pub label: AttrValue,
    pub value: Option<String>,
    /// What holds while it is empty.
    #[prop_or_default]
    pub placeholder: Option<String>,
    #[prop_or_default]
    pub is_number: bool,
    /// Suggestions, each with a remark.
    #[prop_or_default]
    pub choices: Vec<(String, String)>,
    pub onchange: Callback<Option<String>>,
}

/// A number takes effect as it is typed, and a name once it is complete.
#[component]
pub fn Field(props: &FieldProps) -> Html {
    let input = use_node_ref();
    // Text that is being typed must survive a redraw, so the value is set only when it changes.
    use_effect_with((input.clone(), props.value.clone()), |(input, value)| {
        let value = value.as_deref().unwrap_or_default();
        if let Some(input) = input.cast::<HtmlInputElement>()
            && input.value().trim() != value
        {
            input.set_value(value);
        }
    });
    let report = {
        let (input, onchange) = (input.clone(), props.onchange.clone());
        Callback::from(move |()| {
            if let Some(input) = input.cast::<HtmlInputElement>() {
                onchange
                    .emit(Some(input.value().trim().to_owned()).filter(|text| !text.is_empty()));
            }
        })
    };
    let list =
        (!props.choices.is_empty()).then(|| format!("choices-{}", props.label.replace(' ', "-")));
    html! {
        <label class="field">
            <span>{props.label.clone()}</span>
            <input
                ref={input}
                type="text"
                class={props.is_number.then_some("figure")}
                autocomplete="off"
                spellcheck="false"
                list={list.clone()}
                placeholder={props.placeholder.clone()}
                oninput={props.is_number.then(|| report.reform(drop))}
                onchange={(!props.is_number).then(|| report.reform(drop))}
            />
            if let Some(id) = list {
                <datalist {id}>
                    for (value, remark) in &props.choices { <option value={value.clone()}>{remark}</option> }
                </datalist>
            }
        </label>
    }
}

/// Every product and compute capability, the newest first.
pub fn gpu_choices<'a>(
    classes: impl IntoIterator<Item = &'a GpuClass, IntoIter: DoubleEndedIterator>,
) -> Vec<(String, String)> {
    let of_class = |class: &'a GpuClass| {
        let remark = format!("{}, {}", class.arch, class.generation);
        class
            .products
            .iter()
            .cloned()
            .chain([class.arch.into()])
            .map(move |name| (name, remark.clone()))
    };
    classes.into_iter().rev().flat_map(of_class).collect()
}
