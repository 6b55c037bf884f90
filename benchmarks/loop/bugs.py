"""Ten bugs that a package's next release fixed. The tasks are our own words."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Bug:
    registry: str
    name: str
    buggy: str
    fixed: str
    task: str
    # The files that are taken from the fixed release: the fix, and its regression test.
    fix: list[str]
    tests: list[str] = field(default_factory=list)
    # Where the release keeps its test inside the fixed file: a test of ours, by its path.
    own_tests: dict[str, str] = field(default_factory=dict)


BUGS = [
    Bug(
        "pip",
        "parse",
        "1.20.0",
        "1.20.1",
        "A datetime format with %f matches only six digits of microseconds, but strptime takes "
        "one to six.",
        ["parse.py"],
        ["tests/test_parse.py"],
    ),
    Bug(
        "pip",
        "xmltodict",
        "0.14.1",
        "0.14.2",
        "An element that holds only whitespace is no longer parsed as None, although "
        "strip_whitespace is on.",
        ["xmltodict.py"],
        ["tests/test_xmltodict.py"],
    ),
    Bug(
        "pip",
        "cachetools",
        "4.2.0",
        "4.2.1",
        "The LRU, LFU and MRU caches go wrong when __missing__ returns a value without storing it.",
        ["cachetools/lru.py", "cachetools/lfu.py", "cachetools/mru.py"],
        ["tests/__init__.py"],
    ),
    Bug(
        "pip",
        "sqlparse",
        "0.5.0",
        "0.5.1",
        "split cuts a trigger in two when its BEGIN block has several CASE expressions.",
        ["sqlparse/engine/statement_splitter.py"],
        ["tests/test_split.py", "tests/files/multiple_case_in_begin.sql"],
    ),
    Bug(
        "npm",
        "shell-quote",
        "1.7.2",
        "1.7.3",
        "quote leaves a backtick unescaped when a colon follows it, as if it were a drive letter.",
        ["index.js"],
        ["test/quote.js"],
    ),
    Bug(
        "npm",
        "deep-equal",
        "1.0.0",
        "1.0.1",
        "In loose mode, null and undefined are reported as different.",
        ["index.js"],
        ["test/cmp.js"],
    ),
    Bug(
        "npm",
        "minimist",
        "1.2.5",
        "1.2.6",
        "An option such as --_.constructor.constructor.prototype.x sets a property on the "
        "prototype of all functions.",
        ["index.js"],
        ["test/proto.js"],
    ),
    Bug(
        "cargo",
        "semver",
        "1.0.3",
        "1.0.4",
        "Display for Version ignores the formatter's width, fill and alignment.",
        ["src/display.rs", "src/error.rs"],
        ["tests/test_version.rs"],
    ),
    Bug(
        "cargo",
        "strsim",
        "0.9.2",
        "0.9.3",
        "jaro gives 0 for two equal strings of one character.",
        ["src/lib.rs"],
        own_tests={
            "tests/single.rs": 'extern crate strsim;\n#[test]\nfn same() {\n    assert_eq!(strsim::jaro("x", "x"), 1.0);\n}\n'  # noqa: E501
        },
    ),
    Bug(
        "cargo",
        "shlex",
        "1.2.0",
        "1.2.1",
        "quote leaves braces bare, so a shell expands them.",
        ["src/bytes.rs"],
        own_tests={
            "tests/braces.rs": 'extern crate shlex;\n#[test]\nfn quoted() {\n    assert_ne!(shlex::quote("{a,b}"), "{a,b}");\n}\n'  # noqa: E501
        },
    ),
]
