"""Mixed calls to all four packs, on stdio and then over HTTP, while calls are cancelled, files are
edited and packs are reloaded.

Fails unless every call that was not cancelled is answered once, and without an error. Prints
memory, threads and descriptors as it goes, which should level off.
"""

from __future__ import annotations

import http.client
import json
import os
import pkgutil
import random
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks import tools, workloads
from benchmarks.support import (
    HELLO,
    PACKHOST,
    Case,
    Json,
    Server,
    environment,
    print_table,
    scratch,
    status,
)

STDIO_CALLS, IN_FLIGHT = 40_000, 64
HTTP_SESSIONS, CALLS_EACH, AT_ONCE = 200, 50, 8
ROWS = 5
CANCELLED, EDITS = 0.05, 0.01
# A write grows the project, and with it the memory that is rightly needed.
WRITE_WEIGHT = 0.02
RELOAD_EVERY_S = 1.0
TOKEN = "benchmark"


class Soak:
    """One project, what is done to it, and what came of that."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self.config, self.log = folder, folder / "soak.toml", folder / "soak.log"
        self.cases: list[Case] = []
        self.env = {"PACKHOST_CONFIG": str(self.config), "PACKHOST_HTTP_TOKEN": TOKEN}
        self.rounds: dict[str, int] = {}
        for module in pkgutil.iter_modules(workloads.__path__):
            workload = tools.prepare(module.name, folder, "small")
            stack.callback(workload.close)
            # A reloaded pack rightly forgets its sessions.
            self.cases += [case for case in workload.cases if not case.after]
            self.env |= workload.env
            self.rounds[module.name.replace("_", "-")] = 0
        self.files = sorted(folder.rglob("*.py"))
        self.random = random.Random(1)
        self.lock = threading.Lock()
        self.counts: Counter[str] = Counter()
        self.errors: list[str] = []
        self.rows: list[list[object]] = []
        self.reload()
        with Server([PACKHOST, "serve"], self.env, folder) as server:
            listed = server.request("tools/list", {})["tools"]
        reads = {tool["name"] for tool in listed if tool["annotations"]["readOnlyHint"]}
        self.weights = [1 if case.tool in reads else WRITE_WEIGHT for case in self.cases]
        self.start = time.perf_counter()

    def next_call(self, pid: int, total: int) -> tuple[Case, Json, bool]:
        """A case, its request, and whether to cancel it."""
        with self.lock:
            self.counts["calls"] += 1
            if self.counts["calls"] % (total // ROWS) == 0:
                usage = [status(pid, "VmRSS") * 1024 / 1e6, status(pid, "Threads")]
                usage.append(len(os.listdir(f"/proc/{pid}/fd")))
                self.rows.append([self.counts["calls"], time.perf_counter() - self.start, *usage])
            if self.random.random() < EDITS:
                self.edit()
            if time.perf_counter() > self.reloaded + RELOAD_EVERY_S:
                self.reload()
            case = self.random.choices(self.cases, self.weights)[0]
            params = {"name": case.tool, "arguments": tools.arguments(case)}
            cancel = self.random.random() < CANCELLED
            self.counts["cancelled"] += cancel
            # The ids below these are for the handshake.
            request = {"id": 1 + self.counts["calls"], "method": "tools/call", "params": params}
            return case, request, cancel

    def edit(self) -> None:
        """Adds or removes a source file's last blank line."""
        file = self.random.choice(self.files)
        save(file, file.read_text().rstrip() + "\n" * self.random.randint(1, 2))
        self.counts["outside edits"] += 1

    def reload(self) -> None:
        """Gives the next pack a new instance, in turn in the host's process and isolated."""
        self.rounds[min(self.rounds, key=self.rounds.__getitem__)] += 1
        tables = (
            f"[packs.{pack}]\nisolate = {json.dumps(done % 2 == 1)}\n"
            for pack, done in self.rounds.items()
        )
        save(self.config, "".join(tables))
        self.reloaded = time.perf_counter()

    def judge(self, case: Case, reply: Json) -> None:
        if "error" in reply or bool(reply["result"].get("isError")) != case.fails:
            self.errors.append(f"{case.tool}: {str(reply)[:400]}")

    def report(self) -> None:
        log = self.log.read_text()
        self.counts["reloads"] = log.count("INFO now ")
        print_table(["Calls", "Seconds", "Memory, MB", "Threads", "Descriptors"], self.rows)
        print(", ".join(f"{count:,} {what}" for what, count in self.counts.items()), end="\n\n")
        if self.errors:
            sys.exit("\n".join([f"{len(self.errors):,} errors, such as:", *self.errors[:10]]))
        if not self.counts["reloads"] or "was not reloaded" in log:
            sys.exit(f"the packs were not reloaded:\n{log[-2000:]}")


