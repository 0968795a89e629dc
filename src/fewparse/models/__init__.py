"""Models: each has its description, its network and its loss."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fewparse.models.base import Model

_CLASSES = {
    "span": "span.model:SpanModel",
    "prpn": "induction.prpn:Prpn",
    "on-lstm": "induction.on_lstm:OnLstm",
    "diora": "induction.diora:Diora",
    "compound-pcfg": "induction.pcfg.models:CompoundPcfg",
    "neural-pcfg": "induction.pcfg.models:NeuralPcfg",
    "simple-pcfg": "induction.pcfg.models:SimplePcfg",
}
MODEL_KINDS = tuple(_CLASSES)


def model_class(kind: str) -> type[Model]:
    """The class of a model, imported only now."""
    found: type[Model] = resolve_name(f"{__name__}.{_CLASSES[kind]}")
    return found
