"""Takes ten real bugs through lcdl's whole loop, with real test runs.

    python3 -m benchmarks.loop [PACKHOST]

A script plays the model. It sees only the reading forms, and does what they say. Each bug is first
reported while it is unfixed, untested, broken and out of scope, and none of those may be `proven`.
Then the real fix must be. The table counts the bytes that the model writes for that loop besides
the task and the edit: tool names, arguments and shell commands. It needs pip, npm and cargo.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.loop.bugs import BUGS, Bug
from benchmarks.loop.releases import release
from benchmarks.support import DOWNLOADS, PACKHOST, Json, Server, print_table, scratch

CACHE = DOWNLOADS / "loop"
MANIFESTS = ["pyproject.toml", "setup.cfg", "package.json", "Cargo.toml"]
MAX_BYTES = 1000


class Model:
    """Calls tools and runs commands in one project, and counts the bytes that it writes."""

    def __init__(self, server: Server, project: Path, task: str) -> None:
        self.server, self.project, self.task = server, project, task
        self.written = 0

    def call(self, tool: str, **arguments: object) -> str:
        text = json.dumps(arguments, separators=(",", ":")).replace(json.dumps(self.task), '""')
        self.written += len(tool) + len(text.encode())
        return str(self.server.call(tool, dict(arguments))["content"][0]["text"])

    def test(self, advice: str) -> list[Json]:
        """Run the commands that a tool's answer names, and give the evidence of each."""
        evidence = []
        for number, command in enumerate(re.findall(r"^Test: (.*)", advice, re.MULTILINE)):
            line = f"{command} >{number}.log 2>&1"
            self.written += len(line)
            code = subprocess.run(line, shell=True, cwd=self.project, env=tools(), check=False)
            ran = {"command": command, "exit_code": code.returncode, "log_path": f"{number}.log"}
            evidence.append({"evidence": ran})
        return evidence

    def verify(self, unit: str) -> str:
        return self.call("lcdl_verify", task_id="code_patch", input={"unit": unit})

    def status(self, unit: str, evidence: list[Json]) -> str:
        results = [{"patch_id": unit, "verification_results": evidence}]
        return find(r"^p1 (\w+)", self.call("lcdl_final_report", results=results))


def find(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    if not found:
        raise RuntimeError(f"no {pattern} in: {text}")
    return found[1]


def tools() -> dict[str, str]:
    """The environment for test runs, with pytest, tap and tape installed on first use."""
    venv, modules = CACHE / "venv", CACHE / "node_modules"
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        install = ["install", "-q", "--disable-pip-version-check", "pytest", "pytest-cov"]
        subprocess.run([venv / "bin/pip", *install], check=True)
    if not modules.exists():
        install = ["install", "--silent", "--no-audit", "--ignore-scripts", "tape@4", "tap@0.4"]
        subprocess.run(["npm", "--prefix", CACHE, *install], check=True)
    path = os.pathsep.join([str(venv / "bin"), str(modules / ".bin"), os.environ["PATH"]])
    kept = {name: value for name, value in os.environ.items() if name != "CARGO_TARGET_DIR"}
    return {**kept, "PATH": path, "NODE_PATH": str(modules)}


def take_through(bug: Bug, model: Model) -> list[object]:
    project, fixed = model.project, release(bug.registry, bug.name, bug.fixed, CACHE)

    def apply(paths: list[str]) -> None:
        for path in paths:
            (project / path).write_bytes((fixed / path).read_bytes())

    def append(path: str, text: str) -> None:
        (project / path).parent.mkdir(exist_ok=True)
        with (project / path).open("a") as file:
            file.write(text)

    pack = find(r"^id: (\S+)", model.call("lcdl_build_context_pack", task=bug.task))
    plan = model.call("lcdl_decompose", task_description=bug.task, context_pack=pack)
    unit = find(r"^Unit (\S+)", plan)

    # The regression test comes first, and fails.
    apply(bug.tests)
    for path, text in bug.own_tests.items():
        append(path, text)
    failed = [ran for ran in model.test(model.verify(unit)) if ran["evidence"]["exit_code"]]
    log = {"evidence": {"log_path": failed[0]["evidence"]["log_path"]}}
    kind = find(r"^(\w+) \(signature", model.call("lcdl_reduce_failure", verification_result=log))
    written = model.written
    claimed = [{"evidence": {**ran["evidence"], "exit_code": 0}} for ran in failed]
    wrong = [model.status(unit, claimed)]

    apply(bug.fix)
    model.written = 0
    passed = model.test(model.verify(unit))
    right = model.status(unit, passed)
    written += model.written

    wrong.append(model.status(unit, []))
    append(bug.fix[0], "\n)(\n")
    wrong.append(model.status(unit, passed))
    apply(bug.fix)
    append(next(name for name in MANIFESTS if (project / name).exists()), "\n")
    wrong.append(model.status(unit, model.test(plan)))
    is_planned = bug.fix[0] in find(r"^Likely files: (.*)", plan).split(", ")
    return [f"{bug.name} {bug.buggy}", "yes" if is_planned else "no", kind, *wrong, right, written]


def main() -> None:
    packhost = Path(sys.argv[1]).resolve() if sys.argv[1:] else PACKHOST
    rows = []
    for bug in BUGS:
        with scratch() as folder:
            project = Path(folder, bug.name)
            shutil.copytree(release(bug.registry, bug.name, bug.buggy, CACHE), project)
            config = Path(folder, "plugins.toml")
            config.write_text(f"[packs.lcdl]\npath = '{packhost.parent / 'liblcdl.so'}'\n")
            command = [str(packhost), "serve", "--results", "text", "--project", str(project)]
            with Server(command, {"PACKHOST_CONFIG": str(config)}) as server:
                rows.append(take_through(bug, Model(server, project, bug.task)))
    wrong = ["Unfixed, said to pass", "Untested", "Broken", "Out of scope"]
    print_table(["Bug", "File planned", "First log", *wrong, "Fixed", "Bytes written"], rows)
    if any("proven" in row[3:7] or row[7] != "proven" for row in rows):
        sys.exit("A verdict is wrong.")
    if any(int(str(row[8])) >= MAX_BYTES for row in rows):
        sys.exit(f"A loop took {MAX_BYTES} bytes or more.")


main()
