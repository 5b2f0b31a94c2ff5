//! Responses that come compressed, although `identity` was asked for.

use std::io::Write;

use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::support::*;

fn compress(codings: &str, plain: &[u8]) -> Vec<u8> {
    codings.split(", ").fold(plain.to_vec(), |plain, coding| {
        let (mut packed, level) = (Vec::new(), flate2::Compression::fast());
        match coding {
            "gzip" => GzEncoder::new(&mut packed, level).write_all(&plain),
            "deflate" => ZlibEncoder::new(&mut packed, level).write_all(&plain),
            // A name in capitals is the same coding, here without the header that it should have.
            "DEFLATE" => DeflateEncoder::new(&mut packed, level).write_all(&plain),
            "br" => brotli::CompressorWriter::new(&mut packed, 0, 1, 22).write_all(&plain),
            _ => packed.write_all(&compress_to_vec(&plain[..], CompressionLevel::Fastest)),
        }
        .unwrap();
        packed
    })
}

const CODINGS: [&str; 6] = ["br", "zstd", "deflate", "DEFLATE", "gzip", "gzip, br"];

#[tokio::test]
async fn each_coding_gives_a_tape_that_collapse_reads_with_the_key_masked() {
    let key = "sk-live-0123456789";
    // Long enough to be decoded in several pieces.
    let stream = [&HELLO.repeat(1000), &HELLO.replace("Héllo", key), STOP, DONE].concat();
    for (coding, chunk_size) in CODINGS.iter().flat_map(|coding| [(coding, 7), (coding, 1 << 20)]) {
        let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
        let server = Wirefold::record(dir.path(), &upstream.url).await;
        let head = format!("{SSE}\r\ncontent-encoding: {coding}");
        let request = server.send(post("/chat", &[("x-api-key", key)], "{}"));
        let (answer, mut peer) = tokio::join!(request, upstream.begin(&head));
        for chunk in compress(coding, stream.as_bytes()).chunks(chunk_size) {
            peer.chunk(chunk).await;
        }
        peer.end().await;
        assert!(!answer.headers.contains_key("content-encoding") && answer.text().await == stream);
        server.stop().await;

        let exit = Exit::of(wirefold("collapse").arg(dir.path()).args(["--format", "text"])).await;
        let expected = format!("{}{}\n", "Héllo".repeat(1000), "*".repeat(key.len()));
        assert!(exit.code == Some(0) && exit.stdout == expected, "{coding}: {}", exit.log);
    }
}

#[tokio::test]
async fn compression_that_stops_short_is_a_cut() {
    for coding in CODINGS {
        let (dir, upstream) = (tempdir().unwrap(), Upstream::new().await);
        let mut server = Wirefold::record(dir.path(), &upstream.url).await;
        let (head, packed) =
            (format!("{SSE}\r\ncontent-encoding: {coding}"), compress(coding, HELLO.as_bytes()));
        let mut open = Vec::new();
        for length in [packed.len() / 2, packed.len() - 1] {
            open.push(tokio::join!(server.ask("/", ""), upstream.answer(&head, &packed[..length])));
        }
        server.logged("cut by the upstream", open.len()).await;
    }
}
