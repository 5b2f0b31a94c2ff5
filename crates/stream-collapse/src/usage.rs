use crate::Fields;

/// Token counts. Each is the last value that was reported, except that a zero erases no count.
/// Nothing is summed over the stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Usage {
    /// The provider's own input count, which may or may not include cached tokens.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub input_tokens: Option<u64>,
    /// The provider's own output count, which may or may not include reasoning.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub output_tokens: Option<u64>,
    /// Input that was read from a cache.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub cache_read_tokens: Option<u64>,
    /// Input that was written to a cache.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub cache_write_tokens: Option<u64>,
    /// Output that was spent on reasoning.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub reasoning_tokens: Option<u64>,
    /// All input, cached tokens included.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub total_input_tokens: Option<u64>,
    /// All output, reasoning included.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub total_output_tokens: Option<u64>,
    /// The provider's grand total, or else the sum of those two.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub total_tokens: Option<u64>,
    /// The provider's usage objects, merged key by key.
    pub raw: Fields,
}
