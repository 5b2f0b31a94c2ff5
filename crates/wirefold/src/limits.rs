use stream_collapse::{Truncation, TruncationKind};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub frame: usize,
    pub result: usize,
    pub choices: usize,
    pub blocks: usize,
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { frame: 32 << 20, result: 256 << 20, choices: 128, blocks: 65_536, depth: 128 }
    }
}

/// A limit whose passing ends decoding.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Limit {
    Frame,
    Result,
    Choices,
    Blocks,
    Detection,
}

/// How much is kept while no payload shows its dialect. Real streams show it at once.
pub(crate) const MAX_BACKLOG: usize = 32 << 20;

impl Limits {
    pub fn passed(&self, limit: Limit, offset: u64) -> Truncation {
        let (name, value, unit) = match limit {
            Limit::Frame => ("frame size", self.frame, "bytes"),
            Limit::Result => ("result size", self.result, "bytes"),
            Limit::Choices => ("choice", self.choices, "choices"),
            Limit::Blocks => ("block", self.blocks, "blocks"),
            Limit::Detection => ("detection", MAX_BACKLOG, "bytes in no known dialect"),
        };
        let reason = format!("the {name} limit of {value} {unit} was passed");
        Truncation::new(TruncationKind::Limit, reason, offset)
    }
}
