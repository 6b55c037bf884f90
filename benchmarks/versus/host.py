"""The host, with all four packs loaded, beside two one-tool servers; and what its features cost."""

from __future__ import annotations

import http.client
import json
import re
import statistics
import subprocess
import time
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks import baselines
from benchmarks.support import PACKHOST, ROOT, Json, Server, environment, print_table, scratch

Command = Sequence[str | Path]

TOOL, ARGUMENTS = "lcp_compute_atrhash", {"terms": "hello"}
# With the call above, one for each pack.
OTHER_CALLS: dict[str, Json] = {
    "lcdl_create_contract": {"task_id": "code_patch"},
    "lid_discover": {"path": "."},
    "resolve_library": {"name": "json"},
}
# An agent's calls are at least this far apart, so each finds the server asleep.
PAUSE_S = 0.05
PACED_CALLS = 100


def serve(config: Path, isolated: Sequence[str] = (), top: str = "") -> Command:
    tables = [f"[packs.{pack}]\nisolate = {str(pack in isolated).lower()}\n" for pack in packs()]
    config.write_text(top + "".join(tables))
    return [PACKHOST, "serve", "--config", config]


def packs() -> list[str]:
    return list(tomllib.loads((ROOT / "plugins.toml").read_text())["packs"])


def anonymous_mib(pid: int) -> float:
    """Of a process and its descendants: the memory that no file backs, and so cannot be shared."""
    process = Path("/proc", str(pid))
    found = re.search(r"RssAnon:\s+(\d+)", (process / "status").read_text())
    lists = (file.read_text() for file in process.glob("task/*/children"))
    children = sum(anonymous_mib(int(child)) for text in lists for child in text.split())
    return children + (int(found[1]) / 1024 if found else 0)


def as_an_agent(servers: Mapping[str, Command], project: Path) -> dict[str, Json]:
    """Each server's memory after one call to each pack, and its times for calls with pauses."""
    index = project / "docs/arrows/index.yaml"
    index.parent.mkdir(parents=True)
    index.write_text("schema_version: 2\narrows: {}\n")
    figures: dict[str, Json] = {}
    with ExitStack() as stack:
        running = {n: stack.enter_context(Server(c, cwd=project)) for n, c in servers.items()}
        for name, server in running.items():
            listed = [tool["name"] for tool in server.request("tools/list", {})["tools"]]
            server.call(TOOL, ARGUMENTS)
            for tool, arguments in OTHER_CALLS.items() if len(listed) > 1 else ():
                server.call(tool, arguments)
            figures[name] = {"anonymous_mib": anonymous_mib(server.process.pid)}
        times: dict[str, list[float]] = {name: [] for name in running}
        for _ in range(PACED_CALLS):
            for name, server in running.items():
                time.sleep(PAUSE_S)
                server.call(TOOL, ARGUMENTS)
                times[name].append(server.seconds * 1e6)
    for name, each in times.items():
        figures[name]["paced_us"] = statistics.median(each)
        figures[name]["paced_p95_us"] = statistics.quantiles(each, n=20)[-1]
    return figures


def http_call_us(command: Command) -> float:
    """The median of calls with pauses over one loopback connection, in the stateless revision."""
    revision, prefix = "2026-07-28", "io.modelcontextprotocol/"
    meta = {f"{prefix}protocolVersion": revision, f"{prefix}clientCapabilities": {}}
    params = {"name": TOOL, "arguments": ARGUMENTS, "_meta": meta}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = {
        "Authorization": "Bearer benchmark",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": revision,
        "Mcp-Method": "tools/call",
        "Mcp-Name": TOOL,
    }
    env = environment({"PACKHOST_HTTP_TOKEN": "benchmark"})
    with ExitStack() as stack:
        server = subprocess.Popen([*command, "--http", "0"], stderr=subprocess.PIPE, env=env)
        stack.enter_context(server)
        stack.callback(server.terminate)
        ports = (re.search(rb"127\.0\.0\.1:(\d+)/mcp", line) for line in server.stderr or ())
        connection = http.client.HTTPConnection("127.0.0.1", int(next(filter(None, ports))[1]))
        times = []
        for _ in range(PACED_CALLS):
            time.sleep(PAUSE_S)
            start = time.perf_counter()
            connection.request("POST", "/mcp", body.encode(), headers)
            reply = connection.getresponse().read()
            times.append((time.perf_counter() - start) * 1e6)
            if "structuredContent" not in json.loads(reply).get("result", {}):
                raise RuntimeError(f"{TOOL}: {reply[:500]!r}")
    return statistics.median(times)


def slowest_reload_ms(config: Path) -> float:
    """From saving a plugins.toml that restarts an isolated pack to `list_changed`, 20 times."""
    table = "[packs.legal-context]\nisolate = true\nenv.ROUND = {}\n"
    config.write_text(table.format(0))
    times = []
    with Server([PACKHOST, "serve", "--config", config]) as server:
        for number in range(1, 21):
            start = time.perf_counter()
            config.write_text(table.format(number))
            while server.receive()[0].get("method") != "notifications/tools/list_changed":
                pass
            times.append((time.perf_counter() - start) * 1e3)
    return max(times)


def main() -> None:
    with scratch() as name:
        folder = Path(name)
        plain = serve(folder / "plain.toml")
        servers: dict[str, Command] = {
            "packhost": plain,
            "packhost, with an audit log": serve(folder / "audit.toml", top="audit_log = 'log'\n"),
            "packhost, this pack isolated": serve(folder / "one.toml", ["legal-context"]),
            "packhost, all four isolated": serve(folder / "all.toml", packs()),
            "stock rmcp": baselines.rmcp(),
            "TypeScript SDK": baselines.typescript(),
        }
        flat_out = baselines.mcp_bench(list(servers.values()), "--rounds", "9", "--calls", "5000")
        paced = as_an_agent(servers, folder)
        over_http, reload = http_call_us(plain), slowest_reload_ms(folder / "reload.toml")
        subprocess.run(["strip", "-o", folder / "stripped", PACKHOST], check=True)
        size = (folder / "stripped").stat().st_size
    rows = {server: row | paced[server] for server, row in zip(servers, flat_out, strict=True)}
    columns = {
        "start_ms": "Spawn to tool list, ms",
        "anonymous_mib": "Anonymous memory, MiB",
        "paced_us": "Call after a pause, µs",
        "paced_p95_us": "Its 95th percentile",
        "calls_per_s": "Calls/s",
    }
    table = [[server, *(row[key] for key in columns)] for server, row in rows.items()]
    print_table(["Server", *columns.values()], table)
    ours, node = rows["packhost"], rows["TypeScript SDK"]
    faster = max(node["calls_per_s"], rows["stock rmcp"]["calls_per_s"])
    print_table(
        ["Figure", "Measured", "Target"],
        [
            ["Calls/s, ours over the faster baseline's", ours["calls_per_s"] / faster, "2 or more"],
            ["Start-up, TypeScript's over ours", node["start_ms"] / ours["start_ms"], "15 or more"],
            ["Memory, likewise", node["anonymous_mib"] / ours["anonymous_mib"], "4 or more"],
            ["Stripped executable, MB", size / 1e6, "under 10"],
            ["Slowest of 20 reloads, ms", reload, "under 2,000"],
            ["Call after a pause over HTTP, µs", over_http, "none"],
        ],
    )


if __name__ == "__main__":
    main()
