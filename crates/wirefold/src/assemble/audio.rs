//! Gathers a choice's audio into one block for each type.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64_simd::STANDARD;
use json_shape::Values;
use stream_collapse::{Field, Kind};

use super::Fault;
use super::message::At;
use super::writer::{Opening, Writer};
use crate::op::AudioPiece;

#[derive(Debug, Default)]
pub(super) struct Tracks(BTreeMap<u64, BTreeMap<String, At>>);

impl Tracks {
    pub fn add(
        &mut self,
        piece: &AudioPiece,
        values: &Values<'_>,
        out: &mut Writer,
    ) -> Result<At, Fault> {
        let text = |value: Option<_>| value.map(|value| values.get(value).to_str());
        let (id, mime_type) = (text(piece.id), text(piece.mime_type));
        let tracks = self.0.entry(piece.choice).or_default();
        let known = match &mime_type {
            Some(mime_type) => tracks.get(&**mime_type).copied(),
            None => out.message.latest(piece.choice, Kind::Audio),
        };
        let at = match known {
            Some(at) => at,
            None => {
                let (id, name) = (id.as_deref(), mime_type.as_deref());
                let at =
                    out.open(piece.choice, Opening { id, name, ..Opening::of(Kind::Audio) })?;
                tracks.extend(name.map(|name| (name.to_owned(), at)));
                at
            }
        };
        if let Some(id) = id.filter(|_| out.message.block(at).id.is_empty()) {
            out.set_id(at, &id)?;
        }
        if let Some(transcript) = piece.transcript {
            out.append(at, values.get(transcript))?;
        }
        if let Some(data) = text(piece.data) {
            let data = canonical(data).ok_or(Fault::Dropped("audio that is not base64"))?;
            out.append_to(at, Field::Data, &data)?;
        }
        Ok(at)
    }
}

/// Standard, padded base64, also from URL-safe, unpadded or wrapped text.
fn canonical(base64: Cow<'_, str>) -> Option<Cow<'_, str>> {
    if STANDARD.check(base64.as_bytes()).is_ok() {
        return Some(base64);
    }
    let standard = base64.replace('-', "+").replace('_', "/");
    let bytes = base64_simd::forgiving_decode_to_vec(standard.as_bytes()).ok()?;
    (!bytes.is_empty()).then(|| STANDARD.encode_to_string(bytes).into())
}
