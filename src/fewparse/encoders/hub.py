"""Getting networks and tokenizers from transformers, quietly and without running their code."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.initialization import no_init_weights
from transformers.utils import logging

from fewparse.encoders.subwords import Subwords
from fewparse.errors import FewparseError

# At sentence lengths the fused kernel gains nothing, and on a CPU its backward pass is slow.
_ATTENTION = "eager"


@contextmanager
def _quiet() -> Iterator[None]:
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    previous_hook = logging.set_tqdm_hook(
        lambda factory, args, options: factory(*args, **options | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(previous_hook)


def _network_class(config: Any) -> Any:
    """The class for the encoder alone, where the architecture also has a decoder."""
    if type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
        return transformers.AutoModelForTextEncoding
    return transformers.AutoModel


def _without_pooler(network: Any) -> Any:
    # No word's vector passes through it, and most checkpoints leave it random.
    if getattr(network, "pooler", None) is not None:
        network.pooler = None
    return network.requires_grad_(False)


def fetch(name: str, dtype: torch.dtype) -> tuple[Any, Subwords]:
    """Load a pretrained network and its tokenizer from a folder, the cache or the hub."""
    try:
        with _quiet():
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            network, report = _network_class(config).from_pretrained(
                name,
                dtype=dtype,
                trust_remote_code=False,
                output_loading_info=True,
                attn_implementation=_ATTENTION,
            )
    except Exception as error:  # The hub's client raises many unrelated types.
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        advice = (
            "The folder needs config.json, the weights and the tokenizer files"
            if Path(name).is_dir()
            else "Check the name and your connection to huggingface.co. On a machine without one, run "
            f"`hf download {name} --local-dir FOLDER` elsewhere and pass --encoder FOLDER"
        )
        raise FewparseError(f"cannot load the encoder {name!r}: {cause}\n{advice}") from error
    missing = [key for key in report["missing_keys"] if "pooler" not in key]
    backend: Any = getattr(tokenizer, "backend_tokenizer", None)
    has_vocabulary = backend is not None and len(tokenizer) > len(tokenizer.all_special_ids)
    if missing or network.config.is_encoder_decoder or not has_vocabulary:
        raise FewparseError(f"{name!r} is not a complete text encoder with a tokenizer.json")
    unknown = tokenizer.unk_token_id
    return _without_pooler(network), Subwords(backend, 0 if unknown is None else unknown)


def build(config: dict[str, Any], dtype: torch.dtype) -> Any:
    """A network of a saved configuration, with its weights unset."""
    with _quiet(), no_init_weights():
        settings = transformers.AutoConfig.for_model(**config)
        network = _network_class(settings).from_config(
            settings, dtype=dtype, trust_remote_code=False, attn_implementation=_ATTENTION
        )
    return _without_pooler(network)
