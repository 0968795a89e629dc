"""What a run may learn from. No test tree has a way in."""

from __future__ import annotations

import hashlib
import random
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fewparse.errors import FewparseError, InputError
from fewparse.text.sentences import MOST_TOKENS
from fewparse.trees.reading import TreeReader, TreeSource
from fewparse.trees.tree import Tree

# Enough for any recipe, and few enough to hold in memory.
MOST_SENTENCES = 200_000

Words = tuple[str, ...]


@dataclass(frozen=True)
class Data:
    """Training trees, dev trees, and a shuffled sample of the plain sentences."""

    trees: list[Tree]
    dev: list[Tree]
    text: list[Words]
    sentences_given: int

    def describe(self) -> dict[str, Any]:
        """Sizes and hashes, for the model card."""
        return {
            "labeled_trees": len(self.trees) + len(self.dev),
            "training_trees": len(self.trees),
            "dev_trees": len(self.dev),
            "sentences": self.sentences_given,
            "sha256": {
                "trees": digest(map(str, self.trees)),
                "dev": digest(map(str, self.dev)),
                "text": digest(map(" ".join, self.text)),
            },
        }


def digest(lines: Iterable[str]) -> str:
    """A hash of content, which the layout of its file does not change."""
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def read_labeled(sources: TreeSource | None, reader: TreeReader, name: str) -> list[Tree]:
    """Read trees to learn from. Sources that were given must hold some."""
    if sources is None:
        return []
    trees = []
    for tree, source, line in reader.locate(sources):
        if len(tree) > MOST_TOKENS:
            raise InputError(
                source, line, f"this tree has {len(tree):,} words; the limit is {MOST_TOKENS:,}"
            )
        trees.append(Tree(tree.words, tree.spans, tree.tags))
    if not trees:
        raise FewparseError(f"{name}: there are no trees in it")
    return trees


def sample_text(
    sentences: Iterable[Tree], rng: random.Random, name: str
) -> tuple[list[Words], int]:
    """Up to `MOST_SENTENCES` sentences drawn evenly from a stream, and how many it had."""
    sample: list[Words] = []
    spellings: dict[str, str] = {}
    count = 0
    for count, sentence in enumerate((tree.words for tree in sentences if tree.words), 1):
        slot = count - 1 if count <= MOST_SENTENCES else rng.randrange(count)
        if slot < MOST_SENTENCES:
            sample[slot : slot + 1] = [tuple(map(spellings.setdefault, sentence, sentence))]
    if not sample:
        raise FewparseError(f"{name}: there are no sentences in it")
    bracketed = sum(words[0][0] == "(" and "".join(words[-2:]).endswith("))") for words in sample)
    if bracketed > len(sample) / 2:
        raise FewparseError(
            f"{name} holds trees, not plain sentences. `fewparse convert --to text` writes their words"
        )
    rng.shuffle(sample)
    return sample, count
