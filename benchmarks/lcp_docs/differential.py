"""Compares lcp-docs with live `inspect`. Run it with the interpreter that has the libraries.

    $(python3 -m benchmarks.lcp_docs.libraries) -m benchmarks.lcp_docs.differential [LIBRARY ...]

Every symbol that browsing lists must be reached by its import line. The other way round, every
public callable must be found, with its parameter names and, if it has one, its docstring. Public
callables are the functions and classes that a public module lists in `__all__` or else defines,
with the methods that those classes have from their own library.
"""

from __future__ import annotations

import argparse
import contextlib
import enum
import functools
import importlib
import inspect
import io
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from benchmarks.lcp_docs.libraries import LIBRARIES, serve
from benchmarks.support import Json, Server, print_table

FAULTS = ("bad import", "not found", "parameters", "docstring")
BATCH = 100


def browse(server: Server, library: str) -> Iterator[Json]:
    offset: int | None = 0
    while offset is not None:
        arguments = {"query": "", "library": library, "limit": 100, "offset": offset}
        page = server.value("search", arguments)
        yield from page["results"]
        offset = page.get("next_offset")


def import_fault(hit: Json) -> str | None:
    """Runs an import line. Attributes may exist on instances only, so they stop at the class."""
    module, _, path = hit["id"].partition(":")
    names = [name for name in re.split("[#.]", path) if name]
    if hit["kind"] == "attribute":
        names.pop()
    scope: dict[str, Any] = {}
    try:
        exec(hit["import"], scope)
        found = functools.reduce(getattr, names[1:], scope[names[0]]) if names else None
    except BaseException as error:
        return repr(error)[:100]
    if not names:
        return None if module in sys.modules else "no such module"
    is_wrong = {"class": not callable(found), "function": not callable(found)}.get(hit["kind"])
    return f"no {hit['kind']}" if is_wrong else None


def public_modules(library: str) -> Iterator[ModuleType]:
    """Walks the files itself, so that the pack's idea of the modules is not trusted."""
    root = importlib.import_module(library)
    yield root
    for folder in getattr(root, "__path__", []):
        for file in sorted(Path(folder).rglob("*")):
            parts = [*file.relative_to(folder).parent.parts, file.name.split(".")[0]]
            parts = [part for part in parts if part != "__init__"]
            skipped = ("_", "test_", "tests", "conftest", "vendor")
            is_public = parts and not any(part.startswith(skipped) for part in parts)
            if is_public and file.suffix in (".py", ".so"):
                with contextlib.suppress(BaseException):
                    yield importlib.import_module(".".join([library, *parts]))


def public_callables(library: str) -> dict[str, tuple[Any, bool]]:
    """Gives each distinct callable once, by an id, with whether it takes `self` first."""
    found: dict[int, tuple[str, Any, bool]] = {}
    for module in public_modules(library):
        listed = getattr(module, "__all__", None)
        for name in listed if listed is not None else list(vars(module)):
            try:
                thing = getattr(module, name)
            except (AttributeError, ImportError):  # A lazy export may need what is not installed.
                continue
            is_own = listed is not None or getattr(thing, "__module__", None) == module.__name__
            is_callable = inspect.isroutine(thing) or isinstance(thing, type)
            is_callable |= callable(thing) and bool(inspect.getattr_static(thing, "__name__", ""))
            if name.startswith("_") or not is_own or not is_callable:
                continue
            found.setdefault(id(thing), (f"{module.__name__}:{name}", thing, False))
            bases = thing.__mro__ if isinstance(thing, type) else ()
            for base in bases:
                if base.__module__.split(".")[0] in sys.stdlib_module_names - {library}:
                    continue
                for member, raw in vars(base).items():
                    is_visible = inspect.getattr_static(thing, member, None) is raw
                    if member[0] != "_" and is_visible and inspect.isroutine(raw):
                        method = getattr(thing, member, None)
                        takes_self = method is raw and not inspect.isbuiltin(raw)
                        if callable(method) and not isinstance(method, type):
                            path = f"{module.__name__}:{name}#{member}"
                            found.setdefault(id(raw), (path, method, takes_self))
    return {path: (thing, takes_self) for path, thing, takes_self in found.values()}


