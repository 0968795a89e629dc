"""What the unsupervised parsers share: settings, preprocessing, and the way back to the user's tokens."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal, Self

import torch
from pydantic import JsonValue, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from fewparse._support.settings import Description, Fraction, Settings
from fewparse.models.base import Model
from fewparse.nn.learner import TextLearner
from fewparse.nn.sequences import padded
from fewparse.text.sentences import Words
from fewparse.text.vocabulary import Vocabulary
from fewparse.trees.tree import Span, Tree, in_preorder

Brackets = list[tuple[int, int]]


class InductionSettings(Settings):
    """Preprocessing and optimisation. Each model adds its sizes and overrides these defaults."""

    vocabulary_size: PositiveInt = 10_000
    min_count: PositiveInt = 2
    lowercase: bool = True
    fold_numbers: bool = True
    keep_punctuation: bool = False
    max_length: PositiveInt = 40
    length_warm_up: NonNegativeInt = 0
    """The length limit starts this much lower, and rises by one each epoch."""
    epochs: PositiveFloat = 10
    batch_size: PositiveInt = 32
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: PositiveFloat = 1e-3
    schedule: Literal["constant", "decay", "plateau", "averaged"] = "decay"
    beta1: Fraction = 0.9
    weight_decay: NonNegativeFloat = 0
    clip: PositiveFloat = 5


class RunningTextSettings(InductionSettings):
    """For a model that can carry its state from one batch to the next."""

    running_text: bool = False
    """Train on `batch_size` unbroken streams of text, and not on separate sentences."""


class WordVectorSettings(InductionSettings):
    """For a model with frozen word vectors, which it holds as `vectors`."""

    vectors: str | None = None
    """A file in GloVe's text format. Without one, a language model is trained to supply them."""
    vector_width: PositiveInt = 256
    language_model_epochs: NonNegativeFloat = 6


class InducedDescription(Description):
    settings: dict[str, JsonValue]
    """As the model's own `settings_class` reads them."""
    vocabulary: Vocabulary


class InducedModel(TextLearner, Model):
    """Parses the words that its vocabulary keeps. Punctuation left out attaches as high as it can."""

    settings_class: ClassVar[type[InductionSettings]] = InductionSettings
    paper_settings: ClassVar[Mapping[str, object]] = {}
    """The published sizes and optimisation, for `--recipe paper`."""
    needs_equal_lengths = True

    def __init__(self, settings: InductionSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary

    @abstractmethod
    def brackets(self, ids: Tensor) -> list[Brackets]:
        """The spans of each sentence of `[batch, length]`, where the length is at least three."""

    def use_decoder(self, name: str) -> None:
        if "decoder" not in self.settings_class.model_fields:
            super().use_decoder(name)
        self.settings = self.settings_class.checked(self.settings.model_dump() | {"decoder": name})

    def size(self, words: Words) -> int:
        return sum(map(self.vocabulary.keeps, words))

    def encode(self, sentences: Sequence[Words]) -> tuple[Tensor, Tensor]:
        """Padded ids and lengths."""
        return padded([self.vocabulary.encode(words) for words in sentences], self.device)

    def predict(self, sentences: Sequence[Words]) -> list[Tree]:
        by_size = defaultdict(list)
        for words in sentences:
            by_size[self.size(words)].append(tuple(words))
        trees = {}
        for size, group in by_size.items():
            found = self.brackets(self.encode(group)[0]) if size > 2 else [[] for _ in group]
            for words, brackets in zip(group, found, strict=True):
                kept = [index for index, word in enumerate(words) if self.vocabulary.keeps(word)]
                inner = [Span(kept[s], kept[e - 1] + 1) for s, e in brackets if 1 < e - s < size]
                trees[words] = Tree(words, in_preorder([Span(0, len(words)), *inner]))
        return [trees[tuple(words)] for words in sentences]

    def describe(self) -> InducedDescription:
        settings = self.settings.model_dump(mode="json")
        return InducedDescription(settings=settings, vocabulary=self.vocabulary)

    @classmethod
    def restore(cls, saved: object, dtype: torch.dtype) -> Self:
        description = InducedDescription.model_validate(saved)
        return cls(cls.settings_class.checked(description.settings), description.vocabulary)
