"""What a span parser predicts, as its training trees decide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from fewparse.models.span.layers.inventory import Inventory
from fewparse.trees.symbols import MISSING_TAG
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Tree

Loss = Literal["crf", "margin"]


@dataclass(frozen=True)
class SpanConfig:
    """What a span parser predicts, and how."""

    chains: Sequence[Sequence[str]]
    """The labels, each a unary chain. Trees without labels have only `[""]`."""
    tags: Sequence[str]
    rooted: bool
    """Whether every training tree has a phrase over the whole sentence, and so must every parse."""
    loss: Loss = "crf"
    threshold: float = 0.35
    """A CRF keeps the compatible spans whose probabilities exceed this by the most."""
    cost: float = 1.0
    """The margin by which a CRF must prefer each right span to a wrong one, while it learns."""
    dropout: float = 0.35
    scorer: Literal["biaffine", "difference"] = "biaffine"
    scorer_width: int = 256
    calibration: Sequence[float] = (1.0, 0.0)
    """The slope and shift that turn a marginal's log-odds into those of the span being right."""
    uses_symbols: bool = False
    """Whether tags are evidence for phrases, and the phrases around a span for its unary chain."""
    inventory: Inventory | None = None
    """What it predicts besides the skeleton."""

    @classmethod
    def of(cls, trees: Sequence[Tree], *, whole_trees: bool = False, **options: Any) -> Self:
        """Take the labels and tags from trees, and with `whole_trees` their other layers."""
        found = {chain for tree in trees for chain in chains(tree).values()}
        return cls(
            sorted({chain for chain in found if all(chain)} or found),
            sorted({tag for tree in trees for tag in tree.tags or ()} - {MISSING_TAG}),
            all(tree.has_root or tree.partial for tree in trees),
            inventory=Inventory.of(trees) if whole_trees else None,
            **options,
        )

    def within(self, start: SpanConfig) -> Self:
        """Take a start's sizes, and the ways in which it combines the names that these trees use."""
        labels = {label for chain in self.chains for label in chain}
        known = {tuple(chain) for chain in start.chains if labels.issuperset(chain)}
        return replace(
            self,
            chains=sorted({*map(tuple, self.chains), *known}),
            scorer_width=start.scorer_width,
            inventory=self.inventory and self.inventory.within(start.inventory, labels),
        )

    def extending(self, earlier: SpanConfig) -> Self:
        """Add the labels and tags of an earlier model, and take its sizes."""
        found = {tuple(chain) for chain in (*self.chains, *earlier.chains)}
        return replace(
            self,
            chains=sorted({chain for chain in found if all(chain)} or found),
            tags=sorted({*self.tags, *earlier.tags}),
            scorer_width=earlier.scorer_width,
            inventory=self.inventory and self.inventory.extending(earlier.inventory),
        )
