//! What a careful user would write without wirefold: the best framer on offer, and typed JSON.
//!
//! The peers do less than wirefold. They keep a summary of choice 0, and no blocks, signatures,
//! citations or integrity report.

use std::hint::black_box;

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use aws_smithy_types::event_stream::Message;
use serde::Deserialize;
use sse_core::{SseDecoder, SseEvent};
use wirefold::Dialect;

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
    ("serde_json", collapse::<SerdeJson, true>),
    ("sonic-rs", collapse::<SonicRs, true>),
    ("sse-core, serde_json", collapse::<SerdeJson, false>),
    ("sse-core, sonic-rs", collapse::<SonicRs, false>),
];

fn collapse<J: Json, const IN_PLACE: bool>(dialect: Dialect, chunks: &[Vec<u8>]) -> Summary {
    let mut summary = Summary::default();
    let out = &mut summary;
    match dialect {
        Dialect::Gemini if chunks[0][0] == b'[' => {
            let body = chunks.concat();
            J::from_slice::<Vec<typed::Gemini>>(&body)
                .into_iter()
                .flatten()
                .for_each(|event| event.add_to(out));
        }
        Dialect::Gemini => {
            sse::<IN_PLACE>(chunks, |data| add::<typed::Gemini>(J::from_str(data), out))
        }
        Dialect::OpenAiChat => {
            sse::<IN_PLACE>(chunks, |data| add::<typed::Chat>(J::from_str(data), out))
        }
        Dialect::OpenAiResponses => {
            sse::<IN_PLACE>(chunks, |data| add::<typed::Responses>(J::from_str(data), out))
        }
        Dialect::Anthropic => {
            sse::<IN_PLACE>(chunks, |data| add::<typed::Anthropic>(J::from_str(data), out))
        }
        Dialect::GeminiInteractions => {
            sse::<IN_PLACE>(chunks, |data| add::<typed::Interactions>(J::from_str(data), out))
        }
        Dialect::Cohere => {
            sse::<IN_PLACE>(chunks, |data| add::<typed::Cohere>(J::from_str(data), out))
        }
        Dialect::Ollama => lines(chunks, |line| add::<typed::Ollama>(J::from_slice(line), out)),
        Dialect::BedrockConverse => {
            smithy(chunks, |message| add::<typed::Converse>(J::from_slice(message.payload()), out))
        }
        _ => invoke::<J>(chunks, out),
    }
    summary
}

fn add<'a, E: Event<'a>>(event: Option<E>, summary: &mut Summary) {
    if let Some(event) = event {
        event.add_to(summary);
    }
}

fn invoke<J: Json>(chunks: &[Vec<u8>], summary: &mut Summary) {
    let mut payload = Vec::new();
    smithy(chunks, |message| {
        let wrapper: typed::Wrapper = J::from_slice(message.payload()).unwrap();
        payload.clear();
        base64_simd::STANDARD.decode_append(&*wrapper.bytes.0, &mut payload).unwrap();
        // A user knows which model was called, so this choice is as good as free.
        if payload.starts_with(b"{\"type\"") {
            add::<typed::Anthropic>(J::from_slice(&payload), summary);
        } else {
            add::<typed::OtherFamily>(J::from_slice(&payload), summary);
        }
    });
}

fn sse<const IN_PLACE: bool>(chunks: &[Vec<u8>], mut on_data: impl FnMut(&str)) {
    if !IN_PLACE {
        return sse_core(chunks, on_data);
    }
    lines(chunks, |line| {
        let data =
            line.strip_prefix(b"data:").map(<[u8]>::trim_ascii).filter(|&it| it != b"[DONE]");
        data.and_then(|data| simdutf8::basic::from_utf8(data).ok())
            .into_iter()
            .for_each(&mut on_data);
    });
}

pub fn sse_core(chunks: &[Vec<u8>], mut on_data: impl FnMut(&str)) {
    let mut decoder = SseDecoder::with_limit((32 << 20).try_into().unwrap());
    for mut chunk in chunks.iter().map(Vec::as_slice) {
        while let Some(event) = decoder.next(&mut chunk) {
            match event.unwrap() {
                SseEvent::Message(event) if event.data != "[DONE]" => on_data(&event.data),
                other => _ = black_box(other),
            }
        }
    }
}

fn lines(chunks: &[Vec<u8>], mut on_line: impl FnMut(&[u8])) {
    let mut tail = Vec::new();
    for mut chunk in chunks.iter().map(Vec::as_slice) {
        while let Some(end) = memchr::memchr(b'\n', chunk) {
            if tail.is_empty() {
                on_line(&chunk[..end]);
            } else {
                tail.extend_from_slice(&chunk[..end]);
                on_line(&tail);
                tail.clear();
            }
            chunk = &chunk[end + 1..];
        }
        tail.extend_from_slice(chunk);
    }
    if !tail.is_empty() {
        on_line(&tail);
    }
}

pub fn smithy(chunks: &[Vec<u8>], mut on_message: impl FnMut(&Message)) {
    let (mut decoder, mut tail) = (MessageFrameDecoder::new(), Vec::new());
    for chunk in chunks {
        let mut input = if tail.is_empty() {
            chunk.as_slice()
        } else {
            tail.extend_from_slice(chunk);
            tail.as_slice()
        };
        while let DecodedFrame::Complete(message) = decoder.decode_frame(&mut input).unwrap() {
            on_message(&message);
        }
        tail = input.to_vec();
    }
}
