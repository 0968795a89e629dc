"""Running text into sentences, with offsets that index it exactly."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from fewparse._support.errors import InputError
from fewparse._support.files import INVISIBLE
from fewparse.text.sentence_ends import sentence_ends
from fewparse.text.tokenizer import UNSPACED_SCRIPT, is_segmented

MOST_CHARACTERS = 200_000
# A paragraph is split in pieces of about this many characters, so that memory stays flat.
_PIECE = 20_000
_VISIBLE = re.compile(rf"[^\s{INVISIBLE}]")
_BREAK = re.compile(r"\r\n?|\n")
_UNSPACED = rf"(?:{UNSPACED_SCRIPT}|[\u3001-\u303f\u30fb\u30fc\uff00-\uffef])"
_BREAK_WITHOUT_SPACE = regex.compile(rf"(?<={_UNSPACED})[ \t]*(?:\r\n?|\n)[ \t]*(?={_UNSPACED})")
_WORD_JOINER = "\u2060"


class SentenceText(NamedTuple):
    """A sentence as it is written, and its first character's offset and line."""

    text: str
    start: int
    line: int


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence. A blank line ends a paragraph; one line break does not.

    >>> split_sentences("Dr. Bell left.\\nGulls followed")
    [(0, 14), (15, 29)]
    """
    spans = []
    for sentence, start, line in sentences_in(text):
        if len(sentence) > MOST_CHARACTERS:
            problem = f"no sentence ends within {MOST_CHARACTERS:,} characters of here"
            raise InputError("<text>", line, problem)
        spans.append((start, start + len(sentence)))
    return spans


def sentences_in(text: str | Iterable[str]) -> Iterator[SentenceText]:
    """Stream the sentences of a text, or of its lines with their ends.

    A stretch without a sentence end is cut off, but only well after `MOST_CHARACTERS`.
    """
    pending, start, first_line = "", 0, 1

    def flush(*, all_of_it: bool) -> Iterator[SentenceText]:
        nonlocal pending, start, first_line
        ends = sentence_ends(pending)
        # What follows an end can undo it, so the last one waits for more text.
        held = 0 if all_of_it else 2 if len(pending) <= 2 * MOST_CHARACTERS else int(len(ends) > 1)
        done = 0
        for end in ends[: len(ends) - held]:
            if _VISIBLE.search(sentence := pending[done:end].strip()):
                at = pending.index(sentence, done)
                line = first_line + len(_BREAK.findall(pending, done, at))
                yield SentenceText(sentence, start + at, line)
            first_line += len(_BREAK.findall(pending, done, end))
            done = end
        pending, start = pending[done:], start + done

    for line in io.StringIO(text, newline="") if isinstance(text, str) else text:
        for first in range(0, len(line), _PIECE):
            pieces = len(pending) // _PIECE
            pending += line[first : first + _PIECE]
            if len(pending) // _PIECE > pieces:
                yield from flush(all_of_it=False)
        if not _VISIBLE.search(line):
            yield from flush(all_of_it=True)
    yield from flush(all_of_it=True)


def unwrapped(sentence: str, *, keep_length: bool = False) -> str:
    """A line break is a space, but nothing in a script that is written without spaces.

    With `keep_length`, that nothing is spelled with invisible characters, so that offsets hold.

    >>> unwrapped("the\\r\\nferry"), unwrapped("渡\\n船")
    ('the ferry', '渡船')
    """
    if not sentence.isascii() and _BREAK.search(sentence):
        filler = _WORD_JOINER if keep_length else ""
        joined = _BREAK_WITHOUT_SPACE.sub(lambda found: filler * len(found[0]), sentence)
        sentence = sentence if is_segmented(joined) else joined
    return sentence if keep_length else _BREAK.sub(" ", sentence)
