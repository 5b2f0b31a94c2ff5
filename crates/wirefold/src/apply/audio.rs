//! Gathers a choice's audio into one block for each type.

use std::borrow::Cow;

use base64_simd::STANDARD;
use json_shape::Values;
use stream_collapse::message::Opening;
use stream_collapse::{Field, Kind};

use super::{Applied, Assembler, AudioPiece, Fault};

impl Assembler<'_, '_> {
    #[inline(never)]
    pub(super) fn add_audio(&mut self, piece: &AudioPiece, values: &Values<'_>) -> Applied {
        let text = |value: Option<_>| value.map(|value| values.get(value).to_str());
        let (choice, id, mime_type) = (self.notes.choice, text(piece.id), text(piece.mime_type));
        let (id, name) = (id.as_deref(), mime_type.as_deref());
        let known = match name {
            Some(name) => self.notes.tracks.get(&choice).and_then(|all| all.get(name)).copied(),
            None => self.message.latest(choice, Kind::Audio),
        };
        let at = known
            .map_or_else(|| self.open(Opening { id, name, ..Opening::of(Kind::Audio) }), Ok)?;
        if let Some(name) = name.filter(|_| known.is_none()) {
            self.notes.tracks.entry(choice).or_default().insert(name.to_owned(), at);
        }
        self.notes.current = Some(at);
        if let Some(id) = id.filter(|_| self.message.block(at).id.is_none()) {
            self.message.replace(at, Field::Id, id.as_bytes())?;
        }
        if let Some(transcript) = piece.transcript {
            self.append(at, values.get(transcript))?;
        }
        if let Some(data) = text(piece.data) {
            let data = canonical(data).ok_or(Fault::Dropped("audio that is not base64"))?;
            self.message.append(at, Field::Data, data.as_bytes())?;
        }
        Ok(())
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
