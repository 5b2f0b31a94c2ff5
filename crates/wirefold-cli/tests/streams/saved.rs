//! Files as people save them, and files that are something else.

use std::io::Write;

use flate2::write::{DeflateEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use crate::support::*;

const HEAD: &str =
    "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n\r\n";
const DETOURS: &str = "HTTP/1.1 200 Connection established\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n\
                       HTTP/1.1 307 Temporary Redirect\r\nLocation: /v2\r\n\r\nHTTP/2 200 \r\n\r\n";

fn under(head: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    [head.as_bytes(), body.as_ref()].concat()
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(order).collect()
}

fn brotli(body: &[u8], window_bits: u32) -> Vec<u8> {
    let mut encoder = brotli::CompressorWriter::new(Vec::new(), 0, 5, window_bits);
    encoder.write_all(body).unwrap();
    encoder.into_inner()
}

fn coded(coding: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    under(&format!("HTTP/2 200\r\ncontent-encoding: {coding}\r\n\r\n"), body)
}

fn saved_forms(body: &[u8]) -> Vec<(&'static str, Vec<u8>)> {
    let zstd = |bytes: &[u8]| compress_to_vec(bytes, CompressionLevel::Fastest);
    let (mut zlib, mut deflate) = (Vec::new(), Vec::new());
    ZlibEncoder::new(&mut zlib, Default::default()).write_all(body).unwrap();
    DeflateEncoder::new(&mut deflate, Default::default()).write_all(body).unwrap();
    let mut forms = vec![
        ("br", coded("br", brotli(body, 22))),
        ("br that curl has undone", coded("br", body)),
        ("gzip over br", coded("br, gzip", gzip(brotli(body, 22)))),
        ("br over gzip", coded("gzip, br", brotli(&gzip(body), 22))),
        ("deflate", coded("deflate", zlib)),
        ("deflate with no header of its own", coded("Deflate", deflate)),
        ("headers", under(HEAD, body)),
        ("several heads", under(DETOURS, body)),
        ("LF headers", under("HTTP/2 200\nserver: x\n\n", body)),
        ("gzip", gzip(body)),
        ("zstd", zstd(body)),
        ("headers over gzip", under(HEAD, gzip(body))),
        ("gzip over headers over zstd", gzip(under(HEAD, zstd(body)))),
        ("blank lines", [b"\r\n\n", &under(HEAD, body)[..], b"\n\r\n"].concat()),
    ];
    if let Ok(text) = str::from_utf8(body) {
        let crlf = text.replace('\n', "\r\n");
        forms.extend([
            ("CRLF", crlf.clone().into()),
            ("no line after the headers", under("HTTP/2 200\nserver: x\n", body)),
            ("a mark before the headers", under(&format!("\u{feff}{HEAD}"), body)),
            ("UTF-16BE", utf16(text, u16::to_be_bytes)),
            (
                "gzip over UTF-16 over headers",
                gzip(utf16(&(DETOURS.to_owned() + &crlf), u16::to_le_bytes)),
            ),
        ]);
    }
    forms
}

#[test]
fn every_saved_form_gives_the_result_of_the_clean_file() {
    let wide = (token("Tromsø 🌍") + STOP).into_bytes();
    for body in [wide, sample(BEDROCK), sample(GEMINI_ARRAY), sample(OLLAMA)] {
        let clean = run("collapse", &body);
        assert_eq!(clean.status, 0);
        let summary = |file: &[u8]| {
            let report = run("inspect", file).stdout;
            report.splitn(3, "\n\n").nth(2).unwrap().to_owned()
        };
        let clean_summary = summary(&body);
        for (form, file) in saved_forms(&body) {
            assert_eq!(run("collapse", &file), clean, "{form}");
            assert_eq!(summary(&file), clean_summary, "{form}");
        }
    }
}

#[test]
fn offsets_count_the_headers() {
    let file = HEAD.to_owned() + &token("Hi") + "data: {oops}\n\n" + STOP;
    let dropped = &run("collapse", &file).json()["integrity"]["first_dropped_sample"];
    assert_eq!(dropped["offset"], file.find("data: {oops").unwrap());
}

#[test]
fn damaged_compression_is_a_truncation_even_after_a_whole_stream() {
    let mut file = gzip(token("Hi") + STOP);
    let cut = run("collapse", &file[..file.len() - 3]);
    cut.complains(1, "truncated: the gzip data is cut off");
    assert_eq!(cut.json()["choices"][0]["blocks"][0]["text"], "Hi");
    *file.last_mut().unwrap() ^= 1;
    run("collapse", &file).complains(1, "the gzip data fails its checksum");
    run("collapse", &file[..5]).complains(2, "nothing could be read: the gzip data is cut off");
}

#[test]
fn each_kind_of_damage_to_compression_is_named() {
    let stream = token("Hi") + STOP;
    let (file, br) = (gzip(&stream), coded("br", brotli(stream.as_bytes(), 22)));
    run("collapse", [&file[..], b"\nEOF"].concat()).complains(1, "is followed by something else");
    run("collapse", [&file[..], b"\x1f!"].concat()).complains(1, "the gzip data has a bad header");
    run("collapse", &br[..br.len() - 1]).complains(1, "the br data is cut off");
    run("collapse", b"\x28\xb5\x2f\xfd\0\xa0\x01\0\0").complains(2, "needs too large a window");
}

#[test]
fn brotli_may_start_with_what_looks_like_a_blank() {
    // A block that is stored as it is, and then the end.
    let stream = format!("{:\n<259}", token("Hi") + STOP);
    let header = ((stream.len() as u32 - 1) << 4 | 1 << 20).to_le_bytes();
    assert_eq!(header[0], b' ');
    let file = coded("br", [&header[..3], stream.as_bytes(), b"\x03"].concat());
    assert_eq!(run("collapse", file), run("collapse", stream));
}

#[test]
fn layers_have_a_limit() {
    let nest = |depth| (0..depth).fold(sample(OLLAMA), |file, _| gzip(file));
    assert_eq!(run("collapse", nest(8)).status, 0);
    run("collapse", nest(9)).complains(2, "the limit of 8 layers");
    let endless_head = "HTTP/1.1 200 OK\r\n".to_owned() + &"x-padding: 1\r\n".repeat(80_000);
    run("collapse", endless_head).complains(2, "headers are over");
}

#[test]
fn an_error_status_over_any_body_is_an_error_result() {
    let known = r#"{"error":{"message":"Slow down","type":"rate_limit"}}"#;
    let error =
        &run("collapse", under("HTTP/2 429\r\nRetry-After: 2\r\n\r\n", known)).json()["error"];
    let facts = ["message", "class", "status", "retry_after_ms"].map(|key| &error[key]);
    assert_eq!(json!(facts), json!(["Slow down", "rate_limit", 429, 2000]));
    let page = run("collapse", under("HTTP/2 502\n\n", gzip("<title>Bad gateway</title>")));
    page.complains(1, "HTTP 502: Bad gateway");
    for command in ["collapse", "collapse --dialect bedrock-converse"] {
        let unknown = run(command, "HTTP/1.1 503 Unavailable\r\n\r\n{\n \"busy\": true\n}");
        unknown.complains(1, "HTTP 503");
        let result = unknown.json();
        assert_eq!(result["outcome"], "error");
        assert_eq!(result["error"]["raw"], json!({"busy": true}));
    }
    run("collapse", under("HTTP/2 500\r\n\r\n", token("Hi") + STOP)).complains(1, "HTTP 500");
}

#[test]
fn anything_else_is_refused_as_what_it_looks_like() {
    let page = "<!DOCTYPE html>\n<title>Bad gateway</title><script>\n{\"error\":\"x\"}\n</script>";
    let request = r#"{"model":"m","stream":true,"messages":[{"role":"user","content":"Hi"}]}"#;
    let png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\x90wS\xde";
    let files: [(Vec<u8>, &str); 15] = [
        ("".into(), "the input is empty"),
        (gzip("\n \r\n"), "the input is empty"),
        ("HTTP/2 204\r\n\r\n".into(), "HTTP 204: the body is empty"),
        (page.into(), "an HTML page titled \"Bad gateway\""),
        (under("HTTP/2 200\n\n", gzip(page)), "HTTP 200: not a response"),
        (request.into(), "a request body"),
        ("{\n  \"contents\": [{\"parts\": []}]\n}\n".into(), "a request body"),
        (run("collapse", sample(OLLAMA)).stdout.into(), "a collapsed result"),
        ("{\"name\":\"left-pad\"}".into(), "JSON of some other kind"),
        (sample_text(OLLAMA).replace('\n', "\r").into(), "no line feed between them"),
        (png.into(), "an image (image/png)"),
        ("Dear reader,\n\nhello.\n".into(), "plain text that starts \"Dear reader,\""),
        (vec![0; 100], "binary data"),
        ("d\0a\0t\0a\0:\0".into(), "UTF-16 without a byte-order mark"),
        (under("HTTP/2 200\ncontent-encoding: dcb\n\n", b"\x1b\x03\0\xf8\xa5"), "with dcb"),
    ];
    for command in ["collapse", "collapse --dialect anthropic", "inspect --dialect bedrock-invoke"]
    {
        for (file, words) in &files {
            let run = run(command, file);
            run.complains(2, words);
            assert_eq!(run.stdout, "");
        }
        run(&format!("{command} quirks"), "").complains(2, "quirks: this is a directory");
    }
}
