"""How good a parser from these trees is, without a test set."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fewparse._support.errors import FewparseError
from fewparse._support.progress import Progress
from fewparse.annotation.objections import strongest_objection
from fewparse.formats.reading import Located, TreeReader, TreeSource
from fewparse.scoring.conventions import Convention
from fewparse.scoring.score import score_pairs
from fewparse.text.reading import TextReader
from fewparse.text.sentences import TextSource
from fewparse.text.tagged_text import Scheme
from fewparse.training.api import train
from fewparse.trees.dialects import DialectSource
from fewparse.trees.tree import Tree

FEWEST_TREES = 9
_SMALL_PARTS = 3
# Errors fall as a power of the number of trees. Two noisy points can give an absurd exponent.
_EXPONENTS = (0.0, 0.45)
_MOST_SLIPS = 10
_FLAGS = {"encoder": "encoder", "recipe": "recipe", "start_from": "from", "config": "config"}


@dataclass(frozen=True)
class CurvePoint:
    """F1 with this many training trees. `labeled` is None for plain brackets."""

    trees: int
    unlabeled: float
    labeled: float | None
    measured: bool


@dataclass(frozen=True)
class Slip:
    """A tree that a parser which had not seen it disagrees with, and the surest disagreement."""

    place: str
    sentence: str
    disagreement: float
    objection: str


@dataclass(frozen=True)
class Estimate:
    """`f1` is the unlabeled F1 to expect of `recipe` on all the trees, with a 95% `interval`."""

    recipe: str
    trees: int
    f1: float
    labeled_f1: float | None
    interval: tuple[float, float]
    curve: list[CurvePoint]
    slips: list[Slip]
    layers: dict[str, float]
    """The F1 of `functions`, `empties` and `antecedents` in the folds, if the trees have them."""
    treebanks: dict[str, int]
    """The outside treebanks of the model that training starts from, with their numbers of trees."""


def estimate(
    trees: TreeSource,
    *,
    text: TextSource | None = None,
    folds: int = 4,
    effort: str = "quick",
    seed: int = 0,
    notation: str | None = None,
    dialect: DialectSource | None = None,
    encoding: str = "utf-8",
    progress: Progress | None = None,
    **options: Any,
) -> Estimate:
    """Cross-validate `train` with these options, which are passed on to it.

    Each fold's parser has fewer trees than the final one will. Parsers trained on a third of the
    trees give the slope with which the score is carried on to all of them, and to twice as many.
    """
    located = list(TreeReader(notation, encoding, dialect).locate(trees))
    # Copies of a sentence stay together, or one would give the other away.
    sentences = list(dict.fromkeys(item.tree.words for item in located))
    if len(sentences) < FEWEST_TREES or not 2 <= folds <= len(sentences):
        raise FewparseError(
            f"an estimate needs {FEWEST_TREES} or more different trees, and from 2 folds to one "
            f"for each tree; there are {len(sentences)} trees and {folds} folds"
        )
    random.Random(seed).shuffle(sentences)
    places = {words: place for place, words in enumerate(sentences)}
    scheme = Scheme.of([item.tree for item in located])
    lines = (
        None
        if text is None
        else list(TextReader(encoding=encoding, dialect=dialect, scheme=scheme).passages(text))
    )
    # In a tagged text, a copy of a held-out sentence would give its tags away.
    lines = lines and [
        line for line in lines if getattr(line.sentence, "words", None) not in places
    ]
    progress = progress or Progress()
    progress.start("Training on parts of the trees", folds + _SMALL_PARTS)

    treebanks: dict[str, int] = {}

    def held_out(parts: int, trains_on: Callable[[bool], bool]) -> list[tuple[Located, Tree]]:
        pairs: list[tuple[Located, Tree]] = []
        for part in range(parts):
            is_used = [trains_on(places[item.tree.words] % parts == part) for item in located]
            training = [item for item, used in zip(located, is_used, strict=True) if used]
            rest = [item for item, used in zip(located, is_used, strict=True) if not used]
            parser = train(training, text=lines, effort=effort, seed=seed + part, **options)
            treebanks.update(parser.card["treebanks"])
            pairs += zip(rest, parser.pipe(rest), strict=True)
            progress.advance()
        return pairs

    crossed = held_out(folds, lambda in_part: not in_part)
    large = score_pairs((item.tree, tree) for item, tree in crossed)
    small = score_pairs((item.tree, tree) for item, tree in held_out(_SMALL_PARTS, bool))
    count = len(located)
    few, many = count / _SMALL_PARTS, count * (folds - 1) / folds
    ratio = max(100 - small.unlabeled.f1, 1e-3) / max(100 - large.unlabeled.f1, 1e-3)
    exponent = min(max(math.log(ratio, many / few), _EXPONENTS[0]), _EXPONENTS[1])

    def carried(f1: float, size: float) -> float:
        return float(100 - (100 - f1) * (many / size) ** exponent)

    def point(size: float, unlabeled: float, labeled: float, measured: bool) -> CurvePoint:
        return CurvePoint(round(size), unlabeled, labeled if large.has_labels else None, measured)

    curve = [
        point(few, small.unlabeled.f1, small.labeled.f1, True),
        point(many, large.unlabeled.f1, large.labeled.f1, True),
        *(
            point(size, carried(large.unlabeled.f1, size), carried(large.labeled.f1, size), False)
            for size in (count, 2 * count)
        ),
    ]
    low, high = (carried(bound, count) for bound in large.unlabeled.interval)
    recipe = _command(effort, text is not None, options)
    layers = {name: measure.f1 for name, measure in large.layers.items()}
    expected = curve[2].unlabeled, curve[2].labeled, (low, high)
    slips = _slips(crossed, large.convention)
    return Estimate(recipe, count, *expected, curve, slips, layers, treebanks)


def _command(effort: str, has_text: bool, options: dict[str, Any]) -> str:
    parts = ["fewparse train TREES", *["--text FILE"] * has_text, f"--effort {effort}"]
    parts += ["--tokenized"] * bool(has_text and options.get("tokenized"))
    parts += [f"--{flag} {options[name]}" for name, flag in _FLAGS.items() if options.get(name)]
    parts += [f"--set {key}={value}" for key, value in (options.get("settings") or {}).items()]
    return " ".join(parts)


def _slips(pairs: Sequence[tuple[Located, Tree]], convention: Convention) -> list[Slip]:
    slips = [
        Slip(
            item.place,
            " ".join(predicted.words),
            *strongest_objection(item.tree, predicted, convention),
        )
        for item, predicted in pairs
    ]
    slips.sort(key=lambda slip: -slip.disagreement)
    return [slip for slip in slips[:_MOST_SLIPS] if slip.objection]
