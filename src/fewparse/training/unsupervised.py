"""The recipe for the parsers that learn from text alone."""

from __future__ import annotations

import math
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import read_lines, split_tokens
from fewparse.models.induction.base import InducedModel, InductionSettings, WordVectorSettings
from fewparse.text.vocabulary import UNKNOWN, Vocabulary
from fewparse.training.data import Data
from fewparse.training.run import Run
from fewparse.training.text_only import train_induced, train_language_model

EFFORT_EPOCHS = {"quick": 0.2, "standard": 1, "thorough": 3}


def train_unsupervised(
    kind: type[InducedModel], settings: InductionSettings, data: Data, run: Run
) -> InducedModel:
    """Build the vocabulary, and word vectors if the model reads frozen ones, and train."""
    if data.trees or data.predicted or not data.text:
        raise FewparseError(
            f"{kind.kind} learns from plain sentences alone: give them with --text. "
            "Trees for choosing its checkpoint go with --dev"
        )
    rules = Vocabulary((), (), settings.lowercase, settings.fold_numbers, settings.keep_punctuation)
    vocabulary = rules.fitted(data.text, settings.vocabulary_size, settings.min_count)
    vectors = None
    if isinstance(settings, WordVectorSettings) and settings.vectors:
        vectors = read_vectors(settings.vectors, vocabulary)
        run.pretraining = f"word vectors from {Path(settings.vectors).name}"
        settings = settings.model_copy(update={"vector_width": vectors.shape[1]})
    elif isinstance(settings, WordVectorSettings):
        width, epochs = settings.vector_width, settings.language_model_epochs
        table = train_language_model(
            data.text, vocabulary, width, epochs, run, spelling=False
        ).words
        vectors = table.detach() - table.detach().mean(0)
    run.seed_torch("initial weights")
    model = kind(settings, vocabulary).to(run.device)
    if vectors is not None:
        model.load_state_dict({"vectors": functional.normalize(vectors)}, strict=False)
    train_induced(model, data.text, data.dev, run)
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
