"""`--from`: few-shot training that goes on from a saved parser."""

from pydantic import JsonValue

from fewparse._support.errors import FewparseError
from fewparse.models import MODEL_KINDS
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.span.model import SpanDescription, SpanModel
from fewparse.parser.card import PARENT, lineage
from fewparse.parser.folder import read_model
from fewparse.parser.parser import load
from fewparse.training.data import Data
from fewparse.training.few_shot import FewShotSettings, FewShotTrainer, new_config
from fewparse.training.recipe import Options, Recipe
from fewparse.training.recipes.pretrained import Pretrained, PretrainedSettings, train_calibrated
from fewparse.training.recipes.scratch import Scratch
from fewparse.training.run import Run

_BY_ENCODER: dict[str, type[Recipe[FewShotSettings]]] = {
    "pretrained": Pretrained,
    "scratch": Scratch,
}
_ADAPTABLE = {*FewShotSettings.model_fields, "adapter_rank"}


class Adapted(Recipe[FewShotSettings]):
    """Has the settings and efforts of the recipe that made the saved parser."""

    name = "adapted"
    starts_from: str

    def __init__(self, options: Options) -> None:
        self.starts_from = str(options.start_from)
        card, network, _ = read_model(self.starts_from)
        self.parent = lineage(PARENT, card)
        is_span_parser = "span" in network.model
        encoder = SpanDescription.model_validate(network.model).encoder if is_span_parser else None
        if encoder is None or encoder.kind not in _BY_ENCODER:
            raise FewparseError(
                "--from needs a span parser of the default recipe, with a pretrained or scratch encoder"
            )
        if network.kind != options.model:
            raise FewparseError(
                f"{options.start_from} is a model of the class {network.kind!r}. To go on from it, "
                "name it with --model"
            )
        first = _BY_ENCODER[encoder.kind]
        self.settings_class, self.efforts = first.settings_class, first.efforts
        self.token_style = network.token_style
        super().__init__(options)
        if fixed := options.settings.keys() - _ADAPTABLE:
            raise FewparseError(f"{min(fixed)} cannot be changed in a model that is being adapted")
        if encoder.kind == "pretrained":
            self.settings = self.settings.model_copy(update={"attention_cuts": encoder.cuts})

    def card_settings(self) -> dict[str, JsonValue]:
        return self.settings.model_dump(include={*_ADAPTABLE, "attention_cuts"})

    def fit(self, data: Data, run: Run) -> SpanModel:
        device, precision, kind = run.hardware.device, run.hardware.precision, self.options.model
        outside = None if kind in MODEL_KINDS else kind
        earlier = load(
            self.starts_from, device=str(device), precision=precision, model_class=outside
        ).model
        assert isinstance(earlier, SpanModel)
        encoder, settings = earlier.encoder, self.settings
        run.seed_torch("initial weights")
        if isinstance(encoder, PretrainedEncoder) and isinstance(settings, PretrainedSettings):
            encoder.adapt(settings.adapter_rank)
        config = new_config(settings, data).extending(earlier.config)
        model = self.model_class(SpanModel)(config, encoder).to(device)
        model.inherit(earlier)
        trainer = FewShotTrainer(model, settings, data, run)
        return (
            train_calibrated(trainer) if isinstance(encoder, PretrainedEncoder) else trainer.train()
        )
