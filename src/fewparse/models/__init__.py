"""Models: each has its description, its network and its loss."""

from __future__ import annotations

from pkgutil import resolve_name

from fewparse.models.base import Model

_CLASSES = {"span": "fewparse.models.span.model:SpanModel"}


def model_class(kind: str) -> type[Model]:
    """The class of a saved model."""
    found: type[Model] = resolve_name(_CLASSES[kind])
    return found
