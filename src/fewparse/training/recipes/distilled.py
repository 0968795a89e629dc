"""`distill`: a small student of a large parser."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from fewparse._support.errors import FewparseError
from fewparse._support.settings import Fraction, Share
from fewparse.models.base import Model
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.encoders.student import StudentEncoder
from fewparse.models.span.model import SpanModel
from fewparse.training import streams
from fewparse.training.data import Data
from fewparse.training.few_shot import OptimizerSettings, fit_span_model
from fewparse.training.recipe import Options, Recipe
from fewparse.training.run import Run
from fewparse.training.self_training import FROM_TEACHER

_Even = Annotated[int, Field(gt=0, multiple_of=2)]
_MOST_PASSES = 150
# Against gold trees, a student is as much too sure as a self-trained teacher.
_CALIBRATION = (0.37, -0.6)


class StudentSettings(OptimizerSettings):
    whole_trees: bool = True
    width: _Even = 320
    vector_width: PositiveInt = 256
    layers: PositiveInt = 2
    scorer_width: _Even = 96
    steps: PositiveInt = 9_000
    batch_size: PositiveInt = 800
    learning_rate: PositiveFloat = 3e-3
    head_learning_rate: PositiveFloat = 3e-3
    dropout: Fraction = 0.15
    substitution: Share = 0.5


class Distilled(Recipe[StudentSettings]):
    """Learns from the teacher's trees, and from new ones made of their parts."""

    name = "distilled"
    settings_class = StudentSettings
    efforts = {"quick": {"steps": 1_200}, "thorough": {"steps": 50_000}}

    def __init__(self, options: Options, teacher: Model, folder: str | None) -> None:
        if not isinstance(teacher, SpanModel) or not isinstance(teacher.encoder, PretrainedEncoder):
            raise FewparseError(
                "only a parser with a pretrained encoder is large enough to distill"
            )
        super().__init__(options)
        self._config, self._teacher, self.starts_from = teacher.config, teacher.encoder, folder

    def fit(self, data: Data, run: Run) -> SpanModel:
        settings, teacher, trees = self.settings, self._teacher, data.predicted
        run.seed_torch("initial weights")
        sizes = settings.model_dump(include={"width", "vector_width", "layers"})
        vectors = teacher.subword_vectors.to(run.hardware.device)
        encoder = StudentEncoder.taught_by(
            vectors, teacher.subwords, data.text, settings.dropout, **sizes
        )
        inventory = self._config.inventory if settings.whole_trees else None
        config = replace(
            self._config,
            inventory=inventory and replace(inventory, scarcity=0),
            uses_symbols=self._config.uses_symbols and settings.whole_trees,
            loss="crf",
            cost=1,
            calibration=_CALIBRATION,
            dropout=settings.dropout,
            scorer_width=settings.scorer_width,
        )
        model = SpanModel(config, encoder).to(run.hardware.device)
        enough = math.ceil(_MOST_PASSES * sum(map(len, trees)) / settings.batch_size)
        steps = min(settings.steps, enough)
        stream = streams.with_substitution(
            trees, trees, settings.substitution, "same-label", run.random(FROM_TEACHER.key)
        )
        fit_span_model(model, FROM_TEACHER, stream, steps, settings, run)
        run.record.stages.append(f"{steps:,} updates on {len(trees):,} of the teacher's trees")
        run.record.used(len(trees))
        return model
