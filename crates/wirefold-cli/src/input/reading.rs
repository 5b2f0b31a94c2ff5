//! Collapses a body, and checks the result against what else is known of the file.

use anyhow::bail;
use wirefold::internal::Sink;
use wirefold::{Collapsed, Collapser, Delta, Dialect, Truncation, TruncationKind};
use wirefold_tape::{Ending, Tape};

use super::body::Input;
use super::file_kind::FileKind;
use crate::terminal;

/// How much of a body is kept, to tell what it looks like.
const SAMPLE: usize = 64 << 10;
/// Input that after this many bytes neither looks like a stream nor shows a dialect is given up on.
const PATIENCE: u64 = 32 << 20;
const MAX_MESSAGE_WIDTH: usize = 500;

/// A collapser that can tell when it has been given the wrong thing.
pub struct Reading {
    collapser: Collapser,
    /// Beside a named dialect, detects the real one.
    probe: Option<Collapser>,
    chunk_size: usize,
    sample: Vec<u8>,
    len: u64,
    is_hopeless: bool,
}

/// A result, whose offsets count from the start of the file.
pub struct Finished {
    pub result: Collapsed,
    /// What the file shows and the result cannot.
    pub notes: Vec<String>,
}

impl Reading {
    /// The collapser gets at most `chunk_size` bytes at a time.
    pub fn new(collapser: Collapser, input: &Input, chunk_size: usize) -> Self {
        let headers =
            input.head.iter().flat_map(|head| &head.headers).map(|(name, value)| (name, value));
        Self {
            probe: collapser.dialect().map(|_| Collapser::builder().metadata_only(true).build()),
            collapser: collapser.with_head(input.status().map_or(200, |it| it.as_u16()), headers),
            chunk_size,
            sample: Vec::new(),
            len: 0,
            is_hopeless: false,
        }
    }

    /// A reading whose sink is shown every frame.
    pub fn frame_by_frame(dialect: Option<Dialect>, input: &Input) -> Self {
        let collapser = Collapser::builder().dialect(dialect).shape_cache(false).build();
        Self::new(collapser, input, usize::MAX)
    }

    pub fn push(&mut self, bytes: &[u8]) {
        bytes.chunks(self.chunk_size).for_each(|chunk| self.collapser.push(chunk));
        self.observe(bytes);
    }

