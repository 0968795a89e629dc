"""The weights of BERT and its kin, from the names that Hugging Face gives them to ours."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import torch
from torch import Tensor

from fewparse.models.encoders.bert import BertShape

_SKIP_POSITIONS = ("roberta", "xlm-roberta", "camembert")
KINDS = (*_SKIP_POSITIONS, "bert", "distilbert")
_DISTILBERT_EPSILON = 1e-12
_BERT_NAMES = (
    "encoder.layer",
    {
        "attention_in": "attention.self.query attention.self.key attention.self.value",
        "attention_out": "attention.output.dense",
        "attention_norm": "attention.output.LayerNorm",
        "up": "intermediate.dense",
        "down": "output.dense",
        "norm": "output.LayerNorm",
    },
)
_DISTILBERT_NAMES = (
    "transformer.layer",
    {
        "attention_in": "attention.q_lin attention.k_lin attention.v_lin",
        "attention_out": "attention.out_lin",
        "attention_norm": "sa_layer_norm",
        "up": "ffn.lin1",
        "down": "ffn.lin2",
        "norm": "output_layer_norm",
    },
)


def renamed(
    config: Mapping[str, Any], weights: Mapping[str, Tensor], layers: int
) -> tuple[BertShape, dict[str, Tensor]]:
    """The shape and the weights of a `Bert` with the lowest `layers` of a network of `KINDS`."""
    kind = config["model_type"]
    prefix, names = _DISTILBERT_NAMES if kind == "distilbert" else _BERT_NAMES
    first = config["pad_token_id"] + 1 if kind in _SKIP_POSITIONS else 0
    positions = weights["embeddings.position_embeddings.weight"][first:]
    segment = weights.get("embeddings.token_type_embeddings.weight", [0])[0]
    subwords = weights["embeddings.word_embeddings.weight"]
    own = {"subwords": subwords, "positions": positions + segment}
    for part in ("weight", "bias"):
        own[f"norm.{part}"] = weights[f"embeddings.LayerNorm.{part}"]
        for layer, (name, sources) in product(range(layers), names.items()):
            first_part, *others = (weights[f"{prefix}.{layer}.{s}.{part}"] for s in sources.split())
            joined = torch.cat([first_part, *others]) if others else first_part
            own[f"layers.{layer}.{name}.{part}"] = joined
    sizes = (len(subwords), len(positions), positions.shape[1], len(own["layers.0.up.bias"]))
    heads = config["n_heads" if kind == "distilbert" else "num_attention_heads"]
    return BertShape(*sizes, heads, layers, config.get("layer_norm_eps", _DISTILBERT_EPSILON)), own
