"""Documents as the rows of JSON Lines, CSV and Parquet files."""

import csv
import json
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from fewparse._support.errors import FewparseError, InputError, MissingExtraError
from fewparse._support.files import STANDARD_STREAM, PathLike, source_name
from fewparse.formats.jsonl import is_blank_or_comment

_DELIMITERS = ",\t;|"
_MOST_TITLE_LINES = 20
_PARQUET_BATCH = 256


class Row(NamedTuple):
    """A document with its line or row number, or the reason why there is none."""

    number: int
    text: str = ""
    id: Any = None
    problem: str | None = None


class Fields(NamedTuple):
    """Where a row has its text and its id. Without a name for it, the id is `id` or missing."""

    text: str = "text"
    id: str | None = None

    def row(self, values: Any, number: int) -> Row:
        """Pick the two out of one row's values."""
        if not isinstance(values, Mapping):
            return Row(number, problem=f'expected an object such as {{"{self.text}": "..."}}')
        name = values.get(self.id or "id")
        if problem := self.missing_from(values):
            return Row(number, "", name, problem)
        if not isinstance(text := values[self.text], str):
            return Row(number, "", name, f"{self.text!r} is {text!r:.40}, which is not text")
        return Row(number, text, name)

    def missing_from(self, names: Collection[str]) -> str | None:
        """What to tell the user, unless `names` has the fields."""
        for option, name in (("field", self.text), ("id", self.id)):
            if name is not None and name not in names:
                present = ", ".join(f"{other!r:.40}" for other in islice(names, 12))
                return (
                    f"there is no field {name!r} among {present or 'none'}; name it with --{option}"
                )
        return None


def json_rows(lines: Iterable[str], fields: Fields) -> Iterator[Row]:
    """One object on each line."""
    for number, line in enumerate(lines, 1):
        if is_blank_or_comment(line := line.removeprefix("\ufeff")):
            continue
        try:
            yield fields.row(json.loads(line.rstrip(", \t\r\n"), strict=False), number)
        except (ValueError, RecursionError) as error:
            yield Row(
                number, problem=f"this line is not JSON ({getattr(error, 'msg', 'too large')})"
            )


def csv_rows(lines: Iterable[str], fields: Fields, source: str) -> Iterator[Row]:
    """The header says which delimiter is used. `lines` have their ends, which a cell may hold."""
    csv.field_size_limit(2**31 - 1)
    numbered = enumerate(lines, 1)
    header, delimiter = _header(numbered, fields, source)
    waiting: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := waiting.popleft() if waiting else next(numbered, None):
            taken.append(line)
            yield line[1]

    while True:
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, strict=True))
            is_cut_short = len(cells) < len(header) and len(taken) > 1
            if is_cut_short or any(map(str.strip, cells[len(header) :])):
                raise csv.Error(f"{len(cells)} cells, where the header has {len(header)}")
        except StopIteration:
            return
        except csv.Error as error:
            # A quotation mark that is never closed swallows the next rows, so they are read again.
            waiting.extendleft(reversed(taken[1:]))
            yield Row(taken[0][0], problem=f"this row is not CSV ({error}); check its quotes")
            continue
        if any(map(str.strip, cells)):
            yield fields.row(dict(zip(header, cells, strict=False)), taken[0][0])


def _header(lines: Iterator[tuple[int, str]], fields: Fields, source: str) -> tuple[list[str], str]:
    """Spreadsheets put titles above it, and capitals and spaces in it."""
    wanted = {name.lower(): name for name in (fields.text, fields.id or "id")}
    first: list[str] = []
    for number, line in islice(lines, _MOST_TITLE_LINES):
        splits = {mark: next(csv.reader([line], delimiter=mark)) for mark in _DELIMITERS}
        for delimiter, cells in splits.items():
            names = [cell.strip() for cell in cells]
            names = [
                n if wanted.get(n.lower()) in names else wanted.get(n.lower(), n) for n in names
            ]
            if fields.text in names:
                if problem := fields.missing_from(names):
                    raise InputError(source, number, problem)
                return names, delimiter
        first = first or max(splits.values(), key=len)
    if first:
        raise InputError(source, 1, str(fields.missing_from(first)))
    return [], ","


def parquet_rows(path: PathLike, fields: Fields) -> Iterator[Row]:
    """Only the two columns are read, a few rows at a time."""
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise MissingExtraError("Reading Parquet", "parquet") from None
    if path == STANDARD_STREAM:
        raise FewparseError("Parquet cannot be read from a pipe; name the file")
    number = 0
    try:
        with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = file.schema_arrow.names
            if problem := fields.missing_from(names):
                raise InputError(source_name(path), 1, problem)
            columns = [name for name in names if name in (fields.text, fields.id or "id")]
            for batch in file.iter_batches(_PARQUET_BATCH, columns=columns, use_threads=False):
                for values in batch.to_pylist():
                    yield fields.row(values, number := number + 1)
    except (ArrowException, UnicodeError) as error:
        problem = f"this cannot be read as Parquet ({error})"
        raise InputError(source_name(path), number + 1, problem) from None
