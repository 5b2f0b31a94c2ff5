//! The comparisons. Making one checks that everyone gets the same answer.

use std::convert::Infallible;
use std::hint::black_box;
use std::pin::pin;
use std::rc::Rc;

use aws_smithy_types::event_stream::Message;
use futures_util::{FutureExt, StreamExt, stream};
use wirefold::{Builder, Collapsed, Collapser, Delta, Dialect};

use crate::framers::{Smithy, Sse, SseCore};
use crate::peers::PEERS;
use crate::streams::{self, Carries, Frames};

pub type Work = (&'static str, Box<dyn Fn()>);
type Streams = Rc<Vec<(Dialect, Frames)>>;

pub struct Row {
    pub name: String,
    pub bytes: usize,
    pub ours: Work,
    pub peers: Vec<Work>,
    /// What any reader of these bytes must do at least.
    pub floor: Work,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Chunking {
    SixteenKib,
    PerEvent,
}

impl Chunking {
    fn cut(self, frames: Frames) -> Frames {
        match self {
            Self::SixteenKib => frames.concat().chunks(16 << 10).map(<[u8]>::to_vec).collect(),
            Self::PerEvent => frames,
        }
    }
}

pub fn all(chunking: Chunking) -> Vec<Row> {
    let one = |dialect, frames| Rc::new(vec![(dialect, chunking.cut(frames))]);
    let long = |dialect, carries| one(dialect, streams::long(dialect, carries));
    let dialects = || Dialect::ALL.iter().copied();
    let mut rows = Vec::new();
    rows.extend(dialects().map(|dialect| {
        versus_peers(format!("long {dialect}"), long(dialect, Carries::Text), false)
    }));
    rows.extend(dialects().map(|dialect| {
        versus_peers(format!("live {dialect}"), long(dialect, Carries::Text), true)
    }));
    // Gemini and Ollama send a call's arguments whole.
    for dialect in
        dialects().filter(|dialect| !matches!(dialect, Dialect::Gemini | Dialect::Ollama))
    {
        rows.push(versus_peers(
            format!("arguments {dialect}"),
            long(dialect, Carries::Arguments),
            false,
        ));
    }
    rows.push(versus_no_cache("eight choices", one(Dialect::OpenAiChat, streams::interleaved(8))));
    for dialect in [Dialect::OpenAiChat, Dialect::Anthropic] {
        rows.extend([false, true].map(|as_str| sse_alone(long(dialect, Carries::Text), as_str)));
    }
    rows.push(eventstream_alone(long(Dialect::BedrockConverse, Carries::Text)));
    if chunking == Chunking::SixteenKib {
        rows.push(utf8_alone(one(Dialect::Ollama, vec![streams::tokens(50_000).concat().into()])));
    }
    rows
}

fn work<R>(
    name: &'static str,
    streams: &Streams,
    run: impl Fn(Dialect, &Frames) -> R + 'static,
) -> Work {
    let streams = Rc::clone(streams);
    (
        name,
        Box::new(move || {
            streams
                .iter()
                .for_each(|(dialect, chunks)| _ = black_box(run(*dialect, black_box(chunks))))
        }),
    )
}

fn row(name: impl Into<String>, streams: &Streams, ours: Work, peers: Vec<Work>) -> Row {
    let floor = work("floor", streams, |dialect, chunks| {
        let is_binary = matches!(dialect, Dialect::BedrockConverse | Dialect::BedrockInvoke);
        let scan = |chunk: &Vec<u8>| {
            if is_binary {
                crc32fast::hash(chunk) as usize
            } else {
                memchr::memchr(0xff, chunk).unwrap_or(0)
            }
        };
        chunks.iter().map(scan).sum::<usize>()
    });
    let bytes = streams.iter().flat_map(|(_, chunks)| chunks).map(Vec::len).sum();
    Row { name: name.into(), bytes, ours, peers, floor }
}

fn collapse(builder: Builder, chunks: &Frames, is_live: bool) -> Collapsed {
    let mut collapser = builder.build();
    for chunk in chunks {
        if is_live {
            collapser.push_with(chunk, |delta| {
                if let Delta::Append { text, .. } = delta {
                    black_box(text);
                }
            });
        } else {
            collapser.push(chunk);
        }
    }
    collapser.finish()
}

fn versus_peers(name: String, streams: Streams, is_live: bool) -> Row {
    let ours = move |dialect, chunks: &Frames| {
        collapse(Collapser::builder().dialect(dialect), chunks, is_live)
    };
    for (dialect, chunks) in streams.iter() {
        let result = ours(*dialect, chunks);
        let tokens = result.usage.as_ref().map(|usage| (usage.input_tokens, usage.output_tokens));
        for theirs in PEERS.map(|peer| peer.1(*dialect, chunks)) {
            assert_eq!(
                (&*theirs.text, theirs.tokens),
                (&*result.text(), tokens.unwrap_or_default()),
                "{name}"
            );
            assert_eq!(
                theirs.arguments,
                result.tool_calls().map(|call| call.arguments).collect::<String>(),
                "{name}"
            );
            assert!(
                result.is_whole() && theirs.text.len() + theirs.arguments.len() > streams::EVENTS,
                "{name}"
            );
        }
    }
    let peers = PEERS
        .map(|(name, run)| work(name, &streams, move |dialect, chunks| run(dialect, chunks)))
        .into();
    row(name, &streams, work("wirefold", &streams, ours), peers)
}

fn versus_no_cache(name: &str, streams: Streams) -> Row {
    let with = |cache| {
        move |dialect, chunks: &Frames| {
            collapse(Collapser::builder().dialect(dialect).shape_cache(cache), chunks, false)
        }
    };
    assert!(
        streams
            .iter()
            .all(|(dialect, chunks)| with(true)(*dialect, chunks) == with(false)(*dialect, chunks))
    );
    row(
        name,
        &streams,
        work("wirefold", &streams, with(true)),
        vec![work("cache off", &streams, with(false))],
    )
}

/// It gives the total length of what it lends.
type Reader = (&'static str, Box<dyn Fn(&Frames) -> usize>);

fn agreeing(name: String, streams: &Streams, readers: Vec<Reader>) -> Row {
    let lengths: Vec<_> = readers.iter().map(|(_, read)| read(&streams[0].1)).collect();
    assert!(lengths.iter().all(|&len| len > 0 && len == lengths[0]), "{name}: {lengths:?}");
    let mut all =
        readers.into_iter().map(|(name, read)| work(name, streams, move |_, chunks| read(chunks)));
    row(name, streams, all.next().unwrap(), all.collect())
}

fn sse_alone(streams: Streams, as_str: bool) -> Row {
    let len = |data: &[u8]| if data == b"[DONE]" { 0 } else { black_box(data).len() };
    let ours = move |chunks: &Frames| {
        let (mut parser, mut total) = (sse_frame::Parser::new(), 0);
        for mut chunk in chunks.iter().map(Vec::as_slice) {
            while let Some(event) = parser.next(&mut chunk).unwrap() {
                total += if as_str { len(event.data_str().as_bytes()) } else { len(event.data()) };
            }
        }
        total
    };
    let sse_core = move |chunks: &Frames| {
        let (mut decoder, mut total) = (SseCore::default(), 0);
        chunks.iter().for_each(|chunk| decoder.push(chunk, |data| total += black_box(data).len()));
        total
    };
    let sse_stream = move |chunks: &Frames| {
        let chunks = stream::iter(chunks.iter().map(|chunk| Ok::<_, Infallible>(chunk.as_slice())));
        let (mut events, mut total) = (pin!(sse_stream::SseByteStream::new(chunks)), 0);
        while let Some(event) = events.next().now_or_never().unwrap() {
            total += event.unwrap().data.map_or(0, |data| len(data.as_bytes()));
        }
        total
    };
    let name = format!("sse-frame, {} as {}", streams[0].0, if as_str { "str" } else { "bytes" });
    agreeing(
        name,
        &streams,
        vec![
            ("wirefold", Box::new(ours)),
            ("sse-core", Box::new(sse_core)),
            ("sse-stream", Box::new(sse_stream)),
        ],
    )
}

fn eventstream_alone(streams: Streams) -> Row {
    let ours = |chunks: &Frames| {
        let (mut parser, mut total) = (eventstream::Parser::new(), 0);
        for mut chunk in chunks.iter().map(Vec::as_slice) {
            while let Some(message) = parser.next(&mut chunk).unwrap() {
                total +=
                    message.header(":event-type").and_then(|name| name.as_str()).unwrap().len();
                total += black_box(message.payload()).len();
            }
        }
        total
    };
    let smithy = |chunks: &Frames| {
        let (mut decoder, mut total) = (Smithy::default(), 0);
        let mut add = |message: &Message| {
            let name =
                message.headers().iter().find(|header| header.name().as_str() == ":event-type");
            total += name.unwrap().value().as_string().unwrap().as_str().len()
                + black_box(message.payload()).len();
        };
        chunks.iter().for_each(|chunk| decoder.push(chunk, &mut add));
        total
    };
    agreeing(
        "eventstream".into(),
        &streams,
        vec![("wirefold", Box::new(ours)), ("aws-smithy", Box::new(smithy))],
    )
}

fn utf8_alone(streams: Streams) -> Row {
    let ours = |chunks: &Frames| {
        let (mut decoder, mut total) = (utf8_incremental::StrictDecoder::new(), 0);
        for mut chunk in chunks.iter().map(Vec::as_slice) {
            while let Some(text) = decoder.next(&mut chunk).unwrap() {
                total += black_box(text).len();
            }
        }
        total
    };
    let whole = streams[0].1.concat();
    let simdutf8 = move |_: &Frames| simdutf8::basic::from_utf8(black_box(&whole)).unwrap().len();
    agreeing(
        "utf8-incremental".into(),
        &streams,
        vec![("wirefold", Box::new(ours)), ("simdutf8", Box::new(simdutf8))],
    )
}
