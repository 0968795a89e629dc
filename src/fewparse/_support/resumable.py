"""An output file that appears only once complete, and that a killed job can go on with."""

import json
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO

from filelock import FileLock, Timeout

from fewparse._support.errors import FewparseError
from fewparse._support.files import STANDARD_STREAM, PathLike, checksum

_OUTPUT, _LOG, _LOCK = _FILES = ("output", "progress.jsonl", "lock")


@dataclass
class Output:
    """`done` items are in it already, `failed` of them without a result."""

    file: BinaryIO
    log: TextIO | None = None
    done: int = 0
    failed: int = 0
    size: int = 0
    crc: int = 0

    def write(self, text: str, done: int, failed: int) -> None:
        """Add the results of some more items."""
        # A file's name or a row's id can hold bytes that are not text.
        content = text.encode(errors="backslashreplace")
        self.file.write(content)
        self.file.flush()
        self.done, self.failed = self.done + done, self.failed + failed
        self.size, self.crc = self.size + len(content), zlib.crc32(content, self.crc)
        if self.log:
            state = [self.done, self.failed, self.size, self.crc]
            print(json.dumps(state), file=self.log, flush=True)


def unfinished_folder(path: PathLike) -> Path:
    """Where the work for `path` waits. It is not hidden, so that nobody overlooks it."""
    target = Path(path).resolve()
    return target.with_name(f"{target.name}.unfinished")


@contextmanager
def resumable_output(path: PathLike | None, job: str | None) -> Iterator[Output]:
    """Go on from where the same `job` stopped. Without a `job`, or for a pipe, start afresh."""
    if path is None or path == STANDARD_STREAM:
        yield Output(sys.stdout.buffer)
        return
    if Path(path).exists() and not Path(path).is_file():
        with Path(path).open("wb") as file:
            yield Output(file)
        return
    target, folder = Path(path).resolve(), unfinished_folder(path)
    folder.mkdir(parents=True, exist_ok=True)
    if any(file.name not in _FILES for file in folder.iterdir()):
        raise FewparseError(f"{folder} is in the way; move it, or choose another output path")
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise FewparseError(f"another job is writing {path}") from None
    is_worth_keeping = True
    try:
        with lock:
            with ExitStack() as files:
                state = _resume(folder, job)
                file = files.enter_context((folder / _OUTPUT).open("ab" if state else "wb"))
                log = files.enter_context((folder / _LOG).open("w", encoding="utf-8"))
                print(json.dumps(job), file=log)
                output = Output(file, log, *state)
                output.write("", 0, 0)
                if target.exists():
                    shutil.copymode(target, folder / _OUTPUT)
                try:
                    yield output
                finally:
                    is_worth_keeping = job is not None and output.done > 0
            (folder / _OUTPUT).replace(target)
            is_worth_keeping = False
    finally:
        if not is_worth_keeping:
            shutil.rmtree(folder, ignore_errors=True)


def _resume(folder: Path, job: str | None) -> list[int]:
    """The last state in the log, if it is this job's and the output still agrees with it."""
    with suppress(OSError, ValueError):
        # What follows the last line break was cut short.
        first, *_, last, _ = (folder / _LOG).read_text("utf-8").split("\n")
        done, failed, size, crc = json.loads(last)
        if job is not None and json.loads(first) == job:
            with (folder / _OUTPUT).open("rb+") as file:
                file.truncate(size)
            if checksum(folder / _OUTPUT) == crc:
                return [done, failed, size, crc]
    return []
