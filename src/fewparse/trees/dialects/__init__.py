"""The built-in dialects, which are the TOML files beside this one, and the user's own."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.files import PathLike, read_lines
from fewparse.trees.dialects.dialect import Dialect

# A file is in the first of these for which it has evidence.
DIALECT_NAMES = (
    "ortho",
    "greynir",
    "spmrl",
    "discbracket",
    "keyaki",
    "penn-untagged",
    "historical-lemmas",
    "historical",
    "penn-bare",
    "word-and-lemma",
    "spaced-words",
    "penn",
)

HISTORICAL, HISTORICAL_LEMMAS = "historical", "historical-lemmas"

DialectSource = Dialect | PathLike
"""A dialect, a built-in one's name, or a TOML file."""


@cache
def built_in(name: str) -> Dialect:
    check_choice("dialect", name, DIALECT_NAMES)
    return _read(Path(__file__).with_name(f"{name}.toml"), name)


def with_lemmas(dialect: Dialect, wanted: bool) -> Dialect:
    """The dialect's twin with lemmas or without, if it has one."""
    twins = built_in(HISTORICAL), built_in(HISTORICAL_LEMMAS)
    return twins[wanted] if dialect in twins else dialect


def find_dialect(source: DialectSource) -> Dialect:
    """Look a dialect up by name, or read it from a file."""
    if isinstance(source, Dialect):
        return source
    name = os.fspath(source)
    is_file = name not in DIALECT_NAMES and (name.endswith(".toml") or Path(name).is_file())
    return _read(Path(name), Path(name).name) if is_file else built_in(name)


def _read(path: Path, name: str) -> Dialect:
    text = "\n".join(read_lines(path))
    try:
        table = {"name": name, "evidence": [], "ruled_out": ""} | tomllib.loads(text)
        base = None if name == "penn" else built_in(str(table.pop("extends", "penn")))
        return Dialect.from_table(table, base)
    except (tomllib.TOMLDecodeError, FewparseError) as error:
        raise FewparseError(f"{path}: {error}") from None


def to_json(dialect: Dialect) -> str | dict[str, Any]:
    """A built-in dialect's name, and all of any other, so that its file is not needed again."""
    is_built_in = dialect.name in DIALECT_NAMES and dialect is built_in(dialect.name)
    return dialect.name if is_built_in else dialect.to_table()


def from_json(stored: str | dict[str, Any]) -> Dialect:
    return built_in(stored) if isinstance(stored, str) else Dialect.from_table(stored)


PENN = built_in("penn")
