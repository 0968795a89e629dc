"""Pairing predicted trees with gold ones, also when the parser never saw punctuation."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

from fewparse._support.errors import InputError
from fewparse.formats.reading import Located
from fewparse.scoring.conventions import CONVENTIONS, NON_WORD_TAGS
from fewparse.trees.layers import dressed, layers_of
from fewparse.trees.markup import OUTSIDE, Insert
from fewparse.trees.symbols import SQUARE, is_punctuation, unescape
from fewparse.trees.tree import Span, Tree


def align(gold: Iterable[Located], predicted: Iterable[Located]) -> Iterator[tuple[Tree, Tree]]:
    """Yield each gold tree with its prediction, the latter spread over the gold words.

    A prediction without words is a failed parse, and stays so. Any other difference but missing
    punctuation raises `InputError`: no sentence is ever skipped.
    """
    predictions = iter(predicted)
    candidate = next(predictions, None)
    number = 0
    for number, located in enumerate(gold, 1):
        tree = located.tree
        spread = candidate and candidate.tree
        if spread:
            spread = _over_gold_words(tree, spread)
        if spread is not None:
            yield tree, spread
            candidate = next(predictions, None)
        elif all(_can_be_left_out(tree)):
            # Without its punctuation this sentence was empty, so there was nothing to parse.
            yield tree, Tree(tree.words)
        elif candidate is None:
            problem = f"the predictions end before this tree, sentence {number}"
            raise InputError(located.source, located.line, problem)
        else:
            raise InputError(
                candidate.source, candidate.line, _explain(number, located, candidate.tree)
            )
    if candidate is not None:
        problem = f"there are more predictions than the {number} gold trees"
        raise InputError(candidate.source, candidate.line, problem)


def _plain(words: Iterable[str]) -> list[str]:
    """Words without the marks that only some copies of a treebank have."""
    spelled = (unescape(unescape(word), SQUARE) for word in words)
    braces = {"-LCB-": "{", "-RCB-": "}"}
    return [braces.get(w) or (w.strip("$@") if any(map(str.isalpha, w)) else w) for w in spelled]


def _can_be_left_out(gold: Tree) -> list[bool]:
    tags = gold.tags or [""] * len(gold)
    return [
        tag in NON_WORD_TAGS or is_punctuation(word) or word == "$"
        for tag, word in zip(tags, gold.words, strict=True)
    ]


def _over_gold_words(gold: Tree, predicted: Tree) -> Tree | None:
    if predicted.words == gold.words:
        return predicted
    positions = _positions(gold, _plain(predicted.words))
    if positions is None:
        return None
    spans = tuple(
        Span(positions[s], positions[e - 1] + 1, label) for s, e, label in predicted.spans
    )
    tree = Tree(gold.words, spans, None, predicted.probabilities)
    if predicted.markup is None:
        return tree
    layers, ends = layers_of(predicted), [0, *(position + 1 for position in positions)]
    inserts = []
    for position, parent, subtree in layers.inserts:
        is_first = parent != OUTSIDE and predicted.spans[parent].start == position
        inserts.append(Insert(spans[parent].start if is_first else ends[position], parent, subtree))
    return dressed(tree, layers._replace(leaves=None, inserts=inserts), predicted.markup)


def _positions(gold: Tree, words: list[str]) -> list[int] | None:
    gold_words = _plain(gold.words)
    # The usual filters come first, since a mark such as `'` can be both a word and punctuation.
    for name in ("default", "collins", "shen"):
        kept = CONVENTIONS[name].kept_words(gold)
        if list(compress(gold_words, kept)) == words:
            return list(compress(range(len(gold)), kept))
    positions, reached = _subsequence(gold, gold_words, words)
    return positions if reached == len(gold) and len(positions) == len(words) else None


def _subsequence(gold: Tree, gold_words: list[str], words: list[str]) -> tuple[list[int], int]:
    """The gold positions of `words` as far as they fit, and the gold position reached."""
    positions: list[int] = []
    for position, optional in enumerate(_can_be_left_out(gold)):
        if len(positions) < len(words) and gold_words[position] == words[len(positions)]:
            positions.append(position)
        elif not optional:
            return positions, position
    return positions, len(gold)


def _explain(number: int, gold: Located, predicted: Tree) -> str:
    expected, found = _plain(gold.tree.words), _plain(predicted.words)
    positions, _ = _subsequence(gold.tree, expected, found)
    at = len(positions)
    gold_at = positions[-1] + 1 if positions else 0

    def show(words: Sequence[str], index: int) -> str:
        return repr(words[index][:60]) if index < len(words) else "the end of the sentence"

    return (
        f"the words of sentence {number} differ at token {at + 1}: found {show(found, at)} where "
        f"{gold.place} has {show(expected, gold_at)}. {_likely_cause(expected, found, at)}"
    )


def _likely_cause(expected: list[str], found: list[str], at: int) -> str:
    def letters(words: list[str]) -> str:
        return "".join(filter(str.isalnum, "".join(words)))

    gold_text, text = letters(expected), letters(found)
    if gold_text == text:
        return "The text was tokenised differently: parse the gold words with --tokenized"
    if gold_text.casefold() == text.casefold():
        return "Only the case differs: put the original words back in the predicted trees"
    if letters([unicodedata.normalize("NFKC", "".join(expected))]) == letters(
        [unicodedata.normalize("NFKC", "".join(found))]
    ):
        return "The words look alike but are in different Unicode normal forms"
    if at < len(found) and found[at].strip("<>[]").upper() in ("N", "UNK", "NUM"):
        return "The parser replaced numbers or rare words: put the original words back"
    if len(set(expected) & set(found)) * 2 < len(set(expected)):
        return "These are different sentences: a tree is missing, or the order differs"
    if len(found) < len(expected):
        return "Words are missing. If the brackets have no labels, pass --notation unlabeled"
    return "Check that both files hold the same sentences, parsed with --tokenized"
