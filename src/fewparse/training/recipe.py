"""What every recipe is, and the options that choose one."""

import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import JsonValue

from fewparse import __version__
from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.files import checksum
from fewparse._support.settings import EFFORTS, Settings
from fewparse.models import MODEL_KINDS, find_model_class
from fewparse.models.base import Model
from fewparse.parser.card import Lineage
from fewparse.text.tokenizer import TokenStyle
from fewparse.training.data import Data
from fewparse.training.run import Run

Efforts = dict[str, dict[str, float]]
"""By effort level, the settings that differ from the defaults."""


@dataclass(frozen=True)
class Options:
    """The arguments of `fewparse.train` that choose a recipe and its settings."""

    model: str = "span"
    encoder: str | None = None
    recipe: str | None = None
    effort: str = "standard"
    settings: Mapping[str, object] = field(default_factory=dict)
    start_from: str | None = None
    """A model's folder."""
    may_start: bool = False
    """Whether a built-in model is the start if nothing else is. In an experiment it never is."""


# Written out, since a type parameter of a class with public attributes is never covariant.
_Settings = TypeVar("_Settings", bound=Settings, covariant=True)


class Recipe(ABC, Generic[_Settings]):  # noqa: UP046
    """A way to train. Making one checks its settings, and does no long work."""

    name: str
    """As the card has it."""
    settings_class: type[_Settings]
    efforts: Efforts
    starts_from: str | None = None
    """The name or path of any weights that the user chose to start from."""
    parent: Lineage | None = None
    """What the model that training goes on from has learned from."""
    token_style: TokenStyle | None = None
    """How text must be tokenised, if that is not for the trees to decide."""

    def __init__(self, options: Options) -> None:
        check_choice("effort", options.effort, EFFORTS)
        self.options = options
        self.settings = self.settings_class.checked({**self.preset(), **options.settings})

    def preset(self) -> Mapping[str, object]:
        """The settings that the user's own override."""
        return self.efforts.get(self.options.effort, {})

    def prepare(self, data: Data) -> Data:
        """Raise if the data will not do, or else give it as the card should count it."""
        if not any(tree.spans for tree in data.trees or data.predicted):
            raise FewparseError("the span parser needs some trees with phrases to learn from")
        return data

    def suited_to(self, data: Data, run: Run) -> Recipe[Settings]:
        """This recipe, or another if a look at the data shows that this one would fail."""
        return self

    @abstractmethod
    def fit(self, data: Data, run: Run) -> Model:
        """Train a model."""

    def model_class[SomeModel: Model](self, base: type[SomeModel]) -> type[SomeModel]:
        """The class that the options name, which must extend `base`."""
        found = find_model_class(self.options.model)
        if not issubclass(found, base):
            raise FewparseError(f"{self.options.model} is not a subclass of {base.__name__}")
        return found

    def card_settings(self) -> dict[str, JsonValue]:
        return self.settings.model_dump(mode="json")

    @cached_property
    def signature(self) -> str:
        """All that decides the result besides the data and the seed."""
        model, start = self.options.model, self.starts_from
        files = sorted(Path(start).glob("[!.]*")) if start else []
        weights = [checksum(file) for file in files if file.is_file()] or start
        if model not in MODEL_KINDS:
            model += f" {checksum(Path(inspect.getfile(find_model_class(model))))}"
        return (
            f"{model} {json.dumps([__version__, self.name, self.settings.model_dump(), weights])}"
        )
