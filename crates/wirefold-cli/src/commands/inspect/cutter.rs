//! Finds where frames end, as the collapser does, since deltas do not say where they came from.

use std::ops::Range;

/// A copy of one frame.
#[derive(Clone, Default)]
pub struct Frame {
    /// Counts from 1.
    pub number: u64,
    pub offset: u64,
    /// Where lines mean something.
    pub line: Option<u64>,
    /// The SSE event's name or the `:event-type` header.
    label: String,
    pub raw: Vec<u8>,
    /// The part of `raw` that holds the JSON. In SSE that is all of its lines.
    pub payload: Range<usize>,
    pub framing: Framing,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Framing {
    #[default]
    Sse,
    Json,
    JsonArray,
    EventStream,
}

pub enum Cutter {
    /// Holds a first line of JSON, whose end shows whether documents span lines.
    Undecided(Vec<u8>),
    Sse(sse_frame::Parser),
    Json(json_frame::Parser, Framing),
    EventStream(eventstream::Parser),
}

impl Cutter {
    pub fn new() -> Self {
        Self::Undecided(Vec::new())
    }

    pub fn framing(&self) -> Framing {
        match self {
            Self::Sse(_) => Framing::Sse,
            Self::Undecided(_) => Framing::Json,
            Self::Json(_, framing) => *framing,
            Self::EventStream(_) => Framing::EventStream,
        }
    }

    /// Takes `input` up to the end of the next frame and fills in `frame`, or else takes all of it.
    pub fn next(&mut self, input: &mut &[u8], frame: &mut Frame) -> bool {
        self.decide(input);
        let framing = self.framing();
        let found = match self {
            Self::Undecided(_) => None,
            Self::Sse(parser) => parser.next_frame(input).ok().flatten().map(|event| {
                frame.fill(event.raw(), event.name().unwrap_or_default(), framing);
            }),
            Self::Json(parser, _) => {
                parser.next(input).ok().flatten().map(|json| frame.fill(json.raw(), b"", framing))
            }
            Self::EventStream(parser) => parser.next(input).ok().flatten().map(|message| {
                let names = [":event-type", ":exception-type", ":error-code"];
                let label = names.iter().find_map(|name| message.header(name)?.as_str());
                frame.fill(message.raw(), label.unwrap_or_default().as_bytes(), framing);
                let end = message.raw().len() - size_of::<u32>();
                frame.payload = end - message.payload().len()..end;
            }),
        };
        if found.is_none() {
            *input = &[];
        }
        found.is_some()
    }

    /// Fills in `frame` with what the end cut off, if anything.
    pub fn finish(self, frame: &mut Frame) -> bool {
        let framing = self.framing();
        let mut fill = |raw: &[u8], label: Option<&[u8]>| {
            let is_blank = raw.trim_ascii().is_empty();
            if !is_blank {
                frame.fill(raw, label.unwrap_or_default(), framing);
            }
            !is_blank
        };
        match self {
            Self::Undecided(line) => fill(&line, None),
            Self::Sse(parser) => {
                parser.finish().is_some_and(|rest| fill(rest.bytes(), rest.frame().name()))
            }
            Self::Json(parser, _) => parser.finish().is_some_and(|rest| fill(rest.bytes(), None)),
            Self::EventStream(parser) => {
                parser.finish().is_some_and(|rest| fill(rest.bytes(), None))
            }
        }
    }

    fn decide(&mut self, input: &mut &[u8]) {
        let Self::Undecided(line) = self else { return };
        if line.is_empty() {
            *input = input.trim_ascii_start();
        }
        *self = match line.first().or(input.first()) {
            None => return,
            Some(b'{') => {
                let len = memchr::memchr(b'\n', input).unwrap_or(input.len());
                line.extend_from_slice(input.split_off(..len).unwrap_or_default());
                if input.is_empty() {
                    return;
                }
                let mut parser = match line.trim_ascii_end().last() {
                    Some(b'{' | b'[' | b',' | b':') => json_frame::Parser::sequence(),
                    _ => json_frame::Parser::lines(),
                };
                let mut held = &line[..];
                while let Ok(Some(_)) = parser.next(&mut held) {}
                Self::Json(parser, Framing::Json)
            }
            Some(b'[') => Self::Json(json_frame::Parser::array(), Framing::JsonArray),
            // The top byte of a message's length.
            Some(..=8) => Self::EventStream(eventstream::Parser::new()),
            Some(_) => Self::Sse(sse_frame::Parser::new()),
        };
    }
}

impl Frame {
    pub fn fill(&mut self, raw: &[u8], label: &[u8], framing: Framing) {
        raw.clone_into(&mut self.raw);
        self.label = String::from_utf8_lossy(&label[..label.len().min(100)]).into_owned();
        (self.payload, self.framing) = (0..raw.len(), framing);
    }

    /// The label, without what every event of its dialect has.
    pub fn event(&self) -> &str {
        match &self.label[..] {
            "chunk" if self.framing == Framing::EventStream => "",
            label => label.strip_prefix("response.").unwrap_or(label),
        }
    }

    /// The places in `raw` that could each be a payload.
    pub fn payloads(&self) -> impl Iterator<Item = Range<usize>> {
        let is_sse = self.framing == Framing::Sse;
        let mut end = self.payload.start;
        let is_break = move |byte: &u8| is_sse && matches!(byte, b'\r' | b'\n');
        self.raw[self.payload.clone()].split_inclusive(is_break).filter_map(move |line| {
            end += line.len();
            let value = if is_sse && !line.trim_ascii_start().starts_with(b"{") {
                line.strip_prefix(b"data:")?
            } else {
                line
            };
            let start = end - value.trim_ascii_start().len();
            Some(start..start + value.trim_ascii().len())
        })
    }
}

impl Framing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sse => "server-sent events",
            Self::Json => "JSON",
            Self::JsonArray => "a JSON array",
            Self::EventStream => "AWS EventStream",
        }
    }
}
