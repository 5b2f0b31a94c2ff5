"""Validates every event that `wirefold transcode` writes, strictly, under its clients' own types.

usage: python3 crates/wirefold-cli/e2e/sdk_types.py FOLDER...

Each stream with a NAME.expected.json beside it is written for every target. The output is held against
the types of the target's official Python SDK, and read by the provider of Vercel's AI SDK if there is one.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import HERE, build_wirefold, install
from sdk import install_sdks

TARGETS = [
    "openai-chat",
    "openai-responses",
    "anthropic",
    "gemini",
    "gemini-interactions",
    "ollama",
    "cohere",
    "bedrock-converse",
    "bedrock-invoke",
]
PROVIDERS = [
    "openai",
    "openai-compatible",
    "anthropic",
    "google",
    "cohere",
    "amazon-bedrock",
]


def install_ai_sdk() -> Path:
    packages = ["zod", *(f"@ai-sdk/{name}" for name in PROVIDERS)]
    return install(
        "ai-sdk",
        lambda at: [
            [
                "micromamba",
                "create",
                "-qy",
                "-c",
                "conda-forge",
                "-p",
                at,
                "nodejs>=22",
            ],
            [
                "npm",
                "install",
                "--silent",
                "--no-audit",
                "--prefix",
                at / "app",
                *packages,
            ],
        ],
    )


def faults_in(folder: Path) -> list[str]:
    """One line for each, which starts with TARGET/NAME and a colon."""
    node = install_ai_sdk()
    script = node / "app/ai_sdk.mjs"
    script.write_bytes((HERE / "ai_sdk.mjs").read_bytes())
    official = [install_sdks() / "bin/python", HERE / "sdk_validators.py", folder]
    commands = official, [node / "bin/node", script, folder]
    return [
        line
        for it in commands
        for line in subprocess.check_output(it, text=True).splitlines()
    ]


def main() -> int:
    wirefold = build_wirefold()
    files = sorted(path for folder in sys.argv[1:] for path in Path(folder).rglob("*"))
    streams = [it for it in files if it.with_suffix(".expected.json").is_file()]
    with tempfile.TemporaryDirectory() as scratch:
        outputs, sources = Path(scratch, "outputs"), Path(scratch, "sources")
        for target in TARGETS:
            (outputs / target).mkdir(parents=True)
            (sources / target).mkdir(parents=True)
            for path in streams:
                command: list[str | Path] = [
                    wirefold,
                    "transcode",
                    "--to",
                    target,
                    path,
                ]
                if output := subprocess.run(
                    command, capture_output=True, check=False
                ).stdout:
                    (outputs / target / f"{path.parent.name}--{path.name}").write_bytes(
                        output
                    )
        count, faults = len(list(outputs.glob("*/*"))), faults_in(outputs)

        # In its own dialect, what a provider wrote is passed on, even where an SDK would refuse it.
        faulty = {line.partition(":")[0] for line in faults}
        for path in streams:
            if (
                name := f"{path.parent.name}/{path.parent.name}--{path.name}"
            ) in faulty:
                (sources / name).write_bytes(path.read_bytes())
        inherited = {line.partition(":")[0] for line in faults_in(sources)}
        # `bedrock-invoke` wraps Anthropic's own events.
        inherited |= faulty & {
            it.replace("anthropic/", "bedrock-invoke/") for it in inherited
        }

    for line in faults:
        print(
            "As in the source:" if line.partition(":")[0] in inherited else "FAULT:",
            line,
        )
    print(
        f"{count} outputs, {len(faulty)} with faults, {len(inherited)} of them as in the source"
    )
    return int(count == 0 or faulty != inherited)


if __name__ == "__main__":
    sys.exit(main())
