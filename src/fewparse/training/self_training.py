"""Parsing plain text in order to learn from the result."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from statistics import fmean

from fewparse.models.base import Model
from fewparse.text.sentences import Words
from fewparse.training.loop import StageName
from fewparse.training.run import Run
from fewparse.trees.tree import Tree

FROM_TREES = StageName("trees", "Learning from the trees")
FROM_TEACHER = StageName("teacher", "Learning from the teacher")
LONGEST_LESSON = 100


def self_train[SomeModel: Model](
    model: SomeModel,
    learn: Callable[[StageName, list[Tree]], SomeModel],
    text: Sequence[Words | Tree],
    rounds: int,
    round_sentences: int,
    run: Run,
) -> SomeModel:
    """In each round the model parses the next sentences, and `learn` makes the next model of that."""
    if not (text and rounds):
        return model
    count, unparsed = min(round_sentences, len(text)), cycle(text)
    for number in range(1, rounds + 1):
        name = StageName(f"round-{number}", f"Round {number} of {rounds}")
        parsed = label(model, list(islice(unparsed, count)), name, run)
        model = learn(name.doing("learning"), parsed)
    run.record.stages.append(f"{rounds} x self-training on {count:,} sentences")
    run.record.used(min(len(text), rounds * count))
    return model


def lessons(text: Sequence[Words], count: int, longest: int = LONGEST_LESSON) -> list[Words]:
    """The sentences that a teacher parses for a student."""
    return [words for words in text if len(words) <= longest][:count]


def label(
    teacher: Model, sentences: Sequence[Words | Tree], name: StageName, run: Run
) -> list[Tree]:
    """The teacher's trees for the sentences, made only once however often the run resumes."""

    def parse() -> list[Tree]:
        run.progress.start(name.doing("parsing text").title, len(sentences))
        return run.parse(teacher, sentences)

    return run.checkpoints.trees(name.key, parse)


def most_confident(trees: Sequence[Tree], share: float) -> list[Tree]:
    """The trees whose spans are most probable on average. Without probabilities, all of them."""
    if not any(tree.probabilities for tree in trees):
        return list(trees)
    ranked = sorted(trees, key=lambda tree: -fmean(tree.probabilities or [0]))
    return ranked[: max(1, round(share * len(ranked)))]
