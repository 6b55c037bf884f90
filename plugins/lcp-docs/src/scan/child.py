"""Reports what only a running interpreter can see. Needs nothing but the standard library."""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import os
import sys
import types
import warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BOUND = (types.FunctionType, types.MethodDescriptorType, types.WrapperDescriptorType)
COMPILED = (types.BuiltinFunctionType, types.MethodDescriptorType, types.WrapperDescriptorType)
PLAIN = (bool, int, float, complex, str, bytes, type(None))


class Source:
    """Prints as the given code, where a default's own repr would not parse."""

    def __init__(self, code: str) -> None:
        self.code = code

    def __repr__(self) -> str:
        return self.code


def read(thing: object, name: str) -> Any:
    """Lazy attributes and proxies may raise anything."""
    try:
        return getattr(thing, name, None)
    except Exception:
        return None


def text(thing: object, name: str) -> str | None:
    value = read(thing, name)
    return value.encode(errors="replace").decode() if type(value) is str else None


def parameters(function: Any, is_bound: bool) -> str | None:
    """Spares `inspect.signature`, which is slow, where the pack can read the answer itself."""
    if type(function) in COMPILED:
        written = text(function, "__text_signature__")
        return written and written[1:-1]
    if type(function) is types.FunctionType and not function.__dict__:
        code = function.__code__
        if "<" not in getattr(code, "co_qualname", "<") + code.co_filename:
            return None
    import inspect

    try:
        found = list(inspect.signature(function).parameters.values())
        if is_bound and found and found[0].kind < found[0].VAR_POSITIONAL:
            del found[0]
        for at, each in enumerate(found):
            default = each.default
            if default is not each.empty and type(default) not in PLAIN and default != ():
                default = Source(default.__name__ if isinstance(default, type) else "...")
            found[at] = each.replace(annotation=each.empty, default=default)
        return str(inspect.Signature(found))[1:-1]
    except Exception:
        return None


class Observer:
    """Describes each object once, and refers to it by its place in `objects`."""

    def __init__(self, special: list[str]) -> None:
        self.special = set(special)
        self.objects: list[dict[str, Any]] = []
        self.seen: dict[int, tuple[int, object]] = {}

    def observe(self, thing: Any, name: str, in_class: bool = False) -> int:
        if id(thing) in self.seen:
            return self.seen[id(thing)][0]
        place, facts = len(self.objects), {"name": name}
        self.objects.append(facts)
        if type(thing) not in PLAIN:
            self.seen[id(thing)] = (place, thing)
        with contextlib.suppress(Exception):  # One odd object must not cost the rest.
            self.describe(facts, thing, in_class)
        return place

    def describe(self, facts: dict[str, Any], thing: Any, in_class: bool) -> None:
        kind = type(thing)
        if issubclass(kind, types.ModuleType):
            facts["imports"] = text(thing, "__name__")
            return
        is_bound = in_class and (kind in BOUND or kind.__name__.startswith(("cython_", "fused_")))
        if issubclass(kind, (staticmethod, classmethod)):
            is_bound, thing = issubclass(kind, classmethod), thing.__func__
        is_class = isinstance(thing, type)
        doc = text(thing, "__doc__")
        is_own = is_class or doc != text(type(thing), "__doc__")
        facts["doc"] = doc if is_own else None
        if is_class or callable(thing) and (is_own or read(thing, "__name__")):
            facts["form"] = "class" if is_class else "function"
            facts["module"] = text(thing, "__module__")
            facts["name"] = text(thing, "__name__") or facts["name"]
            facts["parameters"] = parameters(
                thing, is_bound or kind is types.ClassMethodDescriptorType
            )
        elif in_class and hasattr(kind, "__get__"):
            facts["form"] = "property"
        else:
            facts["annotation"] = kind.__name__
            facts["value"] = ascii(thing)[:200] if kind in PLAIN else None
        if is_class:
            bases = [
                base
                for base in thing.__bases__
                if base.__module__ not in ("builtins", "typing", "abc")
            ]
            facts["bases"] = [self.observe(base, base.__name__) for base in bases]
            facts["members"] = {
                name: self.observe(member, name, in_class=True)
                for name, member in list(vars(thing).items())
                if isinstance(name, str) and (name in self.special or name[:1] != "_")
            }

    def module(self, module: types.ModuleType, wanted: dict[str, Any]) -> dict[str, Any]:
        present = [name for name in vars(module) if isinstance(name, str)]
        listed = read(module, "__all__")
        listed = [str(name) for name in listed] if isinstance(listed, (list, tuple, set)) else None
        names = set(wanted["names"])
        if wanted["whole"]:
            public = [name for name in present if name[:1] != "_"]
            names.update(set(public + (listed or [])).difference(wanted["known"]))
        found = {}
        for name in sorted(names):
            thing = read(module, name)
            if thing is not None:
                found[name] = self.observe(thing, name)
        return {
            "doc": text(module, "__doc__"),
            "listed": listed,
            "present": present,
            "found": found,
        }


def locate(name: str) -> str | None:
    """Asks the import hooks where a top-level module is, without importing it."""
    from importlib.util import find_spec

    spec = find_spec(name)
    return spec.origin if spec and spec.has_location else None


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        request = json.load(file)
    answer_path = sys.argv[2]
    del sys.argv[1:]
    if sys.platform != "win32":
        import _signal  # type: ignore[import-not-found]

        _signal.alarm(request["seconds"])  # Ends this process even if the host is gone.
    gc.disable()  # Imports make many objects and little garbage.
    warnings.simplefilter("ignore")
    sys.path[:] = dict.fromkeys(request["preferred"] + sys.path + request["sites"])
    answer: dict[str, Any] = {"modules": {}, "failures": {}}
    if request.get("locate"):
        answer["location"] = locate(request["locate"])
    for wanted in request["modules"]:
        try:
            if wanted["may_import"]:
                importlib.import_module(wanted["name"])
        except BaseException as error:  # Importing may even exit.
            answer["failures"][wanted["name"]] = ascii(error)[:200]
    observer = Observer(request["special"])
    for wanted in request["modules"]:
        module = sys.modules.get(wanted["name"])
        if isinstance(module, types.ModuleType):
            answer["modules"][wanted["name"]] = observer.module(module, wanted)
    answer["objects"] = observer.objects
    with open(answer_path, "w", encoding="utf-8") as file:
        file.write(json.dumps(answer))
    os._exit(0)  # Skips the package's exit handlers and threads.


main()
