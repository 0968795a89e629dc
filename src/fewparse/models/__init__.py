"""Models: each has its description, its network and its loss."""

from pkgutil import resolve_name

from fewparse._support.errors import FewparseError, check_choice
lazy from fewparse.models.base import Model

INDUCED = "induced"
"""A span parser that learns from text alone."""
_CLASSES = {
    "span": "span.model:SpanModel",
    INDUCED: "span.model:SpanModel",
    "prpn": "induction.prpn:Prpn",
    "on-lstm": "induction.on_lstm:OnLstm",
    "diora": "induction.diora:Diora",
    "compound-pcfg": "induction.pcfg.models:CompoundPcfg",
    "neural-pcfg": "induction.pcfg.models:NeuralPcfg",
    "simple-pcfg": "induction.pcfg.models:SimplePcfg",
}
MODEL_KINDS = tuple(_CLASSES)


def find_model_class(name: str) -> type[Model]:
    """A built-in model's class, or an outside one named `package.module:Class`. Imports it."""
    if ":" not in name:
        check_choice("model", name, MODEL_KINDS)
        name = f"{__name__}.{_CLASSES[name]}"
    try:
        found = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise FewparseError(
            f"cannot import {name}: {error}. Install its package, or put its folder on PYTHONPATH"
        ) from error
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise FewparseError(f"{name} is not a subclass of SpanModel or InducedModel")
    return found
