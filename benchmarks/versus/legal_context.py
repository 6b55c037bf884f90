"""Hashing, placing and extracting beside the TypeScript server; and verify, less the network."""

from __future__ import annotations

import base64
import itertools
import json
import statistics
import subprocess
from collections.abc import Sequence
from pathlib import Path

from benchmarks import baselines
from benchmarks.support import PACKHOST, Json, Server, print_table, scratch
from benchmarks.workloads.legal_context import TERMS_URL, extracting, placing, reference, terms

HASH = "lcp_compute_atrhash"
MIB = 1 << 20
ROUNDS = 10

Call = tuple[Server, str, Json]


def median_us(calls: Sequence[Call], per_round: int) -> list[float]:
    """Each call's median round trip. They take turns, after one round to warm up."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS + 1):
        for (server, tool, arguments), seconds in zip(calls, times, strict=True):
            for _ in range(per_round):
                server.call(tool, arguments)
                seconds.append(server.seconds)
    return [statistics.median(seconds[per_round:]) * 1e6 for seconds in times]


def fresh_median_us(calls: Sequence[tuple[str, Json]]) -> list[float]:
    """The same by the host benchmark's method. The first call goes to the TypeScript server."""
    commands = [baselines.typescript(), *([str(PACKHOST), "serve"] for _ in calls[1:])]
    # `mcp_bench` itself gives the first server the tiny hash.
    options = [["--tool", tool, "--args", json.dumps(arguments)] for tool, arguments in calls[1:]]
    return [
        server["p50_us"] for server in baselines.mcp_bench(commands, *itertools.chain(*options))
    ]


def compare(ours: Server, theirs: Server) -> None:
    rows: list[list[object]] = []
    for label, text in [("Markdown", terms(MIB)), ("one letter", "a" * MIB)]:
        arguments = {"terms": text}
        if ours.value(HASH, arguments) != theirs.value(HASH, arguments):
            raise RuntimeError("the servers disagree on a hash")
        our, their = median_us([(ours, HASH, arguments), (theirs, HASH, arguments)], 20)
        rows.append([f"Hash 1 MiB of {label}", our, their, our / their, "0.5"])
    documents = {"lcp_place_reference": placing(2048), "lcp_extract_reference": extracting(2048)}
    calls: list[tuple[str, Json]] = [(HASH, {"terms": "hello"}), *documents.items()]
    # Fresh and long-running servers can differ severalfold on a call this small, so show both.
    warmed = median_us(
        [(ours if tool in documents else theirs, tool, a) for tool, a in calls], 1000
    )
    for method, (tiny, *others) in [("mcp-bench", fresh_median_us(calls)), ("warmed", warmed)]:
        for tool, our in zip(documents, others, strict=True):
            rows.append(
                [f"{tool}, 2 KB, beside a tiny hash ({method})", our, tiny, our / tiny, "1.5"]
            )
    print_table(["Call", "packhost, µs", "TypeScript, µs", "Ratio", "Target, at most"], rows)


def time_verify(folder: Path) -> None:
    subprocess.run(["cargo", "build", "--release", "-q", "--example", "mount"], check=True)

    def canned(body: str) -> Json:
        return {
            "status": 200,
            "headers": {},
            "bodyBase64": base64.b64encode(body.encode()).decode(),
        }

    rows = []
    for size in (2_000, 100_000, 1_000_000):
        text, fixtures = terms(size), folder / "fixtures.json"
        listing = {"terms": TERMS_URL, "atrHash": reference(text).removeprefix("lcp:sha256:")}
        well_known = "https://tea.invalid/.well-known/legal-context.json"
        responses = {TERMS_URL: canned(text), well_known: canned(json.dumps(listing))}
        fixtures.write_text(json.dumps(responses))
        arguments = {"serviceUrl": "https://tea.invalid", "reference": reference(text)}
        with Server(
            [PACKHOST.parent / "examples/mount"], {"LCP_FIXTURES": str(fixtures)}
        ) as server:
            rows.append([size, *median_us([(server, "lcp_verify_before_pay", arguments)], 20)])
    print_table(["Terms, bytes", "Verify on canned responses, µs"], rows)


def main() -> None:
    with Server([PACKHOST, "serve"]) as ours, Server(baselines.typescript()) as theirs:
        compare(ours, theirs)
    with scratch() as folder:
        time_verify(Path(folder))


if __name__ == "__main__":
    main()
