"""The stage of learning from plain sentences, for language models and unsupervised parsers."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

import torch

from fewparse import __version__
from fewparse._support.errors import FewparseError
from fewparse.models.encoders.language_model import LanguageModel
from fewparse.models.induction.base import InductionSettings, RunningTextSettings
from fewparse.nn.learner import TextLearner
from fewparse.text.sentences import Words
from fewparse.text.vocabulary import Vocabulary
from fewparse.training.criteria import Criterion, surprise_on
from fewparse.training.data import digest
from fewparse.training.loop import History, Rate, Stage, StageName, warm_up_and_decay
from fewparse.training.run import Run
from fewparse.training.windows import WINDOW, running_batches
from fewparse.trees.tree import Tree

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.05, 300
_LONGEST = 100


def train_language_model(
    text: Sequence[Words],
    vocabulary: Vocabulary,
    width: int,
    epochs: float,
    run: Run,
    *,
    spelling: bool,
) -> LanguageModel:
    """Train a language model. With no epochs or no text, its weights stay random.

    It does not depend on the seed, so that the runs of an experiment can share it.
    """
    name = StageName("language-model", "Learning a language model")
    text = sorted(text)
    about = [__version__, repr((vocabulary, width, epochs, spelling, run.hardware.dtype))]
    shared = run.shared(digest([*about, *map(" ".join, text)])[:16])
    shared.random(name.key).shuffle(text)
    shared.seed_torch(name.key)
    model = LanguageModel(vocabulary, width, spelling=spelling).to(run.hardware.device)
    if epochs and any(len(words) <= _LONGEST for words in text):
        schedule = InductionSettings(epochs=epochs, max_length=_LONGEST, learning_rate=4e-3, clip=1)
        fit_text(model, text, schedule, name, shared, shortest=1, equal_lengths=False)
        run.record.stages.append(f"a language model, {epochs:.3g} epochs")
    return model


def fit_text(
    model: TextLearner,
    text: Sequence[Words],
    settings: InductionSettings,
    name: StageName,
    run: Run,
    *,
    shortest: int,
    equal_lengths: bool,
    deciding: Sequence[Criterion] = (),
    recorded: Sequence[Criterion] = (),
) -> None:
    """The first of `deciding` chooses the checkpoint, or else the model's own criterion does."""
    sized = [
        (size, Tree(words))
        for words in text
        if shortest <= (size := model.size(words)) <= settings.max_length
    ]
    if not sized:
        raise FewparseError(
            f"the text has no sentence of {shortest} to {settings.max_length} words (max_length)"
        )
    run.record.used(len(sized))
    count = min(_MOST_HELD_OUT, int(_HELD_OUT_SHARE * len(sized)))
    held_out, sized = [tree.words for _, tree in sized[:count] or sized], sized[count:]

    is_running = isinstance(settings, RunningTextSettings) and settings.running_text

    def epoch(number: int) -> list[list[Tree]]:
        limit = settings.max_length - settings.length_warm_up + number
        allowed = [item for item in sized if item[0] <= limit] or sized
        rng = run.random(f"{name.key}/epoch {number}")
        if is_running:
            kept = ([word for word in tree.words if model.size((word,))] for _, tree in allowed)
            batches = running_batches(kept, settings.batch_size, rng)
        else:
            batches = _batches(allowed, settings.batch_size, equal_lengths, rng)
        return batches[: math.ceil(len(batches) * min(1, settings.epochs - number))]

    epochs = range(math.ceil(settings.epochs))
    # A short window of running text has a mean loss like any other, so it gets a lower rate.
    shares = [
        (len(batch[0]) - 1) / WINDOW if is_running else 1
        for number in epochs
        for batch in epoch(number)
    ]
    steps = len(shares)
    rate = _rate(settings.schedule, steps)
    stage = Stage(
        name,
        steps,
        _optimizer(model, settings),
        lambda step, history: shares[step] * rate(step, history),
        settings.clip,
        [*deciding, surprise_on(held_out, model.criterion), *recorded],
        check_every=math.ceil(steps / len(epochs)),
        averages=lambda history: (
            settings.schedule == "averaged"
            and has_stalled([check[model.criterion] for check in history])
        ),
    )
    with model.replaying():
        run.fit(model, chain.from_iterable(map(epoch, epochs)), stage)


def has_stalled(losses: Sequence[float]) -> bool:
    """Whether a loss has been worse than the best one from before the five that preceded it."""
    return any(losses[index] > min(losses[: index - 5]) for index in range(6, len(losses)))


def _batches(
    sized: list[tuple[int, Tree]], size: int, equal_lengths: bool, rng: random.Random
) -> list[list[Tree]]:
    def groups() -> Iterator[list[Tree]]:
        order = sorted(rng.sample(sized, len(sized)), key=lambda item: item[0])
        for _, items in groupby(order, key=lambda item: item[0] if equal_lengths else 0):
            yield [tree for _, tree in items]

    batches = [
        group[start : start + size] for group in groups() for start in range(0, len(group), size)
    ]
    rng.shuffle(batches)
    return batches


def _optimizer(model: TextLearner, settings: InductionSettings) -> torch.optim.Optimizer:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    rate, decay = settings.learning_rate, settings.weight_decay
    if settings.optimizer == "sgd":
        return torch.optim.SGD(parameters, rate, weight_decay=decay, fused=True)
    return torch.optim.Adam(
        parameters, rate, (float(settings.beta1), 0.999), weight_decay=decay, fused=True
    )


def _rate(schedule: str, steps: int) -> Rate:
    def halving(step: int, history: History) -> float:
        losses = [check["loss"] for check in history]
        return 0.5 ** sum(loss >= min(losses[:index]) for index, loss in enumerate(losses) if index)

    if schedule == "decay":
        return warm_up_and_decay(steps, warm_up=0.02)
    return halving if schedule == "plateau" else lambda step, history: 1.0
