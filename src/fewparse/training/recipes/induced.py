"""`--model induced`: small grammars agree on trees for the text, and a span parser learns those."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor

from fewparse import charts
from fewparse._support.errors import FewparseError
from fewparse._support.settings import Fraction, Share
from fewparse.models.span.model import SpanModel
from fewparse.training.data import Data
from fewparse.training.few_shot import usable_text
from fewparse.training.induction.clues import Clues, Stretches
from fewparse.training.induction.steered import Batch, SteeredGrammar, batches_of
from fewparse.training.induction.word_classes import Forms
from fewparse.training.recipe import Options
from fewparse.training.recipes.scratch import Scratch, ScratchSettings
from fewparse.training.run import Run
from fewparse.trees.tree import Tree

# In words without punctuation. Short sentences teach a grammar as much, at a fraction of the cost.
_PARSED, _LEARNED_FROM = range(3, 51), 20
# The grammars take turns at these, since unlike teachers make unlike mistakes.
_CLASSES, _STRENGTHS = (32, 48, 64), (0.25, 0.15, 0.2, 0.1)
_NONTERMINALS, _AGREEMENT = 32, 0.3
# The parser agrees with its teachers far more often than with a treebank. Fitted on dev trees.
_CALIBRATION = (0.2, -1.2)


class InducedSettings(ScratchSettings):
    grammars: PositiveInt = 12
    grammar_updates: PositiveInt = 60
    grammar_sentences: PositiveInt = 30_000
    dropout: Fraction = 0.4
    substitution: Share = 0
    rounds: NonNegativeInt = 1
    keep: Annotated[float, Field(gt=0, le=1)] = 0.7


class Induced(Scratch):
    """No tree takes part. Dev trees are only scored, at the end."""

    name = "induced"
    settings: InducedSettings
    settings_class = InducedSettings
    efforts = {
        "quick": Scratch.efforts["quick"]
        | {"grammars": 4, "grammar_sentences": 10_000, "rounds": 0},
        "thorough": Scratch.efforts["thorough"] | {"grammars": 36, "rounds": 2},
    }

    def __init__(self, options: Options) -> None:
        if options.recipe == "paper":
            raise FewparseError("induced is not one of the paper's models; leave --recipe out")
        super().__init__(options)

    def prepare(self, data: Data) -> Data:
        has_sentences = any(len(Stretches.of(w).positions) in _PARSED for w in usable_text(data))
        if data.trees or data.predicted or not has_sentences:
            raise FewparseError(
                "induced learns from plain sentences alone, of three words or more: give them with "
                "--text"
            )
        return data

    def fit(self, data: Data, run: Run) -> SpanModel:
        found = map(Stretches.of, usable_text(data)[: self.settings.grammar_sentences])
        sentences = [sentence for sentence in found if len(sentence.positions) in _PARSED]
        trees = run.checkpoints.trees("grammars", lambda: self._agreed_trees(sentences, run))
        run.record.stages.append(f"{self.settings.grammars} grammars on {len(trees):,} sentences")
        model = super().fit(replace(data, predicted=trees, dev=[]), run)
        model.config = replace(model.config, calibration=_CALIBRATION)
        return model

    def _agreed_trees(self, sentences: Sequence[Stretches], run: Run) -> list[Tree]:
        settings, clues, forms = self.settings, Clues(sentences), Forms(sentences)
        side = "right" if clues.rightward > 0.5 else "left"
        run.progress.note(f"In this text, phrases seem to branch to the {side}")
        batches = batches_of(forms.sentences, list(map(clues.scores, sentences)))
        short = [batch for batch in batches if batch.forms.shape[1] <= _LEARNED_FROM] or batches
        means = [torch.zeros_like(batch.clues) for batch in batches]
        run.progress.start("Inducing grammars", settings.grammars)
        for number in range(settings.grammars):
            run.seed_torch(purpose := f"grammar-{number}")
            rng = run.random(purpose)
            count, strength = _CLASSES[number % len(_CLASSES)], _STRENGTHS[number % len(_STRENGTHS)]
            classes = forms.classes(count, np.random.default_rng(rng.getrandbits(64)))
            grammar = SteeredGrammar(classes, _NONTERMINALS, strength)
            grammar.learn(short, settings.grammar_updates, rng)
            for mean, marginals in zip(means, grammar.marginals(batches), strict=True):
                mean += marginals / settings.grammars
            run.progress.advance()
        trees: dict[int, Tree] = {}
        for batch, mean in zip(batches, means, strict=True):
            trees |= _decoded(batch, mean, sentences)
        return [trees[number] for number in range(len(sentences))]


def _decoded(
    batch: Batch, probabilities: Tensor, sentences: Sequence[Stretches]
) -> dict[int, Tree]:
    values = probabilities.clamp(max=1).numpy()
    chosen = charts.best_trees(values - _AGREEMENT, [batch.forms.shape[1]] * len(values))
    return {
        number: sentences[number].tree(
            {(start, end): float(own[start, end]) for start, end in np.argwhere(spans).tolist()}
        )
        for number, own, spans in zip(batch.numbers, values, chosen, strict=True)
    }
