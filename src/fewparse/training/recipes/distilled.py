"""What the students of `distill` share: learning from a large parser's view of some text."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pydantic import PositiveInt

from fewparse._support.errors import FewparseError
from fewparse._support.progress import Progress
from fewparse._support.settings import Fraction, Share
from fewparse.models.base import Model
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.span.config import SpanConfig
from fewparse.models.span.model import SpanModel
from fewparse.models.span.pupil import Beliefs, Pupil, consult
from fewparse.text.sentences import Words
from fewparse.training import streams
from fewparse.training.data import Data
from fewparse.training.few_shot import OptimizerSettings, fit_span_model
from fewparse.training.recipe import Options, Recipe
from fewparse.training.run import Run
from fewparse.training.self_training import FROM_TEACHER
from fewparse.trees.skeleton import clean
from fewparse.trees.tree import Tree

_MOST_PASSES = 150
# Against gold trees, a student is as much too sure as a self-trained teacher.
_CALIBRATION = (0.37, -0.6)


class StudentSettings(OptimizerSettings):
    whole_trees: bool = True
    sentences: PositiveInt = 200_000
    """The teacher parses no more than the first so many."""
    steps: PositiveInt
    dropout: Fraction = 0.15
    substitution: Share


class Distilled[OwnSettings: StudentSettings](Recipe[OwnSettings]):
    """Learns from the teacher's span probabilities, and from new trees made of its trees' parts."""

    name = "distilled"

    def __init__(self, options: Options, teacher: Model, folder: str | None) -> None:
        if not isinstance(teacher, SpanModel) or not isinstance(teacher.encoder, PretrainedEncoder):
            raise FewparseError(
                "only a parser with a pretrained encoder is large enough to distill"
            )
        super().__init__(options)
        self.teacher, self.large_encoder, self.starts_from = teacher, teacher.encoder, folder
        self._beliefs: dict[Words, Beliefs] = {}

    @abstractmethod
    def new_student(self, config: SpanConfig, data: Data, run: Run) -> Pupil:
        """An untrained student, which may change the sizes in `config`."""

    def parse(self, sentences: Sequence[Words | Tree], progress: Progress) -> list[Tree]:
        """The teacher's trees. Its span probabilities are kept for `fit`."""
        teacher = self.teacher
        given = [clean(item) if isinstance(item, Tree) else Tree(item) for item in sentences]
        sizes = [teacher.size(tree.words) for tree in given]
        answers = teacher.in_batches(partial(consult, teacher), given, sizes, progress)
        if teacher.config.loss == "crf":
            self._beliefs = {tree.words: beliefs for tree, beliefs in answers}
        return [tree for tree, _ in answers]

    def fit(self, data: Data, run: Run) -> SpanModel:
        settings, trees, taught = self.settings, data.predicted, self.teacher.config
        inventory = taught.inventory if settings.whole_trees else None
        config = replace(
            taught,
            inventory=inventory and replace(inventory, scarcity=0),
            uses_symbols=taught.uses_symbols and settings.whole_trees,
            loss="crf",
            cost=1,
            calibration=_CALIBRATION,
            dropout=settings.dropout,
        )
        run.seed_torch("initial weights")
        model = self.new_student(config, data, run).to(run.hardware.device)
        model.beliefs = self._beliefs
        enough = math.ceil(_MOST_PASSES * sum(map(len, trees)) / settings.batch_size)
        steps = min(settings.steps, enough)
        stream = streams.with_substitution(
            trees, trees, settings.substitution, "same-label", run.random(FROM_TEACHER.key)
        )
        fit_span_model(model, FROM_TEACHER, stream, steps, settings, run)
        run.record.stages.append(f"{steps:,} updates on {len(trees):,} of the teacher's trees")
        run.record.used(len(trees))
        return model