def parameter_fault(entry: Json, thing: Any, takes_self: bool) -> str | None:
    try:
        live = list(inspect.signature(thing).parameters.values())
    except (TypeError, ValueError):
        return None
    if takes_self and live and live[0].kind < inspect.Parameter.VAR_POSITIONAL:
        del live[0]
    # The compiler puts the class's name before `__x`, which no caller writes.
    names = [re.sub(r"^_[A-Z]\w*?(?=__)", "", parameter.name) for parameter in live]
    if isinstance(thing, enum.EnumMeta):
        names = ["value"]  # The rest of what inspect reports is for making new enums.
    served = [[each["name"] for each in one["params"]] for one in entry.get("signatures", [])]
    # A bare `(*args, **kwargs)` has no names to get wrong.
    is_bare = all(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in live)
    if served[:1] == [names] or is_bare and (live or not served):
        return None
    return f"{names} != {served[:1]}"


def lacks_docstring(entry: Json, thing: Any) -> bool:
    doc = getattr(thing, "__doc__", None)
    if not isinstance(doc, str) or doc == type(thing).__doc__:
        return False
    # Dataclasses and compiled code put a signature where there is no docstring.
    prose = re.sub(r"(?s)^\s*[\w.]+\(.*?\)( *->.*?)? *(\n|$)", "", doc).strip()
    semantics = entry["semantics"]
    is_stock = re.fullmatch(r"(Class|Function|Method) \w+|\w+ = .*", semantics["summary"])
    is_sections_only = prose.startswith((":", ">>>", "Parameters", "Args", "Returns"))
    return bool(prose and is_stock) and len(semantics) == 1 and not is_sections_only


def check(server: Server, library: str) -> tuple[int, int, list[tuple[str, str, str]]]:
    """Counts the import lines and callables, and lists the faults."""
    server.call("resolve_library", {"name": library})
    callables = public_callables(library)
    hits = list(browse(server, library))
    faults = [("bad import", hit["id"], why) for hit in hits if (why := import_fault(hit))]
    ids = list(callables)
    for start in range(0, len(ids), BATCH):
        answer = server.value("get_symbol", {"ids": ids[start : start + BATCH], "library": library})
        faults += [("not found", missing, "") for missing in answer["not_found"]]
        for entry in answer["symbols"]:
            thing, takes_self = callables[entry["id"]]
            if why := parameter_fault(entry, thing, takes_self):
                faults.append(("parameters", entry["id"], why))
            elif lacks_docstring(entry, thing):
                faults.append(("docstring", entry["id"], ""))
            elif "#" not in entry["id"] and not imports_same(entry, thing):
                faults.append(("bad import", entry["id"], entry["import"]))
    return len(hits), len(ids), faults


def imports_same(entry: Json, thing: Any) -> bool:
    scope: dict[str, Any] = {}
    with contextlib.suppress(BaseException):
        exec(entry["import"], scope)
    return bool(scope.get(entry["import"].split()[-1]) == thing)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", default=list(LIBRARIES))
    parser.add_argument("--details", action="store_true", help="list each fault")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows: list[list[Any]] = []
    flags = ["--no-cache", "--max-response-bytes", "100000000"]
    with serve(*flags, interpreter=Path(sys.executable)) as server:
        for library in options.libraries:
            with contextlib.redirect_stdout(io.StringIO()):
                lines, callables, faults = check(server, library)
            counts = Counter(kind for kind, _, _ in faults)
            rows.append([library, lines, callables, *(counts[kind] for kind in FAULTS)])
            for fault in faults if options.details else []:
                print(*fault, sep=" | ")
    totals = [sum(column) for column in list(zip(*rows, strict=True))[1:]]
    print_table(["library", "import lines", "callables", *FAULTS], [*rows, ["all", *totals]])
    right = 1 - sum(totals[3:]) / totals[1]
    print(f"{right:.2%} of public callables are right; {totals[2]} import lines fail")
    return int(right < 0.99 or totals[2] > 0)


if __name__ == "__main__":
    sys.exit(main())
