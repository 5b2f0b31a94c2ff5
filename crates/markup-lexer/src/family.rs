use std::fmt;

/// A syntax for reasoning and tool calls that a group of models shares. It displays as its
/// [name](Self::as_str).
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Family {
    /// Only reasoning tags, such as `<think>`, with no calls to show which model wrote them.
    Think,
    /// Hermes, Qwen 2.5 and 3, and Granite 4.
    Hermes,
    /// Qwen3-Coder, Qwen 3.5 and later, Nemotron 3 and Step 3.5.
    QwenXml,
    /// GLM 4.5 and later, Laguna and Ling 3.
    Glm,
    /// DeepSeek V3.2 and later.
    DeepSeekDsml,
    /// DeepSeek V3, R1 and V3.1.
    DeepSeekV3,
    /// Kimi K2.
    KimiK2,
    /// Kimi K3.
    KimiK3,
    /// MiniMax M2.
    MiniMaxM2,
    /// MiniMax M3.
    MiniMaxM3,
    /// Mistral, Devstral and Ministral.
    Mistral,
    /// Gemma 4.
    Gemma4,
    /// LFM2.
    Lfm2,
    /// LongCat Flash.
    LongCat,
    /// `<invoke>` with no outer tag, as several models write it behind gateways.
    Invoke,
}

impl Family {
    /// The family's name, such as `qwen-xml`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Think => "think",
            Self::Hermes => "hermes",
            Self::QwenXml => "qwen-xml",
            Self::Glm => "glm",
            Self::DeepSeekDsml => "deepseek-dsml",
            Self::DeepSeekV3 => "deepseek-v3",
            Self::KimiK2 => "kimi-k2",
            Self::KimiK3 => "kimi-k3",
            Self::MiniMaxM2 => "minimax-m2",
            Self::MiniMaxM3 => "minimax-m3",
            Self::Mistral => "mistral",
            Self::Gemma4 => "gemma4",
            Self::Lfm2 => "lfm2",
            Self::LongCat => "longcat",
            Self::Invoke => "invoke",
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
