"""The weights file of a model folder, whole or packed.

A packed model leaves out its encoder, which is on Hugging Face, and holds only the adapters and
what stands above them. Its large matrices are 8-bit integers, with a scale for each row.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from fewparse._support.errors import FewparseError
from fewparse._support.progress import Progress
from fewparse.models.encoders.adapters import merged
from fewparse.models.encoders.pinned import Pinned
from fewparse.parser.folder import SavedNetwork

Weights = dict[str, Tensor]

_BACKBONE, _ADAPTERS, _SCALES = "encoder.backbone.", "adapters.", "scales."
_LEVELS, _LARGE = 127, 10_000


def write_weights(weights: Mapping[str, Tensor], file: Path) -> None:
    separate, seen = {}, set()
    for name, tensor in weights.items():
        # safetensors refuses tensors that share memory, as tied embeddings do.
        separate[name] = tensor.clone() if tensor.data_ptr() in seen else tensor.contiguous()
        seen.add(tensor.data_ptr())
    try:
        save_file(separate, file)
    except SafetensorError as error:
        raise FewparseError(f"cannot write the model: {error}") from None


def pack(
    network: SavedNetwork, weights: Weights, base: Pinned, adapters: Weights
) -> tuple[SavedNetwork, Weights]:
    """What to save of a span parser whose encoder is `base` with these `adapters` merged in."""
    kept = {name: tensor for name, tensor in weights.items() if not name.startswith(_BACKBONE)}
    kept |= {_ADAPTERS + name: tensor for name, tensor in adapters.items()}
    for name, tensor in list(kept.items()):
        if tensor.numel() >= _LARGE:
            scales = tensor.abs().amax(-1, keepdim=True).clamp(min=1e-12) / _LEVELS
            kept[name], kept[_SCALES + name] = (tensor / scales).round().to(torch.int8), scales
    update = {"base": base.model_dump(), "model": _with_tokenizer(network.model, "")}
    return network.model_copy(update=update), kept


def read_weights(network: SavedNetwork, file: Path) -> tuple[object, Weights]:
    """The description and the weights of the whole model, whether or not it was packed."""
    weights = load_file(file)
    if network.base is None:
        return network.model, weights
    for name, scales in _take(weights, _SCALES).items():
        weights[name] = weights[name] * scales
    _, backbone, tokenizer = Pinned.model_validate(network.base).read(Progress())
    adapters = _take(weights, _ADAPTERS)
    for name in {name.rpartition(".")[0] for name in adapters}:
        down, up = adapters[f"{name}.down"], adapters[f"{name}.up"]
        # As in any saved model, so that saving this one whole changes nothing.
        backbone[f"{name}.weight"] = merged(backbone[f"{name}.weight"], down, up).bfloat16()
    weights |= {_BACKBONE + name: tensor.bfloat16() for name, tensor in backbone.items()}
    return _with_tokenizer(network.model, tokenizer), weights


def _take(weights: Weights, prefix: str) -> Weights:
    names = [name for name in weights if name.startswith(prefix)]
    return {name.removeprefix(prefix): weights.pop(name) for name in names}


def _with_tokenizer(description: dict[str, Any], tokenizer: str) -> dict[str, Any]:
    return description | {"encoder": description["encoder"] | {"tokenizer": tokenizer}}
