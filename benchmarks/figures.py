"""Rewrite the manual's tables and plots from the stored results.

    python benchmarks/figures.py [--check]

A page marks a table's place with `<!-- name -->` and `<!-- end -->`.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev

from matplotlib.figure import Figure

from fewparse import Results
from fewparse._support.tables import Table, markdown
from fewparse.experiments import plots
from fewparse.experiments.tables import budget_table, mean_and_deviation

ROOT = Path(__file__).resolve().parents[1]
CORPORA = {"masc": "MASC", "craft": "CRAFT", "gum": "GUM", "icepahc": "IcePaHC", "keyaki": "Keyaki"}
CORPORA |= {"icon": "ICON"}
ABLATIONS = {
    "": "Whole",
    "attention_cuts=false": "No attention across span edges",
    "substitution=0": "No subtree substitution",
    "rounds=0": "No self-training",
    "cost=0": "No margin in the loss",
}
PAPER_TABLE_1 = {
    "PRPN": (42.4, 44.6, 44.7, 44.9),
    "DIORA": (46.6, 47.7, 47.6, 48.0),
    "Compound PCFG": (39.2, 39.2, 39.2, 39.2),
    "ON-LSTM": (39.0, 51.5, 51.1, 52.0),
    "Few-shot": (None, 42.1, 55.5, 81.2),
    "Few-shot + SUB": (None, 52.5, 58.5, 82.6),
    "Few-shot + SUB + ST": (None, 53.4, 61.2, 85.1),
}
PAPER_TABLE_3 = {
    "PRPN": (44.7, 44.7),
    "DIORA": (46.7, 48.7),
    "Compound PCFG": (41.1, 41.8),
    "ON-LSTM": (50.2, 51.3),
    "Few-shot": (44.3, 44.5),
    "Few-shot + SUB": (53.3, 55.5),
}


def measured(name):
    lines = (ROOT / f"benchmarks/results/{name}.jsonl").read_text("utf-8").splitlines()
    return list(map(json.loads, lines))


def study(name):
    return Results.from_dict(
        json.loads((ROOT / f"experiments/results/{name}.json").read_text("utf-8"))
    )


def grouped(rows, *keys):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def spread(rows, key):
    values = [row[key] for row in rows if row[key] is not None]
    return (
        f"{fmean(values):.1f}" + (f" ± {stdev(values):.1f}" if values[1:] else "") if values else ""
    )


def masc_table():
    rows = {(row.name, row.labeled_trees or 0): row for row in study("masc").systems}
    budgets, lines = (0, 15, 55, 1700), []
    for name in [
        *PAPER_TABLE_1,
        "Few-shot, as many updates as SUB",
        "right-branching",
        "best-binary",
    ]:
        ours = [mean_and_deviation(rows[name, n]) if (name, n) in rows else "" for n in budgets]
        shown = f"{name} (upper bound)" if name == "best-binary" else name
        lines.append([shown, *ours, *(str(f1 or "") for f1 in PAPER_TABLE_1.get(name, [None] * 4))])
    return Table(["Trees", *(f"{who} {n:,}" for who in ("MASC", "Paper") for n in budgets)], lines)


def self_training_table():
    first = {
        row.name: row.runs[0]["f1"] for row in study("masc").systems if row.labeled_trees == 15
    }
    lines = [
        [name, f"{first[name]:.1f}", f"{first[name + ' + ST']:.1f}", *map(str, paper)]
        for name, paper in PAPER_TABLE_3.items()
    ]
    return Table(["Teacher", "MASC, alone", "MASC, 1 step", "Paper, alone", "Paper, 1 step"], lines)


def learned_table(name):
    results = study(name)
    results.systems = [row for row in results.systems if name == "keyaki" or row.vocabulary_size]
    return budget_table(results)


def runs_on_test(*, pretrained):
    runs = [row for row in measured("accuracy") if row["split"] == "test"]
    runs = [row for row in runs if row["brackets_only"] != pretrained]
    return sorted(grouped(runs, "options", "no_text", "corpus", "trees").items())


def accuracy_table():
    lines = [
        [
            CORPORA[corpus],
            f"{trees:,}",
            spread(rows, "unlabeled"),
            spread(rows, "labeled"),
            f"{fmean(row['calibration_error'] for row in rows):.3f}",
        ]
        for (options, _, corpus, trees), rows in runs_on_test(pretrained=True)
        if not options
    ]
    return Table(["Corpus", "Trees", "Unlabeled", "Labelled", "ECE"], lines)


def layers_table():
    keys = ("unlabeled", "labeled", "labeled_given_tags", "functions", "empties", "antecedents")
    lines = [
        [
            CORPORA[row["corpus"]] + (" (`quick`, no text)" if row["no_text"] else ""),
            f"{row['trees']:,}",
            *figures(row, *keys),
        ]
        for row in sorted(measured("layers"), key=lambda row: (row["corpus"], row["trees"]))
    ]
    scores = ["Unlabeled", "Labelled", "Given tags", "Functions", "Empties", "Antecedents"]
    return Table(["Corpus", "Trees", *scores], lines)


def figures(row, *keys):
    return [f"{row[key]:.1f}" if row.get(key) else "" for key in keys]


def calibration_error(row):
    return f"{row['calibration_error']:.3f}" if "calibration_error" in row else ""


def built_in_table():
    keys = ("unlabeled", "labeled", "functions", "empties", "antecedents")
    lines = [
        [
            row["model"],
            CORPORA[row["corpus"]],
            *figures(row if row["model"] == "en" else {"unlabeled": row["unlabeled"]}, *keys),
            calibration_error(row),
        ]
        for row in measured("built_in")
    ]
    scores = ["Unlabeled", "Labelled", "Functions", "Empties", "Antecedents", "ECE"]
    return Table(["Model", "Corpus", *scores], lines, text_columns=2)


def starts_table():
    bare = {(row["corpus"], row["trees"]): row for row in measured("layers")}
    lines = []
    for row in sorted(
        measured("starts"), key=lambda r: (r["corpus"], r["trees"], "model" not in r, r["options"])
    ):
        effort = row["options"].partition("--effort ")[2]
        given = f"{row['trees']} trees, text" if row["trees"] else "text"
        beside = {} if effort else bare.get((row["corpus"], row["trees"]), {})
        lines.append(
            [
                CORPORA[row["corpus"]],
                "nothing" if "model" in row else given + (effort and f", {effort}"),
                *figures(row, "unlabeled", "labeled"),
                *figures(beside, "unlabeled", "labeled"),
            ]
        )
    header = ["Corpus", "Given", "Unlabeled", "Labelled"]
    return Table([*header, "From none: unlabeled", "Labelled"], lines, text_columns=2)


def induced_table():
    runs = [row | {"model": row["options"].removeprefix("--model ")} for row in measured("induced")]
    corpora = {"masc": "MASC", "keyaki": "Keyaki", "wsj-sample": "WSJ sample"}
    lines = []
    for (model,), rows in grouped(runs + measured("baselines"), "model").items():
        scores = {row["corpus"]: figures(row, "unlabeled", "sentence_f1") for row in rows}
        lines.append([model, *(" / ".join(scores.get(corpus, ())) for corpus in corpora)])
    return Table(["System", *corpora.values()], lines)


def unpretrained_table():
    lines = [
        [options, f"{trees:,}", spread(rows, "unlabeled")]
        for (options, _, _, trees), rows in runs_on_test(pretrained=False)
    ]
    return Table(["Options", "Trees", "Unlabeled F1"], lines)


def ablation_table():
    runs = [row for row in measured("accuracy") if row["split"] == "dev"]
    corpora, found = sorted({row["corpus"] for row in runs}), grouped(runs, "corpus", "options")
    lines = [
        [
            f"{name}: `{setting}`" if setting else name,
            *(
                spread(
                    found[corpus, "--effort quick" + (setting and f" --set {setting}")], "unlabeled"
                )
                for corpus in corpora
            ),
        ]
        for setting, name in ABLATIONS.items()
    ]
    return Table(["Recipe", *map(CORPORA.get, corpora)], lines)


def estimates_table():
    lines = [
        [
            CORPORA[row["corpus"]],
            f"{row['estimate']:.1f}",
            "{:.1f} to {:.1f}".format(*row["interval"]),
            f"{row['test']:.1f}",
            f"{row['estimate'] - row['test']:+.1f}",
        ]
        for row in measured("estimates")
    ]
    return Table(["Corpus", "Estimate", "Interval", "Test F1", "Error"], lines)


def simulated():
    """By corpus, order and start, each step's points over the seeds."""
    runs = grouped(measured("simulation"), "corpus", "order", "start")
    return {
        key: list(zip(*(row["points"] for row in rows), strict=True))
        for key, rows in sorted(runs.items())
    }


