"""What the few-shot recipes share: learning from a few trees, their substitutions and plain text."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Annotated, NamedTuple

import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from fewparse._support.errors import FewparseError
from fewparse._support.settings import Fraction, Settings, Share
from fewparse.models.span.config import Loss, SpanConfig
from fewparse.models.span.model import SpanModel
from fewparse.scoring.score import Score
from fewparse.text.batching import shuffled_batches
from fewparse.text.sentences import Words
from fewparse.training import streams
from fewparse.training.criteria import evaluate
from fewparse.training.data import Data
from fewparse.training.loop import Stage, StageName, Weights, snapshot, warm_up_and_decay
from fewparse.training.run import Run
from fewparse.training.self_training import FROM_TEACHER, FROM_TREES, most_confident, self_train
from fewparse.trees.substitution import Method
from fewparse.trees.tree import Tree

# The step counts are for about this many words of trees, and grow with the root of any more.
_TYPICAL_WORDS = 1_500
# Substitution fills whatever updates remain once each given tree has been seen this often.
_PASSES_OVER_GOLD = 4
_MOST_PASSES_OVER_TEXT = 6
_TEXT_LENGTHS = range(3, 61)
_SIGNIFICANCE = 0.05
_LOSSES_RECORDED = 10
_LAYERS = StageName("layers", "Revising function tags and empty elements")


class OptimizerSettings(Settings):
    """How a span parser is updated."""

    batch_size: PositiveInt = 160
    learning_rate: PositiveFloat = 1e-3
    head_learning_rate: PositiveFloat = 2e-3


class FewShotSettings(OptimizerSettings):
    """The defaults are those of `--effort standard`."""

    whole_trees: bool = True
    loss: Loss = "crf"
    cost: NonNegativeFloat = 3
    steps: PositiveInt = 400
    dropout: Fraction = 0.35
    threshold: Share = 0.35
    substitution: Share = 0.9
    substitution_method: Method = "same-label"
    rounds: NonNegativeInt = 4
    round_sentences: PositiveInt = 1_800
    round_steps: PositiveInt = 650
    keep: Annotated[float, Field(gt=0, le=1)] = 0.7
    gold_share: Share = 0.25


class _Candidate(NamedTuple):
    stage: str
    score: Score
    weights: Weights
    rounds: int


def usable_text(data: Data) -> list[Words]:
    """The distinct sentences that are worth parsing and learning from."""
    labeled = {tree.words for tree in data.trees}
    return [
        words
        for words in dict.fromkeys(data.text)
        if len(words) in _TEXT_LENGTHS and words not in labeled
    ]


def _note_unusable_text(data: Data, run: Run) -> None:
    """Say so if self-training must pass over most of the text."""
    unusable = sum(len(words) not in _TEXT_LENGTHS for words in data.text)
    if unusable > len(data.text) / 2:
        run.progress.note(
            f"Self-training skips {unusable / len(data.text):.0%} of the text's lines, which do not have "
            f"{_TEXT_LENGTHS[0]} to {_TEXT_LENGTHS[-1]} tokens. `fewparse sentences` splits paragraphs; "
            "text without spaces must not be given as --tokenized"
        )


def new_config(settings: FewShotSettings, data: Data) -> SpanConfig:
    """For a parser of just what the trees have."""
    options = settings.model_dump(include={"whole_trees", "loss", "cost", "threshold", "dropout"})
    return SpanConfig.of(data.trees or data.predicted, uses_symbols=True, **options)


class FewShotTrainer:
    """Trains a span parser in place. `after_stage` may change its weights between the stages."""

    def __init__(
        self,
        model: SpanModel,
        settings: FewShotSettings,
        data: Data,
        run: Run,
        after_stage: Callable[[], None] = lambda: None,
    ) -> None:
        self.model, self.settings = model.to(run.hardware.device), settings
        self.data, self.run, self._after_stage = data, run, after_stage
        words = sum(map(len, data.trees))
        complete = sum(len(tree) for tree in data.trees if not tree.partial)
        if complete < words and settings.loss != "crf":
            raise FewparseError("partial trees need the crf loss")
        self.growth = math.sqrt(max(1.0, words / _TYPICAL_WORDS))
        """How many times the usual updates these trees get."""
        self.steps = round(settings.steps * self.growth)
        unchanged = _PASSES_OVER_GOLD * words / (self.steps * settings.batch_size)
        self.substitution = min(settings.substitution, max(0.3, 1 - unchanged))
        # Only complete trees can be cut up, and they must not crowd the partial ones out.
        self.substitution *= max(0.5, complete / words) if words else 1
        self.rounds = 0
        """The stages of learning from predicted trees that are in the model."""
        self.candidates: list[_Candidate] = []

    def train(self) -> SpanModel:
        """Learn from the trees and any teacher's, then for some rounds from the parser's own too."""
        data, settings, run = self.data, self.settings, self.run
        if settings.rounds:
            _note_unusable_text(data, run)
        if data.predicted:
            self._learn_from_text(FROM_TEACHER, data.predicted, is_first=True)
            run.record.stages.append(f"learning from {len(data.predicted):,} predicted trees")
            run.record.used(min(len(data.predicted), len(data.text)))
        elif data.trees:
            self.learn_from_trees(FROM_TREES)
            run.record.stages.append(f"{self.steps:,} updates on the trees")

        def learn(name: StageName, parsed: list[Tree]) -> SpanModel:
            self._learn_from_text(name, most_confident(parsed, settings.keep))
            return self.model

        text = data.tagged(usable_text(data))
        self_train(self.model, learn, text, settings.rounds, settings.round_sentences, run)
        self._let_dev_trees_choose()
        self._revise_layers()
        return self.model

    def learn_from_trees(self, name: StageName) -> None:
        self._fit(name, self._gold_stream(self.run.random(name.key)), self.steps)

    def _learn_from_text(
        self, name: StageName, parsed: list[Tree], *, is_first: bool = False
    ) -> None:
        settings, gold, rng = self.settings, self.data.trees, self.run.random(name.key)
        # Gold trees make up over a third of the parts, so that their phrases meet new contexts.
        parts = parsed + gold * max(1, 2 * len(parsed) // max(1, 3 * len(gold)))
        text = streams.with_substitution(
            parsed, parts, min(0.8, settings.substitution), settings.substitution_method, rng
        )
        # The more trees there are, the more they deserve to be heard over the parser's guesses.
        odds = settings.gold_share * self.growth
        gold_share = odds / (odds + 1 - settings.gold_share) if gold else 0
        enough = _MOST_PASSES_OVER_TEXT * sum(map(len, parsed)) // settings.batch_size
        steps = min(
            round((2 if is_first else 1) * settings.round_steps * self.growth**0.25),
            settings.steps // 4 + enough + 1,
        )
        if is_first and gold:
            # However little text there is, the trees still have to be learned.
            steps = max(steps, self.steps)
        self.rounds += 1
        self._fit(name, streams.mixture(text, self._gold_stream(rng), gold_share, rng), steps)

    def _let_dev_trees_choose(self) -> None:
        """A few dev trees say little, so an earlier model must beat the last one significantly."""
        if len(self.candidates) > 1:
            best = max(self.candidates, key=lambda candidate: candidate.score.unlabeled.f1)
            p_value = best.score.against(self.candidates[-1].score)["unlabeled"].p_value
            # Each earlier model had a chance to win by luck.
            if p_value * (len(self.candidates) - 1) < _SIGNIFICANCE:
                self.model.load_state_dict(best.weights, strict=False)
                self.rounds = best.rounds
                self.run.record.stages.append(f"the dev trees chose the model after {best.stage!r}")

    def _revise_layers(self) -> None:
        """Self-training makes common function tags commoner still, so the trees get the last word."""
        model, steps = self.model, math.ceil(self.steps / 2)
        if not (model.heads and self.rounds and any(tree.markup for tree in self.data.trees)):
            return
        learning = [parameter for parameter in model.parameters() if parameter.requires_grad]
        model.requires_grad_(False)
        model.heads.requires_grad_(True)
        trees = (tree for tree in self._gold_stream(self.run.random(_LAYERS.key)) if tree.markup)
        fit_span_model(model, _LAYERS, trees, steps, self.settings, self.run)
        self._after_stage()
        for parameter in learning:
            parameter.requires_grad_(True)
        self.run.record.stages.append(f"{steps:,} updates on the trees' other layers")

    def _gold_stream(self, rng: random.Random) -> Iterator[Tree]:
        trees, method = self.data.trees, self.settings.substitution_method
        return streams.with_substitution(trees, trees, self.substitution, method, rng)

    def _fit(self, name: StageName, trees: Iterator[Tree], steps: int) -> None:
        model, run = self.model, self.run
        fit_span_model(model, name, trees, steps, self.settings, run)
        self._after_stage()
        if self.data.dev:
            result = evaluate(model, self.data.dev)
            run.record.history[name.title][-1]["dev F1"] = result.unlabeled.f1
            run.progress.note(f"Dev F1: {result.unlabeled.f1:.2f} unlabeled")
            self.candidates.append(_Candidate(name.title, result, snapshot(model), self.rounds))


def fit_span_model(
    model: SpanModel,
    name: StageName,
    trees: Iterator[Tree],
    steps: int,
    settings: OptimizerSettings,
    run: Run,
) -> None:
    """One stage of updates on a stream of trees."""
    groups = defaultdict(list)
    for key, parameter in model.named_parameters():
        if parameter.requires_grad:
            groups[_rate(key, settings)].append(parameter)
    optimizer = torch.optim.AdamW(
        [{"params": group, "lr": rate} for rate, group in groups.items()],
        betas=(0.9, 0.98),
        fused=True,
    )
    rng = run.random(f"{name.key}/batches")
    batches = shuffled_batches(trees, lambda tree: model.size(tree.words), settings.batch_size, rng)
    rate, check_every = warm_up_and_decay(steps), math.ceil(steps / _LOSSES_RECORDED)
    run.fit(model, batches, Stage(name, steps, optimizer, rate, 1.0, check_every=check_every))


def _rate(parameter: str, settings: OptimizerSettings) -> float:
    if parameter.endswith(("layer_weights", "head_weights")):
        return 10 * settings.learning_rate
    return (
        settings.learning_rate if parameter.startswith("encoder.") else settings.head_learning_rate
    )
