"""Times `wirefold serve` beside nginx as a plain proxy and LiteLLM as a translating one.

    WIREFOLD=target/release/wirefold python3 crates/wirefold-cli/e2e/serve_load.py

All three carry the same streams, about as many as LiteLLM can. Then nginx and wirefold carry 5,000
at once. Each is done with a coding agent's request, and with one of a single line. CPU time is
that of all of a proxy's processes over a run, with the set-up of its streams. The run fails if an
event is lost or reaches the wrong stream. It needs Linux and two quiet cores, and takes five
minutes once nginx (by micromamba) and LiteLLM are installed.
"""

import argparse
import gc
import json
import re
import resource
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import harness
import load_requests
from harness import Command
from load_streams import Load, Run

NGINX = """
user root; daemon off; worker_processes auto; pid nginx.pid;
events {{ worker_connections 16000; }}
http {{
  access_log off;
  # Or it would write an agent's request to the disk.
  client_body_buffer_size 128k;
  client_body_temp_path tmp; proxy_temp_path tmp;
  fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {{
    listen 127.0.0.1:{port} backlog=4096;
    location / {{ proxy_pass {upstream}; proxy_http_version 1.1; proxy_buffering off; }}
  }}
}}
"""


@dataclass
class Proxy:
    name: str
    port: int
    processes: list[int]

    def cpu_seconds(self) -> float:
        # Linux's number for the clock that counts all threads of a process.
        return sum(time.clock_gettime(~pid << 3 | 2) for pid in self.processes)

    def kibibytes(self) -> int:
        """Resident memory that no file backs."""
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in self.processes)
        return sum(int(re.findall(r"RssAnon:\s+(\d+)", it)[0]) for it in statuses)


@dataclass
class Measure:
    cpu_microseconds: float
    median: float
    slow: float
    kibibytes: int


def descendants(process: Path = Path("/proc/self")) -> set[int]:
    lists = (it.read_text().split() for it in process.glob("task/*/children"))
    children = {int(pid) for pids in lists for pid in pids}
    return children.union(*(descendants(Path(f"/proc/{pid}")) for pid in children))


@contextmanager
def started(
    name: str, program: Path, upstream: socket.socket, request: bytes
) -> Iterator[Proxy]:
    port, url = harness.free_port(), f"http://127.0.0.1:{upstream.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as scratch:
        home, config = Path(scratch), Path(scratch, "config.yaml")
        arguments: Command
        if name == "nginx":
            config.write_text(NGINX.format(port=port, upstream=url))
            arguments = ["-p", home, "-e", "stderr", "-c", config]
        elif name == "LiteLLM":
            served = {"model": "hosted_vllm/load", "api_base": url, "api_key": "none"}
            models = [{"model_name": "load", "litellm_params": served}]
            config.write_text(json.dumps({"model_list": models}))
            arguments = ["--config", config, "--host", "127.0.0.1", "--port", str(port)]
        else:
            arguments = ["serve", "--upstream", url, "--listen", f"127.0.0.1:{port}"]
        env = harness.bare_env(
            home,
            LITELLM_LOCAL_MODEL_COST_MAP="True",
            LITELLM_LOG="ERROR",
            LITELLM_MASTER_KEY="sk-load",
            LITELLM_MODE="PRODUCTION",
        )
        others = descendants()
        with harness.serving([program, *arguments], port, env, home / "log"):
            # What is loaded or compiled on first use is not counted.
            Run(Load(1, 5, 10, 0, request), upstream, port).run(lambda: None)
            yield Proxy(name, port, sorted(descendants() - others))


def measure(proxy: Proxy, load: Load, upstream: socket.socket) -> Measure:
    memory: list[int] = []
    before = proxy.cpu_seconds()
    delays = Run(load, upstream, proxy.port).run(
        lambda: memory.append(proxy.kibibytes())
    )
    cpu = (proxy.cpu_seconds() - before) / len(delays) * 1e6
    percentiles = statistics.quantiles(delays, n=100)
    return Measure(cpu, percentiles[49], percentiles[98], memory[0])


def compare(programs: dict[str, Path], load: Load, rounds: int) -> None:
    print(
        f"\n{load.streams} streams of {load.events} events, {load.per_second} a second,"
        f" after a request of {len(load.request):,} bytes; the median of {rounds}"
    )
    with ExitStack() as stack:
        upstream = stack.enter_context(
            socket.create_server(("127.0.0.1", 0), backlog=4096)
        )
        proxies = [
            stack.enter_context(started(*it, upstream, load.request))
            for it in programs.items()
        ]
        idle = [proxy.kibibytes() for proxy in proxies]
        direct = measure(Proxy("direct", upstream.getsockname()[1], []), load, upstream)
        turns = [[measure(it, load, upstream) for it in proxies] for _ in range(rounds)]
    print(
        f"With no proxy the delay is {direct.median:.3f} ms, and {direct.slow:.3f} at 99%."
    )
    titles = [
        "CPU µs/event",
        "ms added, 50%",
        "ms added, 99%",
        "idle MiB",
        "KiB/stream",
    ]
    print(" " * 9, *(f"{title:>14}" for title in titles))
    cpu = {}
    for name, rest, runs in zip(programs, idle, zip(*turns, strict=True), strict=True):
        cpu[name] = statistics.median(it.cpu_microseconds for it in runs)
        row = [
            cpu[name],
            statistics.median(it.median for it in runs) - direct.median,
            statistics.median(it.slow for it in runs) - direct.slow,
            rest / 1024,
            (runs[0].kibibytes - rest) / load.streams,
        ]
        print(f"{name:9}", *(f"{cell:14.3f}" for cell in row))
    ours = cpu.pop("wirefold")
    ratios = (f"{ours / theirs:.3f} times {name}'s" for name, theirs in cpu.items())
    print(
        f"None lost or mixed up. wirefold's CPU time is {' and '.join(ratios)}.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only see that it runs")
    is_tiny = parser.parse_args().tiny
    wirefold = harness.build_wirefold()
    create = ["micromamba", "create", "-y", "-q", "-c", "conda-forge", "nginx", "-p"]
    nginx = harness.install("nginx", lambda to: [[*create, to]])
    litellm = harness.install(
        "litellm",
        lambda to: [
            [sys.executable, "-m", "venv", to],
            [to / "bin/pip", "install", "litellm[proxy]"],
        ],
    )
    harness.cut_off_from_the_network()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # Its pauses would count as a proxy's delay.
    gc.disable()

    both = {"wirefold": wirefold, "nginx": nginx / "sbin/nginx"}
    everyone = {**both, "LiteLLM": litellm / "bin/litellm"}
    for request in (load_requests.agents(50_000), load_requests.one_line()):
        if is_tiny:
            compare(everyone, Load(2, 20, 10, 0.1, request), 1)
            compare(both, Load(50, 8, 4, 0.2, request), 1)
        else:
            compare(everyone, Load(50, 140, 20, 1, request), 3)
            compare(both, Load(5000, 60, 4, 5, request), 1)


if __name__ == "__main__":
    main()
