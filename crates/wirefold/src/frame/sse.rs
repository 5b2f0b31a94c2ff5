//! Server-sent events, read more kindly than WHATWG would.

use sse_frame::{Frame as Event, Parser};
use stream_collapse::Truncation;

use super::{Carrier, Frame, Framer, Inside, Parcel, Unit, is_object};
use crate::limits::{Limit, Limits};

impl Framer for Parser {
    #[inline(always)]
    fn align(&mut self, input: &mut &[u8]) -> Option<u64> {
        Parser::align(self, input).then(|| self.offset())
    }

    #[inline(always)]
    fn skip_to(&mut self, offset: u64) {
        Parser::skip_to(self, offset);
    }

    fn next<'a, 'i: 'a>(
        &'a mut self,
        input: &mut &'i [u8],
        limits: &Limits,
    ) -> Result<Option<Frame<'a>>, Box<Truncation>> {
        let event =
            self.next_frame(input).map_err(|error| limits.passed(Limit::Frame, error.offset()))?;
        Ok(event.map(|event| frame(event, false)))
    }
}

/// Lends the event that the end of the stream cut off, if there is one.
pub(crate) fn finish_events(parser: Parser, visit: impl FnOnce(Frame<'_>)) {
    if let Some(rest) = parser.finish() {
        visit(frame(rest.frame(), true));
    }
}

fn frame(event: Event<'_>, is_unfinished: bool) -> Frame<'_> {
    Frame {
        raw: event.raw(),
        offset: event.range().start,
        is_unfinished,
        inside: Inside::Sse(event),
    }
}

pub(super) fn units(
    event: Event<'_>,
    is_unfinished: bool,
    max_depth: usize,
    visit: &mut dyn FnMut(Unit<'_>),
) {
    let mut reader = Reader { event, is_unfinished, max_depth, visit };
    let mut is_intact = event.data().is_none_or(|data| reader.read_data(data));
    // With no data, or with several payloads, none has taken the name of an error yet.
    if is_intact && event.name() == Some(b"error") {
        let nothing = (!is_unfinished).then_some(&b"an error event with no data"[..]);
        let error = event.data_lines().find(|line| !is_filler(line)).or(nothing);
        error.into_iter().for_each(|error| (reader.visit)(Unit::Error(error, None)));
    }
    is_intact &= !event.has_ignored_lines() || reader.read_ignored_lines();
    if is_unfinished && (!is_intact || stops_in_a_line(event)) {
        visit(Unit::Cut("the bytes stop inside an event"));
    }
}

fn has_only_data_and_name(event: Event<'_>, data: &[u8]) -> bool {
    let (before, rest) = event.raw().split_at(data.as_ptr().addr() - event.raw().as_ptr().addr());
    let mut lines = [before, &rest[data.len()..]]
        .into_iter()
        .flat_map(|it| it.split(|byte| b"\r\n".contains(byte)));
    lines.all(|line| line.is_empty() || line.starts_with(b"data") || line.starts_with(b"event:"))
        && !event.has_ignored_lines()
}

/// Of the lines that can lack their line break, only data and JSON show whether they are intact.
fn stops_in_a_line(event: Event<'_>) -> bool {
    let last_line = event.raw().rsplit(|byte| matches!(byte, b'\r' | b'\n')).next();
    match last_line.unwrap_or_default().trim_ascii_start() {
        [] | [b':', ..] => event.name().is_some() && event.data().is_none(),
        [b'{' | b'}', ..] => false,
        line => line.strip_prefix(b"data:").is_none_or(|data| data.trim_ascii().is_empty()),
    }
}

/// Each method tells whether what it read is intact. In an unfinished event, a broken last payload
/// is cut off rather than dropped.
struct Reader<'a> {
    event: Event<'a>,
    is_unfinished: bool,
    max_depth: usize,
    visit: &'a mut dyn FnMut(Unit<'_>),
}

impl Reader<'_> {
    fn read_data(&mut self, data: &[u8]) -> bool {
        let (event, count) = (self.event, self.event.data_line_count());
        let label = event.name().unwrap_or_default();
        // Some servers leave out the blank lines between events.
        let stands_alone = |line: &[u8]| {
            is_filler(line) && !line.trim_ascii().is_empty() || is_object(line, self.max_depth)
        };
        if count == 1 || !event.data_lines().next().is_some_and(stands_alone) {
            // Any other line could hold an id or a comment, which a shared shape must not.
            let is_plain = count == 1 && !self.is_unfinished && has_only_data_and_name(event, data);
            return self.read_payload(data, label, is_plain.then(|| event.raw()), true);
        }
        // Only the last event name is left, which would mislabel the others.
        let lines = (1..).zip(event.data_lines());
        lines.fold(true, |_, (number, line)| self.read_payload(line, b"", None, number == count))
    }

    fn read_payload(
        &mut self,
        bytes: &[u8],
        label: &[u8],
        shape: Option<&[u8]>,
        is_last: bool,
    ) -> bool {
        if bytes.trim_ascii() == b"[DONE]" {
            (self.visit)(Unit::Done(shape.filter(|_| label.is_empty())));
        }
        let may_be_cut = is_last && self.is_unfinished;
        let is_plain_ping = label == b"ping" && !may_be_cut && !is_object(bytes, self.max_depth);
        if is_filler(bytes) || is_plain_ping {
            return true;
        }
        if (may_be_cut || label == b"error") && !is_object(bytes, self.max_depth) {
            if may_be_cut {
                return false;
            }
            (self.visit)(Unit::Error(bytes, None));
        }
        (self.visit)(Unit::Payload(Parcel { bytes, label, carrier: Carrier::Sse, shape }));
        true
    }

    /// A server that fails mid-stream may write its error as bare JSON, on one line or several.
    fn read_ignored_lines(&mut self) -> bool {
        let is_json = |line: &[u8]| line.trim_ascii_start().starts_with(b"{");
        // llama.cpp used a field of its own.
        if let Some(error) =
            self.event.ignored_lines().find_map(|line| line.strip_prefix(b"error:"))
            && (!self.is_unfinished || is_object(error, self.max_depth))
        {
            (self.visit)(Unit::Error(error.trim_ascii(), None));
        }
        let hides_data =
            |line: &&[u8]| !is_json(line) && memchr::memmem::find(line, b"data: {").is_some();
        for line in self.event.ignored_lines().filter(hides_data) {
            (self.visit)(Unit::Unreadable(line, "an event with something else in front of it"));
        }
        let mut joined = Vec::new();
        for line in self.event.ignored_lines().skip_while(|line| !is_json(line)) {
            joined.extend_from_slice(line);
            joined.push(b'\n');
        }
        let (mut documents, mut input) =
            (json_frame::Parser::sequence().with_max_frame(usize::MAX), &joined[..]);
        while let Ok(Some(document)) = documents.next(&mut input) {
            if is_json(document.bytes()) {
                (self.visit)(Unit::Stray(document.bytes()));
            }
        }
        let Some(rest) = documents.finish().filter(|rest| is_json(rest.bytes())) else {
            return true;
        };
        if !self.is_unfinished {
            (self.visit)(Unit::Unreadable(rest.bytes(), "broken JSON outside any event"));
        }
        !self.is_unfinished
    }
}

/// Data that only keeps the connection open, or marks the end.
fn is_filler(data: &[u8]) -> bool {
    matches!(data.trim_ascii(), [] | [b':', ..] | b"null" | b"[DONE]")
}
