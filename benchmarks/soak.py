"""100,000 mixed calls to all four packs, 64 in flight, with cancellations and outside edits.

Fails unless every request is answered once or was cancelled. Prints memory, threads and
descriptors as it goes, which should level off.
"""

from __future__ import annotations

import os
import pkgutil
import random
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks import tools, workloads
from benchmarks.support import PACKHOST, Case, Json, Server, print_table, scratch

CALLS = 100_000
IN_FLIGHT = 64
# A write grows the project, and with it the memory that is rightly needed.
WRITE_WEIGHT = 0.02


class Soak:
    def __init__(self, server: Server, cases: list[Case], files: list[Path]) -> None:
        self.server, self.cases, self.files = server, cases, files
        listed = server.request("tools/list", {})["tools"]
        reads = {tool["name"] for tool in listed if tool["annotations"]["readOnlyHint"]}
        self.weights = [1 if case.tool in reads else WRITE_WEIGHT for case in cases]
        self.random = random.Random(1)
        self.pending: dict[int, Case] = {}
        self.cancelled: set[int] = set()
        self.counts: Counter[str] = Counter()

    def send(self) -> None:
        self.server.last_id += 1
        number = self.server.last_id
        case = self.random.choices(self.cases, self.weights)[0]
        call = {"name": case.tool, "arguments": tools.arguments(case)}
        self.server.send({"id": number, "method": "tools/call", "params": call})
        if self.random.random() < 0.05:
            self.server.send({"method": "notifications/cancelled", "params": {"requestId": number}})
            self.cancelled.add(number)
            self.counts["cancelled"] += 1
        else:
            self.pending[number] = case
        if self.random.random() < 0.01:
            self.edit()

    def edit(self) -> None:
        """Saves a source file as an editor does, with or without a last blank line."""
        file = self.random.choice(self.files)
        spare = file.with_name(f".{file.name}.swp")
        spare.write_bytes(file.read_bytes().rstrip() + b"\n" * self.random.randint(1, 2))
        spare.replace(file)
        self.counts["outside edits"] += 1

    def receive(self) -> None:
        reply: Json = self.server.receive()[0]
        if reply["id"] in self.cancelled:
            self.cancelled.remove(reply["id"])
            return
        case = self.pending.pop(reply["id"])
        self.counts["answered"] += 1
        if bool(reply["result"].get("isError")) != case.fails:
            self.counts[f"unexpected results of {case.tool}"] += 1

    def run(self) -> None:
        rows, start = [], time.perf_counter()
        for sent in range(1, CALLS + 1):
            self.send()
            while len(self.pending) >= IN_FLIGHT:
                self.receive()
            if sent % (CALLS // 5) == 0:
                server = self.server
                descriptors = len(os.listdir(f"/proc/{server.process.pid}/fd"))
                usage = [server.resident_mb(), server.status("Threads"), descriptors]
                rows.append([sent, time.perf_counter() - start, *usage])
        while self.pending:
            self.receive()
        print_table(["Calls", "Seconds", "Memory, MB", "Threads", "Descriptors"], rows)
        print(", ".join(f"{count:,} {what}" for what, count in self.counts.items()))


def main() -> None:
    with scratch() as name, ExitStack() as stack:
        folder = Path(name)
        cases: list[Case] = []
        env: dict[str, str] = {}
        for module in pkgutil.iter_modules(workloads.__path__):
            workload = tools.prepare(module.name, folder, "small")
            stack.callback(workload.close)
            cases += workload.cases
            env |= workload.env
        sources = (path for path in folder.rglob("*") if path.suffix in (".rs", ".py", ".ts"))
        with Server([PACKHOST, "serve"], env, folder) as server:
            Soak(server, cases, sorted(sources)).run()
