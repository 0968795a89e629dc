"""The span parser: an encoder, span scores, and CKY with an empty label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fewparse import charts
from fewparse._support.settings import Description
from fewparse.models.base import Model
from fewparse.models.encoders.base import Encoder
from fewparse.models.encoders.saved import SavedEncoder
from fewparse.models.span.biaffine import BiaffineScorer
from fewparse.models.span.decoding import Scored, assemble, calibrated, constraint_mask, root_mask
from fewparse.models.span.difference import DifferenceScorer
from fewparse.models.span.losses import IGNORED, crf_loss, margin_loss
from fewparse.nn.dropout import Dropout
from fewparse.text.sentences import Words
from fewparse.trees.symbols import MISSING_TAG
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Tree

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
    cost: float = 1.0
    """The margin by which a CRF must prefer each right span to a wrong one, while it learns."""
    dropout: float = 0.35
    scorer: Literal["biaffine", "difference"] = "biaffine"
    scorer_width: int = 256
    calibration: Sequence[float] = (1.0, 0.0)
    """The slope and shift that turn a marginal's log-odds into those of the span being right."""

    @classmethod
    def of(cls, trees: Sequence[Tree], **options: Any) -> Self:
        """Take the labels and tags from trees."""
        found = {chain for tree in trees for chain in chains(tree).values()}
        return cls(
            sorted({chain for chain in found if all(chain)} or found),
            sorted({tag for tree in trees for tag in tree.tags or ()} - {MISSING_TAG}),
            all(tree.has_root or tree.partial for tree in trees),
            **options,
        )

    def extending(self, earlier: SpanConfig) -> Self:
        """Add the labels and tags of an earlier model, and take its sizes."""
        found = {tuple(chain) for chain in (*self.chains, *earlier.chains)}
        return replace(
            self,
            chains=sorted({chain for chain in found if all(chain)} or found),
            tags=sorted({*self.tags, *earlier.tags}),
            scorer_width=earlier.scorer_width,
        )


class SpanDescription(Description):
    span: SpanConfig
    encoder: SavedEncoder


