"""An experiment's results in sentences: who won, and what would make that misleading."""

from collections.abc import Sequence

from fewparse.experiments.results import Results, Row, best_trivial
from fewparse.experiments.tables import assignments, line_name, trees_used

_SIGNIFICANCE = 0.05


def verdict(results: Results) -> list[str]:
    """The winner at each label budget, then how each outside system did, then the baseline."""
    rows = [row for row in results.systems if row.kind != "upper bound"]
    budgets = results.budgets
    if len(budgets) < 2:
        sentences = [_winner(rows, results)]
    else:
        sentences = [
            f"With {size:,} labelled trees, "
            + _winner([r for r in rows if r.kind == "trivial" or r.labeled_trees == size], results)
            for size in budgets
        ]
    sentences += [_standing(row) for row in rows if row.kind == "given" and row.against]
    if fair := next((row for row in reversed(rows) if row.is_baseline and row.effort), None):
        changed = f" with {assignments(fair.settings)}" if fair.settings else ""
        sentences.append(
            f"The fair baseline is {fair.name}, trained at {fair.effort} effort{changed}."
        )
    return sentences


def _winner(rows: Sequence[Row], results: Results) -> str:
    first, second, *_ = ranked = sorted(rows, key=lambda row: -row.f1)
    name, other, gap = line_name(first, results), line_name(second, results), first.f1 - second.f1
    if round(gap, 1) == 0:
        return f"{name} and {other} are level at the top, with an F1 of {first.f1:.1f}."
    sentence = (
        f"{name} scores highest, with an F1 of {first.f1:.1f}, which is {gap:.1f} above {other}."
    )
    if first.interval[0] <= second.interval[1]:
        sentence += " Their 95% intervals overlap."
    if first.pretraining and first.kind != "given":
        plain = next(row for row in ranked if not row.pretraining)
        sentence += (
            " It has outside pretraining; the best system known to have none is "
            f"{line_name(plain, results)}, with {plain.f1:.1f}."
        )
    return sentence


def _standing(row: Row) -> str:
    assert row.against is not None
    gap, p_value, other = (row.against[key] for key in ("difference", "p_value", "name"))
    chance = "significant" if p_value < _SIGNIFICANCE else "within chance"
    return (
        f"{row.name} is {abs(gap):.1f} {'below' if gap < 0 else 'above'} {other}, which is {chance} "
        f"(p = {p_value:.3f}; its labelled trees: {trees_used(row)})."
    )


def cautions(results: Results) -> list[str]:
    """Why a win over the fair baseline may show nothing."""
    trivial = best_trivial(results.systems)
    found = [
        f"The fair baseline is no better than trivial trees: {line_name(row, results)} (labelled "
        f"trees: {trees_used(row)}) scores {row.f1:.1f}, and {trivial.name} scores {trivial.f1:.1f}. "
        "Beating it shows nothing. Check its effort and settings."
        for row in results.systems
        if row.is_baseline and row.f1 <= trivial.f1
    ]
    for row in results.systems:
        theirs = row.against and row.against.get("labeled_trees")
        if theirs and row.labeled_trees and row.labeled_trees != theirs:
            found.append(
                f"{row.name} used {row.labeled_trees:,} labelled trees, and the fair baseline that "
                f"it is tested against used {theirs:,}."
            )
    return found
