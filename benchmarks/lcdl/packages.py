"""The real packages that the measurements run on."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.support import Json, shared


def tasks(name: str) -> tuple[list[Json], Path]:
    """The tasks of the set `context` or `issue`, and the folder that holds their packages.

    `CONTEXT_PACKAGES` and `ISSUE_PACKAGES` name folders to use in place of temporary ones.
    """
    listing = shared(f"data/lcdl/{name}-tasks.json")
    # Inside the checkout, git's ignore rules would hide the packages' files.
    kept = Path(tempfile.gettempdir(), f"packhost-{name}-packages")
    folder = Path(os.environ.get(f"{name.upper()}_PACKAGES", kept))
    fetch = [
        sys.executable,
        shared("tools/score-context.py"),
        listing,
        "--repos",
        folder,
        "--fetch",
    ]
    subprocess.run(list(map(str, fetch)), check=True, stdout=subprocess.DEVNULL)
    return json.loads(listing.read_text(encoding="utf-8"))["tasks"], folder.resolve()
