use crate::Fields;

/// Token counts. Each is the last value that the provider reported, except that a later zero does
/// not replace an earlier count. Nothing is summed over the stream.
///
/// Providers differ in what their input and output counts include. To compare them, use the
/// `total_` fields.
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
    /// The provider's grand total, or else the sum of the total input and the total output.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub total_tokens: Option<u64>,
    /// The provider's usage objects, merged key by key.
    pub raw: Fields,
}
