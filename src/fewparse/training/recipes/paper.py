"""The few-shot recipe of Shi, Livescu and Gimpel (2020), which uses no outside pretraining."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from fewparse._support.errors import FewparseError
from fewparse._support.settings import Settings
from fewparse.models.encoders.partitioned import PartitionedEncoder
from fewparse.models.span.config import SpanConfig
from fewparse.models.span.model import SpanModel
from fewparse.text.batching import sentence_batches
from fewparse.text.vocabulary import Vocabulary
from fewparse.training import streams
from fewparse.training.criteria import Criterion, f1_on
from fewparse.training.data import Data
from fewparse.training.loop import Stage, StageName
from fewparse.training.recipe import Recipe
from fewparse.training.run import Run
from fewparse.training.self_training import (
    FROM_TEACHER,
    FROM_TREES,
    LONGEST_LESSON,
    lessons,
    self_train,
)
from fewparse.training.text_only import train_language_model
from fewparse.trees.substitution import augment
from fewparse.trees.transforms import bare_brackets
from fewparse.trees.tree import Tree

_WARM_UP_STEPS, _CHECKS = 160, 10
_MOST_HELD_OUT = 200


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


class Paper(Recipe[PaperSettings]):
    """Learns plain brackets, on frozen word vectors from a language model of the text."""

    name = "paper"
    settings_class = PaperSettings
    efforts = {
        "quick": {"width": 256, "steps": 800, "learning_rate": 8e-4, "round_sentences": 10_000},
        "thorough": {"steps": 30_000},
    }

    def _steps(self, examples: Sequence[Tree]) -> int:
        settings = self.settings
        if settings.epochs is None:
            return settings.steps
        # An epoch of fewer trees than a batch holds is still an update.
        per_epoch = math.ceil(len(examples) / settings.batch_size)
        return min(settings.steps, math.ceil(settings.epochs * per_epoch))

    def prepare(self, data: Data) -> Data:
        """Without dev trees of their own, the last training trees serve."""
        count = self.settings.dev_trees
        if any(tree.partial for tree in data.trees):
            raise FewparseError("the paper's recipe cannot learn from partial trees")
        if data.dev or not data.trees or not count:
            return super().prepare(data)
        if len(data.trees) <= count:
            raise FewparseError(
                f"dev_trees = {count} leaves none of the {len(data.trees)} trees to train on"
            )
        return super().prepare(replace(data, trees=data.trees[:-count], dev=data.trees[-count:]))

    def fit(self, data: Data, run: Run) -> SpanModel:
        """Train on the substituted trees or a teacher's, then afresh on each model's own output."""
        settings, device = self.settings, run.hardware.device
        trees, dev = list(map(bare_brackets, data.trees)), data.dev
        if any(len(tree) > PartitionedEncoder.most_tokens for tree in (*trees, *dev)):
            raise FewparseError(
                f"the paper's parser takes at most {PartitionedEncoder.most_tokens} words a sentence"
            )
        sentences = data.text or [tree.words for tree in trees]
        vocabulary = Vocabulary().fitted(sentences, settings.vocabulary_size, min_count=2)
        width, epochs = settings.vector_width, settings.language_model_epochs
        vectors = train_language_model(
            data.text, vocabulary, width, epochs, run, spelling=False
        ).words

        def train(
            name: StageName, examples: Sequence[Tree], criteria: Sequence[Criterion]
        ) -> SpanModel:
            run.seed_torch(name.key)
            encoder = PartitionedEncoder(
                vocabulary, vectors / vectors.std(), settings.width, settings.layers
            )
            config = SpanConfig(
                [[""]], [], rooted=True, loss="margin", dropout=0, scorer="difference"
            )
            model = self.model_class(SpanModel)(config, encoder).to(device)
            parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
            steps = self._steps(examples)
            stage = Stage(
                name,
                steps,
                torch.optim.Adam(
                    parameters, settings.learning_rate, (0.9, 0.98), eps=1e-9, fused=True
                ),
                lambda step, history: min(1, (step + 1) / _WARM_UP_STEPS),
                criteria=criteria,
                check_every=max(1, steps // _CHECKS),
            )
            rng = run.random(name.key)
            batches = sentence_batches(streams.epochs(examples, rng), settings.batch_size, rng)
            run.fit(model, batches, stage)
            return model

        def train_student(name: StageName, predicted: Sequence[Tree]) -> SpanModel:
            """No gold tree is used: the checkpoint is the one that agrees best with the teacher."""
            usable = [bare_brackets(tree) for tree in predicted if len(tree) <= LONGEST_LESSON]
            count = min(_MOST_HELD_OUT, len(usable) // 20)
            criteria = [f1_on(usable[:count], "agreement")] if count else []
            return train(name, usable[count:], criteria)

        if trees:
            pool = augment(
                trees, max(len(trees), settings.pool_size), method="any-label", seed=run.seed
            )
            model = train(FROM_TREES, pool, [f1_on(dev)] if dev else [])
            run.record.stages.append(
                f"{self._steps(pool):,} updates on {len(pool):,} trees, "
                f"chosen on {len(dev):,} dev trees"
            )
        else:
            model = train_student(FROM_TEACHER, data.predicted)
            run.record.stages.append(f"learning from {len(data.predicted):,} predicted trees")
        text = lessons(data.text, settings.round_sentences)
        return self_train(model, train_student, text, settings.rounds, len(text), run)
