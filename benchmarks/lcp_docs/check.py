"""Measures check_python's false findings on working code, and its catch of planted mistakes.

python3 -m benchmarks.lcp_docs.check [--python INTERPRETER] [PACKAGE ...]
"""

from __future__ import annotations

import argparse
import ast
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.lcp_docs.libraries import python, serve
from benchmarks.support import Json, Server

PACKAGES = ["aiohttp", "boto3", "botocore", "fastapi", "flask", "httpx", "jinja2", "joblib"]
PACKAGES += ["networkx", "redis", "requests", "rich", "starlette", "typer", "werkzeug"]
PLANTED = 200


def findings(server: Server, arguments: Json) -> list[Json]:
    answer = server.value("check_python", arguments)
    if "not_checked" in answer:
        print("not checked:", answer["not_checked"])
    return list(answer["findings"])


def last_letters(source: str, own: str) -> Iterator[tuple[int, int]]:
    """Where the names of other libraries' modules end, and the keywords passed to those."""
    tree = ast.parse(source)
    imports = (it for node in tree.body if isinstance(node, ast.Import) for it in node.names)
    modules = {it.asname or it.name for it in imports if it.name.split(".")[0] != own}

    def is_theirs(node: ast.AST) -> bool:
        return isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in modules

    for statement in ast.walk(tree):
        if not isinstance(statement, (ast.Assign, ast.Expr, ast.Return)) or not statement.value:
            continue
        for node in ast.walk(statement.value):
            if isinstance(node, ast.Attribute) and is_theirs(node):
                yield node.end_lineno or 0, node.end_col_offset or 0
            elif isinstance(node, ast.Call) and is_theirs(node.func):
                yield from (
                    (it.lineno, it.col_offset + len(it.arg)) for it in node.keywords if it.arg
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=PACKAGES)
    parser.add_argument("--python", type=Path)
    options = parser.parse_args()
    interpreter = options.python or python(popular=True)
    site = next(interpreter.parents[1].glob("lib/*/site-packages"))
    files = [file for name in options.packages for file in sorted((site / name).rglob("*.py"))]
    files = [file for file in files if "tests" not in file.parts]
    flags = ["--no-cache", "--scan-timeout", "600", "--max-response-bytes", "10000000"]
    with serve(*flags, interpreter=interpreter) as server:
        found = findings(server, {"path": list(map(str, files)), "project_root": str(site.parent)})
        suspect = [
            it
            for it in found
            if it["kind"] != "deprecated" and "not installed" not in it["message"]
        ]
        for finding in suspect:
            print(f"{finding['path']}:{finding['line']}: {finding['message']}")
        print(f"{len(suspect)} suspect findings of {len(found)} in {len(files)} files", flush=True)

        chooser, caught, planted = random.Random(1), 0, 0
        for file in chooser.sample(files, len(files)):
            source = file.read_text(errors="replace")
            places = list(last_letters(source, file.relative_to(site).parts[0]))
            if places and planted < PLANTED:
                line, column = chooser.choice(places)
                lines = source.encode().split(b"\n")
                lines[line - 1] = lines[line - 1][:column] + b"q" + lines[line - 1][column:]
                after = findings(server, {"code": b"\n".join(lines).decode()})
                caught += any("q`" in it["message"] for it in after)
                planted += 1
        print(f"{caught} of {planted} planted mistakes are caught")


if __name__ == "__main__":
    main()
