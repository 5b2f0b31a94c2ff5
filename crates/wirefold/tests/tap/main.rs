//! The tap, polled by hand with no runtime.

mod long_stream;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::Read;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_core::Stream;
use http::{HeaderMap, Response};
use http_body::{Body, Frame, SizeHint};
use wirefold::{BodyEnd, Dialect, Observation, Outcome, Stop, Tap, Transcoder};

const ROLE: &[u8] =
    b"data: {\"choices\":[{\"delta\":{\"role\":\"assistant\",\"content\":\"\"}}]}\n\n";
const TEXT: &[u8] = b"data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\n";
const DONE: &[u8] = b"data: [DONE]\n\n";

type Step = Poll<Option<Result<Frame<Bytes>, &'static str>>>;

/// A body, and a stream, that does as it is told and never says in advance that it is over.
struct Script(VecDeque<Step>);

impl Body for Script {
    type Data = Bytes;
    type Error = &'static str;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Step {
        self.0.pop_front().unwrap_or(Poll::Ready(None))
    }

    fn size_hint(&self) -> SizeHint {
        let mut hint = SizeHint::new();
        hint.set_lower(self.0.len() as u64);
        hint
    }
}

impl Stream for Script {
    type Item = Result<Bytes, &'static str>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.poll_frame(cx).map_ok(|frame| frame.into_data().unwrap())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

fn data(bytes: &'static [u8]) -> Step {
    Poll::Ready(Some(Ok(Frame::data(Bytes::from_static(bytes)))))
}

fn script(chunks: &[&'static [u8]]) -> Script {
    Script(chunks.iter().copied().map(data).collect())
}

fn cx() -> Context<'static> {
    Context::from_waker(Waker::noop())
}

/// Polls a tapped body and then a tapped stream `polls` times each, and drops them.
fn observe(tap: &Tap, script: impl Fn() -> Script, polls: usize) -> [Observation; 2] {
    let seen = RefCell::new(Vec::new());
    let mut body = tap.clone().body(script(), |it| seen.borrow_mut().push(it));
    let mut stream = tap.clone().stream(script(), |it| seen.borrow_mut().push(it));
    for _ in 0..polls {
        let _ = Pin::new(&mut body).poll_frame(&mut cx());
        let _ = Pin::new(&mut stream).poll_next(&mut cx());
    }
    drop((body, stream));
    seen.into_inner().try_into().unwrap()
}

#[test]
fn each_poll_gives_what_the_inner_body_gives() {
    let trailers = HeaderMap::from_iter([(http::header::ETAG, "1".parse().unwrap())]);
    let make = || {
        let last = Poll::Ready(Some(Ok(Frame::trailers(trailers.clone()))));
        Script(
            [data(&TEXT[..9]), Poll::Pending, data(b""), data(&TEXT[9..]), data(DONE), last].into(),
        )
    };
    let seen = RefCell::new(None);
    let (mut plain, mut tapped) =
        (make(), Tap::new().body(make(), |it| *seen.borrow_mut() = Some(it)));
    for _ in 0..6 {
        assert!(seen.borrow().is_none());
        assert_eq!(Body::size_hint(&tapped).lower(), Body::size_hint(&plain).lower());
        let got = Pin::new(&mut tapped).poll_frame(&mut cx());
        assert_eq!(format!("{got:?}"), format!("{:?}", Pin::new(&mut plain).poll_frame(&mut cx())));
    }
    let seen = seen.take().unwrap();
    assert_eq!((seen.end, seen.result.is_whole()), (BodyEnd::Ended, true));
    assert_eq!((&*seen.result.text(), seen.len), ("Hi", (TEXT.len() + DONE.len()) as u64));
}

#[test]
fn a_stream_passes_its_very_chunks_and_errors() {
    let inner = Script([data(TEXT), Poll::Ready(Some(Err("reset"))), data(DONE)].into());
    let mut stream = Tap::new().stream(inner, drop);
    assert_eq!(Stream::size_hint(&stream), (3, Some(3)));
    let mut next = || Pin::new(&mut stream).poll_next(&mut cx());
    assert!(matches!(next(), Poll::Ready(Some(Ok(chunk))) if chunk == TEXT));
    assert_eq!(next(), Poll::Ready(Some(Err("reset"))));
    assert_eq!(next(), Poll::Ready(Some(Ok(Bytes::from_static(DONE)))));
}

#[test]
fn the_callback_says_once_what_became_of_the_body() {
    let whole = || script(&[ROLE, TEXT, DONE]);
    let failing = || Script([data(TEXT), Poll::Ready(Some(Err("reset"))), data(DONE)].into());
    for (seen, expected) in [
        (observe(&Tap::new(), whole, 9), (BodyEnd::Ended, Outcome::Complete, "Hi")),
        (observe(&Tap::new(), whole, 2), (BodyEnd::Dropped, Outcome::Truncated, "Hi")),
        (observe(&Tap::new(), whole, 0), (BodyEnd::Dropped, Outcome::Truncated, "")),
        (observe(&Tap::new(), failing, 9), (BodyEnd::Failed, Outcome::Truncated, "Hi")),
    ] {
        for seen in seen {
            assert_eq!((seen.end, seen.result.outcome(), &*seen.result.text()), expected);
        }
    }
}

#[test]
fn a_body_that_a_server_has_no_need_to_poll_again_has_ended() {
    let length = (TEXT.len() + DONE.len()).into();
    let tap =
        Tap::new().with_headers(&HeaderMap::from_iter([(http::header::CONTENT_LENGTH, length)]));
    for (polls, end) in [(1, BodyEnd::Dropped), (2, BodyEnd::Ended)] {
        assert_eq!(observe(&tap, || script(&[TEXT, DONE]), polls).map(|seen| seen.end), [end; 2]);
    }

    let mut end = None;
    let empty = Tap::new().body(String::new(), |seen| end = Some(seen.end));
    assert!(empty.is_end_stream());
    drop(empty);
    assert_eq!(end, Some(BodyEnd::Ended));
}

#[test]
fn only_content_is_a_first_token() {
    let head_start = Duration::from_secs(1);
    let tap = Tap::new().with_start(Instant::now() - head_start);
    let [seen, _] = observe(&tap, || script(&[ROLE, DONE]), 3);
    assert_eq!(seen.time_to_first_token, None);

    // The last of these is only read once the body is over.
    let call =
        b"data: {\"choices\":[{\"delta\":{\"tool_calls\":[{\"function\":{\"name\":\"f\"}}]}}]}\n\n";
    for content in [TEXT, call, TEXT.trim_ascii()] {
        let [seen, _] = observe(&tap, || script(&[ROLE, content]), 3);
        assert!((head_start..=seen.total_time).contains(&seen.time_to_first_token.unwrap()));
    }
}

#[test]
fn a_damaged_compressed_body_is_reported() {
    // Stored blocks leave the text of a compressed body readable.
    let signed: [(&[&[u8]], _); 3] = [
        (&[b"\x1f", b"", b"\x8b\n\n", TEXT, DONE], "gzip"),
        (&[b"\x28\xb5\x2f", b"\xfd\n\n", TEXT, DONE], "zstd"),
        (&[b"\x78\x01\n\n", TEXT, DONE], "deflate"),
    ];
    for (chunks, coding) in signed {
        for seen in observe(&Tap::new(), || script(chunks), 9) {
            assert_eq!(seen.compression.as_deref(), Some(coding));
            assert_eq!((seen.result.outcome(), &*seen.result.text()), (Outcome::Truncated, ""));
        }
    }
    for (header, coding) in
        [("BR", Some("br")), ("identity, gzip", Some("gzip")), ("identity", None)]
    {
        let response = Response::builder().header("content-encoding", header);
        let mut seen = None;
        let response = response.body(script(&[TEXT, DONE])).unwrap();
        let mut body = Tap::new().response(response, |it| seen = Some(it)).into_body();
        while let Poll::Ready(Some(_)) = Pin::new(&mut body).poll_frame(&mut cx()) {}
        drop(body);
        let seen = seen.unwrap();
        assert_eq!(
            (seen.compression.as_deref(), seen.result.is_whole()),
            (coding, coding.is_none())
        );
    }
}

#[test]
fn a_body_that_is_left_or_breaks_before_its_codings_trailer_has_lost_nothing() {
    let (plain, mut packed) = ([ROLE, TEXT, DONE].concat(), Vec::new());
    flate2::read::GzEncoder::new(&plain[..], Default::default()).read_to_end(&mut packed).unwrap();
    let (events, trailer) = packed.leak().split_last_chunk::<8>().unwrap();
    let mut seen = None;
    let mut body = Tap::new().stream(script(&[events, trailer]), |it| seen = Some(it));
    assert!(Pin::new(&mut body).poll_next(&mut cx()).is_ready());
    drop(body);
    let seen = seen.unwrap();
    assert_eq!((seen.end, seen.result.outcome()), (BodyEnd::Dropped, Outcome::Complete));

    let breaks_after = |bytes| Script([data(bytes), Poll::Ready(Some(Err("reset")))].into());
    for (bytes, outcome) in [(events, Outcome::Complete), (&events[..40], Outcome::Truncated)] {
        for seen in observe(&Tap::new(), || breaks_after(bytes), 2) {
            assert_eq!((seen.end, seen.result.outcome()), (BodyEnd::Failed, outcome));
        }
    }

    let (sender, receiver) = std::sync::mpsc::channel();
    let body =
        wirefold::Transcoder::new(wirefold::Dialect::Anthropic).stream(script(&[events, trailer]));
    let mut body = body.on_end(move |done| sender.send(done.result.outcome()).unwrap());
    assert!(Pin::new(&mut body).poll_next(&mut cx()).is_ready());
    drop(body);
    assert_eq!(receiver.try_recv(), Ok(Outcome::Complete));
}

#[test]
fn a_compressed_body_is_read_and_its_deltas_are_shown() {
    let plain = [ROLE, TEXT, DONE].concat();
    let codings: [(_, Box<dyn Read>); 3] = [
        ("gzip", Box::new(flate2::read::GzEncoder::new(&plain[..], Default::default()))),
        ("deflate", Box::new(flate2::read::ZlibEncoder::new(&plain[..], Default::default()))),
        ("deflate", Box::new(flate2::read::DeflateEncoder::new(&plain[..], Default::default()))),
    ];
    for (coding, mut encoder) in codings {
        let mut packed = Vec::new();
        encoder.read_to_end(&mut packed).unwrap();
        let packed = &*packed.leak();
        for (len, outcome) in
            [(packed.len(), Outcome::Complete), (packed.len() - 1, Outcome::Truncated)]
        {
            let body = script(&packed[..len].chunks(1).collect::<Vec<_>>());
            let response = Response::builder().status(201).header("content-encoding", coding);
            let (mut seen, (tell, told)) = (None, std::sync::mpsc::channel());
            let body = Tap::new().response(response.body(body).unwrap(), |it| seen = Some(it));
            let mut body = body.into_body().on_delta(move |it| tell.send(it.into_owned()).unwrap());
            let mut passed = Vec::new();
            while let Poll::Ready(Some(chunk)) = Pin::new(&mut body).poll_next(&mut cx()) {
                passed.extend(chunk.unwrap());
            }
            drop(body);
            let seen = seen.unwrap();
            assert_eq!((&passed[..], seen.status), (&packed[..len], Some(201)));
            assert_eq!((seen.result.outcome(), &*seen.result.text()), (outcome, "Hi"));
            let told: Vec<_> = told.iter().map(|it| serde_json::to_string(&it).unwrap()).collect();
            let token = r#"{"type":"append","choice":0,"block":0,"field":"text","text":"Hi"}"#;
            assert!(told.iter().any(|it| it == token), "{told:?}");
        }
    }
}

#[test]
fn a_transcoded_body_is_kept_alive_and_ends_in_an_error_if_the_source_fails() {
    let steps = [data(TEXT), Poll::Pending, Poll::Pending, Poll::Ready(Some(Err("reset")))];
    let response = Response::builder().header("content-length", "99").body(Script(steps.into()));
    let response = Transcoder::new(Dialect::Anthropic).response(response.unwrap());
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    assert!(!response.headers().contains_key("content-length"));

    let (mut is_due, (tell, told)) = (false, std::sync::mpsc::channel());
    let ticks = move |_: &mut Context<'_>| {
        is_due = !is_due;
        if is_due { Poll::Ready(()) } else { Poll::Pending }
    };
    let mut body =
        response.into_body().with_keep_alive(ticks).on_end(move |it| tell.send(it).unwrap());
    let mut events = Vec::new();
    while let next @ (Poll::Pending | Poll::Ready(Some(_))) =
        Pin::new(&mut body).poll_next(&mut cx())
    {
        let Poll::Ready(Some(Ok(chunk))) = next else { continue };
        let text = str::from_utf8(&chunk).unwrap();
        events.extend(text.lines().filter_map(|it| it.strip_prefix("event: ")).map(str::to_owned));
    }
    events.dedup();
    assert_eq!(
        events,
        ["message_start", "content_block_start", "content_block_delta", "ping", "error"]
    );
    assert_eq!(told.recv().unwrap().result.outcome(), Outcome::Truncated);
}

