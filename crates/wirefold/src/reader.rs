//! Takes payloads from the framers to the assembler: through the shape cache if it knows them, and
//! through the JSON reader and the dialect if not.

use std::mem;

use json_shape::{Cache, Document, Ref};
use stream_collapse::Response;

use crate::assemble::{Assembler, Listener};
use crate::backlog::Backlog;
use crate::dialects::ops::Ops;
use crate::dialects::{Dialect, EndMarker, Framing, Payload, Spec};
use crate::errors::reported_error;
use crate::limits::Limit;
use crate::replay::{Bounds, Replayer};

/// Where a payload came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source<'a> {
    /// Where its frame starts in the stream.
    pub offset: u64,
    /// The bytes around it, if other frames with the same bytes would mean the same.
    pub frame: Option<&'a [u8]>,
    pub label: &'a [u8],
    pub carrier: Carrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Carrier {
    /// Nothing: it is a line, an element or a whole body.
    Bare,
    Sse,
    EventStream,
    /// Base64 inside another payload.
    Wrapper,
}

#[derive(Debug)]
pub(crate) struct Reader {
    pub assembler: Assembler,
    pub dialect: Option<Dialect>,
    /// The cache stays empty unless this is set.
    learns: bool,
    replayer: Replayer,
    /// Shapes of the payloads that wrap others: where the base64 is, and where the payload starts.
    wrappers: Option<Box<Cache<(Ref, usize)>>>,
    ops: Ops,
    unwrapped: Vec<u8>,
    backlog: Backlog,
}

impl Reader {
    #[inline]
    pub fn new(dialect: Option<Dialect>, assembler: Assembler, learns: bool) -> Self {
        let (replayer, wrappers, ops, unwrapped, backlog) = Default::default();
        Self { assembler, dialect, learns, replayer, wrappers, ops, unwrapped, backlog }
    }

    /// If `input` starts with a frame of a known shape, applies it and gives its length.
    #[inline(always)]
    pub fn replay(
        &mut self,
        input: &[u8],
        bounds: Bounds,
        listener: &mut Listener<'_>,
    ) -> Option<usize> {
        self.replayer.replay(input, bounds, &mut self.assembler, listener)
    }

    /// Applies a frame that has been cut out already, if its shape is known.
    #[inline(never)]
    pub fn replay_whole(&mut self, frame: &[u8], offset: u64, listener: &mut Listener<'_>) -> bool {
        self.replay(frame, Bounds::exactly(frame, offset), listener).is_some()
    }

    /// Applies the headers and payload of an EventStream message, if their shape is known.
    #[inline]
    pub fn replay_message(
        &mut self,
        frame: &[u8],
        head: usize,
        offset: u64,
        listener: &mut Listener<'_>,
    ) -> bool {
        let bounds = Bounds { head: Some(head), ..Bounds::exactly(frame, offset) };
        let Some(wrappers) = &mut self.wrappers else {
            return self.replay(frame, bounds, listener).is_some();
        };
        let hit = wrappers.find(frame).filter(|hit| bounds.admit(hit.len, hit.plan.1));
        let base64 = hit.and_then(|hit| hit.values.get(hit.plan.0).verbatim());
        let is_decoded = base64.is_some_and(|base64| decode(base64, &mut self.unwrapped));
        if is_decoded {
            self.read_unwrapped(offset, listener);
        }
        is_decoded
    }

    pub fn read(&mut self, payload: &[u8], source: Source<'_>, listener: &mut Listener<'_>) {
        if let Err(reason) = self.try_read(payload, source, listener) {
            self.assembler.drop_payload(&reason, payload, source.offset, listener);
        }
    }

    /// Reads a payload if it is a JSON object, and otherwise says why not.
    pub fn try_read(
        &mut self,
        payload: &[u8],
        source: Source<'_>,
        listener: &mut Listener<'_>,
    ) -> Result<(), String> {
        if self.assembler.has_stopped() {
            return Ok(());
        }
        let document = self.parse(payload)?;
        let event = Payload {
            json: document.root(),
            label: source.label,
            is_bare: source.carrier == Carrier::Bare,
        };
        if self.dialect.is_none() {
            self.dialect = Dialect::of(event);
            if self.dialect.is_none() {
                self.defer(payload, event, source, listener);
                return Ok(());
            }
            self.catch_up(listener);
        }
        let Some(spec) = self.dialect.map(Dialect::spec).filter(|_| !self.assembler.has_stopped())
        else {
            return Ok(());
        };
        if spec.framing != Framing::WrappedEventStream || source.carrier != Carrier::EventStream {
            self.interpret(spec, &document, event, source, listener);
        } else if let Some(base64) = event.json.get("bytes").token() {
            self.unwrap(document, base64, source, listener)?;
        } else {
            // The cache is for unwrapped payloads, so it must not learn this frame.
            self.interpret(spec, &document, event, Source { frame: None, ..source }, listener);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn parse<'a>(&self, payload: &'a [u8]) -> Result<Document<'a>, String> {
        match Document::parse(payload, self.assembler.limits().depth) {
            Ok(document) if document.root().is_object() => Ok(document),
            Ok(_) => Err("JSON that is not an object".to_owned()),
            Err(error) => Err(format!("{error} of the payload")),
        }
    }

