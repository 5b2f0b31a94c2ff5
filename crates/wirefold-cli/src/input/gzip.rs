//! gzip. flate2's own readers drop what they have decoded when they meet damage, and wait for more
//! input while they hold output, so this drives its inflater directly.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;
use flate2::{Crc, Decompress, FlushDecompress, Status};

use super::source::{Source, corrupt, cut};

pub const MAGIC: &[u8] = b"\x1f\x8b";
const NAME: &str = "gzip";

pub struct Decoder {
    source: Source,
    inflater: Decompress,
    crc: Crc,
    state: State,
}

enum State {
    Header,
    /// The inflater may hold output.
    Draining,
    Hungry,
    Trailer,
    Damaged,
}

impl Decoder {
    pub fn new(source: Source) -> Self {
        Self { source, inflater: Decompress::new(false), crc: Crc::new(), state: State::Header }
    }

    /// Tells whether there is another member.
    fn read_header(&mut self) -> io::Result<bool> {
        // Shells add a line break, and archivers pad with zeros.
        while self.source.peek(0).is_some_and(|byte| byte == 0 || byte.is_ascii_whitespace()) {
            self.source.consume(1);
        }
        match self.source.peek(0) {
            None => return Ok(false),
            Some(first) if first != MAGIC[0] => {
                return Err(corrupt(NAME, "is followed by something else"));
            }
            Some(_) => {}
        }
        if GzDecoder::new(&mut self.source).header().is_none() {
            let has_ended = self.source.peek(0).is_none();
            return Err(if has_ended { cut(NAME) } else { corrupt(NAME, "has a bad header") });
        }
        self.inflater.reset(false);
        self.crc.reset();
        self.state = State::Hungry;
        Ok(true)
    }

    fn inflate(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let input = match self.state {
            State::Draining => &[],
            _ if self.source.peek(0).is_none() => return Err(cut(NAME)),
            _ => self.source.fill_buf()?,
        };
        let before = (self.inflater.total_in(), self.inflater.total_out());
        let status = self.inflater.decompress(input, out, FlushDecompress::None);
        self.source.consume((self.inflater.total_in() - before.0) as usize);
        let len = (self.inflater.total_out() - before.1) as usize;
        self.crc.update(&out[..len]);
        self.state = match status {
            Ok(Status::StreamEnd) => State::Trailer,
            Ok(_) if len == 0 => State::Hungry,
            Ok(_) => State::Draining,
            Err(_) => State::Damaged,
        };
        Ok(len)
    }

    fn read_trailer(&mut self) -> io::Result<()> {
        let mut trailer = [[0; 4]; 2];
        self.source.read_exact(trailer.as_flattened_mut()).map_err(|_| cut(NAME))?;
        if trailer.map(u32::from_le_bytes) != [self.crc.sum(), self.crc.amount()] {
            return Err(corrupt(NAME, "fails its checksum"));
        }
        self.state = State::Header;
        Ok(())
    }
}

impl Read for Decoder {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.state {
                State::Header => {
                    if !self.read_header()? {
                        return Ok(0);
                    }
                }
                State::Draining | State::Hungry => {
                    if let len @ 1.. = self.inflate(out)? {
                        return Ok(len);
                    }
                }
                State::Trailer => self.read_trailer()?,
                State::Damaged => return Err(corrupt(NAME, "is corrupt")),
            }
        }
    }
}
