"""`distill`: the fastest student, a small BiLSTM."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from fewparse._support.settings import Share
from fewparse.models.encoders.student import StudentEncoder
from fewparse.models.span.config import SpanConfig
from fewparse.models.span.pupil import Pupil
from fewparse.training.data import Data
from fewparse.training.recipes.distilled import Distilled, StudentSettings
from fewparse.training.run import Run

_Even = Annotated[int, Field(gt=0, multiple_of=2)]


class BilstmSettings(StudentSettings):
    width: _Even = 320
    vector_width: PositiveInt = 256
    layers: PositiveInt = 2
    scorer_width: _Even = 96
    steps: PositiveInt = 9_000
    batch_size: PositiveInt = 800
    learning_rate: PositiveFloat = 3e-3
    head_learning_rate: PositiveFloat = 3e-3
    substitution: Share = 0.5


class BilstmStudent(Distilled[BilstmSettings]):
    """Of the teacher's weights, it uses only the vectors of the subwords."""

    settings_class = BilstmSettings
    efforts = {"quick": {"steps": 1_200}, "thorough": {"steps": 50_000}}

    def new_student(self, config: SpanConfig, data: Data, run: Run) -> Pupil:
        settings, large = self.settings, self.large_encoder
        sizes = settings.model_dump(include={"width", "vector_width", "layers"})
        vectors = large.subword_vectors.to(run.hardware.device)
        encoder = StudentEncoder.taught_by(
            vectors, large.subwords, data.text, settings.dropout, **sizes
        )
        return Pupil(replace(config, scorer_width=settings.scorer_width), encoder)
