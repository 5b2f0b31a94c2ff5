"""Builds the wheel with maturin, which takes a module or a program but not both.

So the `wirefold` command is built first, and put where maturin looks for a wheel's scripts.
"""

import json
import shutil
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import get_requires_for_build_editable, get_requires_for_build_wheel

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_wheel",
]

DATA = Path("wirefold._native.data")

Settings = Mapping[str, Any] | None


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return _with_command(lambda: maturin.build_wheel(wheel_directory, config_settings))


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return _with_command(lambda: maturin.build_editable(wheel_directory, config_settings))


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    raise RuntimeError("wirefold is built from its whole repository: ask for a wheel only")


def _with_command(build: Callable[[], object]) -> str:
    command = _build_command()
    (DATA / "scripts").mkdir(parents=True, exist_ok=True)
    try:
        copy = shutil.copy(command, DATA / "scripts")
        if strip := shutil.which("strip"):
            subprocess.run([strip, copy], check=False)
        return str(build())
    finally:
        shutil.rmtree(DATA)


def _build_command() -> str:
    if not shutil.which("cargo"):
        raise RuntimeError("building wirefold needs Rust: see https://rustup.rs")
    build = ["cargo", "build", "--release", "--locked", "--package", "wirefold-cli"]
    build.append("--message-format=json-render-diagnostics")
    log = subprocess.run(build, check=True, stdout=subprocess.PIPE).stdout
    programs: list[str] = [json.loads(line).get("executable") for line in log.splitlines()]
    return next(filter(None, programs))
