"""What an edit costs beside a fresh parse, and what a large pool costs the page.

python benchmarks/annotating.py MODEL TREES
"""

import sys
import tempfile
import time
from statistics import median

import fewparse
from fewparse.annotation import editing
from fewparse.annotation.desk import Desk, Edit, load_completer
from fewparse.annotation.importing import open_project


def milliseconds(function, *arguments):
    started = time.perf_counter()
    result = function(*arguments)
    return 1000 * (time.perf_counter() - started), result


completer, trees = load_completer(sys.argv[1]), fewparse.read_trees(sys.argv[2])
fresh, edited = [], []
for tree in [tree for tree in trees if len(tree) > 5][:100]:
    spent, draft = milliseconds(completer, fewparse.Tree(tree.words).constrained())
    fresh.append(spent)
    edited.append(milliseconds(completer, editing.add(draft, 1, 4, "NP"))[0])
share = median(edited) / median(fresh)
print(
    f"Fresh parse {median(fresh):.1f} ms; after an edit {median(edited):.2f} ms, {share:.1%} of it"
)

for size in (1_000, 100_000):
    text = [tree.words for tree in fewparse.augment(trees[:500], size, max_length=40)]
    with tempfile.TemporaryDirectory() as folder:
        options = {"tokenized": True, "encoding": "utf-8", "progress": fewparse.Progress()}
        started = time.perf_counter()
        desk = Desk(open_project(folder, text, [], None, [], **options))
        imported, desk._completer = time.perf_counter() - started, completer
        times = {"next sentence": [], "edit": [], "status": []}
        for _ in range(30):
            spent, view = milliseconds(desk.next)
            times["next sentence"].append(spent)
            edit = Edit(revision=view["revision"], action="add", start=0, end=2, text="NP")
            spent, view = milliseconds(desk.edit, view["id"], edit)
            times["edit"].append(spent)
            times["status"].append(milliseconds(desk.status)[0])
            desk.edit(view["id"], Edit(revision=view["revision"], action="skip"))
    requests = ", ".join(f"{name} {median(spent):.1f} ms" for name, spent in times.items())
    print(f"Pool of {size:,}: import {imported:.1f} s; {requests}")
