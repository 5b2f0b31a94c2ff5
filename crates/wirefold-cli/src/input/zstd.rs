//! zstd: any number of frames, keeping the blocks that came before any damage.

use std::io::{self, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::source::{Source, corrupt, cut};

pub const MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
const NAME: &str = "zstd";
/// An empty last block, and room for a checksum.
const FRAME_END: &[u8] = &[1, 0, 0, 0, 0, 0, 0];

/// Whether a frame comes next: of data, or one to skip, as `pzstd` writes first.
pub fn starts(source: &mut Source) -> bool {
    source.starts_with(MAGIC)
        || (0x50..=0x5f).any(|first| source.starts_with(&[first, 0x2a, 0x4d, 0x18]))
}

pub struct Decoder {
    source: Source,
    frame: FrameDecoder,
    /// Reported once what came before it has been read.
    failure: Option<io::Error>,
}

impl Decoder {
    pub fn new(source: Source) -> Self {
        Self { source, frame: FrameDecoder::new(), failure: None }
    }

    fn decode_block(&mut self) {
        let one = || BlockDecodingStrategy::UptoBlocks(1);
        if self.frame.decode_blocks(&mut self.source, one()).is_err() {
            self.failure = Some(self.damage());
            // The decoder holds a whole window back until its frame ends.
            let _ = self.frame.decode_blocks(FRAME_END, one());
        }
    }

    /// Tells whether there is another frame.
    fn next_frame(&mut self) -> io::Result<bool> {
        let stored = self.frame.get_checksum_from_data();
        if stored.is_some() && stored != self.frame.get_calculated_checksum() {
            return Err(corrupt(NAME, "fails its checksum"));
        }
        loop {
            self.source.skip_blanks();
            if self.source.peek(0).is_none() {
                return Ok(false);
            }
            match self.frame.reset(&mut self.source) {
                Ok(()) => return Ok(true),
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    let mut skipped = self.source.by_ref().take(length.into());
                    if io::copy(&mut skipped, &mut io::sink())? < length.into() {
                        return Err(cut(NAME));
                    }
                }
                Err(FrameDecoderError::WindowSizeTooBig { .. }) => {
                    return Err(corrupt(NAME, "needs too large a window; unpack it with zstd"));
                }
                Err(_) => return Err(self.damage()),
            }
        }
    }

    fn damage(&self) -> io::Error {
        if self.source.has_ended() { cut(NAME) } else { corrupt(NAME, "is corrupt") }
    }
}

impl Read for Decoder {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if let Some(failure) = self.failure.take() {
                return Err(failure);
            } else if !self.frame.is_finished() {
                self.decode_block();
            } else if !self.next_frame()? {
                return Ok(0);
            }
        }
        self.frame.read(out)
    }
}