def simulation_table():
    def mean(points, key):
        return fmean(point[key] for point in points)

    lines = [
        [
            CORPORA[corpus],
            order,
            start,
            spread(steps[-1], "f1"),
            f"{mean(steps[-1], 'edits') / mean(steps[-1], 'brackets'):.2f}",
        ]
        for (corpus, order, start), steps in simulated().items()
    ]
    header = ["Corpus", "Order", "Start", "Final F1", "Edits a bracket"]
    return Table(header, lines, text_columns=3)


def parsing_table():
    rows = measured("parsing")
    peers = {
        peer: max(row["tokens_per_second"] for row in rows if row["parser"].startswith(peer))
        for peer in ("benepar", "encoder")
    }
    alone = {row["parser"]: row["tokens_per_second"] for row in rows if row["threads"] == 1}
    lines = [
        [
            name := row["parser"],
            f"{(speed := row['tokens_per_second']):,.0f}",
            f"{alone[name]:,.0f}" if name in alone else "",
            *(f"{speed / peers[peer]:.1f}" for peer in peers),
            *figures(row, "f1", "start_up"),
            f"{row['peak_mb']:,.0f}",
        ]
        for row in rows
        if row["threads"] > 1
    ]
    speeds = ["Tokens/s", "One core", "× benepar", "× encoder"]
    return Table(["Parser", *speeds, "F1", "Start-up, s", "MB"], lines)


