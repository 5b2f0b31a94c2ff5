//! An exchange from another tool's recording, and the tape that it becomes.

use std::time::Duration;

use anyhow::{Context, ensure};
use bytes::Bytes;
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, Request, StatusCode, Uri};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use wirefold_tape::{Ending, Recorder, Tape};

use crate::input::{MAX_BYTES, gzip, zstd};
use crate::server::providers::Provider;
use crate::server::{Matching, coding};
use wirefold::internal::Decompressor;

/// What a client would have escaped. A filter's placeholder, such as `<KEY>`, was never sent.
const UNSENDABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

pub struct Exchange {
    pub method: String,
    pub url: String,
    pub request: Message,
    pub status: f64,
    pub response: Message,
    pub headers_at: Duration,
    pub ended_at: Duration,
}

pub struct Message {
    headers: HeaderMap,
    body: Bytes,
}

pub struct Converted {
    pub tape: Tape,
    /// Why the tape may not replay as the exchange went.
    pub flaw: Option<&'static str>,
}

impl Message {
    /// Headers that cannot be sent, such as HTTP/2's `:path`, are left out.
    pub fn new(listed: Vec<(String, Bytes)>, body: Bytes) -> Self {
        let mut headers = HeaderMap::new();
        for (name, value) in listed {
            if let (Ok(name), Ok(value)) =
                (HeaderName::try_from(name), HeaderValue::try_from(&*value))
            {
                // Past some thousands of headers, the rest are left out too.
                let _ = headers.try_append(name, value);
            }
        }
        Self { headers, body }
    }

    /// Some tools store a body as it came, and some decompress it but leave the header. Returns
    /// false if the compressed data was damaged or cut off.
    fn decompress(&mut self) -> anyhow::Result<bool> {
        let Some(mut decoder) = Decompressor::take_over(&mut self.headers) else { return Ok(true) };
        decoder.push(self.body.clone());
        let mut plain = Vec::new();
        let is_complete = loop {
            match decoder.next_piece() {
                Ok(Some(piece)) => plain.extend_from_slice(&piece),
                Ok(None) => break decoder.is_complete(),
                Err(_) => break false,
            }
            ensure!(plain.len() <= MAX_BYTES, "the response is over {} MiB", MAX_BYTES >> 20);
        };
        let has_magic = self.body.starts_with(gzip::MAGIC) || self.body.starts_with(zstd::MAGIC);
        let was_plain = !is_complete && !has_magic && (plain.is_empty() || self.is_text());
        if !was_plain {
            self.body = plain.into();
        }
        Ok(is_complete || was_plain)
    }

    fn is_text(&self) -> bool {
        str::from_utf8(&self.body).is_ok()
    }
}

impl Exchange {
    /// `rank` says how many equal requests came before one.
    pub fn into_tape(
        mut self,
        matching: &Matching,
        rank: impl FnOnce(&wirefold_tape::Request) -> u64,
    ) -> anyhow::Result<Converted> {
        let status =
            StatusCode::from_u16(self.status as u16).ok().filter(|s| !s.is_informational());
        let status = status.with_context(|| format!("{} is no final status", self.status))?;
        let url = utf8_percent_encode(&self.url, UNSENDABLE).to_string().parse::<Uri>();
        let url = url.ok().filter(|url| url.scheme().is_some());
        let provider = url.as_ref().and_then(Provider::of);
        let (base, target) = url.as_ref().map(|url| split(url, provider)).unwrap_or_default();

        if self.request.is_text() {
            self.request.headers.remove(CONTENT_ENCODING);
        }
        let mut head = self.head(&target)?;
        let body = coding::decode(&mut head.headers, self.request.body, MAX_BYTES).ok();
        let request = matching.request(&head, &body.context("the request is too large")?);
        let request = matching.shortened(&request);

        // A filter may have taken away all the headers, and with them the coding.
        let Message { headers, body } = &mut self.response;
        if !headers.contains_key(CONTENT_TYPE) && body.starts_with(gzip::MAGIC) {
            headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        let is_complete = self.response.decompress()?;
        let rank = rank(&request);
        let mut recorder = Recorder::new(request, status, &self.response.headers, self.headers_at)
            .with_rank(rank)
            .with_imported(true);
        if url.is_some() {
            recorder = recorder.with_upstream(provider.map(|provider| provider.name), &base);
        }
        recorder.push(&self.response.body, self.ended_at);
        let tape = recorder
            .finish(if is_complete { Ending::Normal } else { Ending::Cut }, self.ended_at)?;
        let flaw = match (url, is_complete) {
            (None, _) => Some("the request has no URL, so it matches only requests for /"),
            (_, false) => Some("the response's compression is damaged, so its tape ends in a cut"),
            _ => None,
        };
        Ok(Converted { tape, flaw })
    }

    fn head(&mut self, target: &str) -> anyhow::Result<Parts> {
        let (mut head, ()) = Request::new(()).into_parts();
        head.method = self.method.to_ascii_uppercase().parse().unwrap_or(Method::POST);
        head.uri = if target.is_empty() { "/" } else { target }.parse()?;
        head.headers = std::mem::take(&mut self.request.headers);
        Ok(head)
    }
}

/// The base URL that the SDK had, and what it will ask of a server that stands in for that.
fn split(url: &Uri, provider: Option<&Provider>) -> (String, String) {
    let (name, base_path) =
        provider.map_or(("", ""), |provider| (provider.name, provider.base_path));
    let rest = url.path().strip_prefix(base_path).filter(|rest| rest.starts_with('/'));
    let (base_path, rest) = rest.map_or(("", url.path()), |rest| (base_path, rest));
    let authority = url.authority().map_or("", |authority| authority.as_str());
    let base = format!("{}://{authority}{base_path}", url.scheme_str().unwrap_or_default());
    let prefix = if name.is_empty() { String::new() } else { format!("/{name}") };
    let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
    (base, format!("{prefix}{rest}{query}"))
}
