"""Measures check_python: false findings, planted mistakes caught, and time beside pyright and ty.

python3 -m benchmarks.lcp_docs.check [--python INTERPRETER] [--only PART] [PACKAGE ...]
"""

from __future__ import annotations

import argparse
import random
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.lcp_docs.libraries import installed, python, serve
from benchmarks.lcp_docs.mistakes import Place, places
from benchmarks.support import Json, Server, print_table, scratch

PACKAGES = ["aiohttp", "boto3", "botocore", "fastapi", "flask", "httpx", "jinja2", "joblib"]
PACKAGES += ["networkx", "redis", "requests", "rich", "starlette", "typer", "werkzeug"]
# Few enough to stay within the host's timeout on a busy machine.
FILES_A_CALL = 200
PLANTED_OF_A_KIND = 200
# What is added to a word. A misspelling is near a real name, and what a model invents is not.
ENDINGS = {"misspelt": "q", "invented": "_by_key"}
CHECKERS = ["pyright==1.1.414", "ty==1.5.0"]
# Few enough for pyright to take under a minute.
COMPARED = ["fastapi", "flask", "httpx", "requests"]
ONE_FILE = "flask/app.py"
# Their rules for the mistakes that check_python looks for. Missing modules count for nobody.
PYRIGHT_RULES = r"\((reportAttributeAccessIssue|reportCallIssue)\)"
TY_RULES = r"\[(unresolved-attribute|unknown-argument|missing-argument)\]"


def findings(server: Server, arguments: Json) -> list[Json]:
    answer = server.value("check_python", arguments)
    if "not_checked" in answer:
        print("not checked:", answer["not_checked"])
    return list(answer["findings"])


def suspect(found: list[Json]) -> list[Json]:
    return [
        it for it in found if it["kind"] != "deprecated" and "not installed" not in it["message"]
    ]


def false_findings(server: Server, files: list[Path], site: Path) -> None:
    found: list[Json] = []
    for start in range(0, len(files), FILES_A_CALL):
        paths = list(map(str, files[start : start + FILES_A_CALL]))
        found += findings(server, {"path": paths, "project_root": str(site.parent)})
    for finding in suspect(found):
        print(f"{finding['path']}:{finding['line']}: {finding['message']}")
    print(f"{len(suspect(found))} suspect findings of {len(found)} in {len(files)} files\n")


def missed(server: Server, chosen: list[Place], ending: str) -> list[Place]:
    """Plants each mistake in a copy of its file, and checks the copies together."""
    with scratch() as project:
        for number, place in enumerate(chosen):
            Path(project, f"{number}.py").write_bytes(place.planted(ending))
        found = findings(server, {"path": ["."], "project_root": project})
    caught = {it["path"] for it in found if f"{ending}`" in it["message"]}
    return [place for number, place in enumerate(chosen) if f"{number}.py" not in caught]


def planted_mistakes(server: Server, files: list[Path], site: Path, interpreter: Path) -> None:
    everywhere, chooser, rows = places(files, site, interpreter), random.Random(1), []
    for kind in sorted({it.kind for it in everywhere}):
        pool = [it for it in everywhere if it.kind == kind]
        chosen = chooser.sample(pool, min(len(pool), PLANTED_OF_A_KIND))
        counts = [len(chosen)]
        for way, ending in ENDINGS.items():
            misses = missed(server, chosen, ending)
            counts.append(len(chosen) - len(misses))
            for it in misses:
                print(f"missed: {way} {kind}, {it.path}, {it.file.relative_to(site)}:{it.line}")
        rows.append((kind, counts))
    totals = [sum(column) for column in zip(*(counts for _, counts in rows), strict=True)]
    header = ["Mistake", "Planted", *(f"Caught, {way}" for way in ENDINGS)]
    print_table(header, [(kind, *counts) for kind, counts in [*rows, ("all", totals)]])


def versus(server: Server, site: Path, interpreter: Path) -> None:
    """Each checks a copy of some packages as a project. pyright needs Node."""
    tools = installed("python-checkers", CHECKERS).parent
    script = next(tools.parent.glob("lib/*/site-packages/pyright/dist/index.js"))
    others: dict[str, tuple[list[str | Path], str]] = {
        "pyright": (["node", script, "--pythonpath", interpreter], PYRIGHT_RULES),
        "ty": (
            [tools / "ty", "check", "--output-format=concise", "--python", interpreter],
            TY_RULES,
        ),
    }
    with scratch() as project:
        for name in COMPARED:
            shutil.copytree(site / name, Path(project, name))

        def run(checker: str, paths: list[str]) -> tuple[float, int]:
            if checker not in others:
                found = findings(server, {"path": paths, "project_root": project})
                return server.seconds * 1000, len(suspect(found))
            (command, rules), start = others[checker], time.perf_counter()
            done = subprocess.run([*command, *paths], cwd=project, capture_output=True, text=True)
            if done.returncode > 1:
                raise RuntimeError(f"{checker}: {done.stderr}")
            return (time.perf_counter() - start) * 1000, len(re.findall(rules, done.stdout))

        rows = []
        for checker in ["check_python", *others]:
            whole = run(checker, COMPARED)
            warm = statistics.median(run(checker, [ONE_FILE])[0] for _ in range(3))
            rows.append((checker, *whole, warm))
        count = len(list(Path(project).rglob("*.py")))
    print_table(["Checker", f"{count} files, cold ms", "False findings", "One file, warm ms"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=PACKAGES)
    parser.add_argument("--python", type=Path)
    parser.add_argument("--only", choices=["versus", "false", "planted"], action="append")
    options = parser.parse_args()
    interpreter = options.python or python(popular=True)
    site = next(interpreter.parents[1].glob("lib/*/site-packages"))
    files = [file for name in options.packages for file in sorted((site / name).rglob("*.py"))]
    files = [file for file in files if "tests" not in file.parts]
    flags = ["--no-cache", "--scan-timeout", "600", "--max-response-bytes", "10000000"]
    with serve(*flags, interpreter=interpreter) as server:
        # The comparison comes first, while the server is cold.
        parts = {
            "versus": lambda: versus(server, site, interpreter),
            "false": lambda: false_findings(server, files, site),
            "planted": lambda: planted_mistakes(server, files, site, interpreter),
        }
        for name in options.only or parts:
            parts[name]()


if __name__ == "__main__":
    main()
