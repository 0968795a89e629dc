"""The few-shot recipe of Shi, Livescu and Gimpel (2020), which uses no outside pretraining."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from fewparse._support.errors import FewparseError
from fewparse._support.settings import Settings
from fewparse.models.encoders.partitioned import PartitionedEncoder
from fewparse.models.span.model import SpanConfig, SpanModel
from fewparse.text.batching import sentence_batches
from fewparse.text.vocabulary import Vocabulary
from fewparse.training import streams
from fewparse.training.criteria import Criterion, f1_on
from fewparse.training.data import Data
from fewparse.training.loop import Stage, fit
from fewparse.training.run import Run
from fewparse.training.self_training import label
from fewparse.training.text_only import train_language_model
from fewparse.trees.substitution import augment
from fewparse.trees.transforms import bare_brackets
from fewparse.trees.tree import Tree

_WARM_UP_STEPS, _CHECKS = 160, 10
_LONGEST_TEXT, _MOST_HELD_OUT = 100, 200


class PaperSettings(Settings):
    """A stage is switched off by setting its size to 0."""

    width: Annotated[int, Field(gt=0, multiple_of=2)] = 1024
    layers: PositiveInt = 2
    steps: PositiveInt = 3_000
    epochs: PositiveFloat | None = None
    """If set, a stage ends after this many passes over its trees, should that be before `steps`."""
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 5e-5
    vocabulary_size: PositiveInt = 10_000
    vector_width: PositiveInt = 300
    language_model_epochs: NonNegativeFloat = 8
    dev_trees: NonNegativeInt = 5
    """Without `--dev`, this many of the last trees are held out for choosing the checkpoint."""
    pool_size: NonNegativeInt = 10_000
    rounds: NonNegativeInt = 5
    round_sentences: PositiveInt = 50_000


EFFORT_SETTINGS: dict[str, dict[str, float]] = {
    "quick": {"width": 256, "steps": 800, "learning_rate": 8e-4, "round_sentences": 10_000},
    "standard": {},
    "thorough": {"steps": 30_000},
}


def _steps(settings: PaperSettings, examples: Sequence[Tree]) -> int:
    if settings.epochs is None:
        return settings.steps
    # An epoch of fewer trees than a batch holds is still an update.
    per_epoch = math.ceil(len(examples) / settings.batch_size)
    return min(settings.steps, math.ceil(settings.epochs * per_epoch))


def hold_out(settings: PaperSettings, data: Data) -> Data:
    """Without dev trees of their own, the last training trees serve."""
    count = settings.dev_trees
    if any(tree.partial for tree in data.trees):
        raise FewparseError("the paper's recipe cannot learn from partial trees")
    if data.dev or not data.trees or not count:
        return data
    if len(data.trees) <= count:
        raise FewparseError(
            f"dev_trees = {count} leaves none of the {len(data.trees)} trees to train on"
        )
    return replace(data, trees=data.trees[:-count], dev=data.trees[-count:])


def train_as_in_the_paper(settings: PaperSettings, data: Data, run: Run) -> SpanModel:
    """Train on the substituted trees or a teacher's, then afresh on each model's own output."""
    trees, dev = list(map(bare_brackets, data.trees)), data.dev
    if any(len(tree) > PartitionedEncoder.most_tokens for tree in (*trees, *dev)):
        raise FewparseError(
            f"the paper's parser takes at most {PartitionedEncoder.most_tokens} words a sentence"
        )
    sentences = data.text or [tree.words for tree in trees]
    vocabulary = Vocabulary().fitted(sentences, settings.vocabulary_size, min_count=2)
    width, epochs = settings.vector_width, settings.language_model_epochs
    vectors = train_language_model(data.text, vocabulary, width, epochs, run, spelling=False).words

    def train(name: str, examples: Sequence[Tree], criteria: Sequence[Criterion]) -> SpanModel:
        run.seed_torch(name)
        encoder = PartitionedEncoder(
            vocabulary, vectors / vectors.std(), settings.width, settings.layers
        )
        config = SpanConfig([[""]], [], rooted=True, loss="margin", dropout=0, scorer="difference")
        model = SpanModel(config, encoder).to(run.device)
        parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        steps = _steps(settings, examples)
        stage = Stage(
            name,
            steps,
            torch.optim.Adam(parameters, settings.learning_rate, (0.9, 0.98), eps=1e-9, fused=True),
            lambda step, history: min(1, (step + 1) / _WARM_UP_STEPS),
            criteria=criteria,
            check_every=max(1, steps // _CHECKS),
        )
        rng = run.random(name)
        fit(
            model,
            sentence_batches(streams.epochs(examples, rng), settings.batch_size, rng),
            stage,
            run,
        )
        return model

    def train_student(name: str, predicted: Sequence[Tree]) -> SpanModel:
        """No gold tree is used: the checkpoint is the one that agrees best with the teacher."""
        usable = [bare_brackets(tree) for tree in predicted if len(tree) <= _LONGEST_TEXT]
        count = min(_MOST_HELD_OUT, len(usable) // 20)
        return train(
            name,
            usable[count:],
            [f1_on(usable[:count], "agreement")] if count else [],
        )

    if trees:
        pool = augment(
            trees, max(len(trees), settings.pool_size), method="any-label", seed=run.seed
        )
        model = train("Learning from the trees", pool, [f1_on(dev)] if dev else [])
        run.stages.append(
            f"{_steps(settings, pool):,} updates on {len(pool):,} trees, "
            f"chosen on {len(dev):,} dev trees"
        )
    else:
        model = train_student("Learning from the teacher", data.predicted)
        run.stages.append(f"learning from {len(data.predicted):,} predicted trees")
    text = [words for words in data.text if len(words) <= _LONGEST_TEXT][: settings.round_sentences]
    for number in range(1, settings.rounds + 1 if text else 0):
        name = f"Round {number} of {settings.rounds}"
        model = train_student(f"{name}: learning", label(model, text, f"{name}: parsing text", run))
    if text and settings.rounds:
        run.stages.append(f"{settings.rounds} x self-training on {len(text):,} sentences")
        run.sentences_used = max(run.sentences_used, len(text))
    return model
