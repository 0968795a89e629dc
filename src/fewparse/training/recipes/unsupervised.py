"""The parsers that learn from text alone."""

import math
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import read_lines, split_tokens
from fewparse.models.induction.base import InducedModel, InductionSettings, WordVectorSettings
from fewparse.text.vocabulary import UNKNOWN, Vocabulary
from fewparse.training.criteria import f1_on
from fewparse.training.data import Data
from fewparse.training.loop import StageName
from fewparse.training.recipe import Options, Recipe
from fewparse.training.run import Run
from fewparse.training.text_only import fit_text, train_language_model


class Unsupervised(Recipe[InductionSettings]):
    """Each model brings its own settings, and the published ones for `--recipe paper`."""

    efforts = {"quick": {"epochs": 0.2}, "thorough": {"epochs": 3}}
    """Factors on the model's own settings."""

    def __init__(self, options: Options) -> None:
        self.options, self.name = options, options.recipe or "default"
        self._kind = self.model_class(InducedModel)  # type: ignore[type-abstract]
        self.settings_class = self._kind.settings_class
        super().__init__(options)
        self.starts_from = getattr(self.settings, "vectors", None)

    def preset(self) -> Mapping[str, object]:
        published = self._kind.paper_settings if self.name == "paper" else {}
        own = self.settings_class.checked(published).model_dump()
        factors = self.efforts.get(self.options.effort, {})
        return own | {key: own[key] * factor for key, factor in factors.items()}

    def prepare(self, data: Data) -> Data:
        if data.trees or data.predicted or not data.text:
            raise FewparseError(
                f"{self.options.model} learns from plain sentences alone: give them with --text. "
                "Trees for choosing its checkpoint go with --dev"
            )
        return data

    def fit(self, data: Data, run: Run) -> InducedModel:
        """The checkpoint is chosen by the dev trees, or else without any."""
        model = self._build(data, run)
        fit_text(
            model,
            data.text,
            model.settings,
            StageName("text", "Learning from the text"),
            run,
            shortest=2,
            equal_lengths=model.needs_equal_lengths,
            deciding=[f1_on(data.dev)] if data.dev else [],
            recorded=[f1_on(trees, name) for name, trees in data.further_dev.items()],
        )
        choice = "dev F1" if data.dev else f"held-out {model.criterion}"
        run.record.stages.append(
            f"{model.settings.epochs:g} epochs on the text, chosen by {choice}"
        )
        return model

    def _build(self, data: Data, run: Run) -> InducedModel:
        """A model with its vocabulary, and with word vectors if it reads frozen ones."""
        settings = self.settings
        rules = Vocabulary(
            (), (), settings.lowercase, settings.fold_numbers, settings.keep_punctuation
        )
        vocabulary = rules.fitted(data.text, settings.vocabulary_size, settings.min_count)
        vectors = None
        if isinstance(settings, WordVectorSettings) and settings.vectors:
            vectors = read_vectors(settings.vectors, vocabulary)
            run.record.pretraining = f"word vectors from {Path(settings.vectors).name}"
            settings = settings.model_copy(update={"vector_width": vectors.shape[1]})
        elif isinstance(settings, WordVectorSettings):
            width, epochs = settings.vector_width, settings.language_model_epochs
            table = train_language_model(
                data.text, vocabulary, width, epochs, run, spelling=False
            ).words
            vectors = table.detach() - table.detach().mean(0)
        run.seed_torch("initial weights")
        model = self._kind(settings, vocabulary).to(run.hardware.device)
        if vectors is not None:
            model.load_state_dict({"vectors": functional.normalize(vectors)}, strict=False)
        return model


def read_vectors(path: str, vocabulary: Vocabulary) -> Tensor:
    """Read a GloVe or word2vec text file. Words that it lacks share the mean vector."""
    found: dict[int, list[float]] = {}
    width = 0
    for number, line in enumerate(read_lines(path), 1):
        word, *_ = split_tokens(line[:1000]) or [""]
        index = vocabulary.ids.get(vocabulary.form(word), UNKNOWN)
        is_header = number == 1 and word.isdecimal() and len(split_tokens(line)) == 2
        # Such files go by falling frequency, so of several spellings the first is the usual one.
        if index == UNKNOWN or index in found or is_header:
            continue
        try:
            found[index] = values = [float(value) for value in split_tokens(line)[1:]]
        except ValueError:
            values = []
        width = width or len(values)
        if not values or len(values) != width or not all(map(math.isfinite, values)):
            raise InputError(path, number, f"expected a word and {width or 'its'} numbers")
    if not found:
        raise FewparseError(f"{path} has a vector for none of the text's words")
    known = torch.tensor(list(found.values()))
    return known.mean(0).repeat(len(vocabulary), 1).index_copy(0, torch.tensor(list(found)), known)
