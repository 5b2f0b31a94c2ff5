"""Records six official Python SDKs, stops their servers, and requires the same answers on replay.

openai, anthropic and ollama talk to a real model in Ollama. google-genai, cohere and boto3 read
streams from `wirefold encode`. The four clients of `wirefold serve` also talk to the real model
through that. The first run installs Ollama (with micromamba), the SDKs and the model.
Every server is on loopback.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import harness
from clients import MODEL
from harness import Command, bare_env, install, require, run

SDKS = [
    "openai",
    "anthropic",
    "ollama",
    "google-genai",
    "cohere",
    "boto3",
    "huggingface_hub",
]
WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHATML = '''TEMPLATE """{{ if .Tools }}<|im_start|>system
Tools: {{ .Tools }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls -}}
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{- end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER temperature 0
PARAMETER num_predict 40
PARAMETER num_thread 1
'''

# Ollama ignores `tool_choice`. But it holds a model to a schema, and reads this one as a call.
CALL = {"const": {"name": "weather", "arguments": {"city": "Paris"}}}
SERVE = """
routes = [{{model = "forced", to = ["forced/{model}"]}}, {{model = "*", to = ["free/{model}"]}}]
[upstreams.free]
url = "{url}/v1"
patch = {{temperature = 0}}
[upstreams.forced]
url = "{url}/v1"
patch = '{{"response_format": {{"type": "json_schema", "json_schema": {{"schema": {call}}}}}}}'
"""

KEY = "sk-not-a-real-key-0123456789"
KEY_VARIABLES = [
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "GEMINI_API_KEY",
    "CO_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
]

TEXT = "Paris, la Ville Lumière 🗼. Let me check the weather there."
RESULT = {
    "dialect": "openai-chat",
    "outcome": "complete",
    "id": "r1",
    "model": MODEL,
    "choices": [
        {
            "index": 0,
            "blocks": [
                {"type": "text", "text": TEXT},
                {
                    "type": "tool_call",
                    "id": "c1",
                    "name": "weather",
                    "arguments": '{"in":"Paris"}',
                },
            ],
            "finish_reason": "tool_calls",
            "stop": "tool_calls",
        }
    ],
    "usage": {"input_tokens": 14, "output_tokens": 21},
}
ENCODED = {
    "gemini": ("gemini", "text/event-stream"),
    "cohere": ("cohere", "text/event-stream"),
    "bedrock": ("bedrock-converse", "application/vnd.amazon.eventstream"),
}


class Check:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.wirefold = harness.build_wirefold()
        self.venv = install(
            "recording-venv",
            lambda to: [
                [sys.executable, "-m", "venv", to],
                [to / "bin/pip", "install", *SDKS],
            ],
        )

    def real(self) -> Path:
        tapes = self.scratch / "real"
        with self.ollama() as url:
            upstreams = {"openai": f"{url}/v1", "anthropic": url, "ollama": url}
            answers = self.record(upstreams, tapes)
            self.serve(url)
        for name, answer in answers.items():
            expected = "not found" if name == "openai_unknown_model" else "Paris"
            require(
                f"{expected!r} in {answer['text']!r}", expected in answer["text"], True
            )
        self.replay(list(upstreams), tapes, answers)
        return tapes

    def serve(self, upstream: str) -> None:
        config = self.scratch / "serve.toml"
        config.write_text(
            SERVE.format(url=upstream, model=MODEL, call=json.dumps(CALL))
        )
        clients: Command = [self.venv / "bin/python", harness.HERE / "serve_clients.py"]
        serve: Command = [self.wirefold, "serve", "--config", config, "--", *clients]
        seen = json.loads(run(serve, bare_env(self.scratch)).splitlines()[-1])
        call = ["tool_use", "weather", {"city": "Paris"}, True]
        require("the forced call, and an answer to its result", seen.pop("call"), call)
        print("ok a forced call through serve")
        for name, (first, second) in seen.items():
            is_right = "Paris" in first and "Rome" in second
            require(f"the capitals in {first!r} and {second!r}", is_right, True)
            print(f"ok {name} through serve: {first!r}, {second!r}")

    def encoded(self) -> Path:
        def answer(path: str) -> tuple[str, bytes]:
            dialect, media_type = ENCODED[path.split("/")[1]]
            encode: Command = [self.wirefold, "encode", "--dialect", dialect]
            return media_type, run(encode, stdin=json.dumps(RESULT).encode())

        tapes = self.scratch / "encoded"
        with harness.upstream(answer) as url:
            answers = self.record({name: f"{url}/{name}" for name in ENCODED}, tapes)
        for name, read in answers.items():
            require(name, (read["text"], read["calls"]), (TEXT, ["weather"]))
        self.replay(list(ENCODED), tapes, answers)
        return tapes

    @contextmanager
    def ollama(self) -> Iterator[str]:
        create = [
            "micromamba",
            "create",
            "-y",
            "-q",
            "-c",
            "conda-forge",
            "ollama=*=cpu*",
            "-p",
        ]
        program = install("ollama", lambda to: [[*create, to]]) / "bin/ollama"
        files = ["--include", "*.json", "--include", "model.safetensors"]
        download: Command = [
            self.venv / "bin/hf",
            "download",
            WEIGHTS,
            *files,
            "--local-dir",
        ]
        weights = install("smollm2", lambda to: [[*download, to]])
        modelfile = self.scratch / "Modelfile"
        modelfile.write_text(f"FROM {weights}\n{CHATML}")

        port = harness.free_port()
        env = bare_env(
            self.scratch, OLLAMA_HOST=f"127.0.0.1:{port}", OLLAMA_NO_CLOUD="1"
        )
        with harness.serving(
            [program, "serve"], port, env, self.scratch / "ollama.log"
        ):
            run([program, "create", MODEL, "-f", modelfile], env)
            # Loads the model, so that the first tape does not hold the wait for that.
            run([program, "run", MODEL, ""], env)
            yield f"http://127.0.0.1:{port}"
        require("Ollama still listens", harness.is_listening(port), False)

    def record(self, upstreams: dict[str, str], tapes: Path) -> Any:
        options = [f"--upstream={name}={url}" for name, url in upstreams.items()]
        keys = dict.fromkeys(KEY_VARIABLES, KEY)
        answers = self.ask(["record", *options, "--dir", tapes], list(upstreams), keys)
        require(
            "tapes with the key",
            [t for t in tapes.iterdir() if KEY in t.read_text()],
            [],
        )
        return answers

    def replay(self, names: list[str], tapes: Path, recorded: Any) -> None:
        """With no keys, as in CI."""
        for name, answer in self.ask(["replay", tapes], names, {}).items():
            require(f"{name} on replay", answer, recorded[name])
            print(f"ok {name}: {answer['text']!r}")

    def ask(self, arguments: Command, names: list[str], keys: dict[str, str]) -> Any:
        # Or else boto3 looks for credentials on the network.
        env = bare_env(self.scratch, AWS_EC2_METADATA_DISABLED="true", **keys)
        clients: Command = [
            self.venv / "bin/python",
            harness.HERE / "clients.py",
            *names,
        ]
        return json.loads(
            run([self.wirefold, *arguments, "--", *clients], env).splitlines()[-1]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["real", "encoded"], help="run one half")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy the tapes here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        check = Check(Path(scratch))
        for half in (check.real, check.encoded):
            if arguments.only in (None, half.__name__):
                tapes = half()
                if arguments.keep:
                    shutil.copytree(tapes, arguments.keep, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