class SpanModel(Model):
    """Predicts phrases, with labels, unary chains and tags if the training trees had them."""

    kind = "span"

    def __init__(self, config: SpanConfig, encoder: Encoder) -> None:
        super().__init__()
        self.config, self.encoder = config, encoder
        self.most_tokens, self.tags = encoder.most_tokens, list(config.tags)
        self.labels = sorted({label for chain in config.chains for label in chain} - {""})
        self.cpu_batch_size, sizes = encoder.cpu_batch_size, (encoder.width, len(config.chains))
        self.scorer: BiaffineScorer | DifferenceScorer = (
            BiaffineScorer(*sizes, config.dropout, config.scorer_width)
            if config.scorer == "biaffine"
            else DifferenceScorer(*sizes)
        )
        self.tagger = nn.Linear(encoder.width, len(config.tags)) if config.tags else None
        self.dropout = Dropout(config.dropout)
        self._chain_ids = {tuple(chain): index for index, chain in enumerate(config.chains)}
        self._tag_ids = {tag: index for index, tag in enumerate(config.tags)}
        self._tag_names = np.array(config.tags, object)

    @torch.no_grad()
    def inherit(self, earlier: SpanModel) -> None:
        """Take the layers above the encoder from a model that may have had fewer labels and tags."""
        rows: dict[str, tuple[dict[Any, int], dict[Any, int]]] = {
            "scorer.label": (self._chain_ids, earlier._chain_ids),
            "tagger": (self._tag_ids, earlier._tag_ids),
        }
        own = self.state_dict()
        for name, tensor in earlier.state_dict().items():
            if (layer := name.rpartition(".")[0]) in rows:
                new, old = rows[layer]
                for key in new.keys() & old.keys():
                    own[name][new[key]] = tensor[old[key]]
            elif not name.startswith("encoder."):
                own[name].copy_(tensor)

    def forward(self, sentences: Sequence[Words]) -> tuple[Tensor, Tensor, Any, Tensor]:
        """Span scores, sentence lengths, features for labelling, and word vectors."""
        words, own_scores = self.encoder.with_span_scores(sentences)
        words = self.dropout(words)
        lengths = torch.tensor([len(sentence) for sentence in sentences], device=words.device)
        scores, features = self.scorer(words, lengths, self.encoder.dtype)
        return scores if own_scores is None else scores + own_scores, lengths, features, words

    def loss(self, trees: Sequence[Tree]) -> Tensor:
        scores, lengths, features, words = self([tree.words for tree in trees])
        rows = [
            (number, start, end, self._chain_ids.get(chain, IGNORED))
            for number, tree in enumerate(trees)
            for (start, end), chain in chains(tree).items()
        ]
        gold = lengths.new_tensor(rows).reshape(-1, 4)
        logits = self.scorer.label_logits(features, gold[:, :3])
        if self.config.loss == "crf":
            agreeing, cost = self._open_spans(trees, scores), self.config.cost
            total = crf_loss(scores, lengths, gold[:, :3], logits, gold[:, 3], agreeing, cost)
        else:
            total = margin_loss(scores, lengths, gold[:, :3], logits, gold[:, 3])
        if self.tagger is not None:
            tags = np.full(words.shape[:2], IGNORED)
            for row, tree in zip(tags, trees, strict=True):
                row[: len(tree.tags or ())] = [
                    self._tag_ids.get(tag, IGNORED) for tag in tree.tags or ()
                ]
            total = total + _TAG_WEIGHT * functional.cross_entropy(
                self.tagger(words).flatten(0, 1),
                lengths.new_tensor(tags).flatten(),
                ignore_index=IGNORED,
                reduction="sum",
            )
        mean: Tensor = total / lengths.sum()
        return mean

    def _open_spans(self, trees: Sequence[Tree], scores: Tensor) -> charts.Mask | None:
        """If some trees are partial, the mask of the trees that agree with the given ones."""
        if not any(tree.partial for tree in trees):
            return None
        mask = constraint_mask(trees, scores.shape, rooted=self.config.rooted)
        is_complete = np.array([not tree.partial for tree in trees])[:, None, None]
        return np.where(is_complete & (mask == charts.FREE), charts.FORBIDDEN, mask).astype(np.int8)

    def predict(self, sentences: Sequence[Words]) -> list[Tree]:
        return self.decode(self.score(sentences), [Tree(words) for words in sentences])

    def complete(self, trees: Sequence[Tree]) -> list[Tree]:
        return self.decode(self.score([tree.words for tree in trees]), trees)

    def score(self, sentences: Sequence[Words]) -> Scored:
        """The costly part of parsing, which constraints do not change."""
        scores, lengths, features, words = self(sentences)
        tags = None
        if self.tagger is not None:
            names = self._tag_names[self.tagger(words).argmax(2).numpy(force=True)].tolist()
            tags = [
                tuple(row[: len(sentence)]) for row, sentence in zip(names, sentences, strict=True)
            ]
        return Scored(scores.numpy(force=True), lengths.numpy(force=True), features, tags)

    def span_probabilities(self, scored: Scored) -> charts.Scores:
        """The uncalibrated probability of every span."""
        mask = root_mask(scored.lengths, scored.chart.shape, rooted=self.config.rooted)
        return charts.marginals(scored.chart, scored.lengths, mask)[1]

    def decode(self, scored: Scored, given: Sequence[Tree]) -> list[Tree]:
        """The best trees that have the spans of `given`, and none that it forbids."""
        config, sizes = self.config, scored.lengths
        mask = constraint_mask(given, scored.chart.shape, rooted=config.rooted)
        marginals = charts.marginals(scored.chart, sizes, mask)[1] if config.loss == "crf" else None
        gains = scored.chart if marginals is None else marginals - config.threshold
        chosen = charts.preorder(charts.best_trees(gains, sizes, mask))
        logits = self.scorer.label_logits(scored.features, torch.from_numpy(chosen).to(self.device))
        values = (
            None
            if marginals is None
            else calibrated(marginals[tuple(chosen.T)], config.calibration)
        )
        if values is not None:
            values[mask[tuple(chosen.T)] == charts.REQUIRED] = 1
        labels = [config.chains[label] for label in logits.argmax(1).tolist()]
        return assemble(given, chosen, labels, values, scored.tags)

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

    def describe(self) -> SpanDescription:
        return SpanDescription.model_validate(
            {"span": self.config, "encoder": self.encoder.describe()}
        )

    @classmethod
    def restore(cls, saved: object, dtype: torch.dtype) -> Self:
        description = SpanDescription.model_validate(saved)
        return cls(description.span, description.encoder.build(dtype))
