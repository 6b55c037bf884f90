"""Fails if context packs have got worse: `python3 -m benchmarks.lcdl.gate context|issue`.

Each floor is two standard errors below the score, so it catches breakage and rewards no fitting.
The scorer also fails if any item is not the file's exact text.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean

from benchmarks.lcdl import packages
from benchmarks.support import PACKHOST, environment, print_table, scratch, shared

FLOORS = {
    "context": {"R@1": 0.52, "R@5": 0.79, "sites": 0.66},
    "issue": {"R@1": 0.54, "R@5": 0.79, "sites": 0.67},
}


def main() -> None:
    name = sys.argv[1]
    _, folder = packages.tasks(name)
    with scratch() as results:
        rows = Path(results, "rows.json")
        scorer = [sys.executable, shared("tools/score-context.py")]
        options = [shared(f"data/lcdl/{name}-tasks.json"), "--repos", folder, "--json", rows]
        command = [*scorer, *options, "--", PACKHOST, "serve"]
        subprocess.run(list(map(str, command)), check=True, env=environment())
        qualities = [row["quality"] for row in json.loads(rows.read_text())]
    scores = {key: fmean(quality[key] for quality in qualities) for key in FLOORS[name]}
    print()
    print_table(["", "Score", "Floor"], [(key, scores[key], FLOORS[name][key]) for key in scores])
    sys.exit(any(scores[key] < floor for key, floor in FLOORS[name].items()))


if __name__ == "__main__":
    main()
