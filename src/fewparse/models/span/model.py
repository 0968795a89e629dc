"""The span parser: an encoder, span scores, and CKY with an empty label."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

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
from fewparse.models.span.config import SpanConfig
from fewparse.models.span.decoding import Scored, assemble, calibrated, constraint_mask, root_mask
from fewparse.models.span.difference import DifferenceScorer
from fewparse.models.span.layers.chooser import Chooser
from fewparse.models.span.layers.dressing import Dresser
from fewparse.models.span.layers.heads import LayerHeads
from fewparse.models.span.layers.inventory import Inventory
from fewparse.models.span.layers.unaries import UnaryHead
from fewparse.models.span.losses import IGNORED, crf_loss, margin_loss
from fewparse.models.span.tags import TagEvidence, Tags
from fewparse.nn.dropout import Dropout
from fewparse.text.sentences import Words
from fewparse.trees import dialects
from fewparse.trees.layers import layered
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Tree

Counterparts = Mapping[Hashable, Hashable]
Known = dict[str, Tensor]
"""For each inherited weight, which of its numbers were learned for the very same thing."""

_TAG_WEIGHT, _LAYER_WEIGHT = 0.5, 0.5


class SpanDescription(Description):
    span: SpanConfig
    encoder: SavedEncoder


class _Reading(NamedTuple):
    """Tensors `[batch, word, ...]`, and any scores that the encoder itself gives spans."""

    words: Tensor
    span_scores: Tensor | None
    tag_logits: Tensor | None
    tag_parts: Tensor


def _words_and_tags(trees: Sequence[Tree]) -> tuple[list[Words], list[Tags]]:
    return [tree.words for tree in trees], [tree.tags for tree in trees]


class SpanModel(Model):
    """Predicts phrases, with all else that the training trees had."""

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
        self.evidence = self.unaries = self.heads = None
        if config.uses_symbols and config.tags:
            self.evidence = TagEvidence(config.tags, encoder.width)
        parts = self.evidence.parts if self.evidence else []
        widths = encoder.width, config.scorer_width // 2
        if config.uses_symbols and self.labels and max(map(len, config.chains)) > 1:
            self.unaries = UnaryHead(list(map(tuple, config.chains)), parts, widths)
        if inventory := config.inventory:
            self.dialect = dialects.from_json(inventory.dialect)
            self.function_tags, self.empty_elements = inventory.function_tags, inventory.kinds
            if inventory.functions or inventory.fillings:
                self.heads = LayerHeads(inventory, self.labels, parts, widths)
        self.dropout = Dropout(config.dropout)
        self._chain_ids = {tuple(chain): index for index, chain in enumerate(config.chains)}
        self._tag_ids = {tag: index for index, tag in enumerate(config.tags)}
        self._tag_names = np.array(config.tags, object)

    def _keyed_weights(self) -> dict[str, tuple[int, Sequence[Hashable]]]:
        """The weights whose sizes follow the trees: the axis that does, and a name for each slice."""
        keyed: dict[str, tuple[int, Sequence[Hashable]]] = {}
        for kind in ("weight", "bias"):
            keyed[f"scorer.label.{kind}"] = 0, list(self._chain_ids)
            keyed[f"tagger.{kind}"] = 0, self.config.tags
        if self.evidence:
            keyed["evidence.vectors"] = 0, self.evidence.parts
        for name, module in self.named_modules():
            if isinstance(module, Chooser):
                keyed |= {f"{name}.{weight}": keys for weight, keys in module.slices.items()}
        return keyed

    @torch.no_grad()
    def inherit(self, earlier: SpanModel, counterparts: Counterparts | None = None) -> Known:
        """Take what stands above the encoder from a model that may have had other labels and tags.

        A chain of labels or a tag that is new takes the weights of its counterpart, if it has one.
        """
        own, own_keys, old_keys = self.state_dict(), self._keyed_weights(), earlier._keyed_weights()
        counterparts, known = counterparts or {}, {}
        for name, tensor in earlier.state_dict().items():
            if name not in own or name.startswith("encoder."):
                continue
            known[name] = torch.full_like(own[name], name not in own_keys, dtype=torch.bool)
            if name not in own_keys:
                own[name].copy_(tensor)
                continue
            axis, keys = own_keys[name]
            old = {key: number for number, key in enumerate(old_keys[name][1])}
            for number, key in enumerate(keys):
                if (source := old.get(key, old.get(counterparts.get(key)))) is not None:
                    own[name].select(axis, number).copy_(tensor.select(axis, source))
                    known[name].select(axis, number).fill_(key in old)
        return known

    def _read(self, sentences: Sequence[Words], given: Sequence[Tags]) -> _Reading:
        words, own_scores = self.encoder.with_span_scores(sentences)
        words = self.dropout(words)
        tag_logits = self.tagger(words) if self.tagger else None
        if self.evidence is None:
            return _Reading(words, own_scores, tag_logits, words[..., :0])
        tag_parts, vectors = self.evidence(tag_logits, given)
        return _Reading(words + vectors, own_scores, tag_logits, tag_parts)

    def forward(
        self, sentences: Sequence[Words], given: Sequence[Tags] = ()
    ) -> tuple[Tensor, Tensor, Any, _Reading]:
        """Span scores, sentence lengths, features for labelling, and what is known of each word."""
        reading = self._read(sentences, given)
        words, own_scores = reading[:2]
        lengths = torch.tensor([len(sentence) for sentence in sentences], device=words.device)
        scores, features = self.scorer(words, lengths, self.encoder.dtype)
        return scores if own_scores is None else scores + own_scores, lengths, features, reading

    def loss(self, trees: Sequence[Tree]) -> Tensor:
        scores, lengths, features, reading = self(*_words_and_tags(trees))
        rows = [
            (number, start, end, self._chain_ids.get(chain, IGNORED))
            for number, tree in enumerate(trees)
            for (start, end), chain in chains(tree).items()
        ]
        gold = lengths.new_tensor(rows).reshape(-1, 4)
        logits = self.scorer.label_logits(features, gold[:, :3])
        if self.config.loss == "crf":
            agreeing, cost = self._open_spans(trees, scores), self.config.cost
            targets = self.span_targets(trees, gold[:, :3], scores)
            total = crf_loss(scores, lengths, targets, logits, gold[:, 3], agreeing, cost)
        else:
            total = margin_loss(scores, lengths, gold[:, :3], logits, gold[:, 3])
        if reading.tag_logits is not None:
            tags = np.full(reading.words.shape[:2], IGNORED)
            for row, tree in zip(tags, trees, strict=True):
                row[: len(tree.tags or ())] = [
                    self._tag_ids.get(tag, IGNORED) for tag in tree.tags or ()
                ]
            total = total + _TAG_WEIGHT * functional.cross_entropy(
                reading.tag_logits.flatten(0, 1),
                lengths.new_tensor(tags).flatten(),
                ignore_index=IGNORED,
                reduction="sum",
            )
        if self.unaries:
            total = total + _LAYER_WEIGHT * self.unaries.loss(
                reading.words, reading.tag_parts, trees
            )
        # Substitution leaves a tree bare if its layers would not be true.
        if self.heads and (whole := [n for n, tree in enumerate(trees) if tree.markup]):
            words = reading.words.index_select(0, lengths.new_tensor(whole))
            given = [layered(trees[number]) for number in whole]
            total = total + _LAYER_WEIGHT * self.heads.loss(words, reading.tag_parts[whole], given)
        mean: Tensor = total / lengths.sum()
        return mean

    def span_targets(self, trees: Sequence[Tree], spans: Tensor, scores: Tensor) -> Tensor:
        """A chart like `scores` of how right each span is, given the rows of the trees' `spans`."""
        return torch.zeros_like(scores).index_put_(tuple(spans.T), scores.new_ones(()))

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
        return self.decode(self.score(*_words_and_tags(trees)), trees)

    def score(self, sentences: Sequence[Words], given: Sequence[Tags] = ()) -> Scored:
        """The costly part of parsing, which required and forbidden spans do not change."""
        scores, lengths, features, (words, _, tag_logits, tag_parts) = self(sentences, given)
        tags = None
        if tag_logits is not None:
            names = self._tag_names[tag_logits.argmax(2).numpy(force=True)].tolist()
            tags = [
                tuple(row[: len(sentence)]) for row, sentence in zip(names, sentences, strict=True)
            ]
        chart, sizes = scores.numpy(force=True), lengths.numpy(force=True)
        return Scored(chart, sizes, features, tags, words, tag_parts)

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
        if self.unaries:
            inner = assemble(given, chosen, [chain[-1:] for chain in labels], None, None)
            labels = self.unaries.choose(scored.words, scored.tag_parts, inner, labels)
        trees = assemble(given, chosen, labels, values, scored.tags)
        return self._dress(trees, given, scored.words, scored.tag_parts)

    def add_layers(self, skeletons: Sequence[Tree]) -> list[Tree]:
        """A batch of trees that others have parsed, with function tags and empty elements."""
        words, _, _, tag_parts = self._read(*_words_and_tags(skeletons))
        return self._dress(list(skeletons), skeletons, words, tag_parts)

    def _dress(
        self, trees: list[Tree], given: Sequence[Tree], words: Tensor, tag_parts: Tensor
    ) -> list[Tree]:
        inventory = self.config.inventory
        if inventory is None and not any(tree.markup for tree in given):
            return trees
        dressers = [
            Dresser(*pair, inventory or Inventory()) for pair in zip(trees, given, strict=True)
        ]
        if self.heads:
            self.heads.fill(words, tag_parts, dressers)
        return [dresser.finish() for dresser in dressers]

    def keep_to_skeletons(self) -> None:
        self.heads, self.config = None, replace(self.config, inventory=None)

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
