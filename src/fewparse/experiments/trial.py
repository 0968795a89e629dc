"""One training run as a function of its settings and data. No test tree has a way in."""

import hashlib
import json
import shutil
import threading
import time
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypedDict

from fewparse._support.errors import FewparseError
from fewparse.nn.hardware import torch_threads
from fewparse.nn.learner import TextLearner
from fewparse.text.sentences import Words
from fewparse.training.data import Sources, digest
from fewparse.training.following import follow
from fewparse.training.loop import Choice
from fewparse.training.recipe import Options
from fewparse.training.recipes import choose_recipe
from fewparse.training.run import Hardware, Run
from fewparse.trees.tree import Tree, make_span

OWN = "own"
"""The criterion that a model brings: its loss on held-out text, or a span parser's dev F1."""

Parses = list[Sequence[tuple[int, int, str]]]
"""The spans of each sentence."""

# Torch's random state belongs to the process, so two trials in one would disturb each other.
_ONE_AT_A_TIME = threading.Lock()


class Chosen(TypedDict):
    """What one criterion chose. `parses` are by request.

    Without a criterion it is the last update, and `curve` is the last stage's training loss.
    """

    criterion: str | None
    step: int
    merit: float
    curve: list[list[float]]
    parses: dict[str, Parses]


class TrialResult(TypedDict):
    """What a trial found, in the form in which it is stored."""

    choices: dict[str, Chosen]
    pretraining: str | None
    seconds: float


class Failure(NamedTuple):
    """Returned and not raised, since an exception may not survive the way back from a worker."""

    cause: str


@dataclass(frozen=True, repr=False)
class Packed:
    """Trees or bare sentences, hashed and compressed once for all the trials that carry them."""

    content: bytes
    sha256: str
    count: int

    @classmethod
    def of(cls, items: Iterable[Tree | Words]) -> Packed:
        trees = (item if isinstance(item, Tree) else Tree(item) for item in items)
        rows = [(tree.words, tree.spans, tree.tags) for tree in trees]
        text = json.dumps(rows).encode()
        return cls(zlib.compress(text, 1), hashlib.sha256(text).hexdigest(), len(rows))

    def trees(self) -> list[Tree]:
        return [
            Tree(tuple(words), tuple(map(make_span, spans)), tags and tuple(tags))
            for words, spans, tags in json.loads(zlib.decompress(self.content))
        ]

    def __repr__(self) -> str:
        return self.sha256


NOTHING = Packed.of([])


@dataclass(frozen=True)
class Trial:
    """What to train on, which criteria to record, and what each one's checkpoint must parse."""

    system: str
    title: str
    options: Options
    signature: str
    """Of the recipe, on the machine that planned the trial."""
    seed: int
    text: Packed
    trees: Packed = NOTHING
    dev: Packed = NOTHING
    predicted: Packed = NOTHING
    criteria: Mapping[str, Packed] = field(default_factory=dict)
    requests: Mapping[str, Mapping[str, Packed]] = field(default_factory=dict)

    @cached_property
    def training_key(self) -> str:
        """Trials with the same one make the same updates, whatever they record."""
        data = [self.seed, self.text, self.trees, self.dev, self.predicted]
        return digest([self.signature, repr(data)])[:24]

    @cached_property
    def questions(self) -> list[str]:
        """The criteria and requests, each with the hash of its trees."""
        parts = (
            ((name, part), asked)
            for name, parts in self.requests.items()
            for part, asked in parts.items()
        )
        return sorted(map(repr, [*self.criteria.items(), *parts]))

    @cached_property
    def key(self) -> str:
        """Trials with the same key have the same outcome."""
        return digest([self.training_key, *self.questions])[:24]


def parses(
    outcome: TrialResult, criterion: str, part: str, sentences: Sequence[Words]
) -> list[Tree]:
    """The trees that a criterion's checkpoint gave for a request."""
    found = outcome["choices"][criterion]["parses"][part]
    return [
        Tree(words, tuple(map(make_span, spans)))
        for words, spans in zip(sentences, found, strict=True)
    ]


def perform(trial: Trial, run: Run, workspace: Path | None = None) -> TrialResult:
    """Train, let each criterion choose its checkpoint, and parse what was asked of that."""
    started = time.monotonic()
    recipe = choose_recipe(trial.options)
    if recipe.signature != trial.signature:
        raise FewparseError(
            "this worker has another version of fewparse, or lacks the encoder or vectors"
        )
    parts = (trial.trees, trial.dev, trial.text, trial.predicted)
    trees, dev, text, predicted = (part.trees() or None for part in parts)
    data = Sources(tokenized=True).read(trees, dev, text, predicted, run.seed)
    further_dev = {name: gold.trees() for name, gold in trial.criteria.items()}
    parser = follow(recipe, replace(data, further_dev=further_dev), run, workspace)

    model, record, dev_f1 = parser.model, run.record, parser.card["dev_f1"]
    history = next(reversed(record.history.values()))
    own: str | None
    if isinstance(model, TextLearner):
        own = model.criterion
        choices = {OWN if name == own else name: choice for name, choice in record.choices.items()}
    else:
        own = next(iter(record.choices), None if dev_f1 is None else "dev F1")
        step = next((choice.step for choice in record.choices.values()), int(history[-1]["step"]))
        choices = {OWN: Choice(step, dev_f1 or 0.0, {})}

    parsed: dict[tuple[int, str], Parses] = {}
    found: dict[str, Chosen] = {}
    for name in (OWN, *trial.criteria):
        choice, requests = choices.get(name, Choice(0, 0.0, {})), trial.requests.get(name, {})
        model.load_state_dict(choice.weights, strict=False)
        for part, sentences in requests.items():
            if (choice.step, part) not in parsed:
                words = [sentence.words for sentence in sentences.trees()]
                parsed[choice.step, part] = [tree.spans for tree in run.parse(model, words)]
        criterion = own if name == OWN else name
        measure = criterion or "loss"
        found[name] = {
            "criterion": criterion,
            "step": choice.step,
            "merit": choice.merit,
            "curve": [[check["step"], check[measure]] for check in history if measure in check],
            "parses": {part: parsed[choice.step, part] for part in requests},
        }
    return {
        "choices": found,
        "pretraining": record.pretraining,
        "seconds": time.monotonic() - started,
    }


def attempt(trial: Trial, workspace: Path, device: str, threads: int) -> TrialResult | Failure:
    """Perform a trial in a worker. A failure costs only that trial."""
    # How sums are split among threads decides how they round, so their number is fixed.
    with _ONE_AT_A_TIME, torch_threads(threads):
        try:
            run = Run(Hardware.named(device), trial.seed, cache=workspace / "shared")
            outcome = perform(trial, run, workspace / trial.key)
        except FewparseError as error:
            return Failure(str(error))
        except Exception as error:
            return Failure(f"{type(error).__name__}: {error}")
    shutil.rmtree(workspace / trial.key, ignore_errors=True)
    return outcome
