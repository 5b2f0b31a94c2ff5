//! A tape in the shape of its file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::frames::StoredFrames;
use super::request::StoredRequest;
use super::{VERSION, millis};
use crate::frames::FrameIndex;
use crate::{Ending, Tape};

#[derive(Serialize, Deserialize)]
pub struct Stored<'a, R> {
    wirefold_tape: u64,
    #[serde(default)]
    upstream: StoredUpstream,
    #[serde(borrow)]
    request: StoredRequest<'a>,
    response: StoredResponse<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<R>,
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
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unanswered: bool,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    headers_ms: u64,
    frames: StoredFrames<'a>,
    end: Ending,
    #[serde(default)]
    end_ms: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    masked: bool,
}

impl<'a, R> Stored<'a, R> {
    pub fn of(tape: &'a Tape, result: Option<R>) -> Self {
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
                unanswered: tape.unanswered,
                headers: tape.headers.iter().map(header).collect(),
                headers_ms: millis(tape.headers_at),
                frames: StoredFrames {
                    body: Cow::Borrowed(&tape.body),
                    index: Cow::Borrowed(&tape.index),
                },
                end: tape.ending,
                end_ms: millis(tape.ended_at),
                masked: tape.masked,
            },
            result,
        }
    }
}

impl Stored<'_, Box<RawValue>> {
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
        let mut index = FrameIndex::default();
        for (frame, at) in response.frames.index.iter() {
            index.push(frame.end, millis(at).max(response.headers_ms));
        }
        let latest = index.latest().max(Duration::from_millis(response.headers_ms));

        Ok(Tape {
            upstream_name: upstream.name,
            upstream_url: upstream.url,
            imported: upstream.imported,
            rank: request.rank,
            request: request.into_request()?,
            status,
            headers,
            headers_at: Duration::from_millis(response.headers_ms),
            unanswered: response.unanswered,
            body: response.frames.body.into_owned().into(),
            index,
            frames: Default::default(),
            ending: response.end,
            ended_at: latest.max(Duration::from_millis(response.end_ms)),
            masked: response.masked,
            summary: None,
            stored_result: result,
        })
    }
}
