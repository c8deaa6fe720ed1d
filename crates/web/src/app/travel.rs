//! Back, Forward and typed addresses. An entry of the history shows the files that it was made for.

use wasm_bindgen_futures::spawn_local;

use super::opening::Reason;
use super::{App, Update};
use crate::platform::history::{self, Stamp};
use crate::platform::{self, Files};
use crate::state::{Action, Example, Link, Message};

impl App {
    pub(super) fn visit(&mut self, link: Link, stamp: Option<Stamp>) {
        let folder = |link: &Link| Example::named_by(link).map(|example| example.folder);
        let wanted = folder(&link);
        self.message = None;
        self.cancel_opening();
        self.awaited = None;

        let open = self.open.as_ref().filter(|_| wanted == folder(&self.link));
        let id = stamp.as_ref().filter(|_| wanted.is_none()).map(|stamp| stamp.id);
        if open.is_some_and(|(job, _)| id.is_none_or(|id| id == job.given.id)) {
            self.link = link;
            self.write_address(false);
        } else if let Some(given) = self.closed.iter().find(|given| Some(given.id) == id) {
            self.start_opening(given.clone(), Reason::Revisited, link.into());
        } else if open.is_some() {
            self.stay(stamp);
        } else {
            self.close();
            self.link = link.clone();
            if let Some(folder) = wanted {
                return self.load_example(folder, link);
            }
            if (link.kernel.is_some() || stamp.is_some()) && self.served.is_none() {
                let name = stamp.as_ref().map(|stamp| stamp.name.as_str());
                self.message = Some(Message::for_lost_file(name));
            }
            self.awaited = stamp;
        }
    }

    /// The files of the current entry could not be opened again, which is what a rebuild leads to.
    pub(super) fn miss_entry(&mut self) {
        let (link, stamp) = (Link::parse(&history::fragment()), history::stamp());
        self.closed.retain(|given| stamp.as_ref().is_none_or(|stamp| stamp.id != given.id));
        self.visit(link, stamp);
    }

    /// Keeps the open files for an entry whose own are gone. A later build of them can show its view.
    fn stay(&mut self, entry: Option<Stamp>) {
        let (Some(entry), Some((_, overview))) = (entry, &self.open) else { return };
        if entry.name == overview.name {
            self.link = Link::parse(&history::fragment()).for_another_build();
        } else {
            let text = format!("That was a view of {}, which the page no longer has.", entry.name);
            self.message = Some(Message::Note(text));
        }
        self.write_address(false);
    }

    fn load_example(&self, folder: &'static str, link: Link) {
        let send = self.send.clone();
        spawn_local(async move {
            let files = Files::promised(platform::files_of_example(folder)).await;
            send.emit(match files.filter(|files| !files.is_empty()) {
                Some(files) => Update::ExampleLoaded(files, link),
                None => Update::Act(Action::Warn(
                    "The example could not be loaded from this site.".into(),
                )),
            });
        });
    }

    pub(super) fn write_address(&self, is_new: bool) {
        if self.host.is_some() {
            return;
        }
        let open = self.open.as_ref().filter(|_| self.link.example.is_none());
        let stamp = open.map(|(job, open)| Stamp { id: job.given.id, name: open.name.clone() });
        history::write(&self.link.to_fragment(), stamp, is_new);
    }
}
