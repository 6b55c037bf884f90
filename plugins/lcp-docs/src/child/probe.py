"""Follows single paths, such as `a.b:C.d`, and says whether each exists."""

from __future__ import annotations

import contextlib
import dis
import importlib
import importlib.util
import inspect
import re
import sys
import types

from .facts import describe, explain
from .later import is_added_to_class, is_added_to_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

BRIEF_DOC = 400
NO_SUCH_NAME = "no_such_name_3f9a"
# Stands for what only an instance has.
ON_INSTANCES = property()
# Standard classes whose instances are meant to be given any attribute.
BAGS = {("types", "SimpleNamespace"), ("builtins", "module"), ("logging", "LogRecord")}
ON_DEMAND = "makes its attributes on demand"
LATER = "only after other code of the library has run"


class Absent(Exception):
    pass


class Unknown(Exception):
    pass


class Broken(Exception):
    """Importing it raises."""


def answers_anything(thing: object) -> bool:
    try:
        return hasattr(thing, NO_SUCH_NAME)
    except Exception:
        return False


def methods(owner: type) -> Iterator[types.FunctionType]:
    for base in owner.__mro__:
        for member in list(vars(base).values()):
            member = member.__func__ if isinstance(member, staticmethod) else member
            parts = (member.fget, member.fset) if isinstance(member, property) else (member,)
            for part in parts:
                if isinstance(part, types.FunctionType):
                    yield inspect.unwrap(part, stop=is_innermost)


def is_innermost(function: Any) -> bool:
    return not isinstance(function.__wrapped__, types.FunctionType)


def assigns(method: types.FunctionType, name: str) -> bool:
    code = method.__code__
    if name not in code.co_names or not code.co_varnames:
        return False
    steps = list(dis.get_instructions(code))
    # Newer interpreters load two variables in one step.
    loaded = [
        step.argval[-1] if type(step.argval) is tuple and step.argval else step.argval
        for step in steps
    ]
    # `__new__` keeps the instance in a variable of its own.
    return any(
        step.opname == "STORE_ATTR"
        and step.argval == name
        and (loaded[at - 1] == code.co_varnames[0] or code.co_name == "__new__")
        for at, step in enumerate(steps)
    )


def is_open(owner: type) -> bool:
    """Tells whether instances may have attributes that no code spells out."""
    stdlib = getattr(sys, "stdlib_module_names", ("builtins",))
    for base in owner.__mro__:
        is_standard = base.__module__.split(".")[0] in stdlib and base.__module__ != "_thread"
        if "__getattr__" in vars(base) or "__getattribute__" in vars(base) and not is_standard:
            return True
        if (base.__module__, base.__name__) in BAGS:
            return True
    constructors = ("__init__", "__new__", "__post_init__")
    reached = {
        name
        for each in methods(owner)
        if each.__name__ in constructors
        for name in each.__code__.co_names
    }
    helpers = [each for each in methods(owner) if each.__name__ in reached]
    reached.update(name for each in helpers for name in each.__code__.co_names)
    return not reached.isdisjoint(("setattr", "__setattr__", "__dict__", "vars"))


def from_class(owner: type, name: str) -> tuple[Any, bool]:
    for base in owner.__mro__:
        if name in vars(base):
            return vars(base)[name], True
    with contextlib.suppress(AttributeError):
        found = getattr(owner, name)
        if answers_anything(owner):
            raise Unknown(f"{owner.__name__} {ON_DEMAND}")
        return found, False
    for base in owner.__mro__:
        with contextlib.suppress(Exception):
            if name in base.__annotations__:
                return ON_INSTANCES, True
    if any(assigns(method, name) for method in methods(owner)):
        return ON_INSTANCES, True
    if is_open(owner):
        raise Unknown(f"an instance of {owner.__name__} {ON_DEMAND}")
    if is_added_to_class(owner, name):
        raise Unknown(f"{owner.__name__} may have `{name}` {LATER}")
    raise Absent


