"""Parsing a corpus into a file: no bad line costs the rest, and a killed job resumes."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from fewparse import __version__
from fewparse._support.errors import FewparseError
from fewparse._support.files import STANDARD_STREAM, PathLike
from fewparse._support.progress import Progress
from fewparse._support.resumable import resumable_output
from fewparse.text.sentence_ends import holds_several
from fewparse.text.sentences import Passage
from fewparse.text.writing import Writer
lazy from fewparse.parser.parser import Parser


def can_be_reread(paths: Iterable[PathLike]) -> bool:
    """Pipes cannot."""
    return all(path != STANDARD_STREAM and Path(path).is_file() for path in paths)


def job_key(parser: Parser, paths: list[PathLike], options: dict[str, Any]) -> str | None:
    """A name for all that decides the output, unless the input is a pipe."""
    if not can_be_reread(paths):
        return None
    files = [(str(path), (stat := Path(path).stat()).st_size, stat.st_mtime_ns) for path in paths]
    about = json.dumps([__version__, parser.card, files, options], sort_keys=True)
    return hashlib.sha256(about.encode()).hexdigest()


def parse_into(
    output: PathLike | None,
    parser: Parser,
    passages: Iterable[Passage],
    write: Writer,
    *,
    job: str | None,
    tokenized: bool,
    window: int | None,
    batch_size: int | None,
    progress: Progress,
) -> None:
    """Write a result for each passage. If some had a problem, raise once the output is complete."""
    with resumable_output(output, job) as out:
        if out.done:
            progress.note(f"Resuming after {out.done:,} sentences")
            progress.advance(out.done)
        rest: Iterable[Passage] = islice(passages, out.done, None)
        rest = rest if tokenized else _noticing_paragraphs(rest, progress)
        for group in parser.parse_passages(rest, tokenized, window, batch_size, progress):
            errors = [passage.error for passage, _ in group if passage.problem]
            for error in errors:
                progress.note(f"error: {error}")
            lines = (write(*pair, number) for number, pair in enumerate(group, out.done + 1))
            out.write("".join(lines), len(group), len(errors))
    if out.failed:
        raise FewparseError(
            f"{out.failed:,} of {out.done:,} sentences could not be parsed. The others are written"
        )


def _noticing_paragraphs(passages: Iterable[Passage], progress: Progress) -> Iterator[Passage]:
    passages = iter(passages)
    for passage in passages:
        is_line = passage.start is None and isinstance(passage.sentence, str)
        if is_line and holds_several(str(passage.sentence)):
            progress.note(
                f"{passage.source}:{passage.line}: this line seems to hold several sentences, but "
                "each line gets one tree. For running text, pass --split-sentences"
            )
            yield passage
            break
        yield passage
    yield from passages
