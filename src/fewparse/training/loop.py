"""The one training loop."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fewparse._support.errors import FewparseError
from fewparse._support.progress import Progress
from fewparse.nn.learner import Learner
from fewparse.training.checkpoints import Checkpoints
from fewparse.training.criteria import Criterion
from fewparse.training.seeds import seed_torch
from fewparse.trees.tree import Tree

SECONDS_BETWEEN_CHECKPOINTS = 60.0
_KEPT = "kept at "

Batches = Iterable[Sequence[Tree]]
History = list[dict[str, float]]
Weights = dict[str, Tensor]
Rate = Callable[[int, History], float]
"""The factor on the learning rates, given the updates made and the checks so far."""


def warm_up_and_decay(steps: int, warm_up: float = 0.1) -> Rate:
    """Rise linearly over the share `warm_up` of the updates, then fall linearly to nothing."""
    return lambda step, _: min(
        (step + 1) / (warm_up * steps), (steps - step) / ((1 - warm_up) * steps), 1
    )


class StageName(NamedTuple):
    """`key` seeds a stage and names its checkpoint. `title` is for people, and decides nothing."""

    key: str
    title: str

    def doing(self, what: str) -> StageName:
        return StageName(self.key, f"{self.title}: {what}")


class Choice(NamedTuple):
    """The checkpoint that a criterion prefers. Higher `merit` is better."""

    step: int
    merit: float
    weights: Weights


@dataclass(frozen=True)
class Stage:
    """How to train one model."""

    name: StageName
    steps: int
    optimizer: torch.optim.Optimizer
    rate: Rate = lambda step, history: 1.0
    clip: float = math.inf
    criteria: Sequence[Criterion] = ()
    """All are recorded at every check and choose weights. The model ends with the first one's."""
    check_every: int | None = None
    averages: Callable[[History], bool] = lambda history: False
    """Once this holds, the running mean of the weights is what gets checked and kept."""


@dataclass
class _State:
    step: int = 0
    losses: list[float] = field(default_factory=list)
    history: History = field(default_factory=list)
    kept: dict[int, Weights] = field(default_factory=dict)
    """By their step, the weights that are the best so far for some criterion."""
    mean: Weights = field(default_factory=dict)
    averaged_steps: int = 0


def changing_weights(model: nn.Module) -> Weights:
    """The model's own tensors that training can change."""
    frozen = {
        name for name, p in model.named_parameters(remove_duplicate=False) if not p.requires_grad
    }
    return {name: tensor for name, tensor in model.state_dict().items() if name not in frozen}


def snapshot(model: nn.Module) -> Weights:
    """A copy of the changing weights, for `load_state_dict(..., strict=False)`."""
    return {name: tensor.clone() for name, tensor in changing_weights(model).items()}


def update(
    model: Learner, batch: Sequence[Tree], optimizer: torch.optim.Optimizer, clip: float
) -> float:
    """Make one update, and return the loss, or NaN if a gradient is not finite."""
    loss = model.loss(batch)
    loss.backward()
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    norm = nn.utils.clip_grad_norm_(parameters, clip, foreach=True)
    optimizer.step()
    optimizer.zero_grad()
    return loss.item() if norm.isfinite() else math.nan


