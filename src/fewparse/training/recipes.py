"""Which recipe the user's options name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from fewparse.errors import FewparseError
from fewparse.models.base import Model
from fewparse.text.english import is_english
from fewparse.training.data import Data
from fewparse.training.few_shot import EFFORT_SETTINGS, FewShotSettings, train_few_shot
from fewparse.training.run import Run
from fewparse.training.settings import EFFORTS, Settings

ENGLISH_ENCODER, MULTILINGUAL_ENCODER = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class Recipe:
    """A way to train, with checked settings."""

    name: str
    settings: Settings
    train: Callable[[Data, Run], Model]


def choose_recipe(
    model: str, encoder: str | None, recipe: str | None, effort: str, values: Mapping[str, Any]
) -> Recipe:
    """Check the options and settings, before any long work."""
    if effort not in EFFORTS:
        raise FewparseError(f"unknown effort {effort!r}; choose from {', '.join(EFFORTS)}")
    if model != "span" or recipe is not None:
        raise FewparseError(f"unknown model {model!r}")
    settings = FewShotSettings.checked({**EFFORT_SETTINGS[effort], **values})
    return Recipe("few-shot", settings, partial(_with_pretrained_encoder, encoder, settings))


def _with_pretrained_encoder(
    name: str | None, settings: FewShotSettings, data: Data, run: Run
) -> Model:
    from fewparse.encoders import hub
    from fewparse.encoders.pretrained import PretrainedEncoder

    if not any(tree.spans for tree in data.trees):
        raise FewparseError("the span parser needs some trees with phrases to learn from")
    if name is None:
        sample = [tree.words for tree in data.trees] + data.text[:1000]
        name = ENGLISH_ENCODER if is_english(sample) else MULTILINGUAL_ENCODER
    run.progress.note(f"Loading the encoder {name} (downloaded on first use)")
    encoder = PretrainedEncoder(*hub.fetch(name, run.dtype))
    run.pretraining = name
    run.seed_torch("initial weights")
    encoder.adapt(settings.adapter_rank)
    return train_few_shot(data, settings, encoder, run)
