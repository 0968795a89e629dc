"""`rebuild`: long training of adapters on whole treebanks, for other parsers to start from."""

import random
from collections.abc import Iterator, Mapping
from functools import cached_property
from statistics import fmean

from pydantic import PositiveFloat, PositiveInt

from fewparse._support.settings import Fraction, Share
from fewparse.models.encoders.adapters import adapter_weights
from fewparse.models.span.config import SpanConfig
from fewparse.models.span.model import SpanModel
from fewparse.nn.dropout import set_dropout
from fewparse.parser.card import START
from fewparse.training import streams
from fewparse.training.data import Data
from fewparse.training.few_shot import OptimizerSettings, fit_span_model
from fewparse.training.recipe import Options, Recipe
from fewparse.training.run import Run
from fewparse.training.self_training import FROM_TREES
from fewparse.training.starts.plan import Plan
from fewparse.training.starts.variations import casual, head_final
from fewparse.trees.tree import Tree

# Longer sentences are few, and their cost grows with the square of their length.
_LONGEST = 70


class StartSettings(OptimizerSettings):
    steps: PositiveInt = 4_000
    batch_size: PositiveInt = 320
    adapter_rank: PositiveInt = 16
    dropout: Fraction = 0.2
    threshold: Share = 0.35
    casual: Share = 0.06
    """The share of the trees that are shown in lower case or without their full stop."""
    calibration: tuple[PositiveFloat, float] = (1.0, 0.0)


class Start(Recipe[StartSettings]):
    """`adapters` are what `fit` added to the plan's encoder."""

    name = START
    settings_class = StartSettings
    efforts = {}

    def __init__(self, options: Options, plan: Plan, treebanks: Mapping[str, list[Tree]]) -> None:
        self.plan, self.treebanks = plan, treebanks
        super().__init__(options)

    def preset(self) -> Mapping[str, object]:
        return self.plan.settings

    @cached_property
    def signature(self) -> str:
        return super().signature + self.plan.model_dump_json()

    def fit(self, data: Data, run: Run) -> SpanModel:
        settings, has_layers = self.settings, any(tree.markup for tree in data.trees)
        encoder = self.plan.encoder.encoder(run.hardware.dtype, run.progress)
        # With this many trees it prevents nothing, and it takes time.
        set_dropout(encoder, 0)
        encoder.use_int8(run.hardware.int8_levels)
        run.seed_torch("initial weights")
        encoder.adapt(settings.adapter_rank)
        options = settings.model_dump(include={"dropout", "threshold", "calibration"})
        config = SpanConfig.of(
            data.trees, whole_trees=has_layers, uses_symbols=has_layers, cost=3, **options
        )
        model = SpanModel(config, encoder).to(run.hardware.device)
        if model.evidence:
            # Its brackets must not lean on tags, since the user's scheme may have others or none.
            model.evidence.requires_grad_(False)
        trees = self._stream(run.random(FROM_TREES.key))
        fit_span_model(model, FROM_TREES, trees, settings.steps, settings, run)
        self.adapters = adapter_weights(encoder.backbone)
        run.record.pretraining = self.plan.encoder.repository
        run.record.treebanks = {name: len(trees) for name, trees in self.treebanks.items()}
        run.record.stages.append(f"{settings.steps:,} updates on the trees")
        return model

    def _stream(self, rng: random.Random) -> Iterator[Tree]:
        parts, weights = [], []
        for name, trees in self.treebanks.items():
            short = [tree for tree in trees if len(tree) <= _LONGEST]
            parts.append((self.plan.treebanks[name], streams.epochs(short, rng)))
            weights.append(self.plan.treebanks[name].weight / fmean(map(len, short)))
        while True:
            [(treebank, stream)] = rng.choices(parts, weights)
            tree = next(stream)
            if rng.random() < treebank.head_final:
                tree = head_final(tree)
            yield casual(tree, rng) if rng.random() < self.settings.casual else tree
