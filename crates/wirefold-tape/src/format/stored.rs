//! A tape in the shape of its file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use base64_simd::STANDARD as BASE64;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use super::request::StoredRequest;
use super::{VERSION, millis};
use crate::{Ending, Frame, Tape};

#[derive(Serialize, Deserialize)]
pub struct Stored<'a> {
    wirefold_tape: u64,
    #[serde(default)]
    upstream: StoredUpstream,
    #[serde(borrow)]
    request: StoredRequest<'a>,
    response: StoredResponse<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Cow<'a, RawValue>>,
}

#[derive(Default, Serialize, Deserialize)]
struct StoredUpstream {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    imported: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredResponse<'a> {
    status: u16,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    headers_ms: u64,
    frames: StoredFrames<'a>,
    end: StoredEnding,
    #[serde(default)]
    end_ms: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    masked: bool,
}

/// Frames are converted one at a time as they are written, so that the body is not copied.
#[derive(Deserialize)]
#[serde(from = "Vec<StoredFrame>")]
struct StoredFrames<'a> {
    read: Vec<StoredFrame>,
    to_write: &'a [Frame],
}

#[derive(Serialize, Deserialize)]
struct StoredFrame {
    ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredEnding {
    Normal,
    Cut,
    Left,
}

impl<'a> Stored<'a> {
    pub fn of(tape: &'a Tape) -> Self {
        let header = |(name, value): (&HeaderName, &HeaderValue)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        Self {
            wirefold_tape: VERSION,
            upstream: StoredUpstream {
                name: tape.upstream_name.clone(),
                url: tape.upstream_url.clone(),
                imported: tape.imported,
            },
            request: StoredRequest::of(&tape.request, tape.rank),
            response: StoredResponse {
                status: tape.status.as_u16(),
                headers: tape.headers.iter().map(header).collect(),
                headers_ms: millis(tape.headers_at),
                frames: StoredFrames { read: Vec::new(), to_write: &tape.frames },
                end: match tape.ending {
                    Ending::Normal => StoredEnding::Normal,
                    Ending::Cut => StoredEnding::Cut,
                    Ending::Left => StoredEnding::Left,
                },
                end_ms: millis(tape.ended_at),
                masked: tape.masked,
            },
            result: tape.result.as_deref().map(Cow::Borrowed),
        }
    }

    pub fn into_tape(self) -> Result<Tape, String> {
        let Self { upstream, request, response, result, .. } = self;
        let status = StatusCode::from_u16(response.status).ok().filter(|s| !s.is_informational());
        let status = status.ok_or_else(|| format!("{} is no final status", response.status))?;

        let mut headers = HeaderMap::new();
        for (name, value) in &response.headers {
            let invalid = || format!("the header {name:?} cannot be sent");
            let name = HeaderName::try_from(name).map_err(|_| invalid())?;
            let value = HeaderValue::try_from(value).map_err(|_| invalid())?;
            headers.try_insert(name, value).map_err(|_| invalid())?;
        }

        // Someone who edits one time to make a stall need not edit all that follow.
        let mut latest = response.headers_ms;
        let mut frames = Vec::with_capacity(response.frames.read.len());
        for (index, frame) in response.frames.read.into_iter().enumerate() {
            latest = latest.max(frame.ms);
            let bytes = frame.into_bytes().map_err(|why| format!("frame {index} {why}"))?;
            frames.push(Frame { at: Duration::from_millis(latest), bytes });
        }

        Ok(Tape {
            upstream_name: upstream.name,
            upstream_url: upstream.url,
            imported: upstream.imported,
            rank: request.rank,
            request: request.into_request()?,
            status,
            headers,
            headers_at: Duration::from_millis(response.headers_ms),
            frames,
            ending: match response.end {
                StoredEnding::Normal => Ending::Normal,
                StoredEnding::Cut => Ending::Cut,
                StoredEnding::Left => Ending::Left,
            },
            ended_at: Duration::from_millis(latest.max(response.end_ms)),
            masked: response.masked,
            result: result.map(Cow::into_owned),
        })
    }
}

impl StoredFrame {
    fn of(frame: &Frame) -> Self {
        let text = whole_characters(&frame.bytes);
        let base64 = text.is_none().then(|| BASE64.encode_to_string(&frame.bytes));
        Self { ms: millis(frame.at), text, base64 }
    }

    fn into_bytes(self) -> Result<Bytes, &'static str> {
        match (self.text, self.base64) {
            (Some(text), None) => Ok(text.into()),
            (None, Some(base64)) => {
                BASE64.decode_to_vec(base64).map(Bytes::from).map_err(|_| "has invalid base64")
            }
            _ => Err("needs either \"text\" or \"base64\""),
        }
    }
}

/// None unless the bytes are UTF-8 to their very end.
fn whole_characters(mut bytes: &[u8]) -> Option<String> {
    let mut decoder = utf8_incremental::StrictDecoder::new();
    let mut text = String::new();
    while let Some(piece) = decoder.next(&mut bytes).ok()? {
        text += piece;
    }
    decoder.finish().ok().map(|()| text)
}

impl From<Vec<StoredFrame>> for StoredFrames<'_> {
    fn from(read: Vec<StoredFrame>) -> Self {
        Self { read, to_write: &[] }
    }
}

/// One frame on each line.
impl Serialize for StoredFrames<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let compact = |frame| serde_json::value::to_raw_value(&StoredFrame::of(frame));
        out.collect_seq(self.to_write.iter().map(|frame| compact(frame).expect("it has no maps")))
    }
}
