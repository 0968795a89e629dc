"""The span parser: an encoder, span scores, and CKY with an empty label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse import charts
from fewparse.encoders import encoder_class
from fewparse.encoders.base import Encoder
from fewparse.layers.learner import Words
from fewparse.models.base import Model
from fewparse.models.span.biaffine import BiaffineScorer
from fewparse.models.span.difference import DifferenceScorer
from fewparse.models.span.losses import UNKNOWN, crf_loss, margin_loss
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Span, Tree, make_span

Loss = Literal["crf", "margin"]

_TAG_WEIGHT = 0.5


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
    dropout: float = 0.35
    scorer: Literal["biaffine", "difference"] = "biaffine"

    @classmethod
    def of(cls, trees: Sequence[Tree], **options: Any) -> Self:
        """Take the labels and tags from trees."""
        found = {chain for tree in trees for chain in chains(tree).values()}
        return cls(
            sorted({chain for chain in found if all(chain)} or found),
            sorted({tag for tree in trees for tag in tree.tags or ()}),
            all(tree.has_root for tree in trees),
            **options,
        )


class SpanModel(Model):
    """Predicts phrases, with labels, unary chains and tags if the training trees had them."""

    kind = "span"

    def __init__(self, config: SpanConfig, encoder: Encoder) -> None:
        super().__init__()
        self.config, self.encoder = config, encoder
        self.most_tokens, self.tags = encoder.most_tokens, list(config.tags)
        self.labels = sorted({label for chain in config.chains for label in chain} - {""})
        scorer = BiaffineScorer if config.scorer == "biaffine" else DifferenceScorer
        self.scorer = scorer(encoder.width, len(config.chains), config.dropout)
        self.tagger = nn.Linear(encoder.width, len(config.tags)) if config.tags else None
        self.dropout = nn.Dropout(config.dropout)
        self._chain_ids = {tuple(chain): index for index, chain in enumerate(config.chains)}
        self._tag_ids = {tag: index for index, tag in enumerate(config.tags)}

    def forward(self, sentences: Sequence[Words]) -> tuple[Tensor, Tensor, Any, Tensor]:
        """Span scores, sentence lengths, features for labelling, and word vectors."""
        words = self.dropout(self.encoder(sentences))
        lengths = torch.tensor([len(sentence) for sentence in sentences], device=words.device)
        scores, features = self.scorer(words, lengths, self.encoder.dtype)
        return scores, lengths, features, words

    def loss(self, trees: Sequence[Tree]) -> Tensor:
        scores, lengths, features, words = self([tree.words for tree in trees])
        rows = [
            (number, start, end, self._chain_ids.get(chain, UNKNOWN))
            for number, tree in enumerate(trees)
            for (start, end), chain in chains(tree).items()
        ]
        gold = lengths.new_tensor(rows).reshape(-1, 4)
        tree_loss = crf_loss if self.config.loss == "crf" else margin_loss
        logits = self.scorer.label_logits(features, gold[:, :3])
        total = tree_loss(scores, lengths, gold[:, :3], logits, gold[:, 3])
        if self.tagger is not None:
            tags = np.full(words.shape[:2], UNKNOWN)
            for row, tree in zip(tags, trees, strict=True):
                row[: len(tree.tags or ())] = [
                    self._tag_ids.get(tag, UNKNOWN) for tag in tree.tags or ()
                ]
            total = total + _TAG_WEIGHT * functional.cross_entropy(
                self.tagger(words).flatten(0, 1),
                lengths.new_tensor(tags).flatten(),
                ignore_index=UNKNOWN,
                reduction="sum",
            )
        mean: Tensor = total / lengths.sum()
        return mean

    def predict(self, sentences: Sequence[Words]) -> list[Tree]:
        scores, lengths, features, words = self(sentences)
        chart, sizes = scores.numpy(force=True), lengths.numpy(force=True)
        mask = np.zeros(chart.shape, np.int8)
        mask[np.arange(len(sizes)), 0, sizes] = (
            charts.REQUIRED if self.config.rooted else charts.FREE
        )
        marginals = charts.marginals(chart, sizes, mask)[1] if self.config.loss == "crf" else None
        gains = chart if marginals is None else marginals - self.config.threshold
        chosen = charts.preorder(charts.best_trees(gains, sizes, mask))
        labels = self.scorer.label_logits(features, lengths.new_tensor(chosen)).argmax(1).tolist()
        values = np.zeros(len(chosen)) if marginals is None else marginals[tuple(chosen.T)]

        spans: list[list[Span]] = [[] for _ in sentences]
        probabilities: list[list[float]] = [[] for _ in sentences]
        rounded = values.astype(np.float64).round(4).tolist()
        for (number, start, end), label, value in zip(
            chosen.tolist(), labels, rounded, strict=True
        ):
            for name in self.config.chains[label]:
                spans[number].append(make_span((start, end, name)))
                probabilities[number].append(value)
        tags = None if self.tagger is None else self.tagger(words).argmax(2).tolist()
        return [
            Tree(
                tuple(sentence),
                tuple(spans[number]),
                tags and tuple([self.config.tags[tag] for tag in tags[number][: len(sentence)]]),
                None if marginals is None else tuple(probabilities[number]),
            )
            for number, sentence in enumerate(sentences)
        ]

    def size(self, words: Words) -> int:
        return self.encoder.size(words)

    def use_int8(self, levels: int) -> None:
        self.encoder.use_int8(levels)

    def finish(self) -> None:
        self.encoder.finish()

    def stored_weights(self) -> dict[str, Tensor]:
        encoder = {
            f"encoder.{name}": tensor for name, tensor in self.encoder.stored_weights().items()
        }
        return self.state_dict() | encoder

    def describe(self) -> dict[str, Any]:
        return {
            "span": asdict(self.config),
            "encoder": {"kind": self.encoder.kind, **self.encoder.describe()},
        }

    @classmethod
    def restore(cls, description: dict[str, Any], dtype: torch.dtype) -> Self:
        encoder = description["encoder"]
        return cls(
            SpanConfig(**description["span"]),
            encoder_class(encoder["kind"]).restore(encoder, dtype),
        )
