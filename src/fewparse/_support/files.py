"""Finding, reading and writing the user's files."""

import codecs
import glob
import gzip
import io
import logging
import os
import re
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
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
    r"(read_?me|licen[cs]e|copying)(\.(txt|md|rst|html?|pdf))?|merge\.log|thumbs\.db|desktop\.ini"
    r"|#.*#|.*(~|\.(bak|orig|rej|sw[op]|tmp))",
    re.IGNORECASE,
)
_OTHER_ENCODINGS = ", or name its encoding with --encoding (such as cp1252, latin-1 or utf-16)"
_UNDECODABLE = "\ud800"
_GZIP_MARK = b"\x1f\x8b"
# UTF-32's mark starts like UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Control characters would drive a terminal or break XML; Unicode has a picture for each.
_VISIBLE = {code: 0x2400 + code for code in range(0x20)} | {0x7F: 0x2421}
_VISIBLE |= dict.fromkeys([*range(0x80, 0xA0), 0x2028, 0x2029, 0xFFFE, 0xFFFF], 0xFFFD)

codecs.register_error("fewparse.mark", lambda error: (_UNDECODABLE, error.end))
log = logging.getLogger("fewparse")


def visible(text: str) -> str:
    """Text that is safe to show, with a picture in place of each control character."""
    return text.translate(_VISIBLE)


def split_tokens(line: str) -> list[str]:
    """Split at ASCII whitespace only: no-break and thin spaces occur inside real words."""
    return TOKEN.findall(line)


def is_token(text: object) -> bool:
    """Whether this is text that `split_tokens` leaves in one piece."""
    return isinstance(text, str) and bool(TOKEN.fullmatch(text))


def source_name(path: PathLike) -> str:
    """How messages refer to a file."""
    return "<stdin>" if path == STANDARD_STREAM else os.fspath(path)


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """Stream a file's lines, without line ends or byte order marks. See `raw_lines`."""
    for number, line in enumerate(raw_lines(path, encoding), 1):
        if ("\0" in line or not line.isascii()) and (problem := text_problem(line, encoding)):
            raise InputError(source_name(path), number, problem)
        yield bare_line(line)


def bare_line(line: str) -> str:
    """Without its end or a byte order mark, which files joined with `cat` have on later lines too."""
    return line.rstrip("\r\n").removeprefix("\ufeff")


def text_problem(line: str, encoding: str | None) -> str | None:
    """What is wrong with one of the `raw_lines`, if it is not text."""
    if not (found := _NOT_TEXT.search(line)):
        return None
    if found[0] == _UNDECODABLE:
        return "this line is not text in the file's encoding. Save the file as UTF-8"
    if encoding and not _is_utf8(encoding) and found[0] != "\0":
        return "this line is not UTF-8, as those before it are. Save the whole file as UTF-8"
    return f"this is not UTF-8 text. Save the file as UTF-8{_OTHER_ENCODINGS if encoding else ''}"


def raw_lines(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """Stream lines with their ends, and with lone surrogates for bytes that are not text.

    `-` is standard input, and the file may be gzipped. `encoding` is for a file that is not UTF-8
    and has no byte order mark, so naming it for one input cannot garble another. Leave it out where
    the user cannot name one.
    """
    is_stream, encoding = path == STANDARD_STREAM, encoding or "utf-8"
    try:
        is_wide = b"\0" in " ".encode(encoding)
    except LookupError, UnicodeError:
        raise FewparseError(f"unknown encoding {encoding!r}; try cp1252 or utf-16") from None
    with open(sys.stdin.fileno() if is_stream else path, "rb", closefd=not is_stream) as raw:
        try:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP_MARK) else raw
            head = file.peek(1024)
            marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark))
            if wide := next(marked, encoding if is_wide and b"\0" in head else None):
                yield from io.TextIOWrapper(file, wide, "fewparse.mark", newline="")
                return
            lines = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline="")
            yield from lines if is_wide or _is_utf8(encoding) else _unless_utf8(lines, encoding)
        except EOFError, zlib.error, gzip.BadGzipFile:
            raise InputError(source_name(path), 1, "this gzip file is damaged") from None
        except UnicodeError:
            problem = "this text has no byte order mark. Name its order, as in --encoding utf-16-le"
            raise InputError(source_name(path), 1, problem) from None


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf-8")


def _unless_utf8(lines: Iterable[str], encoding: str) -> Iterator[str]:
    """Decode lines anew, unless the first that is not ASCII was good UTF-8."""
    is_utf8 = None
    for line in lines:
        if is_utf8 is None and not line.isascii():
            is_utf8 = not _NOT_TEXT.search(line)
        data = line.encode("utf-8", "surrogateescape")
        yield line if is_utf8 else data.decode(encoding, "fewparse.mark")


def find_files(sources: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """Expand folders and globs into files, in sorted order.

    A folder stands for all files below it but hidden ones and, with a note, backups and documentation.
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
        skipped: set[Path] = set()
        # `**` matches a folder and its files, which must not be read twice.
        found = {file for match in map(Path, matches) for file in _files_at(match, skipped)}
        if names := [visible(path.name) for path in sorted(skipped - found)]:
            more = f" and {len(names) - 5:,} more" if names[5:] else ""
            log.warning(
                f"{pattern}: left out {', '.join(names[:5])}{more}, as backups or documents"
            )
        if not found:
            raise FewparseError(f"{pattern}: there are no files to read in this folder")
        files += sorted(found)
    return files


def _files_at(path: Path, skipped: set[Path]) -> list[Path]:
    if not path.is_dir():
        return [path]
    children = [child for child in path.iterdir() if not child.name.startswith(".")]
    skipped.update(child for child in children if _NOT_DATA.fullmatch(child.name))
    return [
        file for child in children if child not in skipped for file in _files_at(child, skipped)
    ]


def refuse_overwriting(output: PathLike | None, inputs: Iterable[PathLike]) -> None:
    """Raise if writing `output` would destroy one of `inputs`, even one on standard input."""
    if output is None or not Path(output).is_file():
        return
    for path in inputs:
        with suppress(OSError):
            found = os.fstat(sys.stdin.fileno()) if path == STANDARD_STREAM else Path(path).stat()
            if os.path.samestat(found, Path(output).stat()):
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