def trees_plot():
    figure = Figure(figsize=(6.5, 4))
    axes = figure.subplots()
    runs = [
        row for row in measured("accuracy") if (row["corpus"], row["split"]) == ("masc", "test")
    ]
    for options in ("", "--encoder scratch --effort quick"):
        points = sorted(
            grouped([row for row in runs if row["options"] == options], "trees").items()
        )
        scores = [[row["unlabeled"] for row in rows] for _, rows in points]
        deviations = [stdev(values) if values[1:] else 0 for values in scores]
        trees, label = [count for (count,), _ in points], options or "--from none, with RoBERTa"
        plots.draw_band(axes, trees, list(map(fmean, scores)), deviations, label=label)
    paper = [row for row in study("masc").systems if row.name == "Few-shot + SUB + ST"]
    columns = zip(*((row.labeled_trees, row.f1, row.deviation) for row in paper), strict=True)
    plots.draw_band(axes, *columns, label="the paper's recipe, scaled down")
    axes.set(xscale="log", xlabel="labelled trees", ylabel="unlabeled F1 on MASC")
    axes.set_xticks([15, 55, 1700], ["15", "55", "1,700"])
    axes.legend(loc="lower right")
    return figure


def simulation_plot():
    figure = Figure(figsize=(8, 5.5))
    panels = dict(zip(("masc", "keyaki"), figure.subplots(2, 2, sharey="row"), strict=True))
    for (corpus, order, start), steps in simulated().items():
        label = order if start == "none" else f"{order}, from {start}"
        scores = [[point["f1"] for point in points] for points in steps]
        for axes, key in zip(panels[corpus], ("words", "edits"), strict=True):
            costs = [fmean(point[key] for point in points) for points in steps]
            deviations = [stdev(values) if values[1:] else 0 for values in scores]
            plots.draw_band(axes, costs, list(map(fmean, scores)), deviations, label=label)
            axes.set(xlabel=key, ylabel=f"F1 on {CORPORA[corpus]}")
            axes.legend(loc="lower right")
    return figure


def sentence_ends_table():
    rows = [
        [CORPORA.get(corpus := row["file"].split("/")[0], corpus.replace("_", " "))]
        + [f"{row[system]:.1f}" for system in ("fewparse", "sentencex", "icu")]
        for row in measured("raw_text")
    ]
    return Table(["Dev text", "fewparse", "sentencex alone", "ICU alone"], rows)


TABLES = {
    "masc": masc_table,
    "self-training": self_training_table,
    "vocabulary": lambda: learned_table("masc-vocabulary"),
    "keyaki": lambda: learned_table("keyaki"),
    "built-in": built_in_table,
    "starts": starts_table,
    "induced": induced_table,
    "accuracy": accuracy_table,
    "layers": layers_table,
    "unpretrained": unpretrained_table,
    "ablation": ablation_table,
    "estimates": estimates_table,
    "simulation": simulation_table,
    "parsing": parsing_table,
    "sentence-ends": sentence_ends_table,
}


def fill(place):
    return f"<!-- {place[1]} -->\n{markdown(TABLES[place[1]]())}\n<!-- end -->"


is_check = sys.argv[1:] == ["--check"]
for page in ROOT.glob("docs/*.md"):
    old = page.read_text("utf-8")
    new = re.sub(r"<!-- ([\w-]+) -->\n.*?<!-- end -->", fill, old, flags=re.DOTALL)
    if is_check and new != old:
        sys.exit(f"{page} is out of date; run benchmarks/figures.py")
    if new != old:
        page.write_text(new, "utf-8")
if not is_check:
    with plots.plot_style():
        pictures = {"simulation": simulation_plot(), "trees": trees_plot()}
        drawn = {name: plots.to_svg(figure) for name, figure in pictures.items()}
    for name, svg in (drawn | {"study": plots.budget_plot(study("masc"))}).items():
        (ROOT / f"docs/{name}.svg").write_text(svg, "utf-8")
