"""What `parse` and `sentences` write for each sentence of their input."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike, open_output
from fewparse._support.progress import Progress
from fewparse.formats.jsonl import to_row
from fewparse.formats.whole import whole_text
from fewparse.formats.writing import KEEP_LAYERS, WHOLE, formatter, numbered_export
from fewparse.text.phrases import phrases_of
from fewparse.text.sentences import Passage
from fewparse.trees.markup import NOTATIONS
from fewparse.trees.tree import Tree

Writer = Callable[[Passage, Tree, int], str]
"""Gives whole lines for a sentence, its tree, and its number in the output."""

_BLANK_LINE = re.compile(r"(?m)^[ \t]*\n")
_write_whole = formatter(WHOLE)


def writer(to: str, labels: Collection[str] = ()) -> Writer:
    """A sentence with a problem gets a blank line, or a row with an `error`, but has no phrases."""
    if to == "phrases":
        return lambda passage, tree, _: "".join(
            _json_line(phrase._asdict()) for phrase in phrases_of(passage, tree, labels)
        )
    if labels:
        raise FewparseError("--label goes with --to phrases")
    if to == "jsonl":
        return _row
    if to == WHOLE:
        return _whole
    if to == "export":
        return lambda _, tree, number: (numbered_export(tree, number) if tree.words else "") + "\n"
    write = formatter(to)
    return lambda passage, tree, _: write(tree) + "\n"


def needs_whole_trees(to: str, labels: Collection[str] = ()) -> bool:
    """Whether that `writer` may look at more than the skeleton, as for the label `NP-SBJ`."""
    return to in KEEP_LAYERS or not all(label.isalnum() for label in labels)


def write_sentences(passages: Iterable[Passage], path: PathLike | None, progress: Progress) -> None:
    """One on each line. If some had a problem, raise once the others are written."""
    failed = 0
    with open_output(path) as out:
        for passage in passages:
            if passage.problem:
                progress.note(f"error: {passage.error}")
                failed += 1
            elif isinstance(sentence := passage.sentence, Tree):
                print(*sentence.words, file=out)
            elif sentence:
                print(passage.as_given, file=out)
    if failed:
        raise FewparseError(
            f"{failed:,} of the sentences could not be read; the others are written"
        )


def _whole(passage: Passage, tree: Tree, _: int) -> str:
    """The notes and comments between the trees of a file keep their places, on lines of their own."""
    given = passage.sentence.markup if isinstance(passage.sentence, Tree) else None
    line = whole_text(tree) if tree.markup and not tree.words else _write_whole(tree)
    if given is None or given.style.notation != NOTATIONS["penn"]:
        return line + "\n"
    before, after = (_BLANK_LINE.sub("", text) for text in (given.before, given.after))
    return f"{before}{line}\n{after}"


def _row(passage: Passage, tree: Tree, _: int) -> str:
    row = to_row(tree)
    if passage.id is not None or passage.start is not None:
        row["id"] = passage.name
    if isinstance(passage.sentence, Tree) and any(lemmas := passage.sentence.lemmas):
        row["lemmas"] = lemmas
    if passage.problem:
        row["error"] = str(passage.error)
    return _json_line(row)


def _json_line(row: dict[str, Any]) -> str:
    """An id from Parquet can be a date or a decimal. Some readers end a line at these three marks."""
    line = json.dumps(row, ensure_ascii=False, default=str)
    for mark in "\x85\u2028\u2029":
        line = line.replace(mark, f"\\u{ord(mark):04x}")
    return line + "\n"
