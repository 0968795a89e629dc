"""Which recipe the user's options name."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from fewparse import __version__
from fewparse.errors import FewparseError
from fewparse.files import checksum, find_files
from fewparse.hardware import own_torch_state, reused_memory
from fewparse.models import MODEL_KINDS, model_class
from fewparse.models.base import Model
from fewparse.models.induction.base import InducedModel
from fewparse.settings import EFFORTS, Settings
from fewparse.training import paper, span_encoders
from fewparse.training.data import Data
from fewparse.training.run import Run
from fewparse.training.unsupervised import EFFORT_EPOCHS, train_unsupervised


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


def choose_recipe(
    model: str, encoder: str | None, recipe: str | None, effort: str, values: Mapping[str, Any]
) -> Recipe:
    """Check the options and settings, before any long work."""
    for option, value, choices in [
        ("model", model, MODEL_KINDS),
        ("effort", effort, EFFORTS),
        ("recipe", recipe or "default", ("default", "paper")),
    ]:
        if value not in choices:
            raise FewparseError(f"unknown {option} {value!r}; choose from {', '.join(choices)}")
    if encoder and (model != "span" or recipe == "paper"):
        raise FewparseError("--encoder is only for the span parser's default recipe")
    kind = model_class(model)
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
        scratch = span_encoders.ScratchSettings.checked(
            {**span_encoders.SCRATCH_EFFORTS[effort], **values}
        )
        return Recipe("scratch", scratch, partial(span_encoders.train_from_scratch, scratch))
    settings = span_encoders.PretrainedSettings.checked(
        {**span_encoders.PRETRAINED_EFFORTS[effort], **values}
    )
    return Recipe(
        "default",
        settings,
        partial(span_encoders.train_from_pretrained, encoder, settings),
        starts_from=encoder,
    )
