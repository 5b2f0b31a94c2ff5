//! Takes each payload out of the base64 that it comes in.

use json_shape::{Cache, Document, Ref};

/// A larger buffer is freed, so that an idle stream stays small.
const MAX_IDLE_BUFFER: usize = 2048;

#[derive(Debug, Default)]
pub(crate) struct Unwrapper {
    /// For each shape of wrapper: where the base64 is, and where the wrapper starts in its frame.
    shapes: Cache<(Ref, usize)>,
    spare: Vec<u8>,
}

impl Unwrapper {
    /// The payload inside `frame`, if that is a wrapper of a known shape which starts at `head`.
    #[inline]
    pub fn unwrap_known(&mut self, frame: &[u8], head: Option<usize>) -> Option<Vec<u8>> {
        let hit = self
            .shapes
            .find(frame)
            .filter(|hit| (hit.len, Some(hit.plan.1)) == (frame.len(), head))?;
        decode(hit.values.get(hit.plan.0).verbatim()?, &mut self.spare)
    }

    /// The payload inside `wrapper`, or `None` if it is not one. The shape of its `frame` is learned.
    pub fn unwrap(
        &mut self,
        wrapper: &Document<'_>,
        frame: Option<&[u8]>,
    ) -> Option<Result<Vec<u8>, &'static str>> {
        let base64 = wrapper.root().get("bytes").token()?;
        if let Some(frame) = frame {
            self.shapes.learn(frame, wrapper, |holes| (base64, holes.head()));
        }
        let payload = wrapper
            .with_values(|values| decode(values.get(base64).to_str().as_bytes(), &mut self.spare));
        Some(payload.ok_or("a chunk whose bytes are not base64"))
    }

    /// Takes back a payload's buffer, for the next.
    #[inline]
    pub fn recycle(&mut self, payload: Vec<u8>) {
        if payload.capacity() <= MAX_IDLE_BUFFER {
            self.spare = payload;
        }
    }
}

#[inline]
fn decode(base64: &[u8], spare: &mut Vec<u8>) -> Option<Vec<u8>> {
    let mut payload = std::mem::take(spare);
    payload.clear();
    base64_simd::STANDARD.decode_append(base64, &mut payload).is_ok().then_some(payload)
}
