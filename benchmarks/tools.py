"""Times every tool of a pack at three sizes, through MCP and through `packhost call`."""

from __future__ import annotations

import importlib
import itertools
import json
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.support import (
    PACKHOST,
    SIZES,
    Case,
    Json,
    Server,
    Size,
    Workload,
    environment,
    print_table,
    scratch,
)

HEADER = ["Tool", "First call, ms", "Later, ms", "Peak, MB", "Command, ms", "Peak, MB", "Bytes"]
_numbers = itertools.count(1)


def prepare(pack: str, folder: Path, size: Size) -> Workload:
    workload: Workload = importlib.import_module(f"benchmarks.workloads.{pack}").prepare(
        folder, size
    )
    return workload


def arguments(case: Case) -> Json:
    return case.arguments(next(_numbers)) if callable(case.arguments) else case.arguments


def median_ms(run: Callable[[], float], most: int) -> float:
    """The median of up to `most` runs, and of fewer once they have taken a second."""
    times = [run()]
    while len(times) < most and sum(times) < 1:
        times.append(run())
    return statistics.median(times) * 1e3


def over_mcp(server: Server, case: Case) -> tuple[list[float], int]:
    content: list[Json] = []

    def run() -> float:
        given = arguments(case) | (case.after(server) if case.after else {})
        content[:] = server.call(case.tool, given, case.fails)["content"]
        return server.seconds

    # Resets the peak, so that it is this tool's.
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
    figures = [run() * 1e3, median_ms(run, 15), server.peak_mb()]
    return figures, sum(len(block["text"].encode()) for block in content)


def over_command_line(case: Case, folder: Path, env: dict[str, str]) -> Sequence[object]:
    if case.after:
        return ["needs a session", ""]
    peaks = []

    def run() -> float:
        # GNU time, because a child of this process would inherit this process's peak.
        command = ["time", "--quiet", "--format=\n%M", str(PACKHOST), "call", case.tool, "-"]
        text = json.dumps(arguments(case)).encode()
        start = time.perf_counter()
        done = subprocess.run(command, input=text, capture_output=True, cwd=folder, env=env)
        seconds = time.perf_counter() - start
        # A failing verdict also exits with 1, but prints its result.
        if not done.stdout and not case.fails:
            raise RuntimeError(f"{case.tool}: {done.stderr[:500]!r}")
        peaks.append(int(done.stderr.split()[-1]) * 1024 / 1e6)
        return seconds

    return [median_ms(run, 5), max(peaks)]


def require_every_tool(pack: str, workload: Workload) -> None:
    with Server([PACKHOST, "serve", "--packs", pack.replace("_", "-")], workload.env) as server:
        listed = {tool["name"] for tool in server.request("tools/list", {})["tools"]}
    if missing := listed - {case.tool for case in workload.cases}:
        raise RuntimeError(f"workloads/{pack}.py has no case for {', '.join(sorted(missing))}")


def measure(pack: str) -> None:
    for size in SIZES:
        with scratch() as name:
            folder = Path(name)
            workload = prepare(pack, folder, size)
            try:
                require_every_tool(pack, workload)
                with Server([PACKHOST, "serve"], workload.env, folder) as server:
                    served = [over_mcp(server, case) for case in workload.cases]
                env = environment(workload.env)
                called = [over_command_line(case, folder, env) for case in workload.cases]
            finally:
                workload.close()
        print(f"{size}: {workload.note}\n")
        rows = zip(workload.cases, served, called, strict=True)
        print_table(
            HEADER,
            [[f"{c.tool} {c.label}".strip(), *mcp, *cli, count] for c, (mcp, count), cli in rows],
        )