    pub fn push_with(&mut self, bytes: &[u8], mut on_delta: impl FnMut(Delta<'_>)) {
        self.push_to(bytes, &mut on_delta);
    }

    pub fn push_to(&mut self, bytes: &[u8], sink: &mut dyn Sink) {
        bytes.chunks(self.chunk_size).for_each(|chunk| self.collapser.push_to(chunk, sink));
        self.observe(bytes);
    }

    /// The dialect, once the bytes have shown it and it is the one being read.
    pub fn confirmed_dialect(&self) -> Option<Dialect> {
        self.detector().dialect().filter(|&seen| Some(seen) == self.collapser.dialect())
    }

    /// Whether the collapser has stopped, at a limit or at corrupt framing.
    pub fn has_stopped(&self) -> bool {
        self.collapser.has_stopped()
    }

    /// Whether more bytes could change the answer.
    pub fn wants_more(&self) -> bool {
        let is_detecting = self.detector().dialect().is_none() && !self.detector().has_stopped();
        !self.is_hopeless && (!self.has_stopped() || is_detecting && self.len < PATIENCE)
    }

    /// Fails, saying what the file looks like, if it is not a response.
    pub fn finish(
        self,
        input: &Input,
        mut on_delta: impl FnMut(Delta<'_>),
    ) -> anyhow::Result<Finished> {
        self.finish_to(input, &mut on_delta)
    }

    pub fn finish_to(self, input: &Input, sink: &mut dyn Sink) -> anyhow::Result<Finished> {
        let fault = input.source.fault().filter(|_| !self.has_stopped());
        let is_named = self.probe.is_some();
        let mut result = self.collapser.finish_to(Some(sink));
        let probed = self.probe.map(Collapser::finish);
        let seen = probed.as_ref().unwrap_or(&result).dialect;

        if let Some(fault) = fault {
            result.integrity.truncation =
                Some(Truncation::new(fault.kind, &fault.reason, self.len));
            result.integrity.end_marker_missing = false;
        }
        let integrity = &mut result.integrity;
        let dropped_at = integrity.first_dropped_sample.as_mut().map(|first| &mut first.offset);
        let truncated_at = integrity.truncation.as_mut().map(|truncation| &mut truncation.offset);
        dropped_at.into_iter().chain(truncated_at).for_each(|at| *at += input.origin().offset);

        let has_content = result.choices.iter().any(|choice| !choice.blocks.is_empty());
        if !has_content && input.status().is_none_or(|status| status.as_u16() < 400) {
            let kind = FileKind::of(&self.sample);
            let is_response = match kind {
                FileKind::Result => false,
                FileKind::Page { .. } | FileKind::Binary(_) => seen.is_some(),
                _ if result.error.is_some() => true,
                FileKind::Request => false,
                FileKind::Stream(_) => seen.is_some() || is_named,
                _ => seen.is_some(),
            };
            if !is_response {
                bail!(refusal(&kind, input, &result));
            }
        }

        let mut notes = Vec::from_iter(input.tape().and_then(early_ending).map(str::to_owned));
        if let (Some(named), Some(seen)) = (result.dialect, seen)
            && named != seen
            && !(has_content && result.is_whole())
        {
            let doubt = format!("this seems to be {seen}, not {named}; try --dialect {seen}");
            if !has_content && result.error.is_none() {
                bail!(doubt);
            }
            notes.push(doubt);
        }
        Ok(Finished { result, notes })
    }

    fn detector(&self) -> &Collapser {
        self.probe.as_ref().unwrap_or(&self.collapser)
    }

    fn observe(&mut self, bytes: &[u8]) {
        self.sample.extend_from_slice(&bytes[..bytes.len().min(SAMPLE - self.sample.len())]);
        if let Some(probe) = self.probe.as_mut().filter(|probe| probe.dialect().is_none()) {
            probe.push(bytes);
        }
        let was_patient = self.len <= PATIENCE;
        self.len += bytes.len() as u64;
        if was_patient && self.len > PATIENCE && self.detector().dialect().is_none() {
            self.is_hopeless = !matches!(FileKind::of(&self.sample), FileKind::Stream(_));
        }
    }
}

impl Finished {
    /// Everything that is wrong or doubtful, as one line, and whether the result is whole.
    pub fn into_complaint(self) -> (Option<String>, bool) {
        let flaws = self.result.into_whole().err().map(|flaws| flaws.to_string());
        let is_whole = flaws.is_none();
        let flaws = flaws.map(|flaws| terminal::clip(&flaws, 2 * MAX_MESSAGE_WIDTH));
        (flaws.into_iter().chain(self.notes).reduce(|all, next| all + "; " + &next), is_whole)
    }
}

fn refusal(kind: &FileKind, input: &Input, result: &Collapsed) -> String {
    let coding = input.head.as_ref().map(|head| head.get("content-encoding")).unwrap_or_default();
    let is_still_coded = !["", "identity", "gzip", "x-gzip", "zstd"].contains(&&coding[..])
        && !input.layers().iter().any(|layer| coding.contains(layer));
    let truncation = result.integrity.truncation.as_ref();
    let damage = truncation.filter(|truncation| truncation.kind != TruncationKind::NoEnding);
    let what = match (kind, input.source.fault(), is_still_coded) {
        (FileKind::Empty, Some(fault), _) => format!("nothing could be read: {}", fault.reason),
        (FileKind::Empty, ..) if input.head.is_some() => "the body is empty".to_owned(),
        (FileKind::Empty, ..) => "the input is empty".to_owned(),
        (FileKind::Binary(_), _, true) => {
            format!("the body is compressed with {coding}; save it with curl --compressed")
        }
        (FileKind::Stream(_), ..) => {
            let damage = damage.map(|damage| format!(": {damage}")).unwrap_or_default();
            format!("this looks like {kind}, but nothing in it shows a known dialect{damage}")
        }
        _ => format!("not a response in any known dialect: this looks like {kind}"),
    };
    match input.status() {
        Some(status) => format!("HTTP {}: {what}", status.as_u16()),
        None => what,
    }
}

fn early_ending(tape: &Tape) -> Option<&'static str> {
    match tape.ending() {
        Ending::Cut => Some("the upstream cut the connection"),
        Ending::Left => Some("the client left before the end"),
        _ => None,
    }
}
