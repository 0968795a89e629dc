"""Finding, reading and writing the user's files."""

from __future__ import annotations

import codecs
import glob
import os
import re
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from fewparse._support.errors import FewparseError, InputError

PathLike = str | os.PathLike[str]

STANDARD_STREAM = "-"
WHITESPACE = " \t\n\r\f\v"
# Direction marks and zero-width spaces. Joiners are not here, since they are part of the spelling.
INVISIBLE = (
    "\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)

TOKEN = re.compile(f"[^{WHITESPACE}]+")
# Undecodable bytes arrive as lone surrogates. NUL bytes mean UTF-16 or a binary file.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_NOT_DATA = re.compile(
    r"(read_?me|licen[cs]e|copying)(\.\w+)?|merge\.log|thumbs\.db|desktop\.ini|\..*|.*(~|\.bak)",
    re.IGNORECASE,
)
_OTHER_ENCODINGS = ", or name its encoding with --encoding (such as cp1252, latin-1 or utf-16)"

codecs.register_error("fewparse.mark", lambda error: ("\ud800", error.end))


def split_tokens(line: str) -> list[str]:
    """Split at ASCII whitespace only: no-break and thin spaces occur inside real words."""
    return TOKEN.findall(line)


def source_name(path: PathLike) -> str:
    """How messages refer to a file."""
    return "<stdin>" if path == STANDARD_STREAM else os.fspath(path)


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """Stream a file's lines, without line ends or byte order marks. `-` is standard input.

    Leave `encoding` out for a file that must be UTF-8, whatever the user's options.
    """
    is_stream = path == STANDARD_STREAM
    advice = "Save the file as UTF-8" + _OTHER_ENCODINGS * (encoding is not None)
    encoding = "utf-8" if encoding is None else encoding
    try:
        "".encode(encoding)
    except LookupError:
        raise FewparseError(f"unknown encoding {encoding!r}; try cp1252 or utf-16") from None
    target = sys.stdin.fileno() if is_stream else path
    with open(target, encoding=encoding, errors="fewparse.mark", closefd=not is_stream) as file:
        number = 0
        try:
            for line in file:
                number += 1
                if ("\0" in line or not line.isascii()) and _NOT_TEXT.search(line):
                    raise UnicodeError
                # Files joined with `cat` have a byte order mark on later lines too.
                yield line.removesuffix("\n").removeprefix("\ufeff")
        except UnicodeError:
            problem = f"this is not {encoding.upper()} text. {advice}"
            raise InputError(source_name(path), max(number, 1), problem) from None


def find_files(sources: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """Expand folders and globs into files, in sorted order.

    A folder stands for all files below it but hidden ones, backups and documentation.
    """
    files: list[PathLike] = []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if source == STANDARD_STREAM or (Path(source).exists() and not Path(source).is_dir()):
            files.append(source)
            continue
        pattern = os.fspath(source)
        matches = [pattern] if Path(source).is_dir() else glob.glob(pattern, recursive=True)  # noqa: PTH207
        if not matches:
            raise FewparseError(f"{pattern}: no such file or folder")
        # `**` matches a folder and its files, which must not be read twice.
        found = {file for match in map(Path, matches) for file in _files_at(match)}
        if not found:
            raise FewparseError(f"{pattern}: there are no files to read in this folder")
        files += sorted(found)
    return files


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [
        file
        for child in path.iterdir()
        if not _NOT_DATA.fullmatch(child.name)
        for file in _files_at(child)
    ]


def refuse_overwriting(output: PathLike | None, inputs: Iterable[PathLike]) -> None:
    """Raise if writing `output` would destroy one of `inputs`."""
    if output is None or not Path(output).is_file():
        return
    if any(Path(path).exists() and Path(path).samefile(output) for path in inputs):
        raise FewparseError(f"{output} is also an input; choose another output path")


def temporary_sibling(path: Path) -> Path:
    """An unused hidden name from which a rename to `path` is atomic."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def open_output(path: PathLike | None) -> Iterator[TextIO]:
    """Open a UTF-8 file that appears only once complete. `None` and `-` are standard output."""
    if path is None or path == STANDARD_STREAM:
        yield sys.stdout
        return
    if Path(path).exists() and not Path(path).is_file():
        # Devices and pipes cannot be replaced.
        with Path(path).open("w", encoding="utf-8", newline="\n") as file:
            yield file
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = temporary_sibling(target)
    try:
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def checksum(file: Path) -> int:
    """A file's CRC-32."""
    value = 0
    with file.open("rb") as handle:
        while block := handle.read(1 << 20):
            value = zlib.crc32(block, value)
    return value
