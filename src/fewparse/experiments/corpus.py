"""An experiment's data."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike, find_files
from fewparse.experiments.specification import Experiment, Source, about
from fewparse.formats.reading import Located, TreeReader
from fewparse.formats.splitting import wsj_files, wsj_sections
from fewparse.text.sentences import TextSource, Words
from fewparse.training.data import Sources
from fewparse.trees.dialects import DIALECT_NAMES
from fewparse.trees.tree import Tree


@dataclass(frozen=True)
class Corpus:
    """All that training and selection may see. Of the test set, that is the words."""

    labeled: Sequence[Tree]
    text: Sequence[Words]
    test_sentences: Sequence[Words]

    def subset(self, size: int, number: int) -> list[int]:
        """The positions of a budget's trees. Subset 0 is the first trees; the others are random."""
        order = list(range(len(self.labeled)))
        if number:
            random.Random(number).shuffle(order)
        return sorted(order[:size])


def assemble(
    experiment: Experiment,
    labeled: Sequence[Tree],
    text: TextSource | None,
    test: Sequence[Located],
    sources: Sources,
) -> Corpus:
    """Check the sizes, and tokenise the text like the trees that every budget has."""
    trained = [system for system in experiment.system if not system.predictions]
    budgets = [size for system in trained for size in experiment.budgets_of(system)]
    needed = max(budgets, default=0)
    if needed > len(labeled):
        raise FewparseError(
            f"a budget of {needed:,} trees needs that many labelled ones, not {len(labeled):,}"
        )
    if not test:
        raise FewparseError("there are no test trees")
    common = labeled[: min(budgets, default=0)] if experiment.subsets == 1 else []
    sentences = sources.read(common or None, text=text).text
    return Corpus(labeled, sentences, [located.tree.words for located in test])


def read_corpus(experiment: Experiment, folder: Path) -> tuple[Corpus, list[Located]]:
    """The data that an experiment file names, and apart from it the test trees."""
    with about("labeled"):
        labeled = [located.tree for located in _trees(experiment.labeled, folder)]
    with about("test"):
        test = _trees(experiment.test, folder)
    source = experiment.text
    if source is None:
        return assemble(experiment, labeled, None, test, Sources()), test
    text: TextSource
    from_trees = source.from_trees or source.sections is not None
    with about("text"):
        if from_trees:
            text = [located.tree.words for located in _trees(source, folder)]
        elif source.skip or source.count:
            raise FewparseError("skip and count are only for trees")
        else:
            text = [Path(file) for file in _files(source, folder)]
    sources = Sources(TreeReader(encoding=source.encoding), from_trees or source.tokenized)
    return assemble(experiment, labeled, text, test, sources), test


def _files(source: Source, folder: Path) -> Sequence[PathLike]:
    names = [source.files] if isinstance(source.files, str) else source.files
    files = find_files([folder / Path(name).expanduser() for name in names])
    return wsj_files(files, wsj_sections(source.sections)) if source.sections else files


def _trees(source: Source | None, folder: Path) -> list[Located]:
    if source is None:
        return []
    dialect = source.dialect
    own = folder / dialect if dialect and dialect not in DIALECT_NAMES else dialect
    trees = list(TreeReader(source.notation, source.encoding, own).locate(_files(source, folder)))
    needed = source.skip + (source.count or 1)
    if len(trees) < needed:
        raise FewparseError(f"expected {needed:,} or more trees, and found {len(trees):,}")
    return trees[source.skip :][: source.count]
