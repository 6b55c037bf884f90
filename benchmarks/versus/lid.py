"""The lid pack as a share of one `rg -n @spec` pass over the same project, outside git and in it.

Needs ripgrep on the PATH. `--tenfold` adds a project ten times the size, which takes 1 GB of disk.
`--base` times only a check against a base, as a share of a first check.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.support import PACKHOST, Json, Server, print_table, scratch, shared

STATUSES = ("open", "implemented")
SEGMENT, SPEC = "parcel-aaa", "PARCEL-AAA-001"
NAMES = ("DEPOT-AAA-002", "DEPOT-AAA-902")
EDITS: dict[str, Callable[[int], Json]] = {
    "lid_update_spec_status": lambda n: {"spec_id": SPEC, "status": STATUSES[n % 2]},
    "lid_update_spec_text": lambda n: {"spec_id": SPEC, "new_text": f"It shall wait {n} s."},
    "lid_add_spec": lambda n: {"segment_id": SEGMENT, "text": f"It shall count to {n}."},
    "lid_append_to_design_doc": lambda n: {"segment_id": SEGMENT, "content": f"Note {n}."},
    "lid_update_segment": lambda n: {"segment_id": SEGMENT, "next": f"Step {n}"},
    "lid_add_segment": lambda n: {"segment_id": f"new-{n}"},
    "lid_rename_spec": lambda n: {"from": NAMES[n % 2], "to": NAMES[1 - n % 2]},
}


def generate(root: Path, scale: int) -> None:
    sizes = ["--segments", str(200 * scale), "--source-files", str(20_000 * scale)]
    options = [*sizes, "--specs-per-segment", "25", "--faults", "3"]
    command = [sys.executable, str(shared("tools/gen-lid-project.py")), str(root), *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["sync"], check=True)


def commit(root: Path) -> None:
    settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *settings, *arguments], cwd=root, check=True)
    subprocess.run(["sync"], check=True)


def ripgrep(root: Path) -> float:
    start = time.perf_counter()
    subprocess.run(["rg", "-n", "@spec", "."], cwd=root, check=True, stdout=subprocess.PIPE)
    return time.perf_counter() - start


def first_check(server: Server, root: Path) -> float:
    server.call("lid_discover", {"path": str(root)})
    seconds = server.seconds
    server.call("lid_check", {})
    return seconds + server.seconds


def check_after_outside_edit(server: Server, root: Path, round_: int) -> float:
    errors = server.value("lid_check", {"limit": 0})["errors"]
    (root / f"src/area000/outside{round_}.rs").write_text("// @spec GHOST-404\n")
    assert server.value("lid_check", {})["errors"] == errors + 1, "a stale answer"
    return server.seconds


def review(root: Path, rounds: int) -> None:
    """A check against a base with ten changed files, and a first check, each in a new host."""
    commit(root)
    sources = sorted(path for path in (root / "src").rglob("*") if path.is_file())
    changed = [*sources[:: len(sources) // 9][:9], next((root / "docs").rglob("*-specs.md"))]
    for path in changed:
        with path.open("a") as file:
            file.write("\n// @spec GHOST-500\n")
    calls: dict[str, Json] = {"first check": {}, "first check with base": {"base": "HEAD"}}
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, arguments in calls.items():
            with Server([PACKHOST, "serve"]) as server:
                report = server.value("lid_check", {"project_root": str(root), **arguments})
                times[name].append(server.seconds)
            assert not arguments or 0 < report["errors"] <= len(changed), report["errors"]
    first, based = (median(seconds) for seconds in times.values())
    rows = [("first check", first * 1e3, 1.0, ""), ("with base", based * 1e3, based / first, "1.5")]
    print_table(["Median", "ms", "Share of a first check", "Target"], rows)


def measure(root: Path, rounds: int) -> None:
    passes, cold = [], []
    for _ in range(rounds):
        passes.append(ripgrep(root))
        with Server([PACKHOST, "serve"]) as server:
            cold.append(first_check(server, root))
    rows = [("rg -n @spec", median(passes), "")]
    rows.append(("discover and first check", median(cold), "1.3"))
    with Server([PACKHOST, "serve"]) as server:
        first_check(server, root)
        times = [check_after_outside_edit(server, root, n) for n in range(2 * rounds)]
        rows.append(("check after an outside edit", median(times), "0.1"))
        for tool, arguments in EDITS.items():
            times = []
            for n in range(2 * rounds):
                server.call(tool, arguments(n))
                times.append(server.seconds)
            rows.append((tool, median(times), "0.1"))
        memory = f"Resident: {server.resident_mb():.1f} MB, at most {server.peak_mb():.1f} MB.\n"
    shares = [(name, seconds * 1e3, seconds / median(passes), goal) for name, seconds, goal in rows]
    print_table(["Median", "ms", "Share of ripgrep", "Target"], shares)
    print(memory)


def main() -> None:
    with scratch() as folder:
        generate(Path(folder) / "project", 1)
        review(Path(folder) / "project", rounds=11)
    if "--base" in sys.argv:
        return
    if not shutil.which("rg"):
        sys.exit("install ripgrep first")
    runs = [(1, False), (1, True)] + ([(10, False)] if "--tenfold" in sys.argv else [])
    for scale, in_git in runs:
        with scratch() as folder:
            root = Path(folder) / "project"
            generate(root, scale)
            if in_git:
                commit(root)
            size = f"{200 * scale:,} segments, {5000 * scale:,} specs, {20_000 * scale:,} files"
            print(f"{size}{', in git' if in_git else ''}\n")
            measure(root, rounds=11 if scale == 1 else 5)


if __name__ == "__main__":
    main()
