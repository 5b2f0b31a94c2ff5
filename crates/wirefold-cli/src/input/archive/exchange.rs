//! An exchange from another tool's recording, and the tape that it becomes.

use std::time::Duration;

use anyhow::Context;
use bytes::Bytes;
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, Request, StatusCode, Uri};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use wirefold::internal::Decompressor;
use wirefold_tape::{Ending, Recorder, Tape};

use crate::input::compressed::{GZIP_MAGIC, ZSTD_MAGIC};
use crate::input::file::MAX_BYTES;
use crate::server::coding;
use crate::tapes::Matching;
use crate::tapes::providers::{Provider, host_of, split};

/// What a client would have escaped. A filter's placeholder, such as `<KEY>`, was never sent.
const UNSENDABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

pub struct Exchange {
    pub method: String,
    pub url: String,
    pub request: Message,
    pub status: f64,
    pub response: Message,
    pub headers_at: Duration,
    /// How long the response's body had grown at each time, if the file says.
    pub arrivals: Vec<(usize, Duration)>,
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
        let Some(decoder) = Decompressor::take_over(&mut self.headers) else { return Ok(true) };
        let (plain, is_complete) =
            coding::decompress(decoder, self.body.clone(), MAX_BYTES)
                .ok()
                .with_context(|| format!("the response is over {} MiB", MAX_BYTES >> 20))?;
        let has_magic = self.body.starts_with(GZIP_MAGIC) || self.body.starts_with(ZSTD_MAGIC);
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
        let host = url.as_ref().filter(|_| provider.is_none()).and_then(host_of);
        let request = matching.shortened(&request.with_address(host.as_deref(), head.uri.path()));

        // A filter may have taken away all the headers, and with them the coding.
        let Message { headers, body } = &mut self.response;
        if !headers.contains_key(CONTENT_TYPE) && body.starts_with(GZIP_MAGIC) {
            headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        let is_complete = self.response.decompress()?;
        let rank = rank(&request);
        let mut recorder = Recorder::new(request, status, &self.response.headers, self.headers_at)
            .with_rank(rank)
            .with_headers_kept(&matching.kept_headers)
            .with_imported(true);
        if url.is_some() {
            recorder = recorder.with_upstream(provider.map(|provider| provider.name), &base);
        }
        let mut start = 0;
        for (end, at) in
            self.arrivals.into_iter().chain([(self.response.body.len(), self.ended_at)])
        {
            recorder.push(&self.response.body[start..end], at);
            start = end;
        }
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
