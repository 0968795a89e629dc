"""Constituency parsers from a handful of trees and some plain text.

The names below are the public interface. Each loads on first use, so reading, scoring and drawing
trees never waits for torch.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewparse._support.errors import FewparseError as FewparseError
    from fewparse._support.errors import InputError as InputError
    from fewparse._support.progress import Progress as Progress
    from fewparse.annotation.estimation import estimate as estimate
    from fewparse.annotation.serving import annotate as annotate
    from fewparse.annotation.serving import annotated_trees as annotated_trees
    from fewparse.annotation.suggestion import suggest as suggest
    from fewparse.experiments.comparison import compare as compare
    from fewparse.experiments.results import Results as Results
    from fewparse.experiments.running import plan as plan
    from fewparse.experiments.running import run as run
    from fewparse.formats.reading import read_trees as read_trees
    from fewparse.formats.splitting import split as split
    from fewparse.formats.splitting import split_files as split_files
    from fewparse.formats.writing import format_tree as format_tree
    from fewparse.formats.writing import write_trees as write_trees
    from fewparse.integrations.dask import load_on_cluster as load_on_cluster
    from fewparse.parser.folder import info as info
    from fewparse.parser.parser import Parser as Parser
    from fewparse.parser.parser import load as load
    from fewparse.scoring.baselines import baseline as baseline
    from fewparse.scoring.drawing import draw as draw
    from fewparse.scoring.evalb import evalb as evalb
    from fewparse.scoring.score import Score as Score
    from fewparse.scoring.score import score as score
    from fewparse.text.running_text import split_sentences as split_sentences
    from fewparse.training.demo import demo as demo
    from fewparse.training.ensembles import ensemble as ensemble
    from fewparse.training.train import distill as distill
    from fewparse.training.train import self_train as self_train
    from fewparse.training.train import train as train
    from fewparse.trees.substitution import augment as augment
    from fewparse.trees.transforms import convert as convert
    from fewparse.trees.tree import Span as Span
    from fewparse.trees.tree import Tree as Tree

__version__ = "0.1.0"

_MODULES = {
    "FewparseError": "_support.errors",
    "InputError": "_support.errors",
    "Parser": "parser.parser",
    "Progress": "_support.progress",
    "Results": "experiments.results",
    "Score": "scoring.score",
    "Span": "trees.tree",
    "Tree": "trees.tree",
    "annotate": "annotation.serving",
    "annotated_trees": "annotation.serving",
    "augment": "trees.substitution",
    "baseline": "scoring.baselines",
    "compare": "experiments.comparison",
    "convert": "trees.transforms",
    "demo": "training.demo",
    "distill": "training.train",
    "draw": "scoring.drawing",
    "ensemble": "training.ensembles",
    "estimate": "annotation.estimation",
    "evalb": "scoring.evalb",
    "format_tree": "formats.writing",
    "info": "parser.folder",
    "load": "parser.parser",
    "load_on_cluster": "integrations.dask",
    "plan": "experiments.running",
    "read_trees": "formats.reading",
    "run": "experiments.running",
    "score": "scoring.score",
    "self_train": "training.train",
    "split": "formats.splitting",
    "split_files": "formats.splitting",
    "split_sentences": "text.running_text",
    "suggest": "annotation.suggestion",
    "train": "training.train",
    "write_trees": "formats.writing",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'fewparse' has no attribute {name!r}")
    return getattr(import_module(f"fewparse.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
