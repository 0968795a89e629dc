"""Comparing the brackets of two forests over the same words."""

import numpy as np

from fewparse.scoring.evalb.forest import Flags, Forest, Numbers, running_total
from fewparse.scoring.evalb.parameters import Parameters
from fewparse.scoring.matching import equivalents, match


def count_matches(gold: Forest, test: Forest, parameters: Parameters) -> Numbers:
    """How many of each sentence's brackets match, one to one. The forests share their `names`."""
    size = len(gold.words) + 1
    # These ascend, since brackets open from the left and from the outside.
    wanted, offered = (forest.starts * size - forest.ends for forest in (gold, test))
    if not parameters.labeled:
        return gold.tally(gold.starts[_found(wanted, offered)])
    # Among equivalent labels the order of taking matters, so those are matched one by one.
    equal = equivalents(parameters.equal_labels)
    has_equals = np.array([name in equal for name in gold.names], bool)
    in_gold, in_test = (np.flatnonzero(has_equals[forest.labels]) for forest in (gold, test))
    _, outcomes = match(gold.brackets(in_gold), test.brackets(in_test), equal)
    # Sorting by label moves a bracket only among those with the same span.
    wanted = np.sort(wanted * len(gold.names) + gold.labels, kind="stable")
    offered = np.sort(np.delete(offered * len(gold.names) + test.labels, in_test), kind="stable")
    found = np.flatnonzero(_found(wanted, offered)), in_gold[np.array(outcomes, bool)]
    return gold.tally(gold.starts[found[0]]) + gold.tally(gold.starts[found[1]])


def _found(wanted: Numbers, offered: Numbers) -> Flags:
    """Both are sorted. The nth copy of a value is found if there are n on offer."""
    copies_before = np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
    places = np.searchsorted(offered, wanted) + copies_before
    found: Flags = np.append(offered, np.iinfo(np.int64).max).take(places, mode="clip") == wanted
    return found


def count_crossing(gold: Forest, test: Forest) -> Numbers:
    """How many test brackets overlap a gold one without either containing the other.

    Of the gold brackets around a gap between words, the innermost is the first to be crossed.
    """
    size = len(gold.words) + 1
    opened = running_total(np.bincount(gold.starts, minlength=size))[:-1]
    closed = np.cumsum(np.bincount(gold.ends, minlength=size))
    # The innermost bracket is the last one of the gap's depth to open before it.
    levels = np.arange(1, len(gold.starts) + 1) - closed[gold.starts]
    order = np.argsort(levels.astype(np.min_scalar_type(levels.max(initial=0))), kind="stable")
    keys = (levels * size + gold.starts)[order]
    places = np.searchsorted(keys, (opened - closed) * size + np.arange(size))
    starts = np.append(0, gold.starts[order])[places]
    ends = np.append(size, gold.ends[order])[places]
    crosses = (ends[test.starts] < test.ends) | (starts[test.ends] > test.starts)
    return test.tally(test.starts[crosses])
