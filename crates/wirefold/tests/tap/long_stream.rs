//! A stream of any length that is never in memory, for the memory test and the `tap_memory` example.

use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use futures_core::Stream;
use wirefold::{Collapser, Observation, Tap};

const TOKEN: &str = "data: {\"id\":\"c1\",\"model\":\"m\",\"choices\":[{\"index\":0,\"delta\":{\"content\":\"and so on, \"}}]}\n\n";
const ENDING: &str = "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"length\"}],\
    \"usage\":{\"prompt_tokens\":3,\"completion_tokens\":9}}\n\ndata: [DONE]\n\n";

/// Taps at least `len` bytes in metadata-only mode, and gives the most that was allocated at once.
pub fn tap_with_peak(len: usize) -> (Observation, u64) {
    let tokens = TOKEN.repeat(100);
    // Cut so that some events lie across two chunks.
    let chunks = (0..len.div_ceil(tokens.len())).flat_map(|_| tokens.as_bytes().chunks(1400));
    let chunks = Ready(chunks.chain([ENDING.as_bytes()]));
    let mut seen = None;
    let allocated = allocation_counter::measure(|| {
        let tap = Tap::new().with_builder(Collapser::builder().metadata_only(true));
        let mut stream = pin!(tap.stream(chunks, |observation| seen = Some(observation)));
        let mut cx = Context::from_waker(Waker::noop());
        while let Poll::Ready(Some(_)) = stream.as_mut().poll_next(&mut cx) {}
    });
    (seen.expect("the tap calls back"), allocated.bytes_max)
}

struct Ready<I>(I);

impl<I: Iterator + Unpin> Stream for Ready<I> {
    type Item = Result<I::Item, Infallible>;

    fn poll_next(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        Poll::Ready(self.0.next().map(Ok))
    }
}
