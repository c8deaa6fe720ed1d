//! Groups instances under their template, and gives the part of each that differs.

use std::borrow::Cow;
use std::cell::LazyCell;

use super::demangle;
use super::difference::{Clue, clues};
use super::hashing::HashMap;
use super::parts::{Parts, without_namespaces};
use super::shorten::{count_distinct, number_lookalikes, shorten_apart, truncate};

/// A function in a list.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub mangled: &'a str,
    /// Its [`short_name`](super::short_name), which callers have cached. A whole signature will do too.
    pub short: &'a str,
    /// What tells apart builds of one name: words such as `num_warps=4`, or nothing.
    pub configuration: &'a str,
}

/// The instances of one template, the overloads of one name, or a function that has neither.
pub struct Group {
    /// With its namespaces: `at::native::fill`.
    pub template: String,
    /// Without them, unless another group would have the same title.
    pub title: String,
    pub members: Vec<Member>,
}

pub struct Member {
    /// Its position among the instances that were given.
    pub index: usize,
    /// What follows the title: `<Half, 4>`, `<… Shape<64, 128>, Sm80>`, ` num_warps=8`, or nothing.
    /// Two members have the same only if they have the same name and configuration.
    pub difference: String,
}

/// Groups are in the order of their first instances. A group's differences have at most as many
/// characters as the first of the `widths` at which none is cut, or else as the last.
pub fn group(instances: &[Instance], widths: &[usize]) -> Vec<Group> {
    let mut groups = by_template(instances);
    for group in &mut groups {
        group.find_differences(instances, widths);
    }
    groups
}

/// Each instance's title and difference together, in at most `width` characters.
pub fn labels(instances: &[Instance], width: usize) -> Vec<String> {
    let mut labels = vec![String::new(); instances.len()];
    let mut groups = by_template(instances);
    for group in &mut groups {
        let beside_title = width.saturating_sub(group.title.chars().count());
        group.find_differences(instances, &[beside_title.max(width / 2)]);
    }
    let titles: Vec<_> = groups.iter().map(|group| group.title.as_str()).collect();
    let (wide, narrow) = (shorten_apart(&titles, width), shorten_apart(&titles, width - width / 2));
    for (position, group) in groups.iter().enumerate() {
        let lengths = group.members.iter().map(|member| member.difference.chars().count());
        let fits = wide[position].chars().count() + lengths.max().unwrap_or(0) <= width;
        let title = if fits { &wide[position] } else { &narrow[position] };
        for member in &group.members {
            labels[member.index] = format!("{title}{}", member.difference);
        }
    }
    labels
}

fn by_template(instances: &[Instance]) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut positions = HashMap::default();
    for (index, instance) in instances.iter().enumerate() {
        let (template, _) = split(instance.short);
        let position = *positions.entry(template).or_insert_with_key(|template| {
            let (template, title) = (template.to_string(), without_namespaces(template));
            groups.push(Group { template, title, members: Vec::new() });
            groups.len() - 1
        });
        groups[position].members.push(Member { index, difference: String::new() });
    }
    let mut uses = HashMap::<String, usize>::default();
    for group in &groups {
        *uses.entry(group.title.clone()).or_default() += 1;
    }
    for group in groups.iter_mut().filter(|group| uses[&group.title] > 1) {
        group.title.clone_from(&group.template);
    }
    groups
}

/// A name's template and arguments. One that is too deep to demangle still starts with its template.
fn split(name: &str) -> (Cow<'_, str>, &str) {
    if let Some(mut rest) = name.strip_prefix("_ZN").or(name.strip_prefix("_Z")) {
        let mut scopes = Vec::new();
        loop {
            let text = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
            let length = rest[..rest.len() - text.len()].parse().ok();
            let Some((scope, after)) = length.and_then(|at| text.split_at_checked(at)) else {
                break;
            };
            scopes.push(scope);
            rest = after;
        }
        if !scopes.is_empty() && rest.starts_with('I') {
            return (scopes.join("::").into(), rest);
        }
    }
    let parts = Parts::of(name);
    (parts.template.into(), parts.arguments)
}

