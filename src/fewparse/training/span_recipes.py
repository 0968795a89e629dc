"""The default recipe's two starting points: a pretrained encoder, or the user's text alone."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from fewparse._support.errors import FewparseError
from fewparse._support.settings import Fraction, Share
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.encoders.scratch import ScratchEncoder
from fewparse.models.span.model import SpanModel
from fewparse.text.english import is_english
from fewparse.text.vocabulary import Vocabulary
from fewparse.training.data import Data
from fewparse.training.ensembles import pool
from fewparse.training.few_shot import (
    FewShotSettings,
    growth,
    train_few_shot,
    train_teacher,
    usable_text,
)
from fewparse.training.run import Run
from fewparse.training.self_training import label, most_confident
from fewparse.training.text_only import train_language_model

ENGLISH_ENCODER, MULTILINGUAL_ENCODER = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
_MOST_UNKNOWN = 0.5


class UnknownScriptError(FewparseError):
    """The default encoder would see most words as one and the same."""


class PretrainedSettings(FewShotSettings):
    adapter_rank: PositiveInt = 16
    attention_cuts: bool = True
    layer_share: Annotated[float, Field(ge=0.1, le=1)] = 0.9
    """The top layer serves the pretraining task, and adds nothing to a parser but time."""


class ScratchSettings(FewShotSettings):
    width: Annotated[int, Field(gt=0, multiple_of=2)] = 256
    vocabulary_size: PositiveInt = 8_000
    language_model_width: PositiveInt = 256
    language_model_epochs: NonNegativeFloat = 10
    language_model_tokens: PositiveInt = 5_000_000
    """The most to learn from over all epochs, so that a long text does not take hours."""
    cost: NonNegativeFloat = 1
    dropout: Fraction = 0.6
    steps: PositiveInt = 1_000
    batch_size: PositiveInt = 300
    learning_rate: PositiveFloat = 2e-3
    teachers: PositiveInt = 4
    rounds: NonNegativeInt = 3
    keep: Annotated[float, Field(gt=0, le=1)] = 0.5
    gold_share: Share = 0.5
    threshold: Share = 0.42
    round_sentences: PositiveInt = 9_000
    round_steps: PositiveInt = 800


PRETRAINED_EFFORTS = {
    "quick": {"steps": 180, "rounds": 1, "round_sentences": 700, "round_steps": 280},
    "standard": {},
    "thorough": {"steps": 600, "rounds": 8, "round_sentences": 4_000, "round_steps": 1_300},
}
SCRATCH_EFFORTS = {
    "quick": {
        "language_model_epochs": 2,
        "language_model_tokens": 1_000_000,
        "steps": 600,
        "teachers": 1,
        "rounds": 1,
        "round_sentences": 3_000,
        "round_steps": 400,
    },
    "standard": {},
    "thorough": {
        "language_model_tokens": 40_000_000,
        "teachers": 12,
        "rounds": 6,
        "round_sentences": 50_000,
        "round_steps": 3_000,
    },
}


def train_from_pretrained(
    name: str | None, settings: PretrainedSettings, data: Data, run: Run
) -> SpanModel:
    """Without a name, English gets RoBERTa and every other language XLM-R."""
    from fewparse.models.encoders import hub

    sample, is_default = [tree.words for tree in data.trees] + data.text[:1000], name is None
    if name is None:
        name = ENGLISH_ENCODER if is_english(sample) else MULTILINGUAL_ENCODER
    run.progress.note(f"Loading the encoder {name} (downloaded on first use)")
    encoder = PretrainedEncoder(
        *hub.fetch(name, run.dtype, settings.layer_share), cuts=settings.attention_cuts
    )
    if (unknown := encoder.subwords.unknown_share(sample)) > _MOST_UNKNOWN:
        problem = f"{name} does not know the letters of {unknown:.0%} of these words"
        if is_default:
            raise UnknownScriptError(f"{problem}, so they need --encoder scratch")
        run.progress.note(f"{problem}, so --encoder scratch should do better")
    encoder.use_int8(run.int8_levels)
    run.pretraining = name
    return _adapt_and_train(encoder, settings, data, run, None)


def train_further(earlier: SpanModel, settings: FewShotSettings, data: Data, run: Run) -> SpanModel:
    """Go on from a trained parser, which this uses up."""
    if isinstance(earlier.encoder, PretrainedEncoder) and isinstance(settings, PretrainedSettings):
        return _adapt_and_train(earlier.encoder, settings, data, run, earlier)
    run.seed_torch("initial weights")
    return train_few_shot(data, settings, earlier.encoder, run, earlier).model


def _adapt_and_train(
    encoder: PretrainedEncoder,
    settings: PretrainedSettings,
    data: Data,
    run: Run,
    earlier: SpanModel | None,
) -> SpanModel:
    run.seed_torch("initial weights")
    encoder.adapt(settings.adapter_rank)
    model, rounds = train_few_shot(data, settings, encoder, run, earlier)
    model.config = replace(model.config, calibration=calibration(growth(data), rounds))
    return model


def calibration(growth: float, rounds: int) -> tuple[float, float]:
    """A slope and shift for the log-odds: fewer trees and more self-training make a parser too sure.

    A user has no trees to spare for this, so the constants were fitted once, on several dev sets.
    """
    conviction = min(rounds, 6) ** 0.5
    return (0.3 - 0.025 * conviction) * growth**0.15, -(0.14 + 0.35 * conviction) / growth**0.5


def train_from_scratch(settings: ScratchSettings, data: Data, run: Run) -> SpanModel:
    """Train a language model on all the user's sentences, and the parser on top of it."""
    sentences = [*data.text, *(tree.words for tree in data.trees)]
    vocabulary = Vocabulary().fitted(sentences, settings.vocabulary_size, min_count=3)
    affordable = settings.language_model_tokens / sum(map(len, sentences))
    width, epochs = settings.language_model_width, min(settings.language_model_epochs, affordable)
    language_model = train_language_model(sentences, vocabulary, width, epochs, run, spelling=True)
    run.sentences_used = min(run.sentences_used, len(data.text))

    def new_encoder(purpose: str) -> ScratchEncoder:
        run.seed_torch(purpose)
        return ScratchEncoder(language_model, settings.width)

    text = usable_text(data)[: settings.round_sentences]
    if 0 < len(data.trees) <= len(text) and settings.rounds and settings.teachers > 1:
        parses = []
        for number in range(1, settings.teachers + 1):
            name = f"Teacher {number} of {settings.teachers}"
            teacher = train_teacher(f"{name}: learning", data, settings, new_encoder(name), run)
            parses.append(label(teacher, text, f"{name}: parsing text", run))
        pooled = [pool(trees, settings.threshold) for trees in zip(*parses, strict=True)]
        data = replace(data, predicted=most_confident(pooled, settings.keep))
        run.stages.append(f"{settings.teachers} teachers on the trees")
    return train_few_shot(data, settings, new_encoder("initial weights"), run).model
