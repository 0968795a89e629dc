"""One recipe in each file, with its settings, its efforts and its `fit`."""

from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.settings import Settings
from fewparse.models import INDUCED, find_model_class
from fewparse.models.span.model import SpanModel
from fewparse.parser.card import START
from fewparse.parser.folder import read_card
from fewparse.training.recipe import Options, Recipe
from fewparse.training.recipes.adapted import Adapted
from fewparse.training.recipes.induced import Induced
from fewparse.training.recipes.paper import Paper
from fewparse.training.recipes.pretrained import OF_THE_ENCODER, Pretrained
from fewparse.training.recipes.scratch import Scratch
from fewparse.training.recipes.started import Started
from fewparse.training.recipes.unsupervised import Unsupervised


def choose_recipe(options: Options) -> Recipe[Settings]:
    """The recipe that the options name. `distill` has its own, `Distilled`."""
    check_choice("recipe", options.recipe or "default", ("default", "paper"))
    is_span_parser = learns_from_trees(options.model)
    if options.start_from:
        if options.encoder or options.recipe or not is_span_parser:
            raise FewparseError("--from decides the model, encoder and recipe")
        is_start = read_card(options.start_from)["recipe"] == START
        return Started(options) if is_start else Adapted(options)
    if options.encoder and (not is_span_parser or options.recipe == "paper"):
        raise FewparseError("--encoder is only for the span parser's default recipe")
    if options.model == INDUCED:
        return Induced(options)
    if not is_span_parser:
        return Unsupervised(options)
    if options.recipe == "paper":
        return Paper(options)
    # Settings such as `layer_share` describe an encoder, so they ask for a bare one.
    is_bare = options.encoder or options.model != "span" or options.settings.keys() & OF_THE_ENCODER
    if options.may_start and not is_bare:
        return Started(options)
    return Scratch(options) if options.encoder == "scratch" else Pretrained(options)


def learns_from_trees(model: str) -> bool:
    """Whether the model of this name is a span parser that needs trees."""
    return model != INDUCED and issubclass(find_model_class(model), SpanModel)
