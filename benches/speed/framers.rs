//! The peers' framers.

use std::hint::black_box;

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use aws_smithy_types::event_stream::Message;
use sse_core::{SseDecoder, SseEvent};

/// Finds the data of server-sent events.
pub trait Sse: Default {
    fn push(&mut self, chunk: &[u8], on_data: impl FnMut(&str));

    /// Whether a last line waits for its break.
    fn has_open_line(&self) -> bool {
        false
    }
}

/// memchr, and the line that a chunk left unfinished.
#[derive(Default)]
pub struct Lines(Vec<u8>);

impl Lines {
    #[inline]
    pub fn split(&mut self, mut chunk: &[u8], mut on_line: impl FnMut(&[u8])) {
        let Self(tail) = self;
        while let Some(end) = memchr::memchr(b'\n', chunk) {
            if tail.is_empty() {
                on_line(&chunk[..end]);
            } else {
                tail.extend_from_slice(&chunk[..end]);
                on_line(tail);
                tail.clear();
            }
            chunk = &chunk[end + 1..];
        }
        tail.extend_from_slice(chunk);
    }
}

impl Sse for Lines {
    #[inline]
    fn push(&mut self, chunk: &[u8], mut on_data: impl FnMut(&str)) {
        self.split(chunk, |line| {
            let data =
                line.strip_prefix(b"data:").map(<[u8]>::trim_ascii).filter(|&it| it != b"[DONE]");
            data.and_then(|data| simdutf8::basic::from_utf8(data).ok())
                .into_iter()
                .for_each(&mut on_data);
        });
    }

    fn has_open_line(&self) -> bool {
        !self.0.is_empty()
    }
}

pub struct SseCore(SseDecoder);

impl Default for SseCore {
    fn default() -> Self {
        Self(SseDecoder::with_limit((32 << 20).try_into().unwrap()))
    }
}

impl Sse for SseCore {
    #[inline]
    fn push(&mut self, mut chunk: &[u8], mut on_data: impl FnMut(&str)) {
        while let Some(event) = self.0.next(&mut chunk) {
            match event.unwrap() {
                SseEvent::Message(event) if event.data != "[DONE]" => on_data(&event.data),
                other => _ = black_box(other),
            }
        }
    }
}

#[derive(Default)]
pub struct Smithy {
    decoder: MessageFrameDecoder,
    tail: Vec<u8>,
}

impl Smithy {
    #[inline]
    pub fn push(&mut self, chunk: &[u8], mut on_message: impl FnMut(&Message)) {
        let mut input = if self.tail.is_empty() {
            chunk
        } else {
            self.tail.extend_from_slice(chunk);
            &self.tail[..]
        };
        while let DecodedFrame::Complete(message) = self.decoder.decode_frame(&mut input).unwrap() {
            on_message(&message);
        }
        self.tail = input.to_vec();
    }
}
