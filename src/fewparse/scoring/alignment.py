"""Pairing predicted trees with gold ones, also when the parser saw the words in another form."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, repeat
from operator import attrgetter, eq

from fewparse._support.errors import InputError
from fewparse._support.files import log
from fewparse.formats.reading import Located
from fewparse.scoring.conventions import CONVENTIONS, NON_WORD_TAGS, Convention, fitted
from fewparse.trees.layers import dressed, layers_of
from fewparse.trees.markup import OUTSIDE, Insert
from fewparse.trees.symbols import SQUARE, escape, is_punctuation, unescape
from fewparse.trees.tree import Span, Tree

_UNKNOWN = re.compile(r"<unk>|\[unk\]|_unk_?|unk(?:-\S+)?", re.IGNORECASE)
_NUMBER = re.compile(r"\d[\d,.]*")
_ANY_NUMBER = ("N", "NUM", "<num>", "<NUM>")

_Fits = Callable[[str, str], bool]


def align(
    gold: Iterable[Located], predicted: Iterable[Located], convention: Convention | None = None
) -> Iterator[tuple[Tree, Tree]]:
    """Yield each gold tree with its prediction, the latter spread over the gold words.

    A prediction without words is a failed parse, and stays so. Predictions may lack punctuation,
    and be in lower case or have placeholders. Sentences of one word may be missing, and all those
    beyond the `convention`'s greatest length. Any other difference raises `InputError`.
    """
    predictions, seen = iter(predicted), Counter[str]()
    candidate = next(predictions, None)
    source, number = candidate.source if candidate else "<predicted>", 0
    for number, (located, is_too_long) in enumerate(_measured(gold, convention), 1):
        tree, spread = located.tree, None
        if candidate and not (is_too_long and seen["long and missing"]):
            spread = _over_gold_words(tree, candidate.tree, seen)
        if spread is not None:
            seen["long"] += is_too_long
            yield tree, spread
            candidate = next(predictions, None)
        elif is_too_long and not seen["long"]:
            seen["long and missing"] += 1
            yield tree, Tree(tree.words)
        elif (words := _can_be_left_out(tree).count(False)) <= 1:
            # Without its punctuation, this sentence had nothing to parse.
            seen["short and missing"] += words
            yield tree, Tree(tree.words)
        elif candidate is None:
            problem = f"the predictions end before this tree, sentence {number}"
            raise InputError(located.source, located.line, problem)
        else:
            problem = _explain(number, located, candidate.tree)
            raise InputError(candidate.source, candidate.line, problem)
    if candidate is not None:
        problem = f"there are more predictions than the {number} gold trees"
        raise InputError(candidate.source, candidate.line, problem)
    _report(source, seen)


def _measured(
    gold: Iterable[Located], convention: Convention | None
) -> Iterator[tuple[Located, bool]]:
    """Each tree, and whether it is too long to be scored."""
    if convention is None or convention.max_length is None:
        return zip(gold, repeat(False))
    return (
        (item, rules.is_too_long(sum(rules.kept_words(item.tree))))
        for item, rules in fitted(convention, gold, attrgetter("tree"))
    )


def _report(source: str, seen: Counter[str]) -> None:
    if count := seen["respelled"]:
        log.warning(
            f"{source}: in {count:,} sentences, words in another case and placeholders such as N "
            "or <unk> were taken for the gold words in their places"
        )
    if count := seen["short and missing"]:
        log.warning(
            f"{source}: {count:,} sentences of one word have no prediction, and count as having "
            "no brackets"
        )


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


def _over_gold_words(gold: Tree, predicted: Tree, seen: Counter[str]) -> Tree | None:
    if predicted.words == gold.words or not predicted.words:
        return predicted
    words = _plain(predicted.words)
    positions = _positions(gold, words, eq)
    if positions is None:
        positions = _positions(gold, words, _stands_for)
        if positions is None:
            return None
        seen["respelled"] += 1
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


def _stands_for(gold_word: str, word: str) -> bool:
    """Whether a parser's preprocessing could have made `word` of a gold word."""
    if _UNKNOWN.fullmatch(word) or (word in _ANY_NUMBER and any(map(str.isdigit, gold_word))):
        return True
    forms = (escape(gold_word), _NUMBER.sub("N", gold_word), re.sub(r"\d", "0", gold_word))
    return any(word.lower() == form.lower() for form in (gold_word, *forms))


def _positions(gold: Tree, words: list[str], fits: _Fits) -> list[int] | None:
    """The gold position of each word, if that is certain."""
    gold_words = _plain(gold.words)
    # The usual filters come first, since a mark such as `'` can be both a word and punctuation.
    for kept in _usual_filters(gold):
        if sum(kept) == len(words) and all(
            map(fits, compress(gold_words, kept), words, strict=True)
        ):
            return list(compress(range(len(gold)), kept))
    if fits is not eq and any(map(_UNKNOWN.fullmatch, words)):
        # It could stand for a word, or for the mark beside it.
        return None
    positions, reached = _subsequence(gold, gold_words, words, fits)
    return positions if reached == len(gold) and len(positions) == len(words) else None


def _usual_filters(gold: Tree) -> Iterator[list[bool]]:
    yield from (CONVENTIONS[name].kept_words(gold) for name in ("default", "collins", "shen"))
    yield [True] * len(gold)
    yield [not optional for optional in _can_be_left_out(gold)]


def _subsequence(
    gold: Tree, gold_words: list[str], words: list[str], fits: _Fits
) -> tuple[list[int], int]:
    """The gold positions of `words` as far as they fit, and the gold position reached."""
    positions: list[int] = []
    for position, optional in enumerate(_can_be_left_out(gold)):
        if len(positions) < len(words) and fits(gold_words[position], words[len(positions)]):
            positions.append(position)
        elif not optional:
            return positions, position
    return positions, len(gold)


def _explain(number: int, gold: Located, predicted: Tree) -> str:
    expected, found = _plain(gold.tree.words), _plain(predicted.words)
    positions, _ = _subsequence(gold.tree, expected, found, _stands_for)
    at = len(positions)
    gold_at = positions[-1] + 1 if positions else 0

    def show(words: Sequence[str], index: int) -> str:
        return repr(words[index][:60]) if index < len(words) else "the end of the sentence"

    return (
        f"the words of sentence {number} differ at token {at + 1}: found {show(found, at)} where "
        f"{gold.place} has {show(expected, gold_at)}. {_likely_cause(expected, found)}"
    )


def _likely_cause(expected: list[str], found: list[str]) -> str:
    def letters(words: list[str]) -> str:
        return "".join(filter(str.isalnum, "".join(words)))

    gold_text, text = letters(expected), letters(found)
    if gold_text.casefold() == text.casefold():
        return "The text was tokenised differently: parse the gold words with --tokenized"
    if letters([unicodedata.normalize("NFKC", "".join(expected))]) == letters(
        [unicodedata.normalize("NFKC", "".join(found))]
    ):
        return "The words look alike but are in different Unicode normal forms"
    if any(map(_UNKNOWN.fullmatch, found)):
        return "Placeholders can be aligned only where no word is missing or added"
    if len({*map(str.lower, expected)} & {*map(str.lower, found)}) * 2 < len(set(expected)):
        return "These are different sentences: a tree is missing, or the order differs"
    if len(found) < len(expected):
        return "Words are missing. If the brackets have no labels, pass --notation unlabeled"
    return "Check that both files hold the same sentences, parsed with --tokenized"