def fit(
    model: Learner,
    batches: Batches,
    stage: Stage,
    seed: int,
    checkpoints: Checkpoints,
    progress: Progress,
) -> tuple[History, dict[str, Choice]]:
    """Train `model` in place, from the stage's checkpoint if there is one.

    `batches` must be the same stream each time, since a resumed run skips those it has used.
    Returns the checks, and what each criterion chose.
    """
    optimizer, device = stage.optimizer, model.device
    base_rates = [group["lr"] for group in optimizer.param_groups]
    state = _resume(model, stage, checkpoints)
    progress.start(stage.name.title, stage.steps)
    progress.advance(state.step)
    saved_at = time.monotonic()
    model.train()
    for batch in islice(batches, state.step, stage.steps):
        seed_torch(seed, f"{stage.name.key}/{state.step}", device)
        for group, base_rate in zip(optimizer.param_groups, base_rates, strict=True):
            group["lr"] = base_rate * stage.rate(state.step, state.history)
        loss = update(model, batch, optimizer, stage.clip)
        if not math.isfinite(loss):
            kept = f" The last good checkpoint is in {checkpoints.folder}"
            raise FewparseError(
                f"the loss is not finite at update {state.step + 1} of {stage.name.title!r}. "
                f"Try a lower learning_rate.{kept if checkpoints.exist() else ''}"
            )
        state.step += 1
        state.losses.append(loss)
        if state.mean:
            state.averaged_steps += 1
            for name, tensor in changing_weights(model).items():
                if tensor.is_floating_point():
                    state.mean[name].lerp_(tensor, 1 / state.averaged_steps)
        progress.advance()
        if state.step == stage.steps or state.step % (stage.check_every or stage.steps) == 0:
            _check(model, stage, state)
            model.train()
        if state.step == stage.steps or time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
            _save(model, stage, state, checkpoints)
            saved_at = time.monotonic()
    choices = {}
    for criterion in stage.criteria if state.history else ():
        check = criterion.best(state.history)
        step = int(check["step"])
        choices[criterion.name] = Choice(step, criterion.merit(check), state.kept[step])
    if choices:
        model.load_state_dict(choices[stage.criteria[0].name].weights, strict=False)
    model.eval()
    return state.history, choices


def _check(model: Learner, stage: Stage, state: _State) -> None:
    current = snapshot(model) if state.mean else {}
    model.load_state_dict(state.mean, strict=False)
    check = {"step": state.step, "loss": sum(state.losses) / len(state.losses)}
    check |= {criterion.name: criterion.measure(model.eval()) for criterion in stage.criteria}
    state.history.append(check)
    state.losses.clear()
    chosen = {int(criterion.best(state.history)["step"]) for criterion in stage.criteria}
    state.kept = {step: state.kept.get(step) or snapshot(model) for step in chosen}
    model.load_state_dict(current, strict=False)
    if not state.mean and stage.averages(state.history):
        state.mean = snapshot(model)


def _save(model: Learner, stage: Stage, state: _State, checkpoints: Checkpoints) -> None:
    if not all(tensor.isfinite().all() for tensor in changing_weights(model).values()):
        return
    parts = {"model": changing_weights(model), "mean": state.mean}
    parts |= {f"{_KEPT}{step}": weights for step, weights in state.kept.items()}
    if state.step < stage.steps:
        parts |= {
            str(index): values for index, values in stage.optimizer.state_dict()["state"].items()
        }
    tensors = {
        f"{part}/{name}": tensor
        for part, values in parts.items()
        for name, tensor in values.items()
    }
    checkpoints.save(
        stage.name.key,
        tensors,
        {
            "step": state.step,
            "losses": state.losses,
            "history": state.history,
            "averaged_steps": state.averaged_steps,
        },
    )


def _resume(model: Learner, stage: Stage, checkpoints: Checkpoints) -> _State:
    saved = checkpoints.restore(stage.name.key)
    if saved is None:
        return _State()
    parts: dict[str, Weights] = {"model": {}, "mean": {}}
    for key, tensor in saved[0].items():
        part, name = key.split("/", 1)
        parts.setdefault(part, {})[name] = tensor
    model.load_state_dict(parts.pop("model"), strict=False)
    kept = {int(part.removeprefix(_KEPT)): parts.pop(part) for part in list(parts) if _KEPT in part}
    device = next(model.parameters()).device
    mean = {name: tensor.to(device) for name, tensor in parts.pop("mean").items()}
    state = _State(**saved[1], kept=kept, mean=mean)
    moments = {int(index): values for index, values in parts.items()}
    stage.optimizer.load_state_dict(stage.optimizer.state_dict() | {"state": moments})
    return state
