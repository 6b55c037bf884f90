"""The host, with all four packs loaded, beside two one-tool servers; and the cost of isolation."""

from __future__ import annotations

import subprocess
import tomllib
from collections.abc import Sequence
from pathlib import Path

from benchmarks import baselines
from benchmarks.support import PACKHOST, ROOT, print_table, scratch


def serve(folder: Path, isolated: set[str]) -> list[str | Path]:
    config = folder / f"{len(isolated)}.toml"
    tables = [f"[packs.{pack}]\nisolate = {str(pack in isolated).lower()}\n" for pack in packs()]
    config.write_text("".join(tables))
    return [PACKHOST, "serve", "--config", config]


def packs() -> list[str]:
    return list(tomllib.loads((ROOT / "plugins.toml").read_text())["packs"])


def main() -> None:
    with scratch() as name:
        folder = Path(name)
        servers: dict[str, Sequence[str | Path]] = {
            "packhost": serve(folder, set()),
            "packhost, this pack isolated": serve(folder, {"legal-context"}),
            "packhost, all four isolated": serve(folder, set(packs())),
            "stock rmcp": baselines.rmcp(),
            "TypeScript SDK": baselines.typescript(),
        }
        figures = baselines.mcp_bench(list(servers.values()), "--rounds", "9", "--calls", "5000")
        subprocess.run(["strip", "-o", folder / "stripped", PACKHOST], check=True)
        size = (folder / "stripped").stat().st_size
    keys = ["start_ms", "rss_mib", "p50_us", "calls_per_s"]
    print_table(
        ["Server", "Spawn to tool list, ms", "Memory, MiB", "Median call, µs", "Calls/s"],
        [[name, *(row[key] for key in keys)] for name, row in zip(servers, figures, strict=True)],
    )
    print(f"Stripped executable: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
