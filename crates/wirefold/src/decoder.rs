use stream_collapse::Delta;

use crate::{Collapser, Dialect};

/// Turns the bytes of one response into live [`Delta`]s. Unlike a [`Collapser`], it builds no
/// result.
///
/// ```
/// use wirefold::{Decoder, Delta, Field};
///
/// let mut decoder = Decoder::detect();
/// let mut tokens = Vec::new();
/// let mut on_delta = |delta: Delta<'_>| {
///     if let Delta::Append { field: Field::Text, text, .. } = delta {
///         tokens.push(text.to_owned());
///     }
/// };
/// decoder.push(b"{\"response\":\"Gr\xc3", &mut on_delta);
/// decoder.push(b"\xbc\",\"done\":false}\n{\"response\":\"n\",\"done\":true}", &mut on_delta);
/// decoder.finish(&mut on_delta);
/// assert_eq!(tokens, ["Grü", "n"]);
/// ```
#[derive(Debug)]
pub struct Decoder(pub(crate) Collapser);

impl Decoder {
    /// A decoder for a stream in `dialect`. For other limits, use
    /// [`Builder::build_decoder`](crate::Builder::build_decoder).
    pub fn new(dialect: Dialect) -> Self {
        Collapser::builder().dialect(dialect).build_decoder()
    }

    /// A decoder that detects the dialect from the bytes.
    pub fn detect() -> Self {
        Collapser::builder().build_decoder()
    }

    /// Sets the response's HTTP status and headers, as [`Collapser::with_head`] does.
    #[must_use]
    pub fn with_head<N: AsRef<[u8]>, V: AsRef<[u8]>>(
        self,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) -> Self {
        Self(self.0.with_head(status, headers))
    }

    /// Takes the next chunk, and calls `on_delta` with each delta that it completes.
    pub fn push(&mut self, chunk: &[u8], on_delta: impl FnMut(Delta<'_>)) {
        self.0.push_with(chunk, on_delta);
    }

    /// Takes the next chunk, and gives the deltas that it completes, as [`Collapser::deltas`] does.
    pub fn deltas<'a>(
        &'a mut self,
        chunk: &[u8],
    ) -> impl ExactSizeIterator<Item = Delta<'a>> + Send + use<'a> {
        self.0.deltas(chunk)
    }

    /// The dialect that was named, or the detected one as soon as the bytes have shown it.
    pub fn dialect(&self) -> Option<Dialect> {
        self.0.dialect()
    }

    /// Ends the body, and calls `on_delta` with the last deltas. The stream was complete if neither
    /// this nor an earlier call gave a [`Delta::Error`] or a [`Delta::Truncated`].
    pub fn finish(self, on_delta: impl FnMut(Delta<'_>)) {
        self.0.finish_with(on_delta);
    }
}
