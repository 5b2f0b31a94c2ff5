//! Writes the server's response anew, as the stream or the body that the client asked for.

use wirefold::{BodyEnd, Collapser, Dialect, Encoder, Kind, Transcoded, Transcoder};

use crate::outcome::Outcome;

#[derive(Debug)]
pub(crate) struct Rewrite {
    pub transcoder: Transcoder,
    client: Dialect,
    /// A body is the stream that the client would have had, collapsed. So both say the same.
    body: Option<Box<Collapser>>,
}

impl Rewrite {
    pub fn new(transcoder: Transcoder, client: Dialect, is_stream: bool) -> Self {
        let collapser =
            || Collapser::builder().dialect(client).harmony(false).max_frame(usize::MAX).build();
        Self { transcoder, client, body: (!is_stream).then(|| Box::new(collapser())) }
    }

    /// Tells whether an answer has begun.
    #[inline]
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) -> bool {
        self.transcoder.push(chunk, out);
        if let Some(body) = &mut self.body {
            body.push(out);
            out.clear();
        }
        self.transcoder.has_answered()
    }

    pub fn finish(self, end: BodyEnd, out: &mut Vec<u8>) -> Outcome {
        let Transcoded { result, reports, error, last_write, .. } =
            self.transcoder.finish_as(end, out);
        if let Some(mut body) = self.body {
            body.push(out);
            let mut answer = body.finish();
            // Anthropic's body holds arguments as an object, which those of a call that was cut are not.
            if let (Dialect::Anthropic, 1.., [choice]) =
                (self.client, answer.integrity.broken_calls, &mut answer.response.choices[..])
            {
                choice.blocks.pop_if(|last| last.kind() == Kind::ToolCall);
            }
            *out = Encoder::new(self.client).encode_native(&answer).into_bytes();
        }
        Outcome { result, reports, error, last_write }
    }
}
