//! `cubinscope open`: the page in a browser, with this program in the place of its worker.

mod build;
mod change;
mod folders;
mod guard;
mod listener;
mod message;
mod news;
mod page;
mod server;
mod sessions;
mod snapshot;
mod watch;

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, io, process, thread};

use anyhow::{Context, Result, ensure};
use cubinscope_api::Served;

use self::{folders::SourceFolders, guard::Guard, server::Server, watch::Builds};
use crate::output::Output;
use crate::sources::SourceDirs;
use crate::status;
use crate::text::Style;

#[derive(clap::Args)]
pub struct Args {
    /// Anything that the other commands open, a profile included.
    #[arg(required = true, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Follow rebuilds, and say what each one changed.
    #[arg(long, short)]
    watch: bool,
    /// Listen on this port of 127.0.0.1. The default is any free one.
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address.
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    source_dirs: SourceDirs,
    /// End when standard input closes. The Python package uses this, so that no server outlives it.
    #[arg(long, hide = true)]
    until_eof: bool,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    page::ensure_built_in()?;
    let is_stdin = |path: &PathBuf| path == Path::new("-");
    ensure!(!(args.watch && args.paths.iter().any(is_stdin)), "Standard input cannot be watched.");
    let port = args.port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
    let port = listener.local_addr()?.port();
    let folders = SourceFolders::new(&args.paths, args.source_dirs)?;
    let builds = Arc::new(Builds::open(args.paths, args.watch)?);
    let guard = Guard::new()?;

    let served = Served { url: guard.address(port), source_folders: folders.names() };
    if output.json {
        output.print_json(&served)?;
    } else {
        output.print(output.text().put(Style::Plain, &served.url).newline())?;
    }
    explain(&served, port);
    if !args.no_browser {
        start_browser(&served.url);
    }
    if args.watch {
        let builds = builds.clone();
        thread::spawn(move || builds.watch());
    }
    if args.until_eof {
        thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            process::exit(0);
        });
    }
    let server = Server::new(guard, builds, folders);
    listener::serve(&listener, move |request| server.respond(request));
    Ok(())
}

fn explain(served: &Served, port: u16) {
    // `SSH_CONNECTION` is the client's address and port, then ours.
    let connection = env::var("SSH_CONNECTION").unwrap_or_default();
    let host = connection.split(' ').nth(2).unwrap_or("THIS-MACHINE");
    let user = env::var("USER").map(|user| format!("{user}@")).unwrap_or_default();
    status::note(format_args!(
        "Ctrl+C stops this. From another machine, run this there and use the same address:
ssh -N -L {port}:127.0.0.1:{port} {user}{host}"
    ));
    status::note(format_args!(
        "Sources may come from these folders alone. --source-dir adds one.\n{}",
        served.source_folders.join("\n")
    ));
}

fn start_browser(address: &str) {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_screen = if cfg!(any(windows, target_os = "macos")) {
        !is_set("SSH_CONNECTION")
    } else {
        is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") || is_set("WSL_DISTRO_NAME")
    };
    // The remote terminals of editors set `BROWSER` to a program that forwards the port too.
    let started = match env::var("BROWSER") {
        Ok(browser) if !browser.is_empty() => open::with_detached(address, browser),
        _ if has_screen => open::that_detached(address),
        _ => return,
    };
    if let Err(error) = started {
        status::warn(format_args!(
            "No browser could be started ({error}). Open the address yourself."
        ));
    }
}
