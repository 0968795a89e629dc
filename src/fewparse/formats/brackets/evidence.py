"""The evidence for a file's dialect."""

from __future__ import annotations

import re
from collections.abc import Sequence

from fewparse.trees.dialects import DIALECT_NAMES, PENN, built_in
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.markup import Written

# Words have hyphens far less often than this.
_MOST_HYPHENATED = 0.15
_ENOUGH_WORDS, _ENOUGH_PAIRS = 200, 10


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
    leaves = [leaf for tree in trees for leaf in tree.leaves if leaf.is_word]
    words = [leaf.word for leaf in leaves if leaf.tag != "FW" and any(map(str.isalpha, leaf.word))]
    pairs = [word.casefold().split("-") for word in words if "-" in word[1:-1]]
    if so_far and len(words) < _ENOUGH_WORDS:
        return True
    # Few hyphenated words prove nothing, unless their halves are alike, as in `boats-boat`.
    distinct = set(map(tuple, pairs))
    alike = sum(pair[0].strip("$@")[:1] == pair[len(pair) // 2][:1] for pair in distinct)
    are_telling = len(distinct) >= _ENOUGH_PAIRS or 2 * alike >= len(distinct) > 1
    if len(pairs) > len(words) / 2:
        return are_telling or any(a == b for a, *_, b in pairs) or any(x.lemma for x in leaves)
    return are_telling and len(pairs) > _MOST_HYPHENATED * len(words)
