"""Encoders turn sentences into one vector for each word."""

from __future__ import annotations

from pkgutil import resolve_name

from fewparse.encoders.base import Encoder

_CLASSES = {
    "pretrained": "fewparse.encoders.pretrained:PretrainedEncoder",
    "scratch": "fewparse.encoders.scratch:ScratchEncoder",
    "student": "fewparse.encoders.student:StudentEncoder",
    "partitioned": "fewparse.encoders.partitioned:PartitionedEncoder",
}


def encoder_class(kind: str) -> type[Encoder]:
    """The class of a saved encoder."""
    found: type[Encoder] = resolve_name(_CLASSES[kind])
    return found
