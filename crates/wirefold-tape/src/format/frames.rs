//! A tape's frames in the shape of its file. They are converted one at a time, so that the body is
//! never copied whole.

use std::borrow::Cow;
use std::fmt;

use base64_simd::STANDARD as BASE64;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::millis;
use crate::frames::FrameIndex;

/// A larger frame is written straight to the file, and so on several lines.
const MAX_ONE_LINE: usize = 64 << 10;

#[derive(Default)]
pub struct StoredFrames<'a> {
    pub body: Cow<'a, [u8]>,
    pub index: Cow<'a, FrameIndex>,
}

#[derive(Serialize, Deserialize)]
struct StoredFrame<'a> {
    ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

impl Serialize for StoredFrames<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        use serde::ser::{Error, SerializeSeq};

        let mut frames = out.serialize_seq(Some(self.index.count()))?;
        for (range, at) in self.index.iter() {
            let bytes = &self.body[range];
            let text = str::from_utf8(bytes).ok().map(Cow::Borrowed);
            let base64 = text.is_none().then(|| BASE64.encode_to_string(bytes));
            let frame = StoredFrame { ms: millis(at), text, base64 };
            if bytes.len() > MAX_ONE_LINE {
                frames.serialize_element(&frame)?;
            } else {
                let line = serde_json::value::to_raw_value(&frame).map_err(Error::custom)?;
                frames.serialize_element(&line)?;
            }
        }
        frames.end()
    }
}

impl<'de> Deserialize<'de> for StoredFrames<'_> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for StoredFrames<'_> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of frames")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut frames: A) -> Result<Self, A::Error> {
        let (body, index) = (self.body.to_mut(), self.index.to_mut());
        while let Some(StoredFrame { ms, text, base64 }) = frames.next_element()? {
            let invalid = |why| Error::custom(format_args!("frame {} {why}", index.count()));
            match (text, base64) {
                (Some(text), None) => body.extend_from_slice(text.as_bytes()),
                (None, Some(base64)) => {
                    BASE64
                        .decode_append(base64, body)
                        .map_err(|_| invalid("has invalid base64"))?;
                }
                _ => return Err(invalid("needs either \"text\" or \"base64\"")),
            }
            index.push(body.len(), ms);
        }
        body.shrink_to_fit();
        Ok(self)
    }
}
