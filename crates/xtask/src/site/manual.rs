//! The manual as part of the site, where the widgets in it run.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

use crate::shell::root;

/// What the manual's widgets show. It keeps its path, so that one address serves the repository and the site.
const SHOWN_FOLDER: &str = "www/examples/tour";
/// Addresses that were published, and where they lead now.
const MOVED: [(&str, &str); 1] = [("docs/architecture.html", "dev/architecture.html")];
const WIDGET_SCRIPT: &str = r#"<script src="{root}cubinscope.js" defer></script>"#;

/// Writes `docs/` and the README as HTML under `dist`, with their pictures.
pub fn write(dist: &Path) -> Result<()> {
    let template = fs::read_to_string(root().join("www/manual.html"))?;
    let files = published()?;
    for path in &files {
        fs::create_dir_all(dist.join(path).with_file_name(""))?;
        let Some(stem) = path.strip_suffix(".md") else {
            fs::copy(root().join(path), dist.join(path))?;
            continue;
        };
        let markdown = fs::read_to_string(root().join(path))?;
        let title = markdown.lines().find_map(|line| line.strip_prefix("# "));
        let body = render(&markdown, |target| files.contains(&resolve(path, target)));
        let page = template
            .replace("{title}", title.with_context(|| format!("{path} has no title"))?)
            .replace("{script}", if body.contains("<cubin-scope") { WIDGET_SCRIPT } else { "" })
            .replace("{root}", &"../".repeat(path.matches('/').count()))
            .replace("{body}", &body);
        fs::write(dist.join(format!("{stem}.html")), page)?;
    }
    for (old, new) in MOVED {
        let forward =
            format!(r#"<!doctype html><meta http-equiv="refresh" content="0; url={new}">"#);
        fs::write(dist.join(old), forward)?;
    }
    fs::copy(root().join("www/manual.css"), dist.join("manual.css"))?;
    Ok(())
}

/// Paths from the repository's root.
fn published() -> Result<Vec<String>> {
    let mut files = vec!["README.md".to_owned()];
    let mut folders = vec!["docs".to_owned(), SHOWN_FOLDER.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root().join(&folder))? {
            let entry = entry?;
            let path = format!("{folder}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                folders.push(path);
            } else {
                files.push(path);
            }
        }
    }
    Ok(files)
}

/// A link's target as a path from the repository's root.
fn resolve(page: &str, target: &str) -> String {
    let mut parts: Vec<_> = page.split('/').collect();
    parts.pop();
    for part in target.split('/') {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// Headings get the anchors that GitHub gives them. A link to a file that the site lacks becomes its text.
fn render(markdown: &str, is_published: impl Fn(&str) -> bool) -> String {
    let mut events: Vec<_> = Parser::new_ext(markdown, Options::ENABLE_TABLES).collect();
    let mut in_dead_link = false;
    for index in 0..events.len() {
        let (event, rest) = events[index..].split_first_mut().expect("the index is in range");
        match event {
            Event::Start(Tag::Heading { id, .. }) => *id = Some(anchor(rest).into()),
            Event::Start(Tag::Link { dest_url, .. }) if !dest_url.contains(':') => {
                let path = dest_url.split('#').next().unwrap_or_default();
                in_dead_link = !path.is_empty() && !is_published(path);
                *dest_url = dest_url.replacen(".md", ".html", 1).into();
                if in_dead_link {
                    *event = Event::Text("".into());
                }
            }
            Event::End(TagEnd::Link) if in_dead_link => {
                (*event, in_dead_link) = (Event::Text("".into()), false);
            }
            _ => {}
        }
    }
    let mut body = String::new();
    html::push_html(&mut body, events.into_iter());
    body
}

fn anchor(from_heading: &[Event]) -> String {
    let inside = from_heading.iter();
    let inside = inside.take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    let letters = inside.flat_map(|event| match event {
        Event::Text(text) | Event::Code(text) => text.chars(),
        _ => "".chars(),
    });
    let kept = letters.filter(|&letter| letter.is_alphanumeric() || " -_".contains(letter));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_link_of_the_manual_leads_to_a_file_and_a_heading() {
        let read = |path: &str| fs::read_to_string(root().join(path)).unwrap();
        for page in published().unwrap().iter().filter(|path| path.ends_with(".md")) {
            for event in Parser::new_ext(&read(page), Options::ENABLE_TABLES) {
                let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                else {
                    continue;
                };
                let (file, heading) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
                if file.contains(':') {
                    continue;
                }
                let file = if file.is_empty() { page.clone() } else { resolve(page, file) };
                assert!(root().join(&file).exists(), "{page}: no file for {dest_url}");
                let has_heading =
                    || render(&read(&file), |_| true).contains(&format!("id=\"{heading}\""));
                assert!(heading.is_empty() || has_heading(), "{page}: no heading for {dest_url}");
            }
        }
    }

    #[test]
    fn links_lead_only_to_what_is_published() {
        let markdown = "## The `cfg`, drawn\n[a](../README.md#manual) [b](../LICENSE) [c](#x)";
        assert_eq!(
            render(markdown, |target| resolve("docs/cli.md", target) == "README.md"),
            "<h2 id=\"the-cfg-drawn\">The <code>cfg</code>, drawn</h2>\n\
             <p><a href=\"../README.html#manual\">a</a> b <a href=\"#x\">c</a></p>\n"
        );
    }
}
