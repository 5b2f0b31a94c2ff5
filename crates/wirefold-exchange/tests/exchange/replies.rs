//! The client gets what it asked for, under a head that is certain.

use serde_json::json;
use wirefold::{Delta, Dialect, ErrorClass, Kind, Stop};
use wirefold_exchange::{Route, Target};

use crate::clients::{CLIENTS, exchange, receive, request};
use crate::signatures::signed_step;
use crate::{answer, call};

const SSE: [(&str, &str); 1] = [("content-type", "text/event-stream")];

fn pairs() -> impl Iterator<Item = (Dialect, Route, Dialect)> {
    let route = |&target| {
        (Route::new(target).with_model("served"), Target::dialect(target).parse().unwrap())
    };
    Target::ALL
        .iter()
        .map(route)
        .flat_map(|(route, source)| CLIENTS.map(|it| (it, route.clone(), source)))
}

#[test]
fn a_stream_or_a_body_as_asked_whichever_the_server_sent() {
    for (client, route, source) in pairs() {
        let blocks =
            json!([{"type": "text", "text": "Tromsø"}, call("read", r#"{"model":"served"}"#)]);
        let stream = answer(source, blocks, "tool_calls");
        let body = wirefold::collapse(stream.bytes()).to_native();
        for (sent, asks_stream) in
            [&stream, &body].into_iter().flat_map(|it| [(it, true), (it, false)])
        {
            let exchange = exchange(&route, client, request(client, asks_stream, &["read"], None));
            let (mut reply, mut out) =
                (exchange.reply(200, [("Content-Type", sent.content_type())]), Vec::new());
            sent.bytes().chunks(7).for_each(|chunk| reply.push(chunk, &mut out));
            let done = reply.finish(&mut out);
            let (got, what) =
                (wirefold::collapse(&out).into_whole().unwrap(), format!("{source} to {client}"));
            assert_eq!(
                (got.dialect, got.model.as_deref()),
                (Some(client), Some("asked")),
                "{what}"
            );
            assert_eq!(
                (&*got.text(), got.tool_calls().next().unwrap().arguments),
                ("Tromsø", r#"{"model":"served"}"#)
            );
            assert_eq!(
                (out[0] != b'{', done.head.headers[0].1 == SSE[0].1),
                (asks_stream, asks_stream),
                "{what}"
            );
            assert_eq!(done.content_bytes(), 29);
        }
    }
}

#[test]
fn in_one_dialect_the_bytes_pass_unchanged() {
    for (client, route, _) in pairs().filter(|(client, _, source)| client == source) {
        let stream = [b": hello\r\n\r\n", &signed_step(client)[..]].concat();
        let exchange =
            exchange(&Route::new(route.target()), client, request(client, true, &["read"], None));
        assert_eq!(receive(exchange, client, &stream).0, stream, "{client}");
    }
}

#[test]
fn an_error_before_any_content_is_an_http_error() {
    for (client, route, source) in pairs() {
        let start = || exchange(&route, client, request(client, true, &["read"], None));
        let (mut reply, mut out) = (start().reply(429, [("Retry-After", "7")]), Vec::new());
        reply.push(b"<html>Slow down</html>", &mut out);
        reply.keep_alive(&mut out);
        assert_eq!((reply.head(), out.len()), (None, 0));
        let head = reply.finish(&mut out).head;
        assert!(head.status == 429 && head.headers.contains(&("retry-after", "7".to_owned())));
        assert_eq!(
            wirefold::collapse(&out).error.as_ref().unwrap().class,
            Some(ErrorClass::RateLimit)
        );

        let stream = answer(source, json!([{"type": "text", "text": "Hi"}]), "end");
        let opening =
            stream.frames().next().filter(|_| source != Dialect::Gemini).unwrap_or_default();
        for sent in [opening, br#"{"object":"list","data":[]}"#] {
            let (out, done, _) = receive(start(), client, sent);
            assert!(done.head.status == 500 && out[0] == b'{', "{source} to {client}");
        }
    }
}

#[test]
fn after_content_or_a_keep_alive_it_is_an_error_in_the_stream() {
    for (client, route, source) in pairs() {
        let stream = answer(
            source,
            json!([{"type": "text", "text": "A long enough answer to cut."}]),
            "end",
        );
        let text_at =
            stream.frames().position(|it| it.windows(6).any(|it| it == b"A long")).unwrap();
        for frames in [0, text_at + 1] {
            let exchange = exchange(&route, client, request(client, true, &["read"], None));
            let (mut reply, mut out) = (exchange.reply(200, SSE), Vec::new());
            stream.frames().take(frames).for_each(|frame| reply.push(frame, &mut out));
            assert_eq!(reply.head().is_some(), frames > 0, "{source} to {client}");
            reply.keep_alive(&mut out);
            reply.push(&stream.frames().nth(frames).unwrap()[..9], &mut out);
            let done = reply.finish(&mut out);
            assert!(done.head.status == 200 && done.error.is_some());
            assert!(wirefold::collapse(&out).error.is_some(), "{source} to {client}");
            assert_eq!(
                out[out.len() - done.last_write..].starts_with(b"{\"error\""),
                client == Dialect::Gemini
            );
        }
    }
}

#[test]
fn a_body_has_no_cut_call_that_a_client_could_run() {
    let stream = answer(Dialect::OpenAiChat, json!([call("read", "{\"a")]), "length");
    for client in CLIENTS {
        let exchange = exchange(
            &Route::new(Target::Compatible),
            client,
            request(client, false, &["read"], None),
        );
        let (_, done, got) = receive(exchange, client, stream.bytes());
        assert_eq!((done.head.status, got.choices[0].stop), (200, Some(Stop::Length)), "{client}");
        assert!(got.tool_calls().all(|call| call.arguments == "{\"a"), "{client}");
    }
}

#[test]
fn what_a_filter_drops_is_in_no_envelope() {
    let client = Dialect::Gemini;
    let ask = |turn| {
        exchange(&Route::new(Target::Anthropic), client, request(client, true, &["read"], turn))
    };
    let filtered = ask(None).with_filter(|delta, onward| match delta {
        Delta::Start { kind: Kind::Reasoning, .. } => {}
        _ => onward.send(delta),
    });
    let (_, _, turn) = receive(filtered, client, &signed_step(Dialect::Anthropic));
    let next = ask(Some(&turn)).take_body();
    assert!(next.contains("aGlkZGVuMQ==") && !next.contains("Hm."), "{next}");
}

#[test]
fn a_bad_request_is_a_400_in_the_clients_dialect_that_names_the_path() {
    let route = Route::new(Target::Bedrock);
    let refusal =
        route.exchange(Dialect::Anthropic, "", br#"{"model":"m","messages":[7]}"#).unwrap_err();
    assert!(refusal.head.status == 400 && refusal.body.starts_with(br#"{"type":"error""#));
    assert!(refusal.to_string().contains("/messages/0"), "{refusal}");
    assert_eq!(route.exchange(Dialect::Ollama, "", b"{}").unwrap_err().head.status, 400);
}

#[test]
fn markup_becomes_calls_to_the_requests_tools() {
    let text = |name| json!([{"type": "text", "text": format!("<tool_call>{{\"name\":\"{name}\"}}</tool_call>")}]);
    for (client, (name, calls)) in
        CLIENTS.into_iter().flat_map(|it| [(it, ("read", 1)), (it, ("rm", 0))])
    {
        let route = Route::new(Target::Compatible).with_markup(true);
        let exchange = exchange(&route, client, request(client, true, &["read"], None));
        let got =
            receive(exchange, client, answer(Dialect::OpenAiChat, text(name), "end").bytes()).2;
        assert_eq!((got.tool_calls().count(), got.is_whole()), (calls, true), "{client}");
    }
}