class Prober:
    def __init__(self, request: dict[str, Any]) -> None:
        self.special = set(request["special"])
        self.scripts = set(request["scripts"])
        self.failures: dict[str, str] = {}
        # Classes share most of their members with their bases.
        self.briefs: dict[tuple[int, str], tuple[object, dict[str, Any]]] = {}
        # The import that made each name available, by its module and name.
        self.setups: dict[tuple[str, str], str] = {}

    def load(self, module: str) -> Any:
        parts = module.split(".")[1:]
        if module not in sys.modules and not self.scripts.isdisjoint(parts):
            raise Unknown(f"{module} may be a script or a test, and those are not run")
        if module not in self.failures:
            try:
                return importlib.import_module(module)
            except BaseException as error:  # Importing may even exit.
                self.failures[module] = explain(error)
        raise Broken(f"importing {module} raised {self.failures[module]}")

    def from_module(self, module: Any, name: str) -> Any:
        try:
            found = getattr(module, name)
        except AttributeError:
            inner = f"{module.__name__}.{name}"
            if (
                inner in sys.modules
                or hasattr(module, "__path__")
                and importlib.util.find_spec(inner)
            ):
                return self.load(inner)
            if is_added_to_module(module, name):
                raise Unknown(f"{module.__name__} may have `{name}` {LATER}") from None
            raise Absent from None
        except ImportError as error:
            # An experimental name says in its error which import switches it on.
            package = re.escape(module.__name__.split(".")[0])
            advice = re.search(rf"\bfrom ({package}[\w.]*) import (\w+)", str(error))
            if advice and advice[2] != name:
                with contextlib.suppress(Exception):
                    self.from_module(self.load(advice[1]), advice[2])
                    found = getattr(module, name)
                    self.setups[module.__name__, name] = advice[0]
                    return found
            raise Broken(f"importing {name} raised {explain(error)}") from None
        return found

    def step(self, thing: Any, name: str, in_class: bool) -> tuple[Any, bool]:
        """Takes one name, and tells whether the result is a class's raw member."""
        kind = type(thing)
        if issubclass(kind, type):
            return from_class(thing, name)
        if thing is None or in_class and hasattr(kind, "__get__") and not callable(thing):
            raise Unknown("only a running program has the value that it is taken from")
        if issubclass(kind, types.ModuleType):
            found = self.from_module(thing, name)
        else:
            try:
                found = getattr(thing, name)
            except AttributeError:
                return from_class(kind, name)
        if answers_anything(thing) and name not in dir(thing):
            raise Unknown(f"{kind.__name__} {ON_DEMAND}")
        return found, False

    def brief(self, member: object, name: str, in_class: bool) -> dict[str, Any]:
        if (id(member), name) not in self.briefs:
            facts = describe(member, name, in_class, is_thorough=True)
            facts["doc"] = (facts["doc"] or "")[:BRIEF_DOC]
            self.briefs[id(member), name] = (member, facts)
        return self.briefs[id(member), name][1]

    def members(self, thing: Any) -> dict[str, Any]:
        is_class = issubclass(type(thing), type)
        is_module = issubclass(type(thing), types.ModuleType)
        owners = thing.__mro__[-2::-1] if is_class else [thing] if is_module else []
        raw = {name: each for owner in owners for name, each in list(vars(owner).items())}
        members = {}
        for name, member in raw.items():
            if isinstance(name, str) and (name[:1] != "_" or name in self.special):
                with contextlib.suppress(Exception):
                    members[name] = self.brief(member, name, is_class)
        return members

    def probe(self, path: str) -> dict[str, Any]:
        module, _, rest = path.partition(":")
        steps: list[dict[str, Any]] = []
        answer: dict[str, Any] = {"steps": steps}
        try:
            thing, in_class = self.load(module), False
            for name in filter(None, rest.split(".")):
                holder = thing
                thing, in_class = self.step(holder, name, in_class)
                if issubclass(type(holder), types.ModuleType):
                    answer["setup"] = self.setups.get((holder.__name__, name))
                steps.append(describe(thing, name, in_class, is_thorough=True))
            return {**answer, "status": "found", "members": self.members(thing)}
        except Absent:
            return {**answer, "status": "absent"}
        except (Broken, Unknown) as error:
            return {**answer, "status": type(error).__name__.lower(), "reason": str(error)}
        except BaseException as error:
            return {**answer, "status": "unknown", "reason": f"asking raised {explain(error)}"}


def run(request: dict[str, Any]) -> dict[str, Any]:
    prober = Prober(request)
    answers = {path: prober.probe(path) for path in request["paths"]}
    # A module that cannot be imported answers for all that is in it.
    return {**answers, **{f"{name}:": prober.probe(f"{name}:") for name in list(prober.failures)}}
