"""Times lcp-docs beside `lcp serve-all`, on one environment.

Each time is `resolve_library` plus the first `search`, in a new process whose start-up is left
out. Cold runs have an empty cache folder, and cached runs the one that a cold run left. lcp's
cold run is made once; other times are medians.
"""

from __future__ import annotations

import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.lcp_docs.libraries import LIBRARIES, python, serve
from benchmarks.support import Server, print_table, scratch

QUERIES = ["read csv file", "merge", "drop rows with missing values", "to_datetime", "grouby"]
Start = Callable[[Path], Server]


def ours(cache: Path) -> Server:
    return serve("--cache-dir", cache)


def lcp(cache: Path) -> Server:
    command: list[str | Path] = [python().with_name("lcp"), "serve-all", "--cache-dir", cache]
    return Server(command, {"FASTMCP_CHECK_FOR_UPDATES": "off"}, cache.parent)


def first_answer_ms(start: Start, cache: Path, library: str, source: str) -> float:
    with start(cache) as server:
        resolved = server.value("resolve_library", {"name": library})
        seconds = server.seconds
        server.call("search", {"query": "read", "library": library})
        if resolved["source"] != source:
            raise RuntimeError(f"{library} came from {resolved['source']}, not from {source}")
        return (seconds + server.seconds) * 1000


def loaded(start: Start, cache: Path, libraries: list[str]) -> tuple[float, float]:
    """The resident megabytes with all libraries loaded, and the median search of pandas."""
    with start(cache) as server:
        for library in libraries:
            server.call("resolve_library", {"name": library})
        times = []
        for query in QUERIES * 10:
            server.call("search", {"query": query, "library": "pandas"})
            times.append(server.seconds * 1000)
        return server.resident_mb(), statistics.median(times)


def main() -> None:
    libraries = list(dict.fromkeys([*(sys.argv[1:] or LIBRARIES), "pandas"]))
    rows, cold_ratios, cached_ratios = [], [], []
    with scratch() as name:
        folder = Path(name)
        for library in libraries:
            their_cold = first_answer_ms(lcp, folder / "lcp", library, "scan")
            their_cached = first_answer_ms(lcp, folder / "lcp", library, "cache")
            caches = [folder / f"ours-{run}" for run in range(3)]
            cold = statistics.median(first_answer_ms(ours, at, library, "scan") for at in caches)
            cached = statistics.median(first_answer_ms(ours, at, library, "cache") for at in caches)
            cold_ratios.append(their_cold / cold)
            cached_ratios.append(their_cached / cached)
            rows.append(
                [
                    library,
                    their_cold,
                    cold,
                    cold_ratios[-1],
                    their_cached,
                    cached,
                    cached_ratios[-1],
                ]
            )
        means = [statistics.geometric_mean(ratios) for ratios in (cold_ratios, cached_ratios)]
        rows.append(["geometric mean", "", "", means[0], "", "", means[1]])
        header = ["library", "lcp cold, ms", "ours", "ratio", "lcp cached, ms", "ours", "ratio"]
        print_table(header, rows)

        their_mb, their_ms = loaded(lcp, folder / "lcp", libraries)
        mb, ms = loaded(ours, folder / "ours-0", libraries)
        scanned_mb, _ = loaded(ours, folder / "empty", libraries)
        print_table(
            ["measure", "lcp", "ours", "ratio"],
            [
                ["search of pandas, ms", their_ms, ms, their_ms / ms],
                ["all loaded from the cache, MB", their_mb, mb, their_mb / mb],
                ["the same, ours freshly scanned, MB", their_mb, scanned_mb, their_mb / scanned_mb],
            ],
        )


if __name__ == "__main__":
    main()
