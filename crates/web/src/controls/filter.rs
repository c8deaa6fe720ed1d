//! The box that filters a list by name. Its text is part of the link.

use cubinscope_protocol::setting;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::state::{Action, Move, use_page};

#[derive(PartialEq, Properties)]
pub struct FilterBoxProps {
    pub label: &'static str,
    /// The field of the link.
    #[prop_or(setting::FILTER)]
    pub name: &'static str,
    /// In place of the label.
    #[prop_or_default]
    pub placeholder: Option<&'static str>,
    /// Shown on hover.
    #[prop_or_default]
    pub hint: Option<&'static str>,
    /// The id of the list that its keys steer, and of the option that they are on.
    #[prop_or_default]
    pub list: Option<&'static str>,
    #[prop_or_default]
    pub active: Option<String>,
    #[prop_or_default]
    pub onkeydown: Callback<KeyboardEvent>,
}

#[component]
pub fn FilterBox(props: &FilterBoxProps) -> Html {
    let &FilterBoxProps { label, name, placeholder, hint, list, .. } = props;
    let (page, input) = (use_page(), use_node_ref());
    // The link can lag behind the typing, so it must not overwrite what it has yet to hear of.
    let typed = use_mut_ref(Vec::<String>::new);
    use_effect_with(page.setting::<String>(name).unwrap_or_default(), {
        let (input, typed) = (input.clone(), typed.clone());
        move |text| {
            let mut typed = typed.borrow_mut();
            if let Some(heard) = typed.iter().rposition(|other| other == text) {
                typed.drain(..=heard);
            } else if let Some(input) = input.cast::<HtmlInputElement>() {
                input.set_value(text);
            }
        }
    });
    let oninput = page.act.reform(move |event: InputEvent| {
        let text = event.target_unchecked_into::<HtmlInputElement>().value();
        typed.borrow_mut().push(text.clone());
        Action::Go(Move::Set(name.to_owned(), Some(text).filter(|text| !text.is_empty())))
    });
    html! {
        <input
            ref={input}
            class="filter"
            type="search"
            role="searchbox"
            aria-label={label}
            aria-controls={list}
            aria-activedescendant={props.active.clone()}
            placeholder={placeholder.unwrap_or(label)}
            title={hint}
            spellcheck="false"
            autocomplete="off"
            {oninput}
            onkeydown={&props.onkeydown}
        />
    }
}
