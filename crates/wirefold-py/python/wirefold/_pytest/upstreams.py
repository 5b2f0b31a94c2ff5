"""Where each SDK would send its requests if it were left alone."""

import os

_PROVIDERS = {
    "openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "anthropic": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
    "ollama": ("OLLAMA_HOST", "http://127.0.0.1:11434"),
    "cohere": ("CO_API_URL", "https://api.cohere.com"),
    "bedrock": ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", None),
}


def find(configured: list[str]) -> dict[str, str]:
    """Base URLs by name: from `NAME=URL` lines, else the SDK's variable, else the provider's."""
    upstreams = {}
    for name, (variable, default) in _PROVIDERS.items():
        if url := os.environ.get(variable) or default or _regional_bedrock():
            upstreams[name] = url
    upstreams["ollama"] = _with_ollama_defaults(upstreams["ollama"])
    for line in configured:
        name, _, url = line.partition("=")
        if not url.strip().startswith(("http://", "https://")):
            raise ValueError(f"wirefold_upstreams takes lines of NAME=URL, not {line!r}")
        upstreams[name.strip()] = url.strip()
    return upstreams


def _regional_bedrock() -> str:
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"
    return f"https://bedrock-runtime.{region}.amazonaws.com"


def _with_ollama_defaults(host: str) -> str:
    if "://" in host:
        return host
    return f"http://{host}" if ":" in host.rpartition("]")[2] else f"http://{host}:11434"
