"""Finds places in working code where a longer word would be a wrong use of another library."""

from __future__ import annotations

import ast
import json
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Prints the paths that exist here, with whether each takes any keyword.
ORACLE = """
import contextlib, inspect, json, pkgutil, sys
known = {}
for path in json.load(sys.stdin):
    with contextlib.suppress(Exception):
        thing = pkgutil.resolve_name(path)
        # Compiled code may state its parameters only in its docstring.
        known[path] = "**" in str(thing.__doc__).partition("\\n")[0]
        parameters = inspect.signature(thing).parameters.values()
        known[path] = any(it.kind == it.VAR_KEYWORD for it in parameters)
print(json.dumps(known))
"""


class Place(NamedTuple):
    kind: str
    file: Path
    line: int
    # Where the word ends, in bytes.
    column: int
    path: str

    def planted(self, ending: str) -> bytes:
        lines = self.file.read_bytes().split(b"\n")
        line = lines[self.line - 1]
        lines[self.line - 1] = line[: self.column] + ending.encode() + line[self.column :]
        return b"\n".join(lines)


def imports(tree: ast.Module, own: str) -> dict[str, str]:
    paths: dict[str, str] = {}
    for node in tree.body:
        if isinstance(node, ast.Import):
            paths |= {it.asname or it.name: it.name for it in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            paths |= {it.asname or it.name: f"{node.module}.{it.name}" for it in node.names}
    return {name: path for name, path in paths.items() if path.split(".")[0] != own}


def instances(function: ast.AST, imported: dict[str, str]) -> dict[str, str]:
    """The variables that are bound once, by an annotation or a constructor, with their classes."""
    classes = {}
    bound: Counter[str] = Counter()
    for node in ast.walk(function):
        match node:
            case (
                ast.arg(arg=name, annotation=ast.expr() as kind)
                | ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=kind))
            ):
                first, dot, rest = ast.unparse(kind).partition(".")
                if first in imported and (rest or first).split(".")[-1][0].isupper():
                    classes[name] = imported[first] + dot + rest
        match node:
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                bound[name] += 1
    return {name: path for name, path in classes.items() if bound[name] == 1}


def uses(file: Path, scope: ast.AST, paths: dict[str, str], on: str) -> Iterator[Place]:
    def path_of(node: ast.AST) -> str:
        match node:
            case ast.Attribute(value=ast.Name(id=name), ctx=ast.Load()) if name in paths:
                return "" if node.attr.startswith("_") else f"{paths[name]}.{node.attr}"
        return ""

    for statement in ast.walk(scope):
        if not isinstance(statement, (ast.Assign, ast.Expr, ast.Return)) or not statement.value:
            continue
        for node in ast.walk(statement.value):
            if isinstance(node, ast.Attribute) and (path := path_of(node)):
                end = node.end_lineno or 0, node.end_col_offset or 0
                yield Place(f"name on {on}", file, *end, path)
            elif isinstance(node, ast.Call) and (path := path_of(node.func)):
                for it in node.keywords:
                    if it.arg:
                        end = it.lineno, it.col_offset + len(it.arg)
                        yield Place(f"keyword on {on}", file, *end, path)


def places(files: list[Path], site: Path, interpreter: Path) -> list[Place]:
    """Leaves out what does not exist here, and keywords that `**kwargs` would accept."""
    found: set[Place] = set()
    for file in files:
        tree = ast.parse(file.read_bytes())
        imported = imports(tree, file.relative_to(site).parts[0])
        found.update(uses(file, tree, imported, "a module or class"))
        for node in ast.walk(tree):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                found.update(uses(file, node, instances(node, imported), "an instance"))
    paths = json.dumps(sorted({it.path for it in found}))
    answer = subprocess.check_output([interpreter, "-c", ORACLE], input=paths, text=True)
    is_open = json.loads(answer.splitlines()[-1])
    known = (it for it in found if it.path in is_open)
    return sorted(it for it in known if not (it.kind.startswith("keyword") and is_open[it.path]))
