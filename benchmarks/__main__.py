"""The one benchmark command: `python3 -m benchmarks [PART ...]`.

Parts: `tools` (every tool at three sizes), `versus` (beside the baselines) and `soak`. A pack's
name after a colon narrows the first two, as in `tools:lid` or `versus:host`.
"""

from __future__ import annotations

import pkgutil
import subprocess
import sys

from benchmarks import soak, tools, versus, workloads
from benchmarks.support import ROOT


def main() -> None:
    parts = [part.replace("-", "_").partition(":") for part in sys.argv[1:]]
    if any(part not in ("tools", "versus", "soak") for part, _, _ in parts):
        sys.exit(__doc__)
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    for part, _, only in parts or [("tools", "", ""), ("versus", "", ""), ("soak", "", "")]:
        if part == "soak":
            soak.main()
            continue
        package = workloads if part == "tools" else versus
        for name in [only] if only else [m.name for m in pkgutil.iter_modules(package.__path__)]:
            print(f"## {part}: {name}\n", flush=True)
            if part == "tools":
                tools.measure(name)
            else:
                command = [sys.executable, "-m", f"benchmarks.versus.{name}"]
                subprocess.run(command, cwd=ROOT, check=True)


main()
