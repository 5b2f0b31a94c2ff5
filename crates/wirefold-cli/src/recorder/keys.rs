//! The variables that providers' SDKs take their keys from.

/// A provider's name, its host or the domain of its hosts, and its variables. An SDK does not start
/// unless one of them is set.
pub const KEYS: &[(&str, &str, &[&str])] = &[
    ("anthropic", "api.anthropic.com", &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]),
    (
        "azure",
        "azure.com",
        &["AZURE_OPENAI_API_KEY", "AZURE_API_KEY", "AZURE_OPENAI_AD_TOKEN", "AZURE_AI_API_KEY"],
    ),
    ("bedrock", "amazonaws.com", &["AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN"]),
    ("bedrock", "amazonaws.com", &["AWS_SECRET_ACCESS_KEY"]),
    ("cerebras", "api.cerebras.ai", &["CEREBRAS_API_KEY"]),
    ("cloudflare", "cloudflare.com", &["CLOUDFLARE_API_KEY", "CLOUDFLARE_API_TOKEN"]),
    ("cohere", "api.cohere.com", &["CO_API_KEY", "COHERE_API_KEY"]),
    ("dashscope", "aliyuncs.com", &["DASHSCOPE_API_KEY"]),
    ("databricks", "databricks.com", &["DATABRICKS_TOKEN"]),
    ("deepinfra", "api.deepinfra.com", &["DEEPINFRA_API_KEY", "DEEPINFRA_API_TOKEN"]),
    ("deepseek", "api.deepseek.com", &["DEEPSEEK_API_KEY"]),
    ("fireworks", "api.fireworks.ai", &["FIREWORKS_API_KEY"]),
    (
        "gemini",
        "generativelanguage.googleapis.com",
        &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
    ),
    ("groq", "api.groq.com", &["GROQ_API_KEY"]),
    (
        "huggingface",
        "huggingface.co",
        &["HF_TOKEN", "HUGGINGFACE_API_KEY", "HUGGING_FACE_HUB_TOKEN"],
    ),
    ("mistral", "api.mistral.ai", &["MISTRAL_API_KEY"]),
    ("moonshot", "api.moonshot.ai", &["MOONSHOT_API_KEY"]),
    ("nvidia", "api.nvidia.com", &["NVIDIA_API_KEY"]),
    ("ollama", "ollama.com", &["OLLAMA_API_KEY"]),
    ("openai", "api.openai.com", &["OPENAI_API_KEY", "OPENAI_ADMIN_KEY"]),
    ("openrouter", "openrouter.ai", &["OPENROUTER_API_KEY"]),
    ("perplexity", "api.perplexity.ai", &["PERPLEXITY_API_KEY"]),
    ("portkey", "api.portkey.ai", &["PORTKEY_API_KEY"]),
    ("replicate", "api.replicate.com", &["REPLICATE_API_TOKEN"]),
    ("sambanova", "api.sambanova.ai", &["SAMBANOVA_API_KEY"]),
    ("together", "api.together.xyz", &["TOGETHER_API_KEY", "TOGETHER_AI_API_KEY"]),
    ("vercel", "ai-gateway.vercel.sh", &["AI_GATEWAY_API_KEY"]),
    ("voyage", "api.voyageai.com", &["VOYAGE_API_KEY"]),
    ("xai", "api.x.ai", &["XAI_API_KEY"]),
];

/// The keys in this process's environment.
pub fn in_environment() -> impl Iterator<Item = String> {
    let is_key = |name: &str| {
        name.ends_with("_API_KEY")
            || name == "AWS_BEARER_TOKEN_BEDROCK"
            || KEYS.iter().any(|(.., variables)| variables.contains(&name))
    };
    let keys = std::env::vars_os().filter(move |(name, _)| name.to_str().is_some_and(is_key));
    keys.filter_map(|(_, key)| key.into_string().ok())
}
