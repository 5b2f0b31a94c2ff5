//! Overwrites the credentials in a response's body. Its length and its frames stay as they were.

use std::ops::Range;

use base64_simd::STANDARD;
use memchr::memmem;
use wirefold::Collapsed;

use crate::credentials::issued;
use crate::frames::FrameIndex;
use crate::framing::Framing;
use crate::secrets::{Finder, Secrets, split};

pub struct FramedBody<'a> {
    pub bytes: &'a mut [u8],
    pub framing: Framing,
    pub frames: &'a FrameIndex,
}

/// A payload that Bedrock sends as base64, and that stands decoded in its place for the search.
struct Unwrapped {
    /// With its quotation marks.
    place: Range<usize>,
    length: usize,
}

impl FramedBody<'_> {
    /// Masks the members that are named like credentials, and adds them to `secrets`.
    pub fn mask_issued(&mut self, secrets: &mut Secrets) -> bool {
        let (mut tokens, mut masked) = (Secrets::default(), false);
        for frame in self.frames.ranges() {
            let payload = self.framing.payload(self.bytes, frame);
            masked |= issued::mask(&mut self.bytes[payload], &mut tokens);
        }
        secrets.add_issued(tokens);
        masked
    }

    pub fn mask_known(&mut self, finder: &Finder) -> bool {
        if finder.is_idle() {
            return false;
        }
        let Self { bytes, framing, frames } = self;
        let mut payloads = Vec::new();
        if framing.is_binary() {
            payloads.extend(frames.ranges().map(|frame| framing.payload(bytes, frame)));
        }
        let unwrapped: Vec<_> =
            payloads.iter().filter_map(|at| unwrap(bytes, at.clone())).collect();
        let mut masked = finder.mask(bytes);
        masked |= match framing.is_binary() {
            true => split::mask(bytes, payloads.into_iter(), finder),
            false => frames.count() > 1 && split::mask(bytes, frames.ranges(), finder),
        };
        for Unwrapped { place, length } in unwrapped {
            let base64 = STANDARD.encode_to_string(&bytes[place.clone()][..length]);
            bytes[place].copy_from_slice(format!("\"{base64}\"").as_bytes());
        }
        masked
    }
}

/// Whether reading the response still puts a secret together, in a way that no search foresaw.
pub fn reveals(result: &Collapsed, finder: &Finder) -> bool {
    finder.is_in_output(|out| {
        for choice in &result.choices {
            out.write_all(choice.text().as_bytes())?;
            out.write_all(choice.reasoning().as_bytes())?;
        }
        Ok(serde_json::to_writer(out, result)?)
    })
}

fn unwrap(body: &mut [u8], payload: Range<usize>) -> Option<Unwrapped> {
    let after_name = payload.start + memmem::find(&body[payload.clone()], b"\"bytes\":")? + 8;
    let mut quotes = memchr::memchr_iter(b'"', &body[after_name..payload.end]);
    let (open, close) = (after_name + quotes.next()?, after_name + quotes.next()?);
    let plain = STANDARD.decode_to_vec(&body[open + 1..close]).ok()?;
    body[open..=close].fill(b' ');
    body[open..][..plain.len()].copy_from_slice(&plain);
    Some(Unwrapped { place: open..close + 1, length: plain.len() })
}
