"""Every test of chatlas that passes on its own VCR cassettes passes on their imported tapes.

Its test files are not changed. It runs under VCR.py, under the plugin, and under `wirefold replay`,
each time with no network. Further arguments go to pytest.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from harness import (
    CACHE,
    Command,
    bare_env,
    build_wirefold,
    cut_off_from_the_network,
    install,
    plugin_path,
    require,
    run,
)

VERSION = "0.23.0"
PACKAGES = [
    f"chatlas=={VERSION}",
    "anthropic[bedrock]",
    "google-genai==2.14.0",
    "matplotlib",
    "mcp",
    "opentelemetry-sdk",
    "pandas",
    "pillow",
    "pytest",
    "pytest-asyncio",
    "pytest-recording",
    "pytest-timeout",
    "syrupy",
    "tenacity",
]
# It has VCR.py compare no queries, in some files no bodies, and leave local servers alone.
OPTIONS = ["--ignore=?*", "--ignore=", "--allow=localhost"]


def passed(name: str, command: Command, project: Path, env: dict[str, str]) -> set[str]:
    report = project / "report.xml"
    selection = [
        "-q",
        "-m",
        "vcr",
        "--continue-on-collection-errors",
        "--timeout=200",
        f"--junitxml={report}",
    ]
    command = [*command, *selection, *sys.argv[1:]]
    done = subprocess.run(
        command, cwd=project, env=env, capture_output=True, text=True, check=False
    )
    (CACHE / f"chatlas-{name}.log").write_text(done.stdout + done.stderr)
    cases = list(ElementTree.parse(report).iter("testcase"))
    names = {f"{it.get('classname')}::{it.get('name')}" for it in cases if not len(it)}
    names -= {f"{it.get('classname')}::{it.get('name')}" for it in cases if len(it)}
    print(f"{name}: {len(names)} of {len(cases)} pass", flush=True)
    return names


def main() -> None:
    wirefold = build_wirefold()
    download = [
        "download",
        "-q",
        "--no-deps",
        "--no-binary=chatlas",
        f"chatlas=={VERSION}",
    ]
    venv = install(
        "chatlas",
        lambda folder: [
            [sys.executable, "-m", "venv", folder],
            [folder / "bin/pip", "install", "-q", *PACKAGES],
            [folder / "bin/pip", *download, "--dest", folder],
        ],
    )
    os.environ["WIREFOLD"] = str(wirefold)
    cut_off_from_the_network()
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        shutil.unpack_archive(venv / f"chatlas-{VERSION}.tar.gz", home)
        project = home / f"chatlas-{VERSION}"
        env = bare_env(
            home,
            AWS_EC2_METADATA_DISABLED="true",
            AWS_REGION="us-east-1",
            AWS_DEFAULT_REGION="us-east-1",
        )
        env["PATH"] = f"{venv / 'bin'}:{env['PATH']}"
        expected = passed("vcr", ["pytest"], project, env)
        require("a test passes under VCR.py", bool(expected), True)

        tapes = project / "tests/tapes"
        run([wirefold, "import", "-q", project / "tests/_vcr", "--dir", tapes])
        env["PYTHONPATH"] = plugin_path(home, wirefold)
        pytest = ["pytest", "--wirefold-vcr"]
        ways: dict[str, Command] = {
            "plugin": [*pytest, "-o", f"wirefold_options={' '.join(OPTIONS)}"],
            "replay": [
                wirefold,
                "replay",
                tapes,
                "-q",
                "--speed=0",
                *OPTIONS,
                "--",
                *pytest,
            ],
        }
        lost = {
            way: sorted(expected - passed(way, ways[way], project, env)) for way in ways
        }
        require(
            "the tests that pass only under VCR.py", lost, {way: [] for way in ways}
        )


if __name__ == "__main__":
    main()
