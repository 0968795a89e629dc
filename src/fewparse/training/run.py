"""One training run: what a recipe works with, and the record of what it did."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import torch

from fewparse._support.progress import Progress
from fewparse.models.base import Model
from fewparse.nn.hardware import choose_device, choose_dtype, choose_int8_levels, keep_more_kernels
from fewparse.nn.learner import Learner, set_training_dtype
from fewparse.text.sentences import Words
from fewparse.training import loop
from fewparse.training.checkpoints import Checkpoints
from fewparse.training.seeds import seed_torch, seeded
from fewparse.trees.tree import Tree


class Hardware(NamedTuple):
    """A device, and the number formats that `precision` asks for on it."""

    device: torch.device
    precision: str
    dtype: torch.dtype
    int8_levels: int

    @classmethod
    def named(cls, device: str, precision: str = "auto") -> Self:
        keep_more_kernels()
        target = choose_device(device)
        return cls(
            target,
            precision,
            choose_dtype(target, precision),
            choose_int8_levels(target, precision),
        )


@dataclass
class Record:
    """What was done, for the model card."""

    stages: list[str] = field(default_factory=list)
    history: dict[str, loop.History] = field(default_factory=dict)
    """By a stage's title, the loss and every criterion at each check."""
    choices: dict[str, loop.Choice] = field(default_factory=dict)
    """What each criterion chose in the latest stage."""
    pretraining: str | None = None
    treebanks: dict[str, int] = field(default_factory=dict)
    sentences_used: int = 0
    started: float = field(default_factory=time.monotonic)

    def used(self, sentences: int) -> None:
        self.sentences_used = max(self.sentences_used, sentences)


@dataclass
class Run:
    """A fixed sequence of stages. Resumed, it ends with the same model as if it had never stopped.

    A recipe's long work goes through `fit` and `parse`.
    """

    hardware: Hardware
    seed: int = 0
    progress: Progress = field(default_factory=Progress)
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    cache: Path | None = None
    """Where runs leave the stages that other runs can reuse."""
    record: Record = field(default_factory=Record)

    def random(self, purpose: str) -> random.Random:
        return seeded(self.seed, purpose)

    def seed_torch(self, purpose: str) -> None:
        seed_torch(self.seed, purpose, self.hardware.device)

    def shared(self, key: str) -> Run:
        """A run for a stage that depends on `key` alone, and not on this run's seed."""
        checkpoints = Checkpoints(self.cache / key) if self.cache else self.checkpoints
        return replace(self, seed=0, checkpoints=checkpoints)

    def fit(self, model: Learner, batches: loop.Batches, stage: loop.Stage) -> None:
        """Train `model` in place for one stage, and record that."""
        set_training_dtype(model, self.hardware.dtype)
        self.record.history[stage.name.title], self.record.choices = loop.fit(
            model, batches, stage, self.seed, self.checkpoints, self.progress
        )

    def parse(self, model: Model, sentences: Sequence[Words | Tree]) -> list[Tree]:
        return model.parse(sentences, self.progress)
