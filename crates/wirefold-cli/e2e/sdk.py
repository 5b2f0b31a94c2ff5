"""Shows that the official Python SDKs read what `wirefold encode` and `transcode` write.

usage: python3 crates/wirefold-cli/e2e/sdk.py [--compare DIALECT STREAM...]... [--live FOLDER...]

Installs the SDKs into a virtual environment, and runs sdk_check.py there with these arguments.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import HERE, bare_env, build_wirefold, install

SDKS = ["openai", "anthropic", "google-genai", "ollama", "cohere", "boto3"]


def install_sdks() -> Path:
    return install(
        "encoding-sdks",
        lambda venv: [
            [sys.executable, "-m", "venv", venv],
            [venv / "bin/pip", "install", "-q", *SDKS],
        ],
    )


def main() -> int:
    wirefold, venv = build_wirefold(), install_sdks()
    with tempfile.TemporaryDirectory() as home:
        return subprocess.call(
            [venv / "bin/python", HERE / "sdk_check.py", *sys.argv[1:]],
            env=bare_env(Path(home), WIREFOLD=str(wirefold)),
        )


if __name__ == "__main__":
    sys.exit(main())
