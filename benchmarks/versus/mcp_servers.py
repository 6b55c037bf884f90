"""What it costs to put the official filesystem, memory and everything servers behind packhost."""

from __future__ import annotations

import json
import subprocess
import time
from pathlib import Path
from statistics import median

from benchmarks.support import PACKHOST, ROOT, Server, environment, print_table, scratch

SERVERS = ROOT / "tests/mcp-server"
STARTS = 41
# A label, the pause between calls in seconds, and how many calls.
PACES = [("Back to back", 0.0, 3000), ("50 ms apart", 0.05, 150)]


def command(server: str, *arguments: str) -> list[str]:
    script = SERVERS / f"node_modules/@modelcontextprotocol/server-{server}/dist/index.js"
    return ["node", str(script), *arguments]


def configure(folder: Path) -> dict[str, dict[str, str]]:
    """Write a config with the shipped packs and one with the servers too; give their variables."""
    shipped = (ROOT / "plugins.toml").read_text()
    commands = {
        "files": command("filesystem", str(folder)),
        "memory": command("memory"),
        "everything": command("everything"),
    }
    tables = [f"[packs.{name}]\ncommand = {json.dumps(words)}" for name, words in commands.items()]
    configs = {"None": shipped, "Three, unused": "\n".join([shipped, *tables])}
    setups = {}
    for index, (label, text) in enumerate(configs.items()):
        file = folder / f"{index}.toml"
        file.write_text(text)
        setups[label] = {"PACKHOST_CONFIG": str(file), "HOME": str(folder)}
        # Lets packhost learn the servers' tools, as it does once after they are added.
        subprocess.run(
            [PACKHOST, "list"], env=environment(setups[label]), capture_output=True, check=True
        )
    return setups


def start_up(setups: dict[str, dict[str, str]]) -> None:
    samples: dict[str, list[tuple[float, float, float]]] = {label: [] for label in setups}
    for _ in range(STARTS):
        for label, env in setups.items():
            start = time.perf_counter()
            with Server([PACKHOST, "serve"], env) as server:
                greeted = time.perf_counter()
                tools = len(server.request("tools/list", {})["tools"])
                # Without the time that this script takes to parse the list.
                elapsed = (greeted - start + server.seconds) * 1e3
                samples[label].append((tools, elapsed, server.status("RssAnon") / 1024))
    print_table(
        ["Servers", "Tools", "Spawn to tool list, ms", "Anonymous memory, MiB"],
        [[label, *map(median, zip(*rows, strict=True))] for label, rows in samples.items()],
    )


def calls(env: dict[str, str]) -> None:
    rows = []
    with Server(command("everything")) as direct, Server([PACKHOST, "serve"], env) as proxied:
        for label, pause, count in PACES:
            times: tuple[list[float], list[float]] = [], []
            for _ in range(count):
                for server, taken in zip((direct, proxied), times, strict=True):
                    time.sleep(pause)
                    server.call("echo", {"message": "hello"})
                    taken.append(server.seconds * 1e3)
            alone, behind = map(median, times)
            rows.append([label, alone, behind, behind - alone])
    print_table(["Calls of echo", "Direct, ms", "Behind packhost, ms", "Added, ms"], rows)


def main() -> None:
    flags = ["--silent", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
    subprocess.run(["npm", "install", *flags], cwd=SERVERS, check=True)
    with scratch() as name:
        setups = configure(Path(name))
        start_up(setups)
        calls(setups["Three, unused"])


if __name__ == "__main__":
    main()
