"""One recipe in each file, with its settings, its efforts and its `fit`."""

from __future__ import annotations

from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.settings import Settings
from fewparse.models import find_model_class
from fewparse.models.span.model import SpanModel
from fewparse.training.recipe import Options, Recipe
from fewparse.training.recipes.adapted import Adapted
from fewparse.training.recipes.paper import Paper
from fewparse.training.recipes.pretrained import Pretrained
from fewparse.training.recipes.scratch import Scratch
from fewparse.training.recipes.unsupervised import Unsupervised


def choose_recipe(options: Options) -> Recipe[Settings]:
    """The recipe that the options name. `distill` has its own, `Distilled`."""
    check_choice("recipe", options.recipe or "default", ("default", "paper"))
    is_span_parser = learns_from_trees(options.model)
    if options.start_from:
        if options.encoder or options.recipe or not is_span_parser:
            raise FewparseError("--from decides the model, encoder and recipe")
        return Adapted(options)
    if options.encoder and (not is_span_parser or options.recipe == "paper"):
        raise FewparseError("--encoder is only for the span parser's default recipe")
    if not is_span_parser:
        return Unsupervised(options)
    if options.recipe == "paper":
        return Paper(options)
    return Scratch(options) if options.encoder == "scratch" else Pretrained(options)


def learns_from_trees(model: str) -> bool:
    """Whether the model of this name is a span parser."""
    return issubclass(find_model_class(model), SpanModel)
