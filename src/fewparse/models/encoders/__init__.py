"""Encoders turn sentences into one vector for each word."""

from __future__ import annotations

from pkgutil import resolve_name

from fewparse.models.encoders.base import Encoder

_CLASSES = {
    "pretrained": "fewparse.models.encoders.pretrained:PretrainedEncoder",
    "scratch": "fewparse.models.encoders.scratch:ScratchEncoder",
    "student": "fewparse.models.encoders.student:StudentEncoder",
    "partitioned": "fewparse.models.encoders.partitioned:PartitionedEncoder",
}


def encoder_class(kind: str) -> type[Encoder]:
    """The class of a saved encoder."""
    found: type[Encoder] = resolve_name(_CLASSES[kind])
    return found
