"""Constituency parsers from a handful of trees and some plain text.

Each public name loads on first use, so reading, scoring and drawing trees never waits for torch.
"""

lazy from fewparse._support.errors import FewparseError, InputError
lazy from fewparse._support.progress import Progress
lazy from fewparse.annotation.estimation import estimate
lazy from fewparse.annotation.serving import annotate, annotated_trees
lazy from fewparse.annotation.suggestion import suggest
lazy from fewparse.experiments.comparison import compare
lazy from fewparse.experiments.results import Results
lazy from fewparse.experiments.running import plan, run
lazy from fewparse.formats.checking import check
lazy from fewparse.formats.conversion import augment, convert
lazy from fewparse.formats.reading import read_trees
lazy from fewparse.formats.splitting import split, split_files
lazy from fewparse.formats.writing import format_tree, write_trees
lazy from fewparse.integrations.dask import load_on_cluster
lazy from fewparse.parser.folder import info
lazy from fewparse.parser.parser import Parser, load
lazy from fewparse.scoring.baselines import baseline
lazy from fewparse.scoring.drawing import draw
lazy from fewparse.scoring.evalb import evalb
lazy from fewparse.scoring.score import Score, score
lazy from fewparse.searching.hits import search
lazy from fewparse.text.phrases import Document, Phrase
lazy from fewparse.text.running_text import split_sentences
lazy from fewparse.training.api import distill, self_train, train
lazy from fewparse.training.demo import demo
lazy from fewparse.training.ensembles import ensemble
lazy from fewparse.training.rebuilding import rebuild
lazy from fewparse.trees.tree import Span, Tree

__version__ = "0.1.0"
__all__ = [
    "Document",
    "FewparseError",
    "InputError",
    "Parser",
    "Phrase",
    "Progress",
    "Results",
    "Score",
    "Span",
    "Tree",
    "annotate",
    "annotated_trees",
    "augment",
    "baseline",
    "check",
    "compare",
    "convert",
    "demo",
    "distill",
    "draw",
    "ensemble",
    "estimate",
    "evalb",
    "format_tree",
    "info",
    "load",
    "load_on_cluster",
    "plan",
    "read_trees",
    "rebuild",
    "run",
    "score",
    "search",
    "self_train",
    "split",
    "split_files",
    "split_sentences",
    "suggest",
    "train",
    "write_trees",
]
