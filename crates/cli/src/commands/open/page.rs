//! The site's files, which the feature `page` puts inside the program.

use anyhow::{Result, ensure};
use include_dir::Dir;

use super::listener::{Response, response};

#[cfg(feature = "page")]
static SITE: Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/page");
#[cfg(not(feature = "page"))]
static SITE: Dir = Dir::new("", &[]);

const INDEX: &str = "index.html";

/// The public site may connect to nothing. This copy asks the program, and is told so.
const CHANGES: [(&str, &str); 2] = [
    ("default-src 'none';", "default-src 'none'; connect-src 'self';"),
    (r#"id="cubinscope-site""#, r#"id="cubinscope-site" data-served"#),
];

pub fn ensure_built_in() -> Result<()> {
    ensure!(
        SITE.contains(INDEX),
        "This program was built without its page, which `open` shows. To get one that has it, run this in a checkout:
cargo xtask install
The Python package has it too: `pip install .` there, or install a wheel of a release."
    );
    Ok(())
}

pub fn file(path: &str) -> Option<Response> {
    let path = if path.is_empty() { INDEX } else { path };
    let file = SITE.get_file(path)?;
    let content_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("png") => "image/png",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    if path != INDEX {
        return Some(response(content_type, file.contents()));
    }
    let mut index = file.contents_utf8()?.to_owned();
    for (public, served) in CHANGES {
        index = index.replacen(public, served, 1);
    }
    Some(response(content_type, index.into_bytes()))
}
