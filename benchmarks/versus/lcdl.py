"""Context packs beside plain BM25 for quality and first calls, and beside ripgrep for later ones.

Needs ripgrep on the PATH. `--tenfold` adds a repository of 100,000 files. `--against PACKHOST`
also times the first call of another build, whose plugins.toml lies beside it.
"""

from __future__ import annotations

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, median

from benchmarks.lcdl import packages
from benchmarks.support import PACKHOST, ROOT, Json, Server, print_table, scratch, shared

TOOL = "lcdl_build_context_pack"
# From a few references to thousands, in four languages.
NAMES = (
    "backpressure",
    "JoinHandle",
    "QuerySet",
    "mergeMap",
    "getSourceCode",
    "FixtureDef",
    "AxiosError",
    "ArgMatches",
    "get_queryset",
    "frobnicateWidgetCache",
)
QUALITY = ("R@1", "R@5", "R@10", "packed", "sites")


def score(tasks: Path, repos: Path, *arguments: str | Path) -> None:
    scorer = shared("tools/score-context.py")
    env = {**os.environ, "PACKHOST_CONFIG": str(ROOT / "plugins.toml"), "PACKHOST_LOG": "error"}
    command = [sys.executable, scorer, tasks, "--repos", repos, *arguments]
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, env=env)


def compare_with_bm25(tasks: Path, repos: Path) -> None:
    results = repos.parent / "results.json"
    contenders = {
        "bm25-source": ["--baseline", "bm25-source"],
        "lcdl": ["--", str(PACKHOST), "serve"],
    }
    quality, first_calls = [], []
    for name, arguments in contenders.items():
        score(tasks, repos, "--json", results, *arguments)
        rows: list[Json] = json.loads(results.read_text())
        quality.append([name, *(fmean(row["quality"][key] for row in rows) for key in QUALITY)])
        first_calls.append({row["repo"]: row["ms"] for row in reversed(rows)})
    print_table(["Mean over tasks", *QUALITY], quality)
    theirs, ours = first_calls
    times = [(repo, theirs[repo], ours[repo]) for repo in sorted(theirs)]
    times.append(("mean", fmean(theirs.values()), fmean(ours.values())))
    header = ["First call, ms", *contenders, "Ratio (target: 1 at most)"]
    print_table(header, [(*row, row[2] / row[1]) for row in times])


def is_indexed(path: Path) -> bool:
    """Keeps out what only one of the two would read."""
    is_skipped = any(
        part.startswith(".") or part in ("dist", "build", "node_modules")
        for part in path.parts[-8:]
    )
    return path.is_file() and not is_skipped and path.stat().st_size <= 1 << 20


def assemble(repos: Path, root: Path, count: int) -> int:
    """Copy the packages' text files into one repository, again and again. Gives its bytes.

    Hard links would be quicker to make, but every call checks such files by their stamps.
    """
    files = [path for path in sorted(repos.rglob("*")) if is_indexed(path)]
    files = [path for path in files if b"\0" not in path.read_bytes()]
    copies = ((copy, path) for copy in itertools.count() for path in files)
    size = 0
    for copy, path in itertools.islice(copies, count):
        file = root / f"copy{copy}" / path.relative_to(repos)
        file.parent.mkdir(parents=True, exist_ok=True)
        size += file.write_bytes(path.read_bytes())
    os.sync()
    return size


def ripgrep(root: Path) -> float:
    start = time.perf_counter()
    subprocess.run(["rg", "-n", "backpressure", "."], cwd=root, stdout=subprocess.PIPE, check=False)
    return time.perf_counter() - start


def compare_first_calls(root: Path, task: str) -> None:
    other = Path(sys.argv[sys.argv.index("--against") + 1])

    def first_call(packhost: Path, config: Path) -> float:
        with Server([packhost, "serve"], {"PACKHOST_CONFIG": str(config)}) as server:
            server.call(TOOL, {"task": task, "repo_path": str(root)})
            return server.seconds

    builds = [(other, other.with_name("plugins.toml")), (PACKHOST, ROOT / "plugins.toml")]
    rounds = [[first_call(*build) for build in builds] for _ in range(3)]
    theirs, ours = map(median, zip(*rounds, strict=True))
    header = ["First call, ms: the other build", "This build", "Ratio (target: 1.1 at most)"]
    print_table(header, [(theirs * 1e3, ours * 1e3, ours / theirs)])


def compare_with_ripgrep(tasks: list[str], repos: Path, count: int) -> None:
    root = repos.parent / f"files{count}"
    text_mb = assemble(repos, root, count) / 1e6
    print(f"{count:,} files, {text_mb:.0f} MB of text\n")
    if "--against" in sys.argv:
        compare_first_calls(root, tasks[0])
    with Server([PACKHOST, "serve"]) as server:

        def find(name: str) -> float:
            server.call("lcdl_find", {"name": name, "repo_path": str(root)})
            return server.seconds

        def pack(task: str) -> float:
            server.call(TOOL, {"task": task, "repo_path": str(root)})
            return server.seconds

        def pack_after_edit(task: str) -> float:
            (root / "edited.py").write_text(f"# {task}\n")
            return pack(task)

        idle_mb = server.resident_mb()
        first = pack(tasks[0])
        # In turns, so that a busy machine slows both alike.
        rounds = [(ripgrep(root), [pack(task) for task in tasks[n::10]]) for n in range(10)]
        reports = ["\n".join(tasks[n : n + 10]) for n in range(0, len(tasks), 3)]
        times = {
            "rg -n": median(seconds for seconds, _ in rounds),
            "first call": first,
            "later call (target: 0.1)": median(each for _, calls in rounds for each in calls),
            "later call, after an edit": median(map(pack_after_edit, tasks)),
            "later call, a task of ten lines": median(map(pack, reports)),
            "`lcdl_find`, a name for the first time (target: 0.05)": median(map(find, NAMES)),
            "`lcdl_find`, that name again": median(map(find, NAMES)),
            "`lcdl_find`, the slowest of those names": max(map(find, NAMES)),
        }
        grown_mb, peak_mb = server.resident_mb() - idle_mb, server.peak_mb()
    rows = [(name, seconds * 1e3, seconds / times["rg -n"]) for name, seconds in times.items()]
    print_table(["Median", "ms", "Share of ripgrep"], rows)
    share = f"{grown_mb / text_mb:.2f} of the text (target: 1 at most)"
    print(f"Resident memory grew by {grown_mb:.0f} MB, {share}; peak {peak_mb:.0f} MB.\n")


def main() -> None:
    if not shutil.which("rg"):
        sys.exit("install ripgrep first")
    tasks = shared("data/lcdl/context-tasks.json")
    with scratch() as folder:
        repos = shutil.copytree(packages.tasks("context")[1], Path(folder) / "repos")
        compare_with_bm25(tasks, repos)
        texts = [task["task"] for task in json.loads(tasks.read_text())["tasks"]]
        for count in (10_000, 100_000) if "--tenfold" in sys.argv else (10_000,):
            compare_with_ripgrep(texts, repos, count)


if __name__ == "__main__":
    main()