#[test]
fn a_refused_request_is_transcoded_as_an_error_body() {
    let response = Response::builder().status(429).body(script(&[b"<html>Slow down</html>"]));
    let mut response = Transcoder::new(Dialect::Anthropic).response(response.unwrap());
    assert_eq!(response.status(), 429);
    assert_eq!(response.headers()["content-type"], "application/json");
    let Poll::Ready(Some(Ok(body))) = Pin::new(response.body_mut()).poll_next(&mut cx()) else {
        panic!()
    };
    let body: serde_json::Value = serde_json::from_slice(&body).unwrap();
    assert_eq!(body["error"]["type"], "rate_limit_error");
}

#[test]
fn metadata_only_memory_does_not_grow_with_the_stream() {
    let (_, short) = long_stream::tap_with_peak(64 << 10);
    let (seen, long) = long_stream::tap_with_peak(8 << 20);
    assert!(long <= short, "{long} bytes, against {short} for a short stream");
    assert_eq!(seen.result.usage.as_ref().unwrap().output_tokens, Some(9));
    assert_eq!(seen.result.choices[0].stop, Some(Stop::Length));
    assert!(seen.result.is_whole());
}

#[test]
fn a_tapped_body_can_cross_threads() {
    fn is_shareable(_: impl Send + Sync + Unpin + 'static) {}
    is_shareable(Tap::new().body(String::new(), drop));
}
