"""Compares lcp-docs with live `inspect`. Run it with the interpreter that has the libraries.

    $(python3 -m benchmarks.lcp_docs.libraries) -m benchmarks.lcp_docs.differential [LIBRARY ...]

Give both `--popular` for forty libraries in place of thirteen.

Every symbol that browsing lists must be reached by its import line. No public name that `dir()`
shows may be called absent. Every public callable must be found, with its parameter names and, if it
has one, its docstring. Public callables are the functions and classes that a public module lists in
`__all__` or else defines, with the methods that those classes have from their own library.
"""

from __future__ import annotations

import argparse
import contextlib
import enum
import functools
import importlib
import inspect
import io
import itertools
import multiprocessing
import pydoc
import re
import statistics
import subprocess
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from benchmarks.lcp_docs.libraries import LIBRARIES, POPULAR, serve
from benchmarks.support import Json, Server, print_table

FAULTS = ("bad import", "absent", "added later", "not found", "parameters", "docstring")
BATCH = 200
# It needs the C library GDAL, which pip does not install.
LEFT_OUT = "django.contrib.gis"
# How many of each library's callables have their reading form compared with `help()`.
READ = 25


def browse(server: Server, library: str) -> Iterator[Json]:
    offset: int | None = 0
    while offset is not None:
        arguments = {"query": "", "library": library, "limit": 100, "offset": offset}
        page = server.value("search", arguments)
        yield from (hit for hit in page["results"] if not hit["id"].startswith(LEFT_OUT))
        offset = page.get("next_offset")


@functools.cache
def imported(line: str) -> dict[str, Any] | str:
    """The names that an import line binds, or its error."""
    scope: dict[str, Any] = {}
    try:
        exec(line, scope)
    except BaseException as error:
        return repr(error)[:100]
    return scope


def set_up_django() -> None:
    """Much of Django can be imported only as a project does it, with its apps installed."""
    contrib = Path(importlib.import_module("django.contrib").__path__[0])
    names = {file.parent.name for file in contrib.glob("*/apps.py")} - {"gis", "postgres"}
    apps = [f"django.contrib.{name}" for name in sorted(names)]
    importlib.import_module("django.conf").settings.configure(INSTALLED_APPS=apps)
    importlib.import_module("django").setup()


def import_fault(hit: Json) -> str | None:
    """Runs an import line. Attributes may exist on instances only, so they stop at the class."""
    module, _, path = hit["id"].partition(":")
    names = [name for name in re.split("[#.]", path) if name]
    if hit["kind"] == "attribute":
        names.pop()
    scope = imported(hit["import"])
    if isinstance(scope, str):
        return scope
    try:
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
            name = ".".join([library, *parts])
            if is_public and file.suffix in (".py", ".so") and not name.startswith(LEFT_OUT):
                try:
                    module = importlib.import_module(name)
                except BaseException:
                    continue
                yield module


def is_routine(thing: object) -> bool:
    try:
        return inspect.isroutine(thing)
    except Exception:  # A lazy object may raise as soon as it is looked at.
        return False


def public_callables(library: str) -> dict[str, tuple[Any, bool]]:
    """Gives each distinct callable once, by an id, with whether it takes `self` first."""
    found: dict[int, tuple[str, Any, bool]] = {}
    for module in public_modules(library):
        listed = getattr(module, "__all__", None)
        for name in listed if listed is not None else list(vars(module)):
            try:
                thing = getattr(module, name)
                is_callable = inspect.isroutine(thing) or isinstance(thing, type)
            except Exception:  # A lazy export may need settings, or what is not installed.
                continue
            is_own = listed is not None or getattr(thing, "__module__", None) == module.__name__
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
                    if member[0] != "_" and is_visible and is_routine(raw):
                        method = None
                        with contextlib.suppress(Exception):
                            method = getattr(thing, member)
                        is_made = inspect.isfunction(method) and not isinstance(raw, staticmethod)
                        takes_self = is_made or method is raw and not inspect.isbuiltin(raw)
                        if callable(method) and not isinstance(method, type):
                            path = f"{module.__name__}:{name}#{member}"
                            found.setdefault(id(raw), (path, method, takes_self))
    return {path: (thing, takes_self) for path, thing, takes_self in found.values()}


def shown_names(library: str) -> list[str]:
    """The public names that `dir()` shows on modules and classes. An inherited one counts once."""
    ids: dict[tuple[int, str], str] = {}
    for module in public_modules(library):
        for name in (name for name in dir(module) if name[0] != "_"):
            with contextlib.suppress(Exception):
                thing = getattr(module, name)
                ids.setdefault((id(module), name), f"{module.__name__}:{name}")
                if isinstance(thing, type) and thing.__module__.startswith(library):
                    for member in (each for each in dir(thing) if each[0] != "_"):
                        owner = next(
                            (base for base in thing.__mro__ if member in vars(base)), thing
                        )
                        ids.setdefault((id(owner), member), f"{module.__name__}:{name}#{member}")
    return list(ids.values())


def parameter_fault(entry: Json, thing: Any, takes_self: bool) -> str | None:
    """A wrapper that spells out its parameters takes those, whatever it says that it wraps."""
    faults = [signature_fault(entry, thing, takes_self, wrapped) for wrapped in (True, False)]
    is_explicit = inspect.isfunction(thing) and not thing.__code__.co_flags & inspect.CO_VARARGS
    return faults[0] if faults[1] or not is_explicit else None


