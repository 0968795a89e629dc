"""What an edit costs beside a fresh parse, and what a large project costs the page.

python benchmarks/annotating.py MODEL TREES
"""

import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import fewparse
from fewparse.annotation import editing, finding
from fewparse.annotation.completion import load_completer
from fewparse.annotation.desk import Desk
from fewparse.annotation.drafts import Draft, Sheet
from fewparse.annotation.edits import Edit
from fewparse.annotation.importing import Sources, open_project
from fewparse.annotation.labels import settle
from fewparse.annotation.listing import stretch

PATTERNS = ["@VP < (@PP < (IN < of))", "@NP < /^JJ/ $.. @PP", "NN < aardvark"]


def milliseconds(function, *arguments):
    started = time.perf_counter()
    result = function(*arguments)
    return 1000 * (time.perf_counter() - started), result


def with_a_bracket(draft):
    editing.add(sheet := Sheet(draft), 1, 4, "NP")
    return completer(sheet.draft())


def opened(folder, sources):
    project = open_project(folder, sources, None, fewparse.Progress())
    with project.transaction(write=True) as store:
        settle(store)
        store.set("tried_at", store.setting("changes", 0))  # No training is due.
    return Desk(project)


def listed(desk, text, start):
    with desk.project.transaction() as store:
        return stretch(store, "", text, start)


def first_hits(desk, pattern):
    """Or the end of the search, if there are none."""
    found = {"later": 0, "hits": []}
    while found["later"] is not None and not found["hits"]:
        found = finding.search(desk.project, pattern, found["later"], listed=True)


def requests(desk, size):
    times = {name: [] for name in ("sentence", "edit", "status", "list", "list by text")}
    for number in range(1, size, size // 20):
        spent, view = milliseconds(desk.open, number)
        edit = Edit(revision=view["revision"], action="add", start=0, end=1, text="NP")
        times["sentence"].append(spent)
        times["edit"].append(milliseconds(desk.edit, number, edit)[0])
        times["status"].append(milliseconds(desk.status)[0])
        times["list"].append(milliseconds(listed, desk, "", number)[0])
        times["list by text"].append(milliseconds(listed, desk, "aardvark", 0)[0])
    return ", ".join(f"{name} {median(spent):.1f} ms" for name, spent in times.items())


completer, trees = load_completer(sys.argv[1]), fewparse.read_trees(sys.argv[2])
fresh, edited = [], []
for tree in [tree for tree in trees if len(tree) > 5][:100]:
    spent, draft = milliseconds(completer, Draft.start(fewparse.Tree(tree.words)))
    fresh.append(spent)
    edited.append(milliseconds(with_a_bracket, draft)[0])
print(f"Fresh parse {median(fresh):.1f} ms; after an edit {median(edited):.2f} ms")

for kind, to in (("text", "text"), ("trees", "whole")):
    for size in (1_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            file, project = Path(folder, "corpus"), Path(folder, "project")
            fewparse.write_trees(islice(cycle(trees), size), file, to=to)
            sources = Sources(**{kind: file}, tokenized=True)
            imported, _ = milliseconds(opened, project, sources)
            again, desk = milliseconds(opened, project, sources)
            desk.completer = completer
            print(f"{size:,} of {kind}: import {imported / 1000:.1f} s, open again {again:.0f} ms")
            print(f"  {requests(desk, size)}")
            for pattern in PATTERNS if kind == "trees" else ():
                print(
                    f"  first hits of {pattern}: {milliseconds(first_hits, desk, pattern)[0]:.0f} ms"
                )
