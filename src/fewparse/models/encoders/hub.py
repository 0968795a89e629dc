"""Getting networks and tokenizers from transformers, quietly and without running their code."""

import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.initialization import no_init_weights
from transformers.utils import logging

from fewparse._support.downloads import SECONDS_FOR_AN_ENCODER, advice_if_gated, download
from fewparse._support.errors import FewparseError
from fewparse._support.progress import Progress
from fewparse.models.encoders import bert_weights
from fewparse.models.encoders.bert import Bert
from fewparse.models.encoders.subwords import Subwords

# At sentence lengths the fused kernel gains nothing, and on a CPU its backward pass is slow.
_ATTENTION = "eager"
# Without it, transformers asks a web service to convert old weight files, and waits for that.
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_SMALL_FILES = (".json", ".txt", ".model", ".spm", ".codes")


@contextmanager
def _quiet() -> Iterator[None]:
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    converts = _NO_CONVERSION not in os.environ
    os.environ.setdefault(_NO_CONVERSION, "1")
    try:
        yield
    finally:
        if converts:
            del os.environ[_NO_CONVERSION]
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def _network_class(config: Any) -> Any:
    """The class for the encoder alone, where the architecture also has a decoder."""
    if type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
        return transformers.AutoModelForTextEncoding
    return transformers.AutoModel


class AnyTransformer(nn.Module):
    """An encoder that only transformers can run, with the interface of `Bert`."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        # No word's vector passes through it, and most checkpoints leave it random.
        if getattr(network, "pooler", None) is not None:
            network.pooler = nn.Identity()
        self.network, config = network.requires_grad_(False), network.config
        self.width: int = config.hidden_size
        self.depth: int = config.num_hidden_layers
        self.heads: int = getattr(config, "num_attention_heads", 1)
        # RoBERTa's kin keep two positions for themselves. Some encoders have no limit.
        positions = getattr(config, "max_position_embeddings", 0)
        self.most_positions: int = positions - 2 if positions > 0 else sys.maxsize

    @property
    def subwords(self) -> Tensor:
        vectors: Tensor = self.network.get_input_embeddings().weight
        return vectors

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype

    @property
    def layers(self) -> list[nn.Module]:
        """The whole network counts as one if its layers share their weights."""
        stacks = (
            m for m in self.modules() if isinstance(m, nn.ModuleList) and len(m) == self.depth
        )
        return list(next(stacks, [self.network]))

    def forward(self, ids: Tensor, attended: Tensor) -> Iterator[tuple[Tensor, Tensor | None]]:
        """A layer has no attention to give if it is not from every position to every other."""
        found = self.network(
            input_ids=ids,
            attention_mask=attended,
            output_hidden_states=True,
            output_attentions=True,
        )
        full = (len(ids), self.heads, ids.shape[1], ids.shape[1])
        attentions = chain(found.get("attentions") or (), repeat(None))
        for states, attention in zip(found.hidden_states[-self.depth :], attentions, strict=False):
            yield (
                states.flatten(0, 1),
                attention if getattr(attention, "shape", ()) == full else None,
            )

    def describe(self) -> dict[str, Any]:
        config: dict[str, Any] = json.loads(self.network.config.to_json_string(use_diff=False))
        config.pop("_name_or_path", None)
        return config


def _as_bert(network: Any, layer_share: float) -> Bert | None:
    """The same function as our own network, if that can express it."""
    config = network.config
    activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
    is_plain = getattr(config, "position_embedding_type", "absolute") == "absolute"
    is_bert = config.model_type in bert_weights.KINDS
    if not (is_bert and is_plain and activation == "gelu") or getattr(config, "is_decoder", False):
        return None
    layers = math.ceil(round(layer_share * config.num_hidden_layers, 1))
    shape, own = bert_weights.renamed(config.to_dict(), network.state_dict(), layers)
    bert = Bert(shape)
    bert.load_state_dict(own, assign=True)
    return bert


def _load(name: str, dtype: torch.dtype) -> tuple[Any, Any, list[str]]:
    """The tokenizer, the network, and the names of the weights that it lacks."""
    options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    with _quiet():
        config = transformers.AutoConfig.from_pretrained(name, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        # Without its files, a tokenizer comes out empty instead of failing.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise FewparseError("it has no tokenizer.json")
        network, report = _network_class(config).from_pretrained(
            name, dtype=dtype, output_loading_info=True, attn_implementation=_ATTENTION, **options
        )
    return tokenizer, network, [key for key in report["missing_keys"] if "pooler" not in key]


def _needed(files: list[str]) -> list[str]:
    """The settings, the tokenizer, and the weights in one format."""
    top = [name for name in files if "/" not in name]
    safe = [name for name in top if fnmatch(name, "model*.safetensors")]
    weights = safe or [name for name in top if fnmatch(name, "pytorch_model*.bin")]
    return [name for name in top if name.endswith(_SMALL_FILES)] + weights


def fetch(
    name: str, dtype: torch.dtype, layer_share: float = 1, progress: Progress | None = None
) -> tuple[Bert | AnyTransformer, Subwords]:
    """Load a pretrained network and its tokenizer from a folder, the cache or the hub.

    Of BERT and its kin, only the lowest `layer_share` of the layers is kept.
    """
    try:
        try:
            # The cache comes first, since an experiment needs one version throughout.
            tokenizer, network, missing = _load(name, dtype)
        except Exception:
            if Path(name).is_dir():
                raise
            download(name, _needed, SECONDS_FOR_AN_ENCODER, progress or Progress())
            tokenizer, network, missing = _load(name, dtype)
    except Exception as error:  # The hub's client raises many unrelated types.
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        advice = advice_if_gated(error, name) or (
            "The folder needs config.json, the weights and the tokenizer files"
            if Path(name).is_dir()
            else "Check the name and your connection to huggingface.co. On a machine without one, run "
            f"`hf download {name} --local-dir FOLDER` elsewhere and pass --encoder FOLDER"
        )
        raise FewparseError(f"cannot load the encoder {name!r}: {cause}\n{advice}") from error
    backend: Any = getattr(tokenizer, "backend_tokenizer", None)
    has_decoder = (
        _network_class(network.config) is transformers.AutoModel
        and network.config.is_encoder_decoder
    )
    if missing or has_decoder or backend is None:
        raise FewparseError(f"{name!r} is not a complete text encoder with a tokenizer.json")
    unknown = tokenizer.unk_token_id
    subwords = Subwords(backend, 0 if unknown is None else unknown)
    return _as_bert(network, layer_share) or AnyTransformer(network), subwords


def build(config: dict[str, Any], dtype: torch.dtype) -> AnyTransformer:
    """A network of a saved configuration, with its weights unset."""
    with _quiet(), no_init_weights():
        settings = transformers.AutoConfig.for_model(**config)
        network = _network_class(settings).from_config(
            settings, dtype=dtype, trust_remote_code=False, attn_implementation=_ATTENTION
        )
    return AnyTransformer(network)
