"""`--from none` and `--encoder`: few-shot training of adapters in a bare pretrained encoder."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field, PositiveInt

from fewparse._support.settings import Settings
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.span.model import SpanModel
from fewparse.text.english import is_english
from fewparse.text.sentences import Words
from fewparse.training.data import Data
from fewparse.training.few_shot import FewShotSettings, FewShotTrainer, new_config
from fewparse.training.recipe import Options, Recipe
from fewparse.training.recipes.scratch import Scratch, ScratchSettings
from fewparse.training.run import Run
lazy from fewparse.models.encoders import hub

ENGLISH_ENCODER, MULTILINGUAL_ENCODER = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
OF_THE_ENCODER = {"attention_cuts", "layer_share"}
_MOST_UNKNOWN = 0.5


class PretrainedSettings(FewShotSettings):
    adapter_rank: PositiveInt = 16
    attention_cuts: bool = True
    layer_share: Annotated[float, Field(ge=0.1, le=1)] = 0.9
    """The top layer serves the pretraining task, and adds nothing to a parser but time."""


class Pretrained(Recipe[PretrainedSettings]):
    """Unless the user names an encoder, English gets RoBERTa and every other language XLM-R."""

    name = "default"
    settings_class = PretrainedSettings
    efforts = {
        "quick": {"steps": 180, "rounds": 1, "round_sentences": 700, "round_steps": 280},
        "thorough": {"steps": 600, "rounds": 8, "round_sentences": 4_000, "round_steps": 1_300},
    }

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.starts_from = options.encoder

    def suited_to(self, data: Data, run: Run) -> Recipe[Settings]:
        """Load the encoder. A default one that cannot read the words gives way to `Scratch`."""
        settings, sample = self.settings, sample_of(data)
        name = self.starts_from or (ENGLISH_ENCODER if is_english(sample) else MULTILINGUAL_ENCODER)
        run.progress.note(f"Loading the encoder {name} (downloaded on first use)")
        encoder = PretrainedEncoder(
            *hub.fetch(name, run.hardware.dtype, settings.layer_share, run.progress),
            cuts=settings.attention_cuts,
        )
        if problem := unreadable(encoder, name, sample):
            if not self.starts_from:
                return scratch_instead(self.options, problem, run)
            run.progress.note(f"{problem}, so --encoder scratch should do better")
        self._encoder, run.record.pretraining = encoder, name
        return self

    def fit(self, data: Data, run: Run) -> SpanModel:
        self._encoder.use_int8(run.hardware.int8_levels)
        run.seed_torch("initial weights")
        self._encoder.adapt(self.settings.adapter_rank)
        model = self.model_class(SpanModel)(new_config(self.settings, data), self._encoder)
        return train_calibrated(FewShotTrainer(model, self.settings, data, run))


def sample_of(data: Data) -> list[Words]:
    """Enough sentences to tell the language by."""
    return [tree.words for tree in data.trees] + data.text[:1000]


def unreadable(encoder: PretrainedEncoder, name: str, sample: list[Words]) -> str | None:
    """The trouble, if the encoder lacks the script."""
    if (unknown := encoder.subwords.unknown_share(sample)) <= _MOST_UNKNOWN:
        return None
    return f"{name} does not know the letters of {unknown:.0%} of these words"


def scratch_instead(options: Options, problem: str, run: Run) -> Scratch:
    given = options.settings
    kept = {key: value for key, value in given.items() if key in ScratchSettings.model_fields}
    lost = ", ".join(sorted(given.keys() - kept.keys()))
    without = f", which has no use for {lost}" if lost else ""
    run.progress.note(f"{problem}, so training goes on with --encoder scratch{without}")
    return Scratch(replace(options, encoder="scratch", settings=kept))


def train_calibrated(trainer: FewShotTrainer) -> SpanModel:
    """Fewer trees and more self-training make a parser on a pretrained encoder too sure.

    A user has no trees to spare for this, so the constants were fitted once, on several dev sets.
    """
    model = trainer.train()
    conviction, growth = min(trainer.rounds, 6) ** 0.5, trainer.growth
    slope = (0.3 - 0.025 * conviction) * growth**0.15
    shift = -(0.14 + 0.35 * conviction) / growth**0.5
    model.config = replace(model.config, calibration=(slope, shift))
    return model