def signature_fault(entry: Json, thing: Any, takes_self: bool, wrapped: bool) -> str | None:
    try:
        live = list(inspect.signature(thing, follow_wrapped=wrapped).parameters.values())
    except (TypeError, ValueError):
        return None
    if takes_self and live and live[0].kind < inspect.Parameter.VAR_POSITIONAL:
        del live[0]
    # The compiler puts the class's name before `__x`, which no caller writes.
    names = [re.sub(r"^_[^\W_]+(?=__\w)", "", parameter.name) for parameter in live]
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


def lacking_when_fresh(ids: list[str]) -> set[str]:
    """Some names appear only after another module is imported, so are rightly called absent."""
    script = """import functools, importlib, sys
module = importlib.import_module(sys.argv[1])
for path in sys.argv[2:]:
    try: functools.reduce(getattr, path.split("#"), module)
    except AttributeError: print(f"{sys.argv[1]}:{path}")"""
    lacking: set[str] = set()
    for module, group in itertools.groupby(sorted(ids), lambda id: id.split(":")[0]):
        command = [sys.executable, "-c", script, module, *(id.split(":")[1] for id in group)]
        lacking.update(subprocess.run(command, capture_output=True, text=True).stdout.split())
    return lacking


def batches(server: Server, library: str, ids: list[str], **more: str) -> Iterator[Json]:
    for start in range(0, len(ids), BATCH):
        arguments = {"ids": ids[start : start + BATCH], "library": library, **more}
        yield server.value("get_symbol", arguments)


def check(server: Server, library: str) -> tuple[list[int], list[tuple[str, str, str]]]:
    """Counts the import lines, names and callables, and lists the faults."""
    server.call("resolve_library", {"name": library})
    callables, names = public_callables(library), shown_names(library)
    hits = list(browse(server, library))
    faults = [("bad import", hit["id"], why) for hit in hits if (why := import_fault(hit))]
    answers = batches(server, library, names, part="signatures")
    misses = [miss for answer in answers for miss in answer.get("misses", {}).items()]
    absent = [id for id, miss in misses if miss["status"] == "absent"]
    later = lacking_when_fresh(absent)
    faults += [("added later" if id in later else "absent", id, "") for id in absent]
    for answer in batches(server, library, list(callables)):
        faults += [("not found", id, it["reason"]) for id, it in answer.get("misses", {}).items()]
        for entry in answer["symbols"]:
            thing, takes_self = callables[entry["id"]]
            if why := parameter_fault(entry, thing, takes_self):
                faults.append(("parameters", entry["id"], why))
            elif lacks_docstring(entry, thing):
                faults.append(("docstring", entry["id"], ""))
            elif "#" not in entry["id"] and not imports_same(entry, thing):
                faults.append(("bad import", entry["id"], entry["import"]))
    return [len(hits), len(names), len(callables)], faults


def reading_ratios(library: str) -> list[float]:
    """The length of some symbols' reading forms, each over that of its `help()`."""
    callables = list(public_callables(library).items())
    ratios = []
    with serve("--results", "text", "--no-cache", interpreter=Path(sys.executable)) as server:
        for id, (thing, _) in callables[:: len(callables) // READ + 1]:
            request = {"name": "get_symbol", "arguments": {"ids": [id], "library": library}}
            reading = server.request("tools/call", request)["content"][0]["text"]
            ratios.append(len(reading) / len(pydoc.plain(pydoc.render_doc(thing))))
    return ratios


def measure(library: str) -> tuple[list[int], list[tuple[str, str, str]], list[float]]:
    warnings.simplefilter("ignore")
    if library == "django":
        set_up_django()
    flags = ["--no-cache", "--max-response-bytes", "100000000"]
    with contextlib.redirect_stdout(io.StringIO()):
        with serve(*flags, interpreter=Path(sys.executable)) as server:
            counts, faults = check(server, library)
        return counts, faults, reading_ratios(library)


def imports_same(entry: Json, thing: Any) -> bool:
    scope: dict[str, Any] = {}
    with contextlib.suppress(BaseException):
        exec(entry["import"], scope)
    return bool(scope.get(entry["import"].split()[-1]) == thing)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*")
    parser.add_argument("--popular", action="store_true", help="check all forty libraries")
    parser.add_argument("--details", action="store_true", help="list each fault")
    options = parser.parse_args()
    libraries = options.libraries or list(POPULAR if options.popular else LIBRARIES)
    rows: list[list[Any]] = []
    ratios: list[float] = []
    # Each library gets a process of its own, since importing all of one can change another.
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        for library, (counts, faults, lengths) in zip(
            libraries, pool.imap(measure, libraries), strict=True
        ):
            kinds = Counter(kind for kind, _, _ in faults)
            rows.append([library, *counts, *(kinds[kind] for kind in FAULTS)])
            ratios += lengths
            for fault in faults if options.details else []:
                print(*fault, sep=" | ", flush=True)
    totals = [sum(column) for column in list(zip(*rows, strict=True))[1:]]
    print_table(
        ["library", "import lines", "names", "callables", *FAULTS], [*rows, ["all", *totals]]
    )
    lines, names, callables, bad_imports, absent, later, missing, parameters, _ = totals
    run, right = 1 - bad_imports / lines, 1 - (missing + parameters) / callables
    print(f"{run:.2%} of import lines run; {right:.2%} of signatures are right")
    print(f"{absent} of {names} names that dir() shows are called absent")
    print(f"{later} more are absent until some other module is imported")
    print(
        f"a reading form is {statistics.median(ratios):.2f} times as long as help() in the median"
    )
    return int(run < 0.999 or right < 0.995 or absent > 0 or statistics.median(ratios) > 1)


if __name__ == "__main__":
    sys.exit(main())
