//! The layers, at every cut and against a small limit.

use std::io::{self, Cursor, Read, Write};

use flate2::write::GzEncoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use wirefold::TruncationKind;

use super::body::Input;
use super::source::Source;

const BODY: &str = "data: {\"text\":\"Tromsø 🌍\"}\n\ndata: {\"text\":\"Tromsø again\"}\n\n";

struct ByteByByte(Cursor<Vec<u8>>);

impl Read for ByteByByte {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut out[..1])
    }
}

/// A pipe on which nothing more comes yet.
struct Silent;

impl Read for Silent {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        panic!("waited for more than was needed")
    }
}

fn read(file: impl Read + 'static, max_unpacked: u64) -> (Vec<u8>, Option<TruncationKind>) {
    let mut input = Input::unwrap(Source::new(Box::new(file), max_unpacked)).unwrap();
    let mut body = Vec::new();
    while let Some(chunk) = input.next_chunk() {
        body.extend_from_slice(chunk.bytes);
    }
    (body, input.source.fault().map(|fault| fault.kind))
}

fn read_all(file: &[u8]) -> (Vec<u8>, Option<TruncationKind>) {
    read(Cursor::new(file.to_vec()), u64::MAX)
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Unfinished, with all of `bytes` decodable.
fn gzip_flushed(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).and_then(|()| encoder.flush()).unwrap();
    encoder.get_ref().clone()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    compress_to_vec(bytes.as_ref(), CompressionLevel::Fastest)
}

fn utf16(text: &str) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

fn chunked(body: &str) -> Vec<u8> {
    let mut file = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n".to_vec();
    for chunk in body.as_bytes().chunks(11).chain([&[][..]]) {
        file.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    }
    file
}

#[test]
fn layers_do_not_depend_on_how_bytes_arrive() {
    let skippable = [&b"\x50\x2a\x4d\x18\x02\0\0\0ab"[..], &zstd(BODY)].concat();
    let (start, end) = BODY.split_at(9);
    for file in [
        gzip(zstd(utf16(BODY))),
        [gzip(start), gzip(""), gzip(end), b"\0\0\n".to_vec()].concat(),
        [zstd(start), zstd(end), b"\n".to_vec()].concat(),
        skippable,
        utf16(BODY),
        chunked(BODY),
    ] {
        assert_eq!(read(ByteByByte(Cursor::new(file.clone())), u64::MAX), (BODY.into(), None));
        assert_eq!(read_all(&file), (BODY.into(), None));
    }
}

#[test]
fn compression_cut_anywhere_is_a_cut_and_invents_nothing() {
    for file in [gzip(BODY), zstd(BODY), gzip(zstd(BODY))] {
        for len in 4..file.len() {
            let (body, fault) = read_all(&file[..len]);
            assert_eq!(fault, Some(TruncationKind::Cut), "cut at {len}");
            // The start of an inner layer's magic number is not known to be one.
            assert!(BODY.as_bytes().starts_with(&body) || body.len() < 4, "cut at {len}");
        }
    }
}

#[test]
fn a_flipped_bit_in_compressed_data_is_noticed_or_harmless() {
    for file in [gzip(BODY), zstd(BODY)] {
        for bit in 4 * 8..file.len() * 8 {
            let mut damaged = file.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            let (body, fault) = read_all(&damaged);
            assert!(fault.is_some() || body == BODY.as_bytes(), "bit {bit}");
        }
    }
}

#[test]
fn what_came_before_damage_is_kept() {
    let reserved_block = [gzip_flushed(BODY), vec![0xff; 20]].concat();
    assert_eq!(read_all(&reserved_block), (BODY.into(), Some(TruncationKind::Corrupt)));

    // One raw block that is not the last, in a frame with a window of 1 MiB.
    let header = (BODY.len() as u32) << 3;
    let open = [b"\x28\xb5\x2f\xfd\0\x50", &header.to_le_bytes()[..3], BODY.as_bytes()].concat();
    assert_eq!(read_all(&open), (BODY.into(), Some(TruncationKind::Cut)));
    let reserved_block = [open, vec![0xff; 20]].concat();
    assert_eq!(read_all(&reserved_block), (BODY.into(), Some(TruncationKind::Corrupt)));
}

#[test]
fn a_body_of_many_pieces_is_kept_up_to_the_damage() {
    for len in [32 << 10, 100_000, 128 << 10] {
        let body = &BODY.repeat(3000).into_bytes()[..len];
        for file in [gzip(body), zstd(body)] {
            assert!(read_all(&file) == (body.into(), None), "{len}");
        }
        for file in [gzip_flushed(body), zstd(body)] {
            let read = read_all(&[file, vec![0xff; 20]].concat());
            assert!(read == (body.into(), Some(TruncationKind::Corrupt)), "{len}");
        }
    }
}

#[test]
fn the_limit_counts_every_layer() {
    let len = BODY.len() as u64;
    for file in [gzip(BODY), zstd(BODY)] {
        let file = || Cursor::new(file.clone());
        assert_eq!(read(file(), len), (BODY.into(), None));
        let kept = BODY[..BODY.len() - 1].into();
        assert_eq!(read(file(), len - 1), (kept, Some(TruncationKind::Limit)));
    }
    let nested = || Cursor::new(gzip(gzip(BODY)));
    let both = len + gzip(BODY).len() as u64;
    assert_eq!(read(nested(), both).1, None);
    assert_eq!(read(nested(), both - 1).1, Some(TruncationKind::Limit));
}

#[test]
fn a_bomb_that_never_ends_meets_the_limit() {
    struct Repeat(Cursor<Vec<u8>>);
    impl Read for Repeat {
        fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
            self.0.set_position(self.0.position() % self.0.get_ref().len() as u64);
            self.0.read(out)
        }
    }
    let (blanks, comments) = ("\n".repeat(4096), ":\n".repeat(4096));
    for member in [gzip(&blanks), zstd(&comments), gzip(gzip(&blanks)), zstd(gzip("").repeat(99))] {
        assert_eq!(read(Repeat(Cursor::new(member)), 30_000).1, Some(TruncationKind::Limit));
    }
}

#[test]
fn a_live_pipe_gives_its_first_frame_at_once() {
    let head = "HTTP/2 200 \r\ntransfer-encoding: chunked\r\n\r\n";
    for frame in [":\n", "{}\n", "{\"done\":false}\n", "data: 1\n\n", "[{}"] {
        let headed = format!("{head}{frame}");
        for file in [frame.into(), gzip_flushed(frame), utf16(frame), headed.into_bytes()] {
            let pipe = Box::new(Cursor::new(file).chain(Silent));
            let mut input = Input::unwrap(Source::new(pipe, u64::MAX)).unwrap();
            assert_eq!(input.next_chunk().unwrap().bytes, frame.as_bytes());
        }
    }
}

#[test]
fn broken_utf16_is_never_passed_off_as_text() {
    let file = utf16("a🌍b");
    assert_eq!(read_all(&file[..6]), (b"a".into(), Some(TruncationKind::Cut)));
    assert_eq!(read_all(&file[..9]), ("a🌍".into(), Some(TruncationKind::Cut)));
    assert_eq!(read_all(&[&file[..6], &file[8..]].concat()), (b"a\xffb".into(), None));
}
