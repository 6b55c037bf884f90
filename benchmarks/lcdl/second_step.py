"""How often one `lcdl_find` on a name in an issue shows a file that the context pack missed.

`python3 -m benchmarks.lcdl.second_step [ROWS]`. A miss has none of the fix's files among its best
five. ROWS, the scorer's `--json` output for another build, takes that build's misses instead.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path

from benchmarks.lcdl import packages
from benchmarks.support import PACKHOST, Json, Server, print_table

# In backticks, called, after a dot, or spelled as code.
NAME = re.compile(r"(?<=[`.])[A-Za-z_]\w+|\b[A-Za-z_]\w+(?=\()|\b[A-Za-z]\w*(?:_|[a-z][A-Z])\w+")
MAX_NAMES = 40


def shown_files(server: Server, root: Path, name: str) -> set[str]:
    """The files in one answer of the default size, if the name is defined in the repository."""
    data = server.value("lcdl_find", {"repo_path": str(root), "name": name, "source": True})["data"]
    calls = [call for definition in data["definitions"] for call in definition.get("calls", [])]
    entries = [*data["definitions"], *data["references"], *calls] if data["definitions"] else []
    return {entry["path"] for entry in entries}


def is_miss(server: Server, root: Path, task: Json) -> bool:
    pack = server.value("lcdl_build_context_pack", {"repo_path": str(root), "task": task["task"]})
    return not task["truth"].keys() & {file["path"] for file in pack["data"]["ranked_files"][:5]}


def main() -> None:
    tasks, folder = packages.tasks("issue")
    rows = json.loads(Path(sys.argv[1]).read_text()) if sys.argv[1:] else None
    missed = {row["id"] for row in rows or [] if row["quality"]["R@5"] == 0}
    outcomes = []
    with Server([PACKHOST, "serve"]) as server:
        for task in tasks:
            root = folder / task["repo"]
            if task["id"] in missed if rows else is_miss(server, root, task):
                names = list(dict.fromkeys(NAME.findall(task["task"])))[:MAX_NAMES]
                answers = [shown_files(server, root, name[:200]) for name in names]
                outcomes.append([bool(files & task["truth"].keys()) for files in answers if files])
    header = ["Misses", "That name something defined", "Reached by the first such name"]
    counts = [sum(any(hits[:tries]) for hits in outcomes) for tries in (1, 3, MAX_NAMES)]
    row = [len(outcomes), sum(map(bool, outcomes)), *counts]
    print_table([*header, "By one of the first three", "By any"], [row])


if __name__ == "__main__":
    main()