impl Group {
    fn find_differences(&mut self, instances: &[Instance], widths: &[usize]) {
        let instances: Vec<_> = self.members.iter().map(|member| instances[member.index]).collect();
        let identities: Vec<_> =
            instances.iter().map(|it| (it.mangled, it.configuration)).collect();
        let (arguments, settings) = (arguments(&instances), differing_settings(&instances));
        let widest_settings = settings.iter().map(|text| text.chars().count()).max().unwrap_or(0);
        let clues = LazyCell::new(|| clues(&as_strs(&arguments)));
        let mut differences = Vec::new();
        for &width in widths {
            let room = width.saturating_sub(widest_settings).max(width / 2);
            let mut whole = if arguments.iter().all(|text| fits(text, room)) {
                arguments.clone()
            } else {
                differing_arguments(&arguments, &clues, room)
            };
            for (text, settings) in whole.iter_mut().zip(&settings) {
                *text += settings;
            }
            differences = shorten_apart(&as_strs(&whole), width);
            number_lookalikes(&mut differences, &identities, width);
            if differences == whole {
                break;
            }
        }
        for (member, difference) in self.members.iter_mut().zip(differences) {
            member.difference = difference;
        }
    }
}

/// The plainest spelling of the arguments that tells as many instances apart as any does.
fn arguments(instances: &[Instance]) -> Vec<String> {
    let distinct = |texts: &[String]| count_distinct(texts.iter().map(String::as_str));
    let plainest: Vec<_> =
        instances.iter().map(|it| without_namespaces(split(it.short).1)).collect();
    if distinct(&plainest) >= count_distinct(instances.iter().map(|it| it.mangled)) {
        return plainest;
    }
    // Overloads differ in their parameters, and two types of one name in their namespaces.
    let whole: Vec<_> =
        instances.iter().map(|it| split(&demangle(it.mangled)).1.to_owned()).collect();
    let with_parameters = whole.iter().map(|text| without_namespaces(text)).collect();
    let mut best = plainest;
    for longer in [with_parameters, whole] {
        if distinct(&longer) > distinct(&best) {
            best = longer;
        }
    }
    best
}

/// All of an instance's arguments if they fit, and otherwise those that differ.
fn differing_arguments(arguments: &[String], clues: &[Vec<Clue>], width: usize) -> Vec<String> {
    let needed = |clues: &[Clue], is_brief| spell(clues.iter().filter(|it| it.is_needed), is_brief);
    // All are spelled the same way, so that their rows can be compared.
    let is_brief = clues.iter().any(|clues| !fits(&needed(clues, false), width));
    let mut differing = Vec::new();
    for (whole, clues) in arguments.iter().zip(clues) {
        let (all, needed) = (spell(clues.iter(), is_brief), needed(clues, is_brief));
        differing.push(if fits(whole, width) || clues.is_empty() {
            truncate(whole, width)
        } else if fits(&all, width) {
            all
        } else if whole.len() <= needed.len() {
            whole.clone()
        } else {
            needed
        });
    }
    differing
}

fn spell<'a>(clues: impl Iterator<Item = &'a Clue>, is_brief: bool) -> String {
    let texts = clues.map(|clue| if is_brief { &*clue.brief } else { &clue.text });
    format!("<… {}>", Vec::from_iter(texts.filter(|text| !text.is_empty())).join(", "))
}

fn fits(text: &str, width: usize) -> bool {
    text.len() <= width || text.chars().nth(width).is_none()
}

/// Of each configuration, the words that not all have, each after a space.
fn differing_settings(instances: &[Instance]) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::default();
    for word in instances.iter().flat_map(Instance::settings) {
        *uses.entry(word).or_default() += 1;
    }
    let configured = instances.iter().filter(|it| !it.configuration.is_empty()).count();
    let mut differing = Vec::new();
    for instance in instances {
        let words = instance.settings().filter(|word| uses[word] < configured);
        let mut text: String = words.flat_map(|word| [" ", word]).collect();
        if text.is_empty() && configured < instances.len() {
            text = instance.settings().flat_map(|word| [" ", word]).collect();
        }
        differing.push(text);
    }
    differing
}

impl<'a> Instance<'a> {
    fn settings(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.configuration.split_whitespace().map(|word| word.trim_end_matches(','))
    }
}

fn as_strs(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}

#[cfg(test)]
mod tests;
