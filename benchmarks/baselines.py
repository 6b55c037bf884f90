"""Builds the two plain MCP servers that the host is timed against, and runs the timing client."""

from __future__ import annotations

import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.support import DOWNLOADS, Json, environment, shared


def _copy(name: str) -> Path:
    folder = DOWNLOADS / f"baseline-{name}"
    if not folder.exists():
        shutil.copytree(shared(f"baselines/{name}"), folder)
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    return folder


def typescript() -> list[str]:
    """The command of the server on the TypeScript SDK."""
    folder = _copy("typescript")
    if not (folder / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent"], cwd=folder, check=True)
    return ["node", str(folder / "server.mjs")]


def rmcp() -> list[str]:
    """The command of the server on stock rmcp."""
    folder = _copy("rmcp")
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=folder, check=True)
    return [str(folder / "target/release/rmcp-baseline")]


def mcp_bench(commands: Sequence[Sequence[str | Path]], *options: str) -> list[Json]:
    """Each server's medians on a small `lcp_compute_atrhash`, over socket pairs."""
    call = ["--tool", "lcp_compute_atrhash", "--args", '{"terms":"hello"}']
    quoted = [shlex.join(map(str, command)) for command in commands]
    bench = [sys.executable, str(shared("tools/mcp-bench.py")), "--socket", "--json"]
    output = subprocess.check_output([*bench, *call, *options, *quoted], env=environment())
    return [server["median"] for server in json.loads(output)["servers"]]
