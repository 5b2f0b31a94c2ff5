"""Runs Claude Code, Codex and Gemini CLI under `wirefold serve`, against a scripted model.

For each target of another dialect, each agent retries an overload, reads a file, edits it and
answers. It also meets a cut call and a context overflow. The first run installs the agents from npm.
They then run with made-up keys, in a network namespace that has only loopback.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import harness
import scripted_model
from scripted_model import DIALECTS, KEY, Call, Model, Step

PACKAGES = ["@anthropic-ai/claude-code", "@openai/codex", "@google/gemini-cli"]
PROMPT = "Mend the spelling in notes.txt."
BEFORE, AFTER = "The quick brwon fox\n", "The quick brown fox\n"
ANSWER = "The spelling is mended."
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}


@dataclass
class Agent:
    dialect: str
    command: list[str]
    read: Call
    edit: Call
    # It would make a file, even with its last argument cut short.
    cut: Call
    # What the agent prints once it has understood that the context is full.
    overflow_words: str


def script(tool: str, argument: object, result: str = "", is_cut: bool = False) -> Call:
    source = f"text(await tools.{tool}({json.dumps(argument)})); // That is all."
    return Call("functions__exec", {"input": source}, result, is_cut)


def agents(work: Path) -> dict[str, Agent]:
    notes, stray = str(work / "notes.txt"), str(work / "stray.txt")
    change = {"file_path": notes, "old_string": "brwon", "new_string": "brown"}
    write = {"file_path": stray, "content": "half of it"}
    patch = f"*** Begin Patch\n*** Update File: notes.txt\n@@\n-{BEFORE}+{AFTER}*** End Patch\n"
    codex = ["codex", "exec", "--skip-git-repo-check", "-c", "features.plugins=false"]
    codex += ["--sandbox", "danger-full-access"]
    return {
        "claude": Agent(
            "anthropic",
            ["claude", "-p", PROMPT, "--allowedTools", "Read,Edit,Write"],
            Call("Read", {"file_path": notes}, BEFORE.strip()),
            Call("Edit", change),
            Call("Write", write, is_cut=True),
            "prompt is too long",
        ),
        "codex": Agent(
            "openai-responses",
            [*codex, "-m", "gpt-5.5", PROMPT],
            Call("exec_command", {"cmd": "cat notes.txt"}, BEFORE.strip()),
            Call("apply_patch", {"input": patch}),
            Call("exec_command", {"cmd": f"touch {stray} other"}, is_cut=True),
            "ran out of room",
        ),
        # Its default model writes programs, for a custom tool in a namespace.
        "codex-default": Agent(
            "openai-responses",
            [*codex, PROMPT],
            script("exec_command", {"cmd": "cat notes.txt"}, result=BEFORE.strip()),
            script("apply_patch", patch),
            script("exec_command", {"cmd": f"touch {stray}"}, is_cut=True),
            "ran out of room",
        ),
        "gemini": Agent(
            "gemini",
            ["gemini", "--skip-trust", "--approval-mode", "auto_edit", "-p", PROMPT],
            Call("read_file", {"file_path": notes}, BEFORE.strip()),
            Call("replace", {**change, "instruction": "Mend it."}),
            Call("write_file", write, is_cut=True),
            "exceeds the maximum number of tokens",
        ),
    }


def play(wirefold: Path, name: str, target: str, scene: str, home: Path) -> list[str]:
    """Runs one agent once, and returns what went wrong."""
    work = home / "work"
    for folder in (work, home / ".gemini"):
        folder.mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
    (work / "notes.txt").write_text(BEFORE)
    agent = agents(work)[name]
    program, *arguments = agent.command
    scripts: dict[str, list[Step]] = {
        "loop": [scripted_model.overload(target), agent.read, agent.edit, ANSWER],
        "cut": [agent.cut, ANSWER],
        "overflow": [scripted_model.overflow(target)],
    }
    model = Model(wirefold, target, scripts[scene])
    with scripted_model.serving(model) as url:
        options = ["--upstream", url, "--target", target, "--model", "scripted"]
        options += ["--key-env", "UPSTREAM_KEY", "--log", str(home / "log")]
        done = subprocess.run(
            [
                "timeout",
                "180",
                wirefold,
                "serve",
                *options,
                "--",
                harness.CACHE / "agents/node_modules/.bin" / program,
                *arguments,
            ],
            env=harness.bare_env(home, UPSTREAM_KEY=KEY),
            cwd=work,
            input="",
            capture_output=True,
            text=True,
            check=False,
        )
    output, log = done.stdout + done.stderr, (home / "log").read_text()
    has_answered = ANSWER in done.stdout and done.returncode == 0
    checks = {
        "loop": {
            "it edits the file": (work / "notes.txt").read_text() == AFTER,
            "it answers after four requests": has_answered and model.steps_taken == 4,
        },
        "cut": {
            "it meets the cut": '"truncated"' in log,
            "it does not run the cut call": not (work / "stray.txt").exists(),
            "it asks again, or fails": has_answered or done.returncode != 0,
        },
        "overflow": {
            "it names the overflow": agent.overflow_words in output.lower(),
            "it gives up soon": done.returncode != 0 and model.steps_taken <= 3,
        },
    }[scene]
    checks["the log has no key or content"] = KEY not in log and "spelling" not in log
    faults = model.complaints + [
        f"not so: {it}" for it, holds in checks.items() if not holds
    ]
    return [*faults, output[-2000:], log[-2000:]] if faults else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    every = {
        "agent": list(agents(Path())),
        "target": list(DIALECTS),
        "scene": ["loop", "cut", "overflow"],
    }
    for name, choices in every.items():
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    chosen = parser.parse_args()
    wirefold = harness.build_wirefold()
    harness.install(
        "agents", lambda to: [["npm", "install", "--prefix", to, *PACKAGES]]
    )
    harness.cut_off_from_the_network()
    has_failed = False
    for scene, target, name in itertools.product(
        chosen.scene, chosen.target, chosen.agent
    ):
        if agents(Path())[name].dialect == DIALECTS[target]:
            continue
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            faults = play(wirefold, name, target, scene, Path(home))
        verdict = "FAILED" if faults else "ok"
        print(f"{verdict} {name} on {target}: {scene}", *faults, sep="\n", flush=True)
        has_failed |= bool(faults)
    raise SystemExit(has_failed)


if __name__ == "__main__":
    main()