    /// Notes `[DONE]`.
    pub fn read_done(&mut self) {
        match self.dialect {
            Some(dialect) if dialect.spec().end_marker == EndMarker::Done => {
                self.assembler.mark_end()
            }
            Some(_) => {}
            None => self.backlog.has_done = true,
        }
    }

    pub fn finish(&mut self, len: u64, listener: &mut Listener<'_>) -> (Option<Dialect>, Response) {
        if self.backlog.has_done && !self.assembler.has_error() {
            self.dialect = Dialect::ALL
                .iter()
                .copied()
                .find(|dialect| dialect.spec().end_marker == EndMarker::Done);
            self.catch_up(listener);
        }
        let spec = self.dialect.map(Dialect::spec);
        let ending = spec.map_or("a payload in any known dialect", |spec| spec.ending);
        let has_marker = spec.is_some_and(|spec| spec.end_marker != EndMarker::None);
        (self.dialect, self.assembler.finish(len, ending, has_marker, listener))
    }

    fn interpret(
        &mut self,
        spec: &Spec,
        document: &Document<'_>,
        event: Payload<'_>,
        source: Source<'_>,
        listener: &mut Listener<'_>,
    ) {
        self.ops.clear();
        if let Some(error) = reported_error(event) {
            self.ops.fail(error);
        }
        (spec.read)(event, &mut self.ops);
        let Ops { list: ops, has_token, .. } = &self.ops;
        document.with_values(|values| {
            self.assembler.apply(ops, values, source.offset, listener);
            self.replayer.learn(
                source.frame.filter(|_| self.learns && *has_token),
                document,
                ops,
                values,
            );
        });
    }

    fn unwrap(
        &mut self,
        wrapper: Document<'_>,
        base64: Ref,
        source: Source<'_>,
        listener: &mut Listener<'_>,
    ) -> Result<(), String> {
        if !wrapper.with_values(|values| {
            decode(values.get(base64).to_str().as_bytes(), &mut self.unwrapped)
        }) {
            return Err("a chunk whose bytes are not base64".to_owned());
        }
        if let Some(frame) = source.frame.filter(|_| self.learns) {
            self.wrappers
                .get_or_insert_default()
                .learn(frame, &wrapper, |holes| (base64, holes.head()));
        }
        // This frees the reader's buffers for the payload inside.
        drop(wrapper);
        self.read_unwrapped(source.offset, listener);
        Ok(())
    }

    #[inline]
    fn read_unwrapped(&mut self, offset: u64, listener: &mut Listener<'_>) {
        let payload = mem::take(&mut self.unwrapped);
        if !self.replay_whole(&payload, offset, listener) && payload != b"[DONE]" {
            let source =
                Source { offset, frame: Some(&payload), label: b"", carrier: Carrier::Wrapper };
            self.read(&payload, source, listener);
        }
        if payload.capacity() <= MAX_IDLE_BUFFER {
            self.unwrapped = payload;
        }
    }

    /// Keeps a payload that does not show its dialect. An error does not wait.
    fn defer(
        &mut self,
        payload: &[u8],
        event: Payload<'_>,
        source: Source<'_>,
        listener: &mut Listener<'_>,
    ) {
        if let Some(error) = reported_error(event) {
            self.assembler.fail(error.raw().bytes(), None, listener);
        }
        if !self.backlog.keep(payload, source) {
            self.assembler.stop_at(Limit::Detection, source.offset);
        }
    }

    fn catch_up(&mut self, listener: &mut Listener<'_>) {
        let backlog = mem::take(&mut self.backlog);
        backlog.payloads().for_each(|(payload, source)| self.read(payload, source, listener));
        if backlog.has_done {
            self.read_done();
        }
    }
}

const MAX_IDLE_BUFFER: usize = 2048;

#[inline]
fn decode(base64: &[u8], out: &mut Vec<u8>) -> bool {
    out.clear();
    base64_simd::STANDARD.decode_append(base64, out).is_ok()
}
