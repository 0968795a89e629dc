"""What a run leaves on the disk, so that it can resume."""

import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from fewparse._support.errors import FewparseError
from fewparse._support.files import read_lines, temporary_sibling
from fewparse.formats.jsonl import from_row
from fewparse.formats.writing import write_trees
from fewparse.trees.tree import Tree


@dataclass(frozen=True)
class Checkpoints:
    """A file for each stage, named by its key. Without a `folder`, nothing is kept."""

    folder: Path | None = None

    def exist(self) -> bool:
        return self.folder is not None and self.folder.exists()

    def _file(self, stage: str, suffix: str) -> Path | None:
        return self.folder and self.folder / f"{stage}.{suffix}"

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
            # `read_trees` would clean the labels.
            return [from_row(json.loads(line)) for line in read_lines(file)]
        trees = make()
        if file is not None:
            write_trees(trees, file, to="jsonl")
        return trees

    def discard(self) -> None:
        """Call this once the model is saved. Abandoned runs for the same model go too."""
        if self.folder is not None:
            for folder in self.folder.parent.glob("[0-9a-f]" * len(self.folder.name)):
                shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):
                self.folder.parent.rmdir()
