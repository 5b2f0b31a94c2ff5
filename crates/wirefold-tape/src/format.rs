//! The file: version 1 of the tape format.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use base64_simd::STANDARD as BASE64;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::body::{Body, Kind, without_bom};
use crate::{Ending, Error, ErrorKind, Frame, Request, Tape};

const VERSION: u64 = 1;

pub fn is_start(start: &[u8]) -> bool {
    let inside = without_bom(start).trim_ascii_start().strip_prefix(b"{");
    inside.is_some_and(|inside| inside.trim_ascii_start().starts_with(b"\"wirefold_tape\""))
}

pub fn read(file: &[u8]) -> Result<Tape, Error> {
    let json = without_bom(file);
    let damaged = |error: serde_json::Error| {
        let lines = json.split_inclusive(|&byte| byte == b'\n');
        let before: usize = lines.take(error.line().saturating_sub(1)).map(<[u8]>::len).sum();
        let offset = file.len() - json.len() + before + error.column().saturating_sub(1);
        Error::new(ErrorKind::Damaged, offset, format!("damaged tape: {error}"))
    };
    // The version comes first, since a later one may have changed anything else.
    match serde_json::from_slice::<Version>(json).map_err(damaged)?.wirefold_tape {
        Some(VERSION) => {}
        Some(later) if later > VERSION => {
            let message = format!(
                "this is a version {later} tape, and this release of wirefold reads version {VERSION}"
            );
            return Err(Error::new(ErrorKind::LaterVersion, 0, message));
        }
        _ => {
            let message = "not a tape: it has no \"wirefold_tape\" version";
            return Err(Error::new(ErrorKind::NotATape, 0, message));
        }
    }
    let stored: Stored<'_> = serde_json::from_slice(json).map_err(damaged)?;
    stored
        .into_tape()
        .map_err(|why| Error::new(ErrorKind::Damaged, 0, format!("damaged tape: {why}")))
}

pub fn write(tape: &Tape) -> String {
    let json = serde_json::to_string_pretty(&Stored::of(tape));
    json.expect("every map in a tape has string keys") + "\n"
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Version {
    wirefold_tape: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    wirefold_tape: u64,
    #[serde(default)]
    upstream: StoredUpstream,
    request: StoredRequest<'a>,
    response: StoredResponse,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Box<RawValue>>,
}

#[derive(Default, Serialize, Deserialize)]
struct StoredUpstream {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredRequest<'a> {
    method: String,
    path: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    query: Map<String, Value>,
    #[serde(default)]
    rank: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    redacted: Vec<String>,
    #[serde(default, skip_serializing_if = "Kind::is_json")]
    body_kind: Kind,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    body: Cow<'a, Value>,
}

#[derive(Serialize, Deserialize)]
struct StoredResponse {
    status: u16,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    headers_ms: u64,
    #[serde(serialize_with = "one_on_each_line")]
    frames: Vec<StoredFrame>,
    end: StoredEnding,
    #[serde(default)]
    end_ms: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    masked: bool,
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
    fn of(tape: &'a Tape) -> Self {
        let request = &tape.request;
        let header = |(name, value): (&HeaderName, &HeaderValue)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        Self {
            wirefold_tape: VERSION,
            upstream: StoredUpstream {
                name: tape.upstream_name.clone(),
                url: tape.upstream_url.clone(),
            },
            request: StoredRequest {
                method: request.method.to_string(),
                path: request.path.clone(),
                query: request.query.clone(),
                rank: tape.rank,
                redacted: request.redacted.iter().map(ToString::to_string).collect(),
                body_kind: request.body.kind,
                body: Cow::Borrowed(&request.body.value),
            },
            response: StoredResponse {
                status: tape.status.as_u16(),
                headers: tape.headers.iter().map(header).collect(),
                headers_ms: millis(tape.headers_at),
                frames: tape.frames.iter().map(StoredFrame::of).collect(),
                end: match tape.ending {
                    Ending::Normal => StoredEnding::Normal,
                    Ending::Cut => StoredEnding::Cut,
                    Ending::Left => StoredEnding::Left,
                },
                end_ms: millis(tape.ended_at),
                masked: tape.masked,
            },
            result: tape.result.clone(),
        }
    }

    fn into_tape(self) -> Result<Tape, String> {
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
        let mut frames = Vec::with_capacity(response.frames.len());
        for (index, frame) in response.frames.into_iter().enumerate() {
            latest = latest.max(frame.ms);
            let bytes = frame.into_bytes().map_err(|why| format!("frame {index} {why}"))?;
            frames.push(Frame { at: Duration::from_millis(latest), bytes });
        }

        Ok(Tape {
            upstream_name: upstream.name,
            upstream_url: upstream.url,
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
            result,
        })
    }
}

impl StoredRequest<'_> {
    fn into_request(self) -> Result<Request, String> {
        let redacted = self.redacted.iter().map(|pointer| pointer.parse());
        let request = Request {
            method: self.method.parse().map_err(|_| format!("{:?} is no method", self.method))?,
            path: self.path,
            query: self.query,
            body: Body { kind: self.body_kind, value: self.body.into_owned() },
            redacted: redacted.collect::<Result<_, Error>>().map_err(|error| error.to_string())?,
            secrets: Default::default(),
        };
        Ok(request.sorted())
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

fn one_on_each_line<S: Serializer>(frames: &[StoredFrame], out: S) -> Result<S::Ok, S::Error> {
    let compact = |frame| serde_json::value::to_raw_value(frame).expect("a frame has no maps");
    out.collect_seq(frames.iter().map(compact))
}

pub fn millis(time: Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
}
