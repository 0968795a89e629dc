"""A start's `recipe.toml`: its encoder, its treebanks, and the names that they are to share."""

import re
from collections.abc import Mapping
from functools import cache, partial

from pydantic import Field, JsonValue, PositiveFloat

from fewparse._support.settings import Settings, Share
from fewparse.models.encoders.pinned import Pinned
from fewparse.trees.symbols import MISSING_TAG
from fewparse.trees.tree import Span, Tree

Names = dict[str, str]
"""For each shared name, a pattern of the names that it replaces. The first that matches wins."""


class Treebank(Settings):
    """One treebank's part in a start."""

    weight: PositiveFloat = 1
    """How many of the words in training are its own, against the others' weights."""
    layers: bool = False
    """Whether its function tags and empty elements are learned. Schemes differ too much to mix."""
    head_final: Share = 0
    """The share of its trees that are shown with each phrase's head last."""
    tags: Names | None = None


class Plan(Settings):
    """With `labels`, a phrase that matches none of them is left out."""

    encoder: Pinned
    treebanks: dict[str, Treebank]
    labels: Names | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)

    def harmonised(self, name: str, trees: list[Tree]) -> list[Tree]:
        """A treebank's trees as the start is to learn them."""
        treebank = self.treebanks[name]
        if treebank.layers:
            return trees
        label, tag = (cache(partial(_shared, names)) for names in (self.labels, treebank.tags))
        return [
            Tree(
                tree.words,
                tuple(Span(s, e, new) for s, e, old in tree.spans if (new := label(old))),
                tree.tags and tuple(tag(old) or MISSING_TAG for old in tree.tags),
            )
            for tree in trees
        ]


def _shared(names: Mapping[str, str] | None, name: str) -> str | None:
    if names is None:
        return name
    return next((new for new, pattern in names.items() if re.fullmatch(pattern, name)), None)
