"""Where a parser disagrees with a tree."""

import math

from fewparse.scoring.conventions import Convention
from fewparse.trees.transforms import chains, keep_words
from fewparse.trees.tree import Tree, cross


def strongest_objection(gold: Tree, predicted: Tree, convention: Convention) -> tuple[float, str]:
    """How much the parser disagrees in all, and its surest point. Zero if it has none."""
    if not (objections := _objections(gold, predicted, convention)):
        return 0.0, ""
    # Long sentences have more of the parser's own mistakes too.
    return sum(weight for weight, _ in objections) / math.sqrt(len(predicted)), max(objections)[1]


def _objections(gold: Tree, predicted: Tree, convention: Convention) -> list[tuple[float, str]]:
    """The parser's brackets that the tree lacks or labels otherwise, weighted by its confidence."""
    keep = convention.kept_words(gold)
    given, parsed = chains(keep_words(gold, keep)), keep_words(predicted, keep)
    objections = []
    probabilities = parsed.probabilities or [1.0] * len(parsed.spans)
    for (start, end, label), probability in zip(parsed.spans, probabilities, strict=True):
        phrase = f"[{' '.join(filter(None, (label, *parsed.words[start:end])))}]"
        if (start, end) not in given:
            crosses = any(cross((start, end), words) for words in given)
            what = "crosses a bracket of the tree" if crosses else "is not in the tree"
            objections.append((probability**2 * (1 + crosses) / 2, f"the parser's {phrase} {what}"))
        elif label not in given[start, end] and all(given[start, end]):
            theirs = " ".join(given[start, end])
            objections.append(
                (probability**2 / 2, f"the parser's {phrase} is {theirs} in the tree")
            )
    return objections
