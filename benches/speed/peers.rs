//! What a careful user would write without wirefold: the best framer on offer, and typed JSON.
//!
//! The peers do less than wirefold. They keep a summary of choice 0, and no blocks, signatures,
//! citations or integrity report.

use std::marker::PhantomData;

use aws_smithy_types::event_stream::Message;
use serde::Deserialize;
use wirefold::Dialect;

use crate::framers::{Lines, Smithy, Sse, SseCore};
use crate::typed::{self, Event, Text};

#[derive(Debug, Default)]
pub struct Summary {
    pub text: String,
    pub reasoning: String,
    pub names: Vec<String>,
    pub arguments: String,
    pub finish_reason: Option<String>,
    pub tokens: (Option<u64>, Option<u64>),
}

impl Summary {
    pub fn text(&mut self, piece: Text<'_>) {
        append(&mut self.text, piece);
    }

    pub fn reasoning(&mut self, piece: Text<'_>) {
        append(&mut self.reasoning, piece);
    }

    pub fn arguments(&mut self, piece: Text<'_>) {
        append(&mut self.arguments, piece);
    }

    pub fn call(&mut self, name: Text<'_>) {
        self.names.extend(name.map(|name| name.0.into_owned()));
    }

    pub fn finish(&mut self, reason: Text<'_>) {
        if let Some(reason) = reason {
            self.finish_reason = Some(reason.0.into_owned());
        }
    }

    pub fn count(&mut self, input: Option<u64>, output: Option<u64>) {
        self.tokens = (input.or(self.tokens.0), output.or(self.tokens.1));
    }
}

/// Each piece is a `str` already, so live deltas cost a peer nothing more.
fn append(to: &mut String, piece: Text<'_>) {
    if let Some(piece) = piece {
        to.push_str(&piece.0);
    }
}

pub trait Json {
    fn from_str<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T>;
    fn from_slice<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Option<T>;
}

macro_rules! json_library {
    ($name:ident, $library:ident) => {
        pub struct $name;

        impl Json for $name {
            fn from_str<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
                $library::from_str(json).ok()
            }

            fn from_slice<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Option<T> {
                $library::from_slice(json).ok()
            }
        }
    };
}

json_library!(SerdeJson, serde_json);
json_library!(SonicRs, sonic_rs);

pub type Peer = (&'static str, fn(Dialect, &[Vec<u8>]) -> Summary);

/// Each JSON library, behind memchr lines and behind sse-core.
pub const PEERS: [Peer; 4] = [
    ("serde_json", collapse::<SerdeJson, Lines>),
    ("sonic-rs", collapse::<SonicRs, Lines>),
    ("sse-core, serde_json", collapse::<SerdeJson, SseCore>),
    ("sse-core, sonic-rs", collapse::<SonicRs, SseCore>),
];

fn collapse<J: Json, S: Sse>(dialect: Dialect, chunks: &[Vec<u8>]) -> Summary {
    let mut stream = Typed::<J, S>::new(dialect, &chunks[0]);
    chunks.iter().for_each(|chunk| stream.push(chunk));
    stream.finish()
}

/// One open stream.
pub struct Typed<J, S> {
    dialect: Dialect,
    framer: Framer<S>,
    summary: Summary,
    json: PhantomData<J>,
}

enum Framer<S> {
    Sse(S),
    Lines(Lines),
    /// With a buffer for the payload inside a wrapper.
    Smithy(Smithy, Vec<u8>),
    /// Gemini's array is read at its end, which is quicker than finding its elements.
    Array(Vec<u8>),
}

impl<J: Json, S: Sse> Typed<J, S> {
    /// A user knows which framing was asked for. Here the first chunk tells it.
    pub fn new(dialect: Dialect, first: &[u8]) -> Self {
        let framer = match dialect {
            Dialect::Gemini if first[0] == b'[' => Framer::Array(Vec::new()),
            Dialect::Ollama => Framer::Lines(Lines::default()),
            Dialect::BedrockConverse | Dialect::BedrockInvoke => {
                Framer::Smithy(Smithy::default(), Vec::new())
            }
            _ => Framer::Sse(S::default()),
        };
        Self { dialect, framer, summary: Summary::default(), json: PhantomData }
    }

    #[inline]
    pub fn push(&mut self, chunk: &[u8]) {
        let out = &mut self.summary;
        macro_rules! each {
            ($sse:ident, $event:ident) => {
                $sse.push(chunk, |data| add::<typed::$event>(J::from_str(data), out))
            };
        }
        match (&mut self.framer, self.dialect) {
            (Framer::Sse(sse), Dialect::Gemini) => each!(sse, Gemini),
            (Framer::Sse(sse), Dialect::OpenAiChat) => each!(sse, Chat),
            (Framer::Sse(sse), Dialect::OpenAiResponses) => each!(sse, Responses),
            (Framer::Sse(sse), Dialect::Anthropic) => each!(sse, Anthropic),
            (Framer::Sse(sse), Dialect::GeminiInteractions) => each!(sse, Interactions),
            (Framer::Sse(sse), _) => each!(sse, Cohere),
            (Framer::Lines(lines), _) => {
                lines.split(chunk, |line| add::<typed::Ollama>(J::from_slice(line), out))
            }
            (Framer::Smithy(smithy, _), Dialect::BedrockConverse) => smithy
                .push(chunk, |message| {
                    add::<typed::Converse>(J::from_slice(message.payload()), out)
                }),
            (Framer::Smithy(smithy, payload), _) => {
                smithy.push(chunk, |message| invoke::<J>(message, payload, out))
            }
            (Framer::Array(body), _) => body.extend_from_slice(chunk),
        }
    }

    pub fn finish(mut self) -> Summary {
        match &self.framer {
            Framer::Array(body) => J::from_slice::<Vec<typed::Gemini>>(body)
                .into_iter()
                .flatten()
                .for_each(|event| event.add_to(&mut self.summary)),
            Framer::Sse(sse) if sse.has_open_line() => self.push(b"\n"),
            Framer::Lines(lines) if lines.has_open_line() => self.push(b"\n"),
            _ => {}
        }
        self.summary
    }
}

fn add<'a, E: Event<'a>>(event: Option<E>, summary: &mut Summary) {
    if let Some(event) = event {
        event.add_to(summary);
    }
}

fn invoke<J: Json>(message: &Message, payload: &mut Vec<u8>, summary: &mut Summary) {
    let wrapper: typed::Wrapper = J::from_slice(message.payload()).unwrap();
    payload.clear();
    base64_simd::STANDARD.decode_append(&*wrapper.bytes.0, payload).unwrap();
    // A user knows which model was called, so this choice is as good as free.
    if payload.starts_with(b"{\"type\"") {
        add::<typed::Anthropic>(J::from_slice(payload), summary);
    } else {
        add::<typed::OtherFamily>(J::from_slice(payload), summary);
    }
}
