use stream_collapse::message::{Full, Room};
use stream_collapse::{Truncation, TruncationKind};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub frame: usize,
    pub depth: usize,
    pub result: Room,
}

impl Default for Limits {
    fn default() -> Self {
        let result = Room { bytes: 256 << 20, choices: 128, blocks: 65_536 };
        Self { frame: 32 << 20, depth: 128, result }
    }
}

/// A limit that ends decoding when it is exceeded.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Limit {
    Frame,
    Result(Full),
    Detection,
    /// The number of JSON values in a payload, since tiny ones take many times their size once
    /// parsed.
    Values,
}

/// How much is kept while no payload shows its dialect. Real streams show it at once.
pub(crate) const MAX_BACKLOG: usize = 32 << 20;

impl Limits {
    pub fn passed(&self, limit: Limit, offset: u64) -> Truncation {
        let (name, value, unit) = match limit {
            Limit::Frame => ("frame size", self.frame, "bytes"),
            Limit::Result(Full::Bytes) => ("result size", self.result.bytes, "bytes"),
            Limit::Result(Full::Choices) => ("choice", self.result.choices, "choices"),
            Limit::Result(Full::Blocks) => ("block", self.result.blocks, "blocks"),
            Limit::Values => ("value", json_shape::FEW_VALUES, "tiny values in one payload"),
            Limit::Detection => ("detection", MAX_BACKLOG, "bytes in no known dialect"),
        };
        let reason = format!("the {name} limit of {value} {unit} was passed");
        Truncation::new(TruncationKind::Limit, reason, offset)
    }
}
