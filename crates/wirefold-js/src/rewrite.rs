use serde::Serialize;
use wasm_bindgen::prelude::*;
use wirefold::internal::Reply;
use wirefold::{ProviderError, Report};
use wirefold_bind::{Head, Rewriter, Rewritten};

use crate::filter::{self, Filter};
use crate::json::{self, Judged};
use crate::{head, inbox};

/// A [`Rewriter`] on one response. Each step gives the bytes to send on.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Rewrite {
    /// Until the source has ended.
    running: Option<Rewriter>,
    done: Option<Rewritten>,
    has_filter: bool,
    headers: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Done<'a> {
    result: Judged<'a>,
    reports: Vec<Report>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ProviderError>,
    last_write: usize,
    head: Option<Head>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_bytes: Option<usize>,
}

#[wasm_bindgen]
impl Rewrite {
    /// Starts a transcoder. Takes the options for reading and for writing as JSON, and the response's head.
    #[wasm_bindgen(constructor)]
    pub fn new(
        options: String,
        writing: &str,
        status: u16,
        headers: &str,
        filter: Option<Filter>,
    ) -> Result<Self, JsError> {
        let has_filter = filter.is_some();
        let mut transcoder = json::for_rewriting(options)?.transcoder(json::read(writing)?);
        if let Some(filter) = filter {
            transcoder = transcoder.with_filter(filter::for_library(filter));
        }
        let reply = Reply::new(transcoder.with_head(status, head::headers(headers)), status);
        let own = reply.headers();
        let is_stale = |name: &str| {
            let mut stale = Reply::STALE_HEADERS.into_iter().chain(own.map(|(name, _)| name));
            stale.any(|it| it.eq_ignore_ascii_case(name))
        };
        let kept = head::headers(headers).filter(|(name, _)| !is_stale(name));
        let headers = json::write(&Vec::from_iter(kept.chain(own)))?;
        Ok(Self { headers, ..Self::of(Rewriter::Response(Box::new(reply)), has_filter) })
    }

    /// The headers of a transcoder's output, as a JSON list of pairs.
    pub fn headers(&self) -> String {
        self.headers.clone()
    }

    /// The head of an exchange's response as JSON, which is `null` until it is certain.
    pub fn head(&self) -> Result<String, JsError> {
        json::write(&self.running.as_ref().and_then(Rewriter::head))
    }

    /// Takes `len` bytes from the inbox.
    pub fn push(&mut self, len: usize) -> Vec<u8> {
        let mut out = Vec::new();
        match &mut self.running {
            // A filter may use the package, and so fill the inbox anew.
            Some(it) if self.has_filter => it.push(&inbox::read(len, <[u8]>::to_vec), &mut out),
            Some(it) => inbox::read(len, |chunk| it.push(chunk, &mut out)),
            None => {}
        }
        out
    }

    /// Gives a frame that only shows that the stream is alive.
    #[wasm_bindgen(js_name = keepAlive)]
    pub fn keep_alive(&mut self) -> Vec<u8> {
        let mut out = Vec::new();
        self.running.iter_mut().for_each(|it| it.keep_alive(&mut out));
        out
    }

    /// Whether no more of the source can be read.
    #[wasm_bindgen(js_name = isOver)]
    pub fn is_over(&self) -> bool {
        self.running.as_ref().is_none_or(Rewriter::has_stopped)
    }

    /// Ends the source.
    pub fn end(&mut self, end: &str) -> Vec<u8> {
        let mut out = Vec::new();
        if let Some(running) = self.running.take() {
            self.done = Some(running.finish(wirefold_bind::named_end(end), &mut out));
        }
        out
    }

    /// Gives what was read, and frees the rest.
    pub fn finish(mut self) -> Result<String, JsError> {
        self.end("dropped");
        let Rewritten { result, reports, error, last_write, head, content_bytes } =
            self.done.expect("the source has just been ended");
        let result = Judged::from(&result);
        json::write(&Done { result, reports, error, last_write, head, content_bytes })
    }
}

impl Rewrite {
    pub(crate) fn of(running: Rewriter, has_filter: bool) -> Self {
        Self { running: Some(running), done: None, has_filter, headers: String::new() }
    }
}
