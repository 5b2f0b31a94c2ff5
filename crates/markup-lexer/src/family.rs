wirefold_kit::named! {
    /// A syntax for reasoning and tool calls that a group of models shares. It displays as its
    /// [name](Self::as_str).
    pub enum Family as as_str {
        /// Only reasoning tags, such as `<think>`, with no calls to show which model wrote them.
        Think = "think",
        /// Hermes, Qwen 2.5 and 3, and Granite 4.
        Hermes = "hermes",
        /// Qwen3-Coder, Qwen 3.5 and later, Nemotron 3 and Step 3.5.
        QwenXml = "qwen-xml",
        /// GLM 4.5 and later, Laguna and Ling 3.
        Glm = "glm",
        /// DeepSeek V3.2 and later.
        DeepSeekDsml = "deepseek-dsml",
        /// DeepSeek V3, R1 and V3.1.
        DeepSeekV3 = "deepseek-v3",
        /// Kimi K2.
        KimiK2 = "kimi-k2",
        /// Kimi K3.
        KimiK3 = "kimi-k3",
        /// MiniMax M2.
        MiniMaxM2 = "minimax-m2",
        /// MiniMax M3.
        MiniMaxM3 = "minimax-m3",
        /// Mistral, Devstral and Ministral.
        Mistral = "mistral",
        /// Gemma 4.
        Gemma4 = "gemma4",
        /// LFM2.
        Lfm2 = "lfm2",
        /// LongCat Flash.
        LongCat = "longcat",
        /// `<invoke>` with no outer tag, as several models write it behind gateways.
        Invoke = "invoke",
    }
}
