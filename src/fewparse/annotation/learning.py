"""The process that retrains, or downloads a built-in model's encoder. It reports to the server in lines of JSON."""

import json
import os
import random
import sys
import time
from collections.abc import Callable

from fewparse._support.processes import listen_to_parent
from fewparse._support.progress import Progress
from fewparse.annotation.exporting import project_trees
from fewparse.annotation.first_parser import is_gone, moved_start
from fewparse.annotation.importing import POOL_SAMPLE, SUGGESTED
from fewparse.annotation.objections import strongest_objection
from fewparse.annotation.project import Project
from fewparse.annotation.retraining import explain
from fewparse.annotation.suggestion import rank
from fewparse.parser.folder import make_ready
from fewparse.scoring.conventions import find_convention, fitted
from fewparse.text.tokenizer import Tokenizer
from fewparse.trees.tree import Tree
lazy from fewparse.parser.parser import Parser
lazy from fewparse.training.api import train

_LOW_PRIORITY = 10
_MOST_COMPARED = 2_000
_SECONDS_BETWEEN_REPORTS = 0.5


def retrain(project: Project, progress: Progress, saved: Callable[[], None]) -> None:
    """Train on all accepted trees, replace the project's model, and then choose the next sentences."""
    with project.transaction() as store:
        pool, style = store.pool(POOL_SAMPLE), store.token_style()
        changes, options = store.setting("changes", 0), store.setting("training", {})
        revisions = dict(
            store.all("SELECT id, revision FROM sentences JOIN trees ON sentence = id")
        )
    if (start := options.get("start_from")) and is_gone(start):
        if not project.model.exists():
            raise moved_start(start)
        options["start_from"] = project.model
    trees, text = project_trees(project, unfinished=True), list(pool.values())
    progress.start("Loading the encoder", None)
    options = {"effort": "quick", "progress": progress} | options
    parser = train(trees.values(), text=text or None, **options)
    if style:
        parser.tokenizer = Tokenizer(style)
    progress.start("Saving the parser", None)
    parser.save(project.model, overwrite=True)
    complete = [key for key, tree in trees.items() if not tree.partial]
    with project.transaction(write=True) as store:
        store.set("trained_on", len(complete))
        store.set("tried_at", changes)
    saved()
    known, keys = [tree.words for tree in trees.values()], list(pool)
    best = [keys[index] for index in rank(text, SUGGESTED, parser, known, progress=progress)]
    with project.transaction(write=True) as store:
        store.put_first(best)
    _compare(project, parser, {key: trees[key] for key in complete}, revisions, progress)


def _compare(
    project: Project,
    parser: Parser,
    trees: dict[int, Tree],
    revisions: dict[int, int],
    progress: Progress,
) -> None:
    """Store what the parser objects to, for the trees that are still as it saw them."""
    keys = [key for key, tree in trees.items() if len(tree) <= parser.model.most_tokens]
    keys = random.sample(keys, min(len(keys), _MOST_COMPARED))
    progress.start("Comparing the parser with your trees", len(keys))
    parses, objections = parser.pipe(Tree(trees[key].words) for key in keys), []
    conventions = fitted(find_convention("default"), keys, trees.__getitem__)
    for (key, convention), parse in zip(conventions, parses, strict=True):
        objection = strongest_objection(trees[key], parse, convention)
        objections.append((*objection, key, revisions.get(key)))
        progress.advance()
    with project.transaction(write=True) as store:
        change = "SET disagreement = ?, objection = ? WHERE id = ? AND revision = ?"
        store.each(f"UPDATE sentences {change}", objections)


class _Reports(Progress):
    def __init__(self) -> None:
        self._stage, self._done, self._reported = "", 0, 0.0
        self._total: int | None = None

    def start(self, stage: str, total: int | None) -> None:
        self._stage, self._done, self._total = stage, 0, total
        self._report()

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if time.monotonic() - self._reported >= _SECONDS_BETWEEN_REPORTS:
            self._report()

    def _report(self) -> None:
        self._reported = time.monotonic()
        _report(stage=self._stage, done=self._done, total=self._total)


def _report(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def _main() -> None:
    listen_to_parent(lambda message: None)
    if hasattr(os, "nice"):
        os.nice(_LOW_PRIORITY)
    try:
        match sys.argv[1:]:
            case [_, model]:
                make_ready(model, _Reports())
                _report(saved=True)
            case [project]:
                retrain(Project(project), _Reports(), lambda: _report(saved=True))
    except Exception as error:
        _report(error=explain(error))
        sys.exit(1)


if __name__ == "__main__":
    _main()
