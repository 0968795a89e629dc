"""Checked settings, from TOML files and `KEY=VALUE` pairs."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import PathLike, read_lines, source_name

EFFORTS = ("quick", "standard", "thorough")

Share = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]


class Description(BaseModel):
    """What is saved of a network besides its weights."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Settings(BaseModel):
    """A recipe's settings. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """Build the settings, or say which one is wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault, *others = error.errors()
        key = str(fault["loc"][0]) if fault["loc"] else "settings"
        if fault["type"] == "missing":
            raise FewparseError(f"{key} is missing")
        if fault["type"] != "extra_forbidden":
            # A union has a fault for each of its members.
            reasons = dict.fromkeys(
                found["msg"].lower()
                for found in (fault, *others)
                if (found["loc"][:1], found["input"]) == (fault["loc"][:1], fault["input"])
            )
            raise FewparseError(f"bad value {fault['input']!r} for {key}: {', or '.join(reasons)}")
        close = difflib.get_close_matches(key, cls.model_fields, 1)
        advice = (
            f"did you mean {close[0]}?" if close else f"choose from {', '.join(cls.model_fields)}"
        )
        raise FewparseError(f"unknown setting {key!r}; {advice}")


def _plain_spaces(key: re.Match[str]) -> str:
    """Text pasted from a web page has no-break spaces around its equals signs."""
    return re.sub(r"\s", " ", key[0])


def read_config(path: PathLike) -> dict[str, Any]:
    """The keys and values of a TOML file, which is UTF-8 by definition."""
    lines = list(read_lines(path))
    try:
        return tomllib.loads(
            "\n".join(re.sub(r"^[^=]*=\s*", _plain_spaces, line) for line in lines)
        )
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+)", str(error))
        problem = f'{error}. Lines look like: steps = 300, or with straight quotes: loss = "crf"'
        raise InputError(
            source_name(path), int(place[1]) if place else len(lines), problem
        ) from None
