"""`--encoder scratch`: few-shot training on a language model of the user's own text."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from fewparse._support.progress import Progress
from fewparse._support.settings import Fraction, Share
from fewparse.models.encoders.scratch import ScratchEncoder
from fewparse.models.span.model import SpanModel
from fewparse.text.vocabulary import Vocabulary
from fewparse.training.data import Data
from fewparse.training.ensembles import pool
from fewparse.training.few_shot import FewShotSettings, FewShotTrainer, new_config, usable_text
from fewparse.training.loop import StageName
from fewparse.training.recipe import Recipe
from fewparse.training.run import Run
from fewparse.training.self_training import label, most_confident
from fewparse.training.text_only import train_language_model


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


class Scratch(Recipe[ScratchSettings]):
    """Several teachers learn from the trees, and the parser from what they agree on."""

    name = "scratch"
    settings_class = ScratchSettings
    efforts = {
        "quick": {
            "language_model_epochs": 2,
            "language_model_tokens": 1_000_000,
            "steps": 600,
            "teachers": 1,
            "rounds": 1,
            "round_sentences": 3_000,
            "round_steps": 400,
        },
        "thorough": {
            "language_model_tokens": 40_000_000,
            "teachers": 12,
            "rounds": 6,
            "round_sentences": 50_000,
            "round_steps": 3_000,
        },
    }

    def fit(self, data: Data, run: Run) -> SpanModel:
        settings = self.settings
        sentences = [*data.text, *(tree.words for tree in data.trees)]
        vocabulary = Vocabulary().fitted(sentences, settings.vocabulary_size, min_count=3)
        affordable = settings.language_model_tokens / sum(map(len, sentences))
        width, epochs = (
            settings.language_model_width,
            min(settings.language_model_epochs, affordable),
        )
        language_model = train_language_model(
            sentences, vocabulary, width, epochs, run, spelling=True
        )
        run.record.sentences_used = min(run.record.sentences_used, len(data.text))

        def new_trainer(purpose: str, data: Data) -> FewShotTrainer:
            run.seed_torch(purpose)
            encoder = ScratchEncoder(language_model, settings.width)
            model = self.model_class(SpanModel)(new_config(settings, data), encoder)
            return FewShotTrainer(model, settings, data, run)

        text = usable_text(data)[: settings.round_sentences]
        if 0 < len(data.trees) <= len(text) and settings.rounds and settings.teachers > 1:
            parses = []
            for number in range(1, settings.teachers + 1):
                name = StageName(f"teacher-{number}", f"Teacher {number} of {settings.teachers}")
                teacher = new_trainer(f"{name.key}/weights", replace(data, dev=[]))
                teacher.learn_from_trees(name.doing("learning"))
                parses.append(label(teacher.model, data.tagged(text), name, run))
            pooled = [pool(trees, settings.threshold) for trees in zip(*parses, strict=True)]
            pooled, last = most_confident(pooled, settings.keep), teacher.model
            if last.heads:
                sizes = [last.size(tree.words) for tree in pooled]
                pooled = last.in_batches(last.add_layers, pooled, sizes, Progress())
            data = replace(data, predicted=pooled)
            run.record.stages.append(f"{settings.teachers} teachers on the trees")
        return new_trainer("initial weights", data).train()
