//! A request that is being recorded, and the saving of its tape.

use std::sync::Arc;
use std::time::Duration;

use hyper::{HeaderMap, StatusCode};
use wirefold_tape::{Key, Recorder, Request, Tape};

use super::journal::Entry;
use super::log;
use super::routes::Live;
use super::scopes::Visit;
use super::state::Server;
use crate::tapes::store::{Filling, Slot};
use crate::terminal;

/// If it is dropped unsaved, its slot is filled with nothing, so that its scope can still end.
pub struct Recording {
    pub server: Arc<Server>,
    pub visit: Arc<Visit>,
    pub slot: Slot,
    pub live: Live,
    pub asked: String,
    request: Request,
    entry: Arc<Entry>,
    is_filled: bool,
}

impl Recording {
    pub fn new(
        server: &Arc<Server>,
        visit: Arc<Visit>,
        (request, key): (Request, Key),
        live: Live,
        entry: Arc<Entry>,
    ) -> Self {
        let (slot, asked) = (visit.batch.reserve(key), log::asked(&request));
        Self {
            server: Arc::clone(server),
            visit,
            slot,
            live,
            asked,
            request,
            entry,
            is_filled: false,
        }
    }

    /// `head` is none if the client left before it came.
    pub fn recorder(&self, head: Option<(StatusCode, &HeaderMap)>, at: Duration) -> Recorder {
        let recorder = match head {
            Some((status, headers)) => Recorder::new(self.request.clone(), status, headers, at),
            None => Recorder::unanswered(self.request.clone(), at),
        };
        recorder
            .with_upstream(self.live.name.as_deref(), &self.live.url)
            .with_rank(self.slot.rank)
            .with_headers_kept(&self.server.matching.kept_headers)
    }

    /// This waits for the disk.
    pub fn save(mut self, tape: Result<Tape, wirefold_tape::Error>) -> Option<Arc<Tape>> {
        self.is_filled = true;
        let Self { server, visit, slot, asked, entry, .. } = &self;
        let filling = tape.as_ref().map_or(Filling::Lost, Filling::Tape);
        let path = server.store.fill(&visit.batch, *slot, asked, filling);
        let complain =
            |why: String| terminal::warn(format_args!("cannot save the tape of {asked}: {why}"));
        let tape = tape.map_err(|why| complain(why.to_string())).ok()?;
        let path = path.map_err(|why| complain(format!("{why:#}"))).ok().flatten();
        let name = path.as_ref().map(|path| path.display().to_string());
        name.iter().for_each(|name| entry.answered_by(name));
        if let Some(path) = path.filter(|_| server.player.is_some()) {
            server.new_tapes.add(visit.scope(), *slot, path, &tape);
        }
        if !server.is_quiet {
            log::exchange(&tape, name.as_deref().unwrap_or("not saved"));
        }
        Some(tape.into())
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if !self.is_filled {
            let _ =
                self.server.store.fill(&self.visit.batch, self.slot, &self.asked, Filling::Nothing);
        }
    }
}
