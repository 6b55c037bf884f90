"""Describes one object."""

from __future__ import annotations

import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from inspect import Parameter
    from typing import Any

COMPILED = (
    types.BuiltinFunctionType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
    types.ClassMethodDescriptorType,
)
PLAIN = (bool, int, float, complex, str, bytes, type(None))
# Long enough for the pack to see a secret whole. It shortens the value afterwards.
MAX_VALUE = 10_000
MAX_ANNOTATION = 200


class Source:
    """Prints as the given code, where a value's own repr would not parse."""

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


def clean(text: str) -> str:
    return text.encode(errors="replace").decode()


def text(thing: object, name: str) -> str | None:
    value = read(thing, name)
    return clean(value) if type(value) is str else None


def explain(error: BaseException) -> str:
    """Names the error as a traceback does: with its module, unless it is a built-in one."""
    kind = type(error)
    home = "" if kind.__module__ == "builtins" else f"{kind.__module__}."
    return clean(f"{home}{kind.__name__}: {error}"[:MAX_VALUE])


def accepted(function: Any) -> list[Parameter]:
    """The parameters that a call accepts, where `inspect` gives those that a function claims."""
    import inspect

    claimed = list(inspect.signature(function).parameters.values())
    if isinstance(function, type) and read(function, "__pydantic_root_model__") is True:
        # Its signature has the type variable, and only its field has the type.
        root = read(function, "model_fields")["root"].annotation
        return [it.replace(annotation=root) if it.name == "root" else it for it in claimed]
    if type(function) is not types.FunctionType or not function.__dict__:
        return claimed
    bare = types.FunctionType(
        function.__code__, {}, None, function.__defaults__, function.__closure__
    )
    bare.__kwdefaults__ = function.__kwdefaults__
    own = list(inspect.signature(bare).parameters.values())
    if all(each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in own):
        return own
    names = {each.name for each in claimed}
    added = [each for each in own if each.kind == each.KEYWORD_ONLY and each.name not in names]
    added = [each for each in added if each.name[0] != "_"]
    return sorted(claimed + added, key=lambda each: each.kind)


def written(parameter: Parameter, is_typed: bool) -> Parameter:
    """Makes a parameter print as code that parses."""
    import inspect
    import re

    # The compiler puts the class's name before `__x`, which no caller writes.
    parameter = parameter.replace(name=re.sub(r"^_[^\W_]+(?=__\w)", "", parameter.name))
    default, annotation = parameter.default, parameter.empty
    if type(default).__name__ == "PydanticUndefinedType":
        default = parameter.empty
    elif default is not parameter.empty and type(default) not in PLAIN:
        is_empty = type(default) in (tuple, list, dict) and not default
        named = default.__name__ if isinstance(default, type) else ""
        default = Source(repr(default) if is_empty else named if named.isidentifier() else "...")
    if is_typed and parameter.annotation is not parameter.empty:
        stated = parameter.annotation
        try:
            code = stated if type(stated) is str else inspect.formatannotation(stated)
            compile(code, "", "eval")
            if len(code) <= MAX_ANNOTATION:
                return parameter.replace(annotation=Source(code), default=default)
        except Exception:
            pass
    return parameter.replace(annotation=annotation, default=default)


def parameters(function: Any, is_bound: bool, is_thorough: bool) -> str | None:
    """Unless it must be thorough, it spares `inspect` where the pack can read the answer itself."""
    if type(function).__module__ == "enum" and isinstance(function, type):
        return "value"  # The rest of what `inspect` reports is for making new enums.
    if type(function) in COMPILED:
        stated = text(function, "__text_signature__")
        return stated and stated[1:-1]
    if not is_thorough and type(function) is types.FunctionType and not function.__dict__:
        code = function.__code__
        if "<" not in getattr(code, "co_qualname", "<") + code.co_filename:
            return None
    import inspect

    try:
        found = accepted(function)
        if is_bound and found and found[0].kind < found[0].VAR_POSITIONAL:
            del found[0]
        signature = inspect.Signature([written(each, is_thorough) for each in found])
        return clean(str(signature)[1:-1])
    except Exception:
        return None


def method_behind(descriptor: Any) -> Any:
    """Some descriptors, such as `partialmethod`, make a function whenever they are read."""
    try:
        made = descriptor.__get__(None, Source)
    except Exception:
        return descriptor
    return made if type(made) is types.FunctionType else descriptor


def describe(thing: Any, name: str, in_class: bool, is_thorough: bool) -> dict[str, Any]:
    facts: dict[str, Any] = {"name": name}
    kind = type(thing)
    if issubclass(kind, types.ModuleType):
        return {**facts, "imports": text(thing, "__name__"), "doc": text(thing, "__doc__")}
    is_class = issubclass(kind, type)
    is_bound = in_class and not is_class and hasattr(kind, "__get__")
    is_bound = is_bound and kind is not types.MethodType
    if issubclass(kind, (staticmethod, classmethod)):
        is_bound, thing = issubclass(kind, classmethod), thing.__func__
    elif is_bound and not callable(thing) and kind.__module__ != "builtins":
        thing = method_behind(thing)
    doc = text(thing, "__doc__")
    is_own = is_class or doc != text(type(thing), "__doc__")
    facts["doc"] = doc if is_own else None
    # An alias such as `list[int]` can be called, but stands for a type.
    is_alias = kind.__module__ in ("typing", "typing_extensions", "types") and not is_class
    if callable(thing) and not is_alias:
        facts["form"] = "class" if is_class else "function"
        facts["module"] = text(thing, "__module__")
        facts["name"] = text(thing, "__name__") or name
        facts["parameters"] = parameters(thing, is_bound, is_thorough)
    elif is_bound:
        facts["form"] = "property"
    else:
        facts["annotation"] = kind.__name__
        facts["value"] = ascii(thing)[:MAX_VALUE] if kind in PLAIN else None
    return facts
