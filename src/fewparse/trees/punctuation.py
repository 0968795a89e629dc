"""Which words are punctuation, in any tag set."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from fewparse.trees.symbols import MISSING_TAG, PENN_WORD_TAG, PUNCTUATION_TAGS, is_punctuation
from fewparse.trees.tree import Tree

_LOOK_AHEAD = 500
_LEAST_SHARE = 2 / 3
# These marks are read aloud, so they are no sign of a punctuation tag.
_SYMBOLS = frozenset("#%&*@_/\\§¶†‡‰＃％＆＊")
_GUILLEMETS = ("<<", ">>")


def content_mask(tree: Tree, deleted: frozenset[str] = PUNCTUATION_TAGS) -> list[bool]:
    """Which words have none of the `deleted` tags and, if untagged, are not punctuation.

    Next to tagged punctuation, the placeholder is a treebank's own tag, as in OntoNotes.
    """
    tags = tree.tags or (MISSING_TAG,) * len(tree)
    if MISSING_TAG not in tags or not (deleted | PUNCTUATION_TAGS).isdisjoint(tags):
        return [tag not in deleted for tag in tags]
    return [
        not is_punctuation(word) if tag == MISSING_TAG else tag not in deleted
        for word, tag in zip(tree.words, tags, strict=True)
    ]


class PunctuationFinder:
    """Finds the tags that stand over punctuation marks, unless the trees' dialect names them."""

    def __init__(self) -> None:
        self.tags: frozenset[str] = frozenset()
        self._settled: set[str] = set()

    def learn(self, trees: Iterable[Tree]) -> frozenset[str]:
        """Settle each tag that is new in these trees, and return all that are punctuation."""
        leaves: Counter[tuple[str, str]] = Counter()
        named: set[str] = set()
        for tree in trees:
            if tree.markup and (listed := tree.markup.style.dialect.punctuation):
                named.update(listed)
                self._settled.update(tree.tags or ())
            elif tree.tags and not self._settled.issuperset(tree.tags):
                leaves.update(zip(tree.tags, tree.words, strict=True))
        words, marks = Counter[str](), Counter[str]()
        for (tag, word), count in leaves.items():
            if tag not in self._settled:
                words[tag] += count
                marks[tag] += count if _is_mark(word) else 0
        self._settled.update(words)
        found = {tag for tag, count in words.items() if marks[tag] >= _LEAST_SHARE * count}
        # The Penn Treebank counts these as words, even in a file that has only marks under them.
        others = {tag for tag in found - {MISSING_TAG} if not PENN_WORD_TAG.fullmatch(tag)}
        self.tags |= named | others
        if not self.tags and self._settled.isdisjoint(PUNCTUATION_TAGS):
            # South Asian treebanks have no other tag for punctuation.
            self.tags = frozenset(found & {"SYM"})
        return self.tags

    def along[Item](self, items: Iterable[Item], tree_of: Callable[[Item], Tree]) -> Iterator[Item]:
        """Pass a stream on. Whenever a tag is new, first learn from the trees that follow."""
        stream = iter(items)
        for item in stream:
            if self._settled.issuperset(tree_of(item).tags or ()):
                yield item
            else:
                block = [item, *islice(stream, _LOOK_AHEAD)]
                self.learn(map(tree_of, block))
                yield from block


def _is_mark(word: str) -> bool:
    return word in _GUILLEMETS or (is_punctuation(word) and not _SYMBOLS.issuperset(word))
