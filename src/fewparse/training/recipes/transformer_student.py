"""`distill --student transformer`: the teacher's lowest layers learn to do the work of all."""

from pydantic import PositiveFloat, PositiveInt

from fewparse._support.errors import FewparseError
from fewparse._support.settings import Share
from fewparse.models.base import Model
from fewparse.models.encoders.bert import Bert
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.span.config import SpanConfig
from fewparse.models.span.pupil import Pupil
from fewparse.nn.dropout import set_dropout
from fewparse.training.data import Data
from fewparse.training.recipe import Options
from fewparse.training.recipes.distilled import Distilled, StudentSettings
from fewparse.training.run import Run


class TransformerSettings(StudentSettings):
    layers: PositiveInt = 4
    adapter_rank: PositiveInt = 32
    steps: PositiveInt = 4_000
    batch_size: PositiveInt = 320
    learning_rate: PositiveFloat = 1.5e-3
    substitution: Share = 0.1


class TransformerStudent(Distilled[TransformerSettings]):
    """It begins with the teacher's own weights, also above the encoder."""

    settings_class = TransformerSettings
    efforts = {"quick": {"steps": 600}, "thorough": {"steps": 20_000}}

    def __init__(self, options: Options, teacher: Model, folder: str | None) -> None:
        super().__init__(options, teacher, folder)
        backbone = self.large_encoder.backbone
        if not isinstance(backbone, Bert):
            raise FewparseError(
                "--student transformer needs a teacher with BERT, RoBERTa, XLM-R or DistilBERT"
            )
        if self.settings.layers >= backbone.depth:
            raise FewparseError(
                f"the teacher has {backbone.depth} layers, and its student must have fewer; "
                "use --set layers=N"
            )
        self._backbone = backbone

    def new_student(self, config: SpanConfig, data: Data, run: Run) -> Pupil:
        backbone = self._backbone.lowest(self.settings.layers)
        encoder = PretrainedEncoder(backbone, self.large_encoder.subwords)
        # With so much text it prevents nothing, and it takes time.
        set_dropout(encoder, 0)
        encoder.use_int8(run.hardware.int8_levels)
        encoder.adapt(self.settings.adapter_rank)
        student = Pupil(config, encoder).to(run.hardware.device)
        student.inherit(self.teacher)
        return student
