"""One exact version of an encoder on Hugging Face, read without importing transformers."""

import json
from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from fewparse._support.downloads import encoder_files
from fewparse._support.progress import Progress
from fewparse._support.settings import Description
from fewparse.models.encoders.bert import Bert, BertShape
from fewparse.models.encoders.bert_weights import renamed
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.encoders.subwords import Subwords

_UNKNOWN = "<unk>"


class Pinned(Description):
    """The lowest `layers` of a RoBERTa or an XLM-R. Adapters fit this version and no other."""

    repository: str
    revision: Annotated[str, Field(pattern="^[0-9a-f]{40}$")]
    layers: PositiveInt

    def read(self, progress: Progress) -> tuple[BertShape, dict[str, Tensor], str]:
        """The shape, the weights and the tokenizer's JSON. The first call downloads them."""
        config, tokenizer, weights = encoder_files(self.repository, self.revision, progress)
        found = {name.removeprefix("roberta."): w for name, w in load_file(weights).items()}
        shape, own = renamed(json.loads(config.read_bytes()), found, self.layers)
        return shape, own, tokenizer.read_text("utf-8")

    def encoder(self, dtype: torch.dtype, progress: Progress) -> PretrainedEncoder:
        """The encoder as it was pretrained."""
        shape, weights, tokenizer = self.read(progress)
        backbone, pieces = Bert(shape), Tokenizer.from_str(tokenizer)
        backbone.load_state_dict(
            {k: w.to(dtype, copy=True) for k, w in weights.items()}, assign=True
        )
        return PretrainedEncoder(backbone, Subwords(pieces, pieces.token_to_id(_UNKNOWN) or 0))