def save(file: Path, text: str) -> None:
    """As an editor does."""
    spare = file.with_name(f".{file.name}.swp")
    spare.write_text(text)
    spare.replace(file)


def on_stdio(soak: Soak) -> None:
    pending: dict[int, Case] = {}
    cancelled: set[int] = set()

    def receive_until(left: int) -> None:
        while len(pending) > left:
            reply = server.receive()[0]
            if reply.get("id") in cancelled:
                cancelled.remove(reply["id"])
            elif "id" in reply:
                soak.judge(pending.pop(reply["id"]), reply)

    with (
        soak.log.open("wb") as log,
        Server([PACKHOST, "serve"], soak.env, soak.folder, log) as server,
    ):
        for _ in range(STDIO_CALLS):
            case, request, cancel = soak.next_call(server.process.pid, STDIO_CALLS)
            server.send(request)
            if cancel:
                server.send(cancellation(request))
                cancelled.add(request["id"])
            else:
                pending[request["id"]] = case
            receive_until(IN_FLIGHT - 1)
        receive_until(0)


def cancellation(request: Json) -> Json:
    return {"method": "notifications/cancelled", "params": {"requestId": request["id"]}}


def http_session(soak: Soak, pid: int, port: int) -> None:
    """One client, from its handshake to its goodbye. To cancel a call, it also hangs up."""
    headers = {
        "Authorization": f"Bearer {TOKEN}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": HELLO["protocolVersion"],
    }

    def post(message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        connection.request("POST", "/mcp", body, headers)

    def answer() -> bytes:
        response = connection.getresponse()
        if response.status >= 300:
            raise RuntimeError(f"HTTP {response.status}: {response.read()[:500]!r}")
        if session := response.getheader("Mcp-Session-Id"):
            headers["Mcp-Session-Id"] = session
        return response.read()

    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        post({"id": 1, "method": "initialize", "params": HELLO})
        answer()
        post({"method": "notifications/initialized"})
        answer()
        for _ in range(CALLS_EACH):
            case, request, cancel = soak.next_call(pid, HTTP_SESSIONS * CALLS_EACH)
            post(request)
            if cancel:
                connection.close()
                post(cancellation(request))
                answer()
                continue
            # The body is one message, or a stream of events that holds it.
            lines = (line.removeprefix(b"data:").strip() for line in answer().splitlines())
            messages = (json.loads(line) for line in lines if line.startswith(b"{"))
            (reply,) = (message for message in messages if message.get("id") == request["id"])
            soak.judge(case, reply)
        connection.request("DELETE", "/mcp", headers=headers)
        answer()


def over_http(soak: Soak) -> None:
    command = [str(PACKHOST), "serve", "--http", "0"]
    with ExitStack() as stack:
        log = stack.enter_context(soak.log.open("wb"))
        server = subprocess.Popen(command, stderr=log, env=environment(soak.env), cwd=soak.folder)
        stack.enter_context(server)
        stack.callback(server.terminate)
        while not (address := re.search(r"127\.0\.0\.1:(\d+)/mcp", soak.log.read_text())):
            if server.poll() is not None:
                sys.exit(soak.log.read_text())
            time.sleep(0.01)
        port = int(address[1])
        with ThreadPoolExecutor(AT_ONCE) as clients:
            list(clients.map(lambda _: http_session(soak, server.pid, port), range(HTTP_SESSIONS)))


def main() -> None:
    transports: dict[str, Callable[[Soak], None]] = {"stdio": on_stdio, "HTTP": over_http}
    for transport, run in transports.items():
        print(f"## soak: {transport}\n", flush=True)
        with scratch() as name, ExitStack() as stack:
            soak = Soak(Path(name), stack)
            run(soak)
            soak.report()
