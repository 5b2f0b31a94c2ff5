"""curl, Python's HTTP libraries, boto3 with SigV4 and Node record and replay hosts of their own.

The hosts are made up and never looked up: the recorder reaches them through a stand-in for the
user's proxy. On replay, with or without a tape, the stand-in must see no connection.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import (
    HERE,
    Command,
    bare_env,
    build_wirefold,
    cut_off_from_the_network,
    install,
    plugin_path,
    require,
)

PACKAGES = [
    "aiohttp",
    "boto3",
    "httpx",
    "openai",
    "pytest",
    "pytest-xdist",
    "requests",
    "trustme",
]
CLIENTS = 13


def check(
    way: str, record: Command, replay: Command, env: dict[str, str], skip: int = 0
) -> None:
    """`skip` is how many clients the commands leave out."""
    from stand_in import AWS, KEY, TOKEN, standing_in

    count = CLIENTS - skip
    with tempfile.TemporaryDirectory() as name, standing_in(Path(name)) as outside:
        project = Path(name)
        shutil.copy(HERE / "any_client_suite.py", project / "test_clients.py")

        def attempt(command: Command, prompt: str, **keys: str) -> tuple[int, int, str]:
            shutil.rmtree(project / "answered", ignore_errors=True)
            (project / "answered").mkdir()
            variables = env | outside.variables | keys | {"PROMPT": prompt}
            done = subprocess.run(
                command,
                cwd=project,
                env=variables,
                capture_output=True,
                text=True,
                check=False,
            )
            return (
                done.returncode,
                len(os.listdir(project / "answered")),
                done.stdout + done.stderr,
            )

        keys = {
            "OPENAI_API_KEY": KEY,
            "AWS_ACCESS_KEY_ID": AWS.access_key,
            "AWS_SECRET_ACCESS_KEY": AWS.secret_key,
        }
        status, answered, log = attempt(record, "Hello", **keys)
        require(f"{way}, recording:\n{log}", (status, answered), (0, count))
        written = log + "".join(
            it.read_text() for it in project.glob("tapes/**/*.json")
        )
        require(
            f"{way}: a credential",
            [it for it in (TOKEN, *keys.values()) if it in written],
            [],
        )

        connections = outside.connections
        status, answered, log = attempt(replay, "Hello")
        require(f"{way}, with no keys:\n{log}", (status, answered), (0, count))
        status, answered, log = attempt(replay, "Goodbye", **keys)
        require(f"{way}, with no tapes:\n{log}", (status, answered), (1, 0))
        if "NO_PLUGIN" not in env:
            require(f"{way}: each test fails\n{log}", f"{count} failed" in log, True)
        require(f"{way}: connections on replay", outside.connections, connections)
    print(f"{way}: {count} clients record and replay, and a miss reaches nobody")


def main() -> None:
    wirefold = build_wirefold()
    venv = install(
        "clients-of-any-host",
        lambda folder: [
            [sys.executable, "-m", "venv", folder],
            [folder / "bin/pip", "install", "-q", *PACKAGES],
        ],
    )
    # Node's own `fetch` reads the proxy variables from version 24.
    conda: Command = [
        "micromamba",
        "create",
        "-qy",
        "-c",
        "conda-forge",
        "nodejs=24",
        "-p",
    ]
    node = install("node-24", lambda folder: [[*conda, folder]])
    os.environ["WIREFOLD"] = str(wirefold)
    if Path(sys.prefix) != venv:
        os.execv(venv / "bin/python", [str(venv / "bin/python"), *sys.argv])
    cut_off_from_the_network()

    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        env = bare_env(home, AWS_EC2_METADATA_DISABLED="true")
        env["PATH"] = f"{venv / 'bin'}:{node / 'bin'}:{env['PATH']}"
        pytest = ["pytest", "-q", "-W", "ignore::pytest.PytestUnknownMarkWarning"]
        record: Command = [wirefold, "record", "--dir", "tapes", "--", *pytest]
        replay: Command = [wirefold, "replay", "tapes", "--speed=0", "--", *pytest]
        check("the proxy alone", record, replay, env | {"NO_PLUGIN": "1"})
        env["PYTHONPATH"] = plugin_path(home, wirefold)
        check("the plugin alone", [*pytest, "--wirefold-record"], pytest, env)
        # A subprocess does not know which of the tests that share a server it belongs to.
        parallel = ["-n2", "-k", "not curl and not node"]
        check(
            "both, under xdist", [*record, *parallel], [*replay, *parallel], env, skip=2
        )


if __name__ == "__main__":
    main()
