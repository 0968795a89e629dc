"""`rebuild`: read the treebanks of a plan, train on them, and save the model packed."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from fewparse._support.errors import FewparseError, check_choice
from fewparse._support.files import PathLike
from fewparse._support.progress import Progress
from fewparse._support.settings import read_config
from fewparse.parser.folder import BUILT_IN, built_in_folder, write_model
from fewparse.parser.weights import pack, write_weights
from fewparse.text.tokenizer import DEFAULT_STYLE
from fewparse.training.data import Data, Sources
from fewparse.training.following import begin, follow, workspace_of
from fewparse.training.recipe import Options
from fewparse.training.recipes.start import Start
from fewparse.training.starts.plan import Plan

_RECIPE, _TREES = "recipe.toml", "train.trees"


def rebuild(
    recipe: PathLike,
    treebanks: PathLike,
    output: PathLike,
    *,
    without: Collection[str] = (),
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    overwrite: bool = False,
    progress: Progress | None = None,
) -> None:
    """Train the built-in model that `recipe` names, or that of a recipe file, and save it.

    The folder `treebanks` holds `NAME/train.trees` for each treebank of the recipe, except those
    that it is to do `without`.
    """
    run = begin(output, overwrite, device, precision, seed, progress)
    is_built_in = recipe in BUILT_IN and not Path(recipe).is_file()
    plan = Plan.checked(
        read_config(built_in_folder(str(recipe)) / _RECIPE if is_built_in else recipe)
    )
    for name in without:
        check_choice("treebank", name, plan.treebanks)
    sources = Sources(progress=run.progress)
    found = {
        name: plan.harmonised(name, sources.read(Path(treebanks, name, _TREES)).trees)
        for name in plan.treebanks
        if name not in without
    }
    if not found:
        raise FewparseError("no treebank is left to learn from")
    trees = [tree for own in found.values() for tree in own]
    # A style that was learned from trees would hold some of their words.
    data = Data(trees, [], [], 0, DEFAULT_STYLE, [], None)
    start = Start(Options(settings=settings or {}), plan, found)
    parser = follow(start, data, run, workspace_of(output))
    network, weights = pack(
        parser.describe(), parser.model.stored_weights(), plan.encoder, start.adapters
    )
    write_model(output, parser.card, network, partial(write_weights, weights), overwrite=overwrite)
    run.checkpoints.discard()
