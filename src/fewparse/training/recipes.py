"""Which recipe the user's options name."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from fewparse import __version__
from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.files import checksum, find_files
from fewparse._support.settings import EFFORTS, Settings
from fewparse.models import MODEL_KINDS, find_model_class
from fewparse.models.base import Model
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.induction.base import InducedModel
from fewparse.models.span.model import SpanModel
from fewparse.nn.hardware import own_torch_state, reused_memory
from fewparse.training import distillation, paper, span_recipes
from fewparse.training.data import Data
from fewparse.training.few_shot import FewShotSettings
from fewparse.training.run import Run
from fewparse.training.unsupervised import EFFORT_EPOCHS, train_unsupervised

_NOT_ADAPTABLE = (
    "--from needs a span parser of the default recipe, with a pretrained or scratch encoder"
)
_ADAPTABLE = {*FewShotSettings.model_fields, "adapter_rank"}
_SETTINGS: dict[str, tuple[type[Settings], Mapping[str, Any]]] = {
    "pretrained": (span_recipes.PretrainedSettings, span_recipes.PRETRAINED_EFFORTS),
    "scratch": (span_recipes.ScratchSettings, span_recipes.SCRATCH_EFFORTS),
}


@dataclass(frozen=True)
class Recipe:
    """A way to train, with checked settings."""

    name: str
    settings: Settings
    train: Callable[[Data, Run], Model]
    needs_trees: bool = True
    prepare: Callable[[Data], Data] = lambda data: data
    starts_from: str | None = None
    """The name or path of a pretrained encoder or of word vectors, if the user chose one."""
    unused: set[str] = field(default_factory=set)
    """Settings that have no say in this recipe, and stay off the card."""

    @cached_property
    def signature(self) -> str:
        """All that decides the result besides the data and the seed."""
        is_local = self.starts_from and Path(self.starts_from).exists()
        files = find_files(self.starts_from) if is_local and self.starts_from else []
        start = [checksum(Path(file)) for file in files] or self.starts_from
        return json.dumps([__version__, self.name, self.settings.model_dump(), start])

    def follow(self, data: Data, run: Run) -> Model:
        """Train a model, and put it in the form in which it is saved."""
        with own_torch_state(run.device), reused_memory():
            model = self.train(data, run)
            model.finish()
        return model


def adapting(earlier: Model, folder: str, effort: str, values: Mapping[str, Any]) -> Recipe:
    """The recipe that goes on from a saved model."""
    check_choice("effort", effort, EFFORTS)
    if not isinstance(earlier, SpanModel):
        raise FewparseError(_NOT_ADAPTABLE)
    settings = adapting_settings(earlier.describe().encoder.kind, effort, values)
    if isinstance(earlier.encoder, PretrainedEncoder):
        settings = settings.model_copy(update={"attention_cuts": earlier.encoder.cuts is not None})
    further = partial(span_recipes.train_further, earlier, settings)
    unused = type(settings).model_fields.keys() - {*_ADAPTABLE, "attention_cuts"}
    return Recipe("adapted", settings, further, starts_from=folder, unused=unused)


def adapting_settings(encoder: str, effort: str, values: Mapping[str, Any]) -> Any:
    """The checked settings for going on from a span parser with this kind of encoder."""
    if encoder not in _SETTINGS:
        raise FewparseError(_NOT_ADAPTABLE)
    settings = _span_settings(encoder, effort, values)
    if fixed := sorted(values.keys() - _ADAPTABLE):
        raise FewparseError(f"{fixed[0]} cannot be changed in a model that is being adapted")
    return settings


def distilling(
    teacher: Model, folder: str | None, effort: str, values: Mapping[str, Any]
) -> Recipe:
    """The recipe that makes a small copy of a parser."""
    check_choice("effort", effort, EFFORTS)
    if not isinstance(teacher, SpanModel) or not isinstance(teacher.encoder, PretrainedEncoder):
        raise FewparseError("only a parser with a pretrained encoder is large enough to distill")
    settings = distillation.StudentSettings.checked({**distillation.EFFORTS[effort], **values})
    student = partial(distillation.train_student, teacher.config, teacher.encoder, settings)
    return Recipe("distilled", settings, student, starts_from=folder)


def _span_settings(encoder: str, effort: str, values: Mapping[str, Any]) -> Any:
    kind, efforts = _SETTINGS[encoder]
    return kind.checked({**efforts[effort], **values})


def choose_recipe(
    model: str, encoder: str | None, recipe: str | None, effort: str, values: Mapping[str, Any]
) -> Recipe:
    """Check the options and settings, before any long work."""
    check_choice("model", model, MODEL_KINDS)
    check_choice("effort", effort, EFFORTS)
    check_choice("recipe", recipe or "default", ("default", "paper"))
    if encoder and (model != "span" or recipe == "paper"):
        raise FewparseError("--encoder is only for the span parser's default recipe")
    kind = find_model_class(model)
    if issubclass(kind, InducedModel):
        preset = kind.settings_class.checked(kind.paper_settings if recipe == "paper" else {})
        scaled = preset.model_dump() | {"epochs": preset.epochs * EFFORT_EPOCHS[effort]}
        induction = kind.settings_class.checked({**scaled, **values})
        return Recipe(
            recipe or "default",
            induction,
            partial(train_unsupervised, kind, induction),
            needs_trees=False,
            starts_from=getattr(induction, "vectors", None),
        )
    if recipe == "paper":
        published = paper.PaperSettings.checked({**paper.EFFORT_SETTINGS[effort], **values})
        return Recipe(
            "paper",
            published,
            partial(paper.train_as_in_the_paper, published),
            prepare=partial(paper.hold_out, published),
        )
    if encoder == "scratch":
        scratch = _span_settings("scratch", effort, values)
        return Recipe("scratch", scratch, partial(span_recipes.train_from_scratch, scratch))
    settings = _span_settings("pretrained", effort, values)
    return Recipe(
        "default",
        settings,
        partial(span_recipes.train_from_pretrained, encoder, settings),
        starts_from=encoder,
    )
