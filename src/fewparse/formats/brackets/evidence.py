"""The evidence for a file's dialect."""

import re
from collections.abc import Sequence
from itertools import groupby

from fewparse.trees.dialects import DIALECT_NAMES, PENN, built_in
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.markup import Written

# Words have hyphens far less often than this.
_MOST_HYPHENATED = 0.15
_ENOUGH_WORDS, _ENOUGH_PAIRS, _LONG_RUN = 200, 10, 50


def evident_dialects(text: str) -> list[Dialect]:
    """The built-in dialects that `text` has evidence for, the best first, and Penn last."""
    return [
        dialect
        for dialect in map(built_in, DIALECT_NAMES)
        if any(re.search(pattern, text) for pattern in dialect.evidence)
        and not (dialect.ruled_out and re.search(dialect.ruled_out, text))
    ] + [PENN]


def have_lemmas(trees: Sequence[Written], *, so_far: bool = False) -> bool:
    """Whether the leaves of historical trees are `word-lemma`. Few words change nothing `so_far`."""
    words = _words(trees)
    pairs = [word.casefold().split("-") for word in words if _has_hyphen(word)]
    if so_far and len(words) < _ENOUGH_WORDS:
        return True
    # Few hyphenated words prove nothing, unless their halves are alike, as in `boats-boat`.
    distinct = set(map(tuple, pairs))
    alike = sum(pair[0].strip("$@")[:1] == pair[len(pair) // 2][:1] for pair in distinct)
    are_telling = len(distinct) >= _ENOUGH_PAIRS or 2 * alike >= len(distinct) > 1
    if len(pairs) > len(words) / 2:
        given = (leaf.lemma for tree in trees for leaf in tree.leaves if leaf.is_word)
        return are_telling or any(a == b for a, *_, b in pairs) or any(given)
    return are_telling and len(pairs) > _MOST_HYPHENATED * len(words)


def lemma_runs(trees: Sequence[tuple[int, Written]]) -> list[tuple[int, bool]]:
    """The line of each long run of like trees, and whether it has lemmas. Trees follow their lines."""

    def is_hyphenated(item: tuple[int, Written]) -> bool:
        words = _words([item[1]])
        return 2 * sum(map(_has_hyphen, words)) > len(words)

    runs = (zip(*run, strict=True) for _, run in groupby(trees, is_hyphenated))
    return [(lines[0], have_lemmas(run)) for lines, run in runs if len(_words(run)) >= _LONG_RUN]


def _words(trees: Sequence[Written]) -> list[str]:
    """Those that would have a lemma."""
    leaves = (leaf for tree in trees for leaf in tree.leaves if leaf.is_word)
    return [leaf.word for leaf in leaves if leaf.tag != "FW" and any(map(str.isalpha, leaf.word))]


def _has_hyphen(word: str) -> bool:
    return "-" in word[1:-1]
