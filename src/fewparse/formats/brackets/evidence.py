"""Choosing a file's dialect, and refusing a file that no dialect would read rightly."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fewparse._support.errors import InputError
from fewparse.formats.brackets.records import Record
from fewparse.trees.dialects import DIALECT_NAMES, PENN, built_in
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.markup import Written
from fewparse.trees.tree import Tree

_OWN_DIALECT = "describe the file in a few lines of TOML and pass that as --dialect"
# Words have hyphens far less often than this.
_MOST_HYPHENATED = 0.15
_ENOUGH_WORDS = 200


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
    # One hyphenated word proves nothing, but `the-the` and `.-.` do.
    repeats = any(pair[0] == pair[-1] for pair in pairs) or any(leaf.lemma for leaf in leaves)
    if len(pairs) > len(words) / 2:
        return repeats or len(pairs) > 1
    return len(pairs) > max(1, _MOST_HYPHENATED * len(words)) and (repeats or len(pairs) >= 10)


class _Shape(NamedTuple):
    """A way of writing trees that is not read, known by a pattern that most leaves would match."""

    pattern: str
    problem: str


_SHAPES = [
    _Shape(
        r"\(\d+ [A-Z][^\s()]* [^\s)]",
        "each node starts with a number, as in CorpusSearch's output. "
        "Search again with print_indices: false, or give the corpus itself",
    ),
    _Shape(
        r':[a-z]+ "|:[A-Z]\w* \(',
        "nodes have :role and :attribute fields, as in CGELBank. "
        "Export the trees in Penn notation with that treebank's own tools",
    ),
    _Shape(
        r"\{\w+=[^{}]*\}|[^\s()]+[|@]\w+=[^\s()]",
        f"the words are lists of attributes. To say which is the word, {_OWN_DIALECT}",
    ),
    _Shape(
        r"\s(?![Aa]nd/)[^\s()/]+/[A-Za-z][\w+$-]{0,11}(?=[\s)])",
        "the words look like form/TAG. Write each as (TAG form); "
        f"or, if each leaf has one of them, {_OWN_DIALECT}",
    ),
    _Shape(
        r"\([A-Z][A-Z$-]* \([^\s()]+\)\)",
        "each word has a bracket of its own inside its tag's, as in (NN (word)). "
        f"Write (NN word), or {_OWN_DIALECT}",
    ),
]
_LEAF_END = re.compile(r"[^\s()]\s*\)")
_PHRASE_LABEL = re.compile(r"(?:[NVPIC]P|AD[JV]P|SBAR)(?:[-=][A-Z0-9]+)*")
_IDENTIFIER = re.compile(r"\w+://.*|(?=.*\d)(?=.*[^\W\d])[\w#]+[-_.,:;/#]+[\w#].*")


def refuse_other_shapes(records: Sequence[Record], source: str) -> None:
    """Raise if most leaves show a notation whose labels or attributes would pass for words."""
    text = "\n".join(record.text for record in records)
    leaves = len(_LEAF_END.findall(text))
    for pattern, problem in _SHAPES:
        if len(re.findall(pattern, text)) > max(1, leaves / 2):
            line = next((r.line for r in records if re.search(pattern, r.text)), records[0].line)
            raise InputError(source, line, problem)


def refuse_false_words(trees: Sequence[Tree], source: str, line: int) -> None:
    """Raise if the words of trees hold their labels, or an identifier at the edge of each."""
    words = [word for tree in trees for word in tree.words]
    labels = list(filter(_PHRASE_LABEL.fullmatch, words))
    if len(labels) > max(2, 0.2 * len(words)):
        problem = f"many words look like labels, such as {labels[0]!r}. Name the right --notation"
        raise InputError(source, line, f"{problem}, or {_OWN_DIALECT}")
    for edge in (0, -1):
        found = Counter(
            (tree.tags[edge], tree.words[edge])
            for tree in trees
            if tree.tags and len(tree) > 1 and _IDENTIFIER.fullmatch(tree.words[edge])
        )
        tags = {tag for tag, _ in found}
        elsewhere = sum(tag in tags for tree in trees for tag in tree.tags or ()) - found.total()
        if len(tags) == 1 and found.total() > max(1, 0.9 * len(trees)) and not elsewhere:
            tag, word = next(iter(found))
            raise InputError(
                source,
                line,
                f"({tag} {word[:40]}) and its like in each tree seem to be notes, not words. If so, "
                f'pass as --dialect a TOML file that says notes = ["{tag}"] and names any '
                "other such node; if not, pass --dialect penn",
            )
