"""Shows that what `wirefold translate` writes is valid under the official SDKs' request types.

usage: python3 crates/wirefold-cli/e2e/sdk_requests.py [FOLDER]...

A folder holds DIALECT/NAME.json, as corpus/requests does, which is always checked. Installs the
SDKs into a virtual environment, and runs request_types.py there.
"""

import subprocess
import sys

from harness import HERE, ROOT, build_wirefold, install

SDKS = ["openai", "anthropic", "google-genai", "botocore"]


def main() -> int:
    venv = install(
        "request-sdks",
        lambda venv: [
            [sys.executable, "-m", "venv", venv],
            [venv / "bin/pip", "install", "-q", *SDKS],
        ],
    )
    script, folders = HERE / "request_types.py", [ROOT / "corpus/requests"]
    return subprocess.call(
        [venv / "bin/python", script, build_wirefold(), *folders, *sys.argv[1:]]
    )


if __name__ == "__main__":
    sys.exit(main())
