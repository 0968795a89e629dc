"""Plots of results, as SVG whose words stay text."""

import io
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, product
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from fewparse.experiments.results import Results, best_trivial
from fewparse.experiments.tables import line_name

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fewparse",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e8eb",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
_COLOURS = [f"C{number}" for number in range(10)]
_CURVE_COLUMNS, _CURVES_IN_A_PICTURE = 4, 24
_LONGEST_NAME = 40


@contextmanager
def plot_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The viewer's fonts draw the text, so matplotlib's own need not cover it.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def to_svg(figure: Figure) -> str:
    output = io.StringIO()
    figure.savefig(
        output, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return "<svg" + output.getvalue().split("<svg", 1)[1]


def draw_band(
    axes: Any,
    xs: Sequence[float],
    means: Sequence[float],
    deviations: Sequence[float],
    **style: Any,
) -> Any:
    """A line with one deviation to either side."""
    (line,) = axes.plot(xs, means, markersize=4, **{"marker": "o"} | style)
    pairs = list(zip(means, deviations, strict=True))
    low, high = [m - d for m, d in pairs], [m + d for m, d in pairs]
    axes.fill_between(xs, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    if len(xs) == 1:
        axes.vlines(xs, low, high, color=line.get_color())
    return line


def budget_plot(results: Results) -> str:
    """F1 against the label budget, with a panel for each vocabulary size."""
    if len(results.budgets) < 2:
        return _interval_plot(results)
    systems = [row for row in results.systems if row.kind not in ("trivial", "upper bound")]
    rows = [row for row in systems if row.labeled_trees is not None]
    budgets = sorted({row.labeled_trees or 0 for row in rows})
    sizes = sorted({row.vocabulary_size for row in rows if row.vocabulary_size}, reverse=True)
    names = dict.fromkeys(row.name for row in rows)
    looks = dict(zip(names, cycle(product("os^", _COLOURS))))
    trivial = best_trivial(results.systems)
    with plot_style():
        figure = Figure(figsize=(3 + 4 * max(1, len(sizes)), 4.6))
        panels = figure.subplots(1, max(1, len(sizes)), sharey=True, squeeze=False)[0]
        legend = {}
        for axes, size in zip(panels, sizes or [0], strict=True):
            for name in names:
                line = [r for r in rows if r.name == name and r.vocabulary_size in (size, None)]
                if line:
                    legend[name] = draw_band(
                        axes,
                        [budgets.index(row.labeled_trees or 0) for row in line],
                        [row.f1 for row in line],
                        [row.deviation or 0 for row in line],
                        marker=looks[name][0],
                        color=looks[name][1],
                        linestyle="-" if line[0].kind == "few-shot" else "--",
                    )
            for row, colour in zip((r for r in systems if r not in rows), cycle(_COLOURS[::-1])):
                level = axes.axhline(row.f1, color=colour, linestyle="-.")
                legend[f"{row.name} (trees not stated)"] = level
            legend[trivial.name] = axes.axhline(trivial.f1, color="#6e7781", linestyle=":")
            axes.set_xticks(range(len(budgets)), [f"{budget:,}" for budget in budgets])
            axes.set(xlabel="labelled trees", title=f"{size:,} words" if len(sizes) > 1 else "")
        panels[0].set_ylabel("unlabeled F1")
        figure.legend(legend.values(), list(map(_wrapped, legend)), loc="outside right upper")
        return to_svg(figure)


def _wrapped(name: str) -> str:
    return textwrap.fill(name, _LONGEST_NAME, max_lines=2, placeholder=" ...")


def _interval_plot(results: Results) -> str:
    rows = [row for row in reversed(results.systems) if row.kind != "upper bound"]
    colours = {"few-shot": "C0", "unsupervised": "C1", "given": "C2"}
    with plot_style():
        figure = Figure(figsize=(8, 0.8 + 0.3 * len(rows)))
        axes = figure.subplots()
        for place, row in enumerate(rows):
            colour = colours.get(row.kind, "#6e7781")
            axes.hlines(place, row.interval[0], row.interval[1], color=colour, linewidth=2)
            axes.plot(row.f1, place, "o", color=colour, markersize=5)
        for row in results.systems:
            if row.kind == "upper bound":
                axes.axvline(row.f1, color="#6e7781", linestyle=":")
                axes.set_title("dotted: the most that binary trees can score", fontsize=8)
        axes.set_yticks(range(len(rows)), [_wrapped(line_name(row, results)) for row in rows])
        axes.set_xlabel("unlabeled F1, with its 95% interval")
        return to_svg(figure)


def learning_curves(results: Results) -> list[str]:
    """Each run's criterion at each check, with a dot on the checkpoint that it chose."""
    panels: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in results.systems:
        for run in row.runs:
            if len(run.get("curve", ())) > 1:
                panels[f"{_wrapped(line_name(row, results))}\n{row.labeled_trees:,} trees"].append(
                    run
                )
    titled, size = list(panels.items()), _CURVES_IN_A_PICTURE
    return [_curves(titled[start : start + size]) for start in range(0, len(titled), size)]


def _curves(shown: Sequence[tuple[str, list[dict[str, Any]]]]) -> str:
    lines = -(-len(shown) // _CURVE_COLUMNS)
    with plot_style():
        figure = Figure(figsize=(11, 2.1 * lines))
        for place, (title, runs) in enumerate(shown, 1):
            axes = figure.add_subplot(lines, _CURVE_COLUMNS, place)
            for run in runs:
                steps, values = zip(*run["curve"], strict=True)
                chosen = [index for index, step in enumerate(steps) if step == run["step"]]
                axes.plot(steps, values, marker="o", markersize=4, markevery=chosen, linewidth=1)
            axes.set_title(title, fontsize=8)
            axes.set(xlabel="updates", ylabel=runs[0]["criterion"] or "training loss")
        return to_svg(figure)
