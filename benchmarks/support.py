"""What the benchmarks share: the release build, a timing MCP client, and tables.

Run them as modules from the checkout's root, for instance `python3 -m benchmarks.versus.host`.
They need Linux, for its memory figures.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Literal, Self

Json = dict[str, Any]
Size = Literal["small", "large", "tenfold"]
SIZES: tuple[Size, ...] = ("small", "large", "tenfold")

ROOT = Path(__file__).resolve().parent.parent
PACKHOST = ROOT / "target/release/packhost"
# Downloads and baselines are kept here between runs.
DOWNLOADS = ROOT / "target/bench"
SHARED = ROOT.parent / "shared"
HELLO: Json = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmarks", "version": "1"},
}


@dataclass
class Case:
    """One call to time. It must succeed, unless `fails`."""

    tool: str
    # For a write, a function of a number that differs on every call.
    arguments: Json | Callable[[int], Json]
    label: str = ""
    fails: bool = False
    # Makes the earlier calls that this one refers to, untimed, and gives further arguments. The
    # command line has no session to keep their results in.
    after: Callable[[Server], Json] | None = None


@dataclass
class Workload:
    """What `prepare(scratch: Path, size: Size)` of each module in `workloads/` gives.

    Each case runs on one server, in order, and again in a fresh `packhost call`; so none may
    depend on an earlier one. `scratch` is the project, and is deleted afterwards.
    """

    cases: list[Case]
    # What the input is, in a few words.
    note: str
    env: dict[str, str] = field(default_factory=dict)
    # Stops what `prepare` started, such as a loopback mock.
    close: Callable[[], None] = lambda: None


class Server:
    """A stdio MCP server, started and greeted."""

    def __init__(
        self,
        command: Sequence[str | Path],
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        log: IO[bytes] | None = None,
    ) -> None:
        self.last_id = 0
        # Of the last request, from its first byte out to its reply's last byte in.
        self.seconds = 0.0
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log or subprocess.DEVNULL,
            env=environment(env),
            cwd=cwd,
        )
        self.info = self.request("initialize", HELLO)
        self.send({"method": "notifications/initialized"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate(timeout=60)

    def send(self, message: Json) -> float:
        """Write one message, and give the time at which the writing began."""
        assert self.process.stdin
        line = json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        start = time.perf_counter()
        self.process.stdin.write(line)
        self.process.stdin.flush()
        return start

    def receive(self) -> tuple[Json, float]:
        """Read one message, and give the time at which it was complete."""
        assert self.process.stdout
        line = self.process.stdout.readline()
        end = time.perf_counter()
        if not line:
            raise RuntimeError(f"the server hung up: {self.process.args!r}")
        return json.loads(line), end

    def request(self, method: str, params: Json) -> Json:
        self.last_id += 1
        start = self.send({"id": self.last_id, "method": method, "params": params})
        while True:
            reply, end = self.receive()
            if reply.get("id") == self.last_id:
                break
        self.seconds = end - start
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        result: Json = reply["result"]
        return result

    def call(self, tool: str, arguments: Json, fails: bool = False) -> Json:
        """Call a tool. An unexpected error stops the run, since errors are often quicker."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if bool(result.get("isError")) != fails:
            raise RuntimeError(f"{tool}: {str(result['content'])[:500]}")
        return result

    def value(self, tool: str, arguments: Json) -> Any:
        """Call a tool, and give its structured content or its first block as JSON."""
        result = self.call(tool, arguments)
        return result.get("structuredContent") or json.loads(result["content"][0]["text"])

    def status(self, key: str) -> int:
        return status(self.process.pid, key)

    def resident_mb(self) -> float:
        return self.status("VmRSS") * 1024 / 1e6

    def peak_mb(self) -> float:
        return self.status("VmHWM") * 1024 / 1e6


def status(pid: int, key: str) -> int:
    """A number from a process's status file, such as `Threads`."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{key}:"))


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Little besides `extra`, and the checkout's plugins.toml in place of the user's."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return {**kept, "PACKHOST_CONFIG": str(ROOT / "plugins.toml"), **(extra or {})}


def scratch() -> tempfile.TemporaryDirectory[str]:
    """A folder outside the checkout, whose ignore rules would hide its files."""
    return tempfile.TemporaryDirectory(prefix="packhost-bench-")


def shared(path: str) -> Path:
    """A path in the reference material; without it the benchmark fails."""
    if not (SHARED / path).exists():
        sys.exit(f"{SHARED / path} is absent")
    return SHARED / path


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, with floats to three digits."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(cell, row)), "|", flush=True)
    print()
