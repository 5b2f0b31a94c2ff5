//! Takes each payload out of the base64 that it comes in.

use std::cell::RefCell;

use json_shape::{Document, Ref, Shapes};

thread_local! {
    /// Where the base64 is, in each shape of wrapper.
    static WRAPPERS: RefCell<Shapes<Ref>> = const { RefCell::new(Shapes::new(1, 16 << 10)) };
}

/// Decodes the payload inside `frame`, if that is a wrapper of a known shape which starts at `head`.
#[inline]
pub(crate) fn unwrap_known(frame: &[u8], head: Option<usize>, payload: &mut Vec<u8>) -> bool {
    let unwrap = |shapes: &RefCell<Shapes<Ref>>| {
        let mut shapes = shapes.borrow_mut();
        let hit =
            shapes.find(0, frame).filter(|hit| (hit.len, Some(hit.head)) == (frame.len(), head));
        hit.and_then(|hit| hit.values.get(*hit.plan).verbatim())
            .is_some_and(|base64| decode(base64, payload))
    };
    WRAPPERS.try_with(unwrap) == Ok(true)
}

/// If `wrapper` is one, learns the shape of its `frame` and tells whether its payload is base64.
pub(crate) fn unwrap(
    wrapper: &Document<'_>,
    frame: Option<&[u8]>,
    payload: &mut Vec<u8>,
) -> Option<bool> {
    let base64 = wrapper.root().get("bytes").text()?;
    if let Some(frame) = frame {
        _ = WRAPPERS.try_with(|shapes| shapes.borrow_mut().learn(0, frame, wrapper, base64, 0));
    }
    Some(wrapper.with_values(|values| decode(values.get(base64).to_str().as_bytes(), payload)))
}

#[inline]
fn decode(base64: &[u8], payload: &mut Vec<u8>) -> bool {
    payload.clear();
    base64_simd::STANDARD.decode_append(base64, payload).is_ok()
}
