//! Server-sent events, read more kindly than WHATWG would.

use sse_frame::{Frame, Parser};
use stream_collapse::TruncationKind;

use crate::assemble::Listener;
use crate::dialects::{Dialect, Payload};
use crate::errors::reported_error;
use crate::limits::Limit;
use crate::reader::{Carrier, Reader, Source};
use crate::replay::Bounds;

#[inline(never)]
pub(super) fn push(
    parser: &mut Parser,
    mut input: &[u8],
    reader: &mut Reader,
    listener: &mut Listener<'_>,
) {
    let max = reader.assembler.limits().frame;
    while !reader.assembler.has_stopped() {
        // Aligning also frees the buffer of a large event, so it is done at the end of a chunk too.
        let is_aligned = parser.align(&mut input);
        if input.is_empty() {
            return;
        }
        if is_aligned
            && let Some(len) = reader.replay(input, Bounds::up_to(max, parser.offset()), listener)
        {
            parser.skip(&mut input, len);
        } else {
            read_next(parser, &mut input, is_aligned, reader, listener);
        }
    }
}

pub(super) fn finish(parser: Parser, reader: &mut Reader, listener: &mut Listener<'_>) {
    let Some(leftover) = parser.finish() else { return };
    let frame = leftover.frame();
    let last_line =
        frame.raw().rsplit(|byte| matches!(byte, b'\r' | b'\n')).next().unwrap_or_default();
    let is_whole = Event { frame, is_last: true, reader, listener }.read();
    // Of the lines that can lack their line break, only data and JSON show whether they are whole.
    let is_cut = match last_line.trim_ascii_start() {
        [] | [b':', ..] => frame.name().is_some() && frame.data().is_none(),
        [b'{' | b'}', ..] => false,
        line => line.strip_prefix(b"data:").is_none_or(|data| data.trim_ascii().is_empty()),
    };
    if is_cut || !is_whole {
        reader.assembler.stop(
            TruncationKind::Cut,
            "the bytes stop inside an event",
            leftover.offset(),
        );
    }
}

#[inline(never)]
fn read_next(
    parser: &mut Parser,
    input: &mut &[u8],
    was_tried: bool,
    reader: &mut Reader,
    listener: &mut Listener<'_>,
) {
    match parser.next_frame(input) {
        Ok(Some(frame))
            if was_tried || !reader.replay_whole(frame.raw(), frame.range().start, listener) =>
        {
            Event { frame, is_last: false, reader, listener }.read();
        }
        Ok(_) => {}
        Err(error) => reader.assembler.stop_at(Limit::Frame, error.offset()),
    }
}

struct Event<'a, 'l> {
    frame: Frame<'a>,
    /// The stream ends before this frame does, so a broken last payload is cut off, not dropped.
    is_last: bool,
    reader: &'a mut Reader,
    listener: &'a mut Listener<'l>,
}

impl Event<'_, '_> {
    /// Tells whether the frame is whole.
    fn read(mut self) -> bool {
        let is_whole = self.frame.data().is_none_or(|data| self.read_data(data));
        // With no data, or with several payloads, none has taken the name of an error yet.
        if is_whole && self.frame.name() == Some(b"error") {
            let payload = self.frame.data_lines().find(|line| !is_filler(line));
            if let Some(payload) =
                payload.or((!self.is_last).then_some(b"an error event with no data"))
            {
                self.reader.assembler.fail(payload, None, self.listener);
            }
        }
        is_whole & (!self.frame.has_ignored_lines() || self.read_ignored_lines())
    }

    fn read_data(&mut self, data: &[u8]) -> bool {
        let (frame, count) = (self.frame, self.frame.data_line_count());
        if count == 1 {
            let shape = (!frame.has_ignored_lines() && !self.is_last).then(|| frame.raw());
            return self.read_payload(data, shape, self.is_last);
        }
        // Some servers leave out the blank lines between events.
        let stands_alone = |line: &[u8]| {
            is_filler(line) && !line.trim_ascii().is_empty() || self.reader.parse(line).is_ok()
        };
        if !frame.data_lines().next().is_some_and(stands_alone) {
            return self.read_payload(data, None, self.is_last);
        }
        let lines = (1..).zip(frame.data_lines());
        lines.fold(true, |_, (number, line)| {
            self.read_payload(line, None, self.is_last && number == count)
        })
    }

    fn read_payload(&mut self, payload: &[u8], shape: Option<&[u8]>, may_be_cut: bool) -> bool {
        if is_filler(payload) {
            if payload.trim_ascii() == b"[DONE]" {
                self.reader.read_done();
            }
            return true;
        }
        // A frame with several payloads has only its last event name, which would mislabel the others.
        let is_one_of_several = self.frame.data().is_some_and(|data| data.len() != payload.len());
        let label = self.frame.name().filter(|_| !is_one_of_several).unwrap_or_default();
        let source =
            Source { offset: self.frame.range().start, frame: shape, label, carrier: Carrier::Sse };
        let Err(reason) = self.reader.try_read(payload, source, self.listener) else { return true };
        if label == b"error" && !may_be_cut {
            self.reader.assembler.fail(payload, None, self.listener);
        }
        self.reject(&reason, payload, may_be_cut)
    }

    /// A server that fails mid-stream may write its error as bare JSON, on one line or several.
    fn read_ignored_lines(&mut self) -> bool {
        let is_json = |line: &&[u8]| line.trim_ascii_start().starts_with(b"{");
        let (frame, mut joined) = (self.frame, Vec::new());
        // llama.cpp used a field of its own.
        if let Some(error) = frame.ignored_lines().find_map(|line| line.strip_prefix(b"error:"))
            && (!self.is_last || self.reader.parse(error).is_ok())
        {
            self.reader.assembler.fail(error.trim_ascii(), None, self.listener);
        }
        for line in frame.ignored_lines().skip_while(|line| !is_json(line)) {
            joined.extend_from_slice(line);
            joined.push(b'\n');
        }
        let mut documents = json_frame::Parser::sequence().with_max_frame(usize::MAX);
        let (mut input, mut is_whole) = (&joined[..], true);
        while let Ok(Some(document)) = documents.next(&mut input) {
            if is_json(&document.bytes()) {
                self.read_bare(document.bytes());
            }
        }
        if let Some(rest) = documents.finish().filter(|rest| is_json(&rest.bytes())) {
            is_whole = self.reject("broken JSON outside any event", rest.bytes(), self.is_last);
        }
        is_whole
    }

    fn read_bare(&mut self, json: &[u8]) {
        let reason = match self.reader.parse(json) {
            Ok(document) => {
                let payload = Payload { json: document.root(), label: b"", is_bare: true };
                if let Some(error) = reported_error(payload) {
                    return self.reader.assembler.fail(error.raw().bytes(), None, self.listener);
                }
                let Some(dialect) = Dialect::of(payload) else { return };
                format!("a payload of {dialect} outside any event")
            }
            Err(reason) => reason,
        };
        self.reject(&reason, json, false);
    }

    /// Drops a payload, unless it may only be cut off. Tells whether the frame is whole.
    fn reject(&mut self, reason: &str, payload: &[u8], may_be_cut: bool) -> bool {
        if !may_be_cut {
            self.reader.assembler.drop_payload(
                reason,
                payload,
                self.frame.range().start,
                self.listener,
            );
        }
        !may_be_cut
    }
}

/// Data that only keeps the connection open, or marks the end.
fn is_filler(data: &[u8]) -> bool {
    matches!(data.trim_ascii(), [] | [b':', ..] | b"[DONE]")
}
