"""One training run: its seed, its hardware, and the checkpoints from which it can resume."""

from __future__ import annotations

import json
import random
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from fewparse.errors import FewparseError
from fewparse.files import temporary_sibling
from fewparse.hardware import choose_device, choose_dtype, choose_int8_levels
from fewparse.layers.learner import Words
from fewparse.models.base import Model
from fewparse.progress import Progress
from fewparse.trees.reading import read_trees
from fewparse.trees.tree import Tree
from fewparse.trees.writing import write_trees

if TYPE_CHECKING:
    from fewparse.training.criteria import Criterion
    from fewparse.training.loop import Stage

History = list[dict[str, float]]
Weights = dict[str, Tensor]


class Choice(NamedTuple):
    """The checkpoint that a criterion prefers. Higher `merit` is better."""

    step: int
    merit: float
    weights: Weights


@dataclass
class Run:
    """A run is a fixed sequence of named stages.

    All randomness derives from the seed and a stage's name, so a resumed run needs no random state
    and ends with the same model as one that was never stopped.
    """

    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    dtype: torch.dtype = torch.float32
    progress: Progress = field(default_factory=Progress)
    int8_levels: int = 0
    checkpoints: Path | None = None
    cache: Path | None = None
    """Where runs leave the stages that other runs can reuse."""
    criteria: Sequence[Criterion] = ()
    """Further criteria for an unsupervised parser, so that one run serves several label budgets."""
    choices: dict[str, Choice] = field(default_factory=dict)
    """What each criterion chose in the latest stage."""
    pretraining: str | None = None
    sentences_used: int = 0
    stages: list[str] = field(default_factory=list)
    """What was done, for the model card."""
    history: dict[str, History] = field(default_factory=dict)
    """For each stage, the loss and every criterion at each check."""

    @classmethod
    def on(cls, device: str, precision: str = "auto", **fields: Any) -> Self:
        """A run on the named device, with the number formats that `precision` asks for."""
        target = choose_device(device)
        dtype, levels = choose_dtype(target, precision), choose_int8_levels(target, precision)
        return cls(device=target, dtype=dtype, int8_levels=levels, **fields)

    def random(self, purpose: str) -> random.Random:
        """A generator that depends on nothing but the seed and `purpose`."""
        return random.Random(f"{self.seed}/{purpose}")

    def seed_torch(self, purpose: str) -> None:
        """The same for torch's generator of this run's device."""
        seed = self.random(purpose).getrandbits(63)
        torch.default_generator.manual_seed(seed)
        if self.device.type != "cpu":
            torch.get_device_module(self.device).manual_seed_all(seed)

    def shared(self, key: str) -> Run:
        """A run for a stage that depends on `key` alone, and not on this run's seed."""
        checkpoints = self.cache / key if self.cache else self.checkpoints
        return replace(self, seed=0, checkpoints=checkpoints)

    def updates(self, batches: Iterable[Sequence[Tree]], stage: Stage) -> Iterable[Sequence[Tree]]:
        """The batches to learn from. A rehearsal takes only a few."""
        return batches

    def parse(self, model: Model, sentences: Sequence[Words]) -> list[Tree]:
        """The model's trees. A rehearsal parses only a few."""
        return model.parse(sentences, self.progress)

    def _file(self, stage: str, suffix: str) -> Path | None:
        name = "".join(letter if letter.isalnum() else "-" for letter in stage)
        return self.checkpoints and self.checkpoints / f"{name}.{suffix}"

    def save(self, stage: str, tensors: dict[str, Tensor], notes: dict[str, Any]) -> None:
        """Replace a stage's checkpoint."""
        if (file := self._file(stage, "safetensors")) is None:
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = temporary_sibling(file)
        copies = {
            name: tensor.detach().clone(memory_format=torch.contiguous_format)
            for name, tensor in tensors.items()
        }
        try:
            save_file(copies, partial, {"notes": json.dumps(notes)})
        except SafetensorError as error:
            raise FewparseError(f"cannot write a checkpoint to {file.parent}: {error}") from None
        partial.replace(file)

    def restore(self, stage: str) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
        """A stage's checkpoint, if it has one."""
        if (file := self._file(stage, "safetensors")) is None or not file.exists():
            return None
        try:
            with safe_open(file, "pt") as saved:
                names = saved.keys()
                tensors = {name: saved.get_tensor(name).clone() for name in names}
                return tensors, json.loads(saved.metadata()["notes"])
        except SafetensorError:
            raise FewparseError(
                f"the checkpoint {file} is damaged; delete its folder to start again"
            ) from None

    def trees(self, stage: str, make: Callable[[], list[Tree]]) -> list[Tree]:
        """The trees that `make` gives, made only once however often the run resumes."""
        file = self._file(stage, "jsonl")
        if file is not None and file.exists():
            return read_trees(file)
        trees = make()
        if file is not None:
            write_trees(trees, file, to="jsonl")
        return trees

    def discard_checkpoints(self) -> None:
        """Call this once the model is saved."""
        if self.checkpoints is not None:
            shutil.rmtree(self.checkpoints, ignore_errors=True)
            with suppress(OSError):
                self.checkpoints.parent.rmdir()
