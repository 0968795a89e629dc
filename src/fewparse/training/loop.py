"""The one training loop."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import torch
from torch import nn

from fewparse._support.errors import FewparseError
from fewparse.nn.learner import Learner, set_training_dtype
from fewparse.training.criteria import Criterion
from fewparse.training.run import Choice, History, Run, Weights
from fewparse.trees.tree import Tree

SECONDS_BETWEEN_CHECKPOINTS = 60.0
_KEPT = "kept at "

Rate = Callable[[int, History], float]
"""The factor on the learning rates, given the updates made and the checks so far."""


def warm_up_and_decay(steps: int, warm_up: float = 0.1) -> Rate:
    """Rise linearly over the share `warm_up` of the updates, then fall linearly to nothing."""
    return lambda step, _: min(
        (step + 1) / (warm_up * steps), (steps - step) / ((1 - warm_up) * steps), 1
    )


@dataclass(frozen=True)
class Stage:
    """How to train one model."""

    name: str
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


def fit(model: Learner, batches: Iterable[Sequence[Tree]], stage: Stage, run: Run) -> None:
    """Train `model` in place, from the stage's checkpoint if there is one.

    `batches` must be the same stream each time, since a resumed run skips those it has used.
    """
    optimizer = stage.optimizer
    base_rates = [group["lr"] for group in optimizer.param_groups]
    set_training_dtype(model, run.dtype)
    state = _resume(model, stage, run)
    run.progress.start(stage.name, stage.steps)
    run.progress.advance(state.step)
    saved_at = time.monotonic()
    model.train()
    for batch in run.updates(islice(batches, state.step, stage.steps), stage):
        run.seed_torch(f"{stage.name}/{state.step}")
        for group, base_rate in zip(optimizer.param_groups, base_rates, strict=True):
            group["lr"] = base_rate * stage.rate(state.step, state.history)
        loss = update(model, batch, optimizer, stage.clip)
        if not math.isfinite(loss):
            kept = f" The last good checkpoint is in {run.checkpoints.folder}"
            raise FewparseError(
                f"the loss is not finite at update {state.step + 1} of {stage.name!r}. "
                f"Try a lower learning_rate.{kept * run.checkpoints.exist()}"
            )
        state.step += 1
        state.losses.append(loss)
        if state.mean:
            state.averaged_steps += 1
            for name, tensor in changing_weights(model).items():
                if tensor.is_floating_point():
                    state.mean[name].lerp_(tensor, 1 / state.averaged_steps)
        run.progress.advance()
        if state.step == stage.steps or state.step % (stage.check_every or stage.steps) == 0:
            _check(model, stage, state)
            model.train()
        if state.step == stage.steps or time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
            _save(model, stage, state, run)
            saved_at = time.monotonic()
    run.choices = {}
    for criterion in stage.criteria if state.history else ():
        check = criterion.best(state.history)
        step = int(check["step"])
        run.choices[criterion.name] = Choice(step, criterion.merit(check), state.kept[step])
    if run.choices:
        model.load_state_dict(run.choices[stage.criteria[0].name].weights, strict=False)
    model.eval()
    run.history[stage.name] = state.history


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


def _save(model: Learner, stage: Stage, state: _State, run: Run) -> None:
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
    run.checkpoints.save(
        stage.name,
        tensors,
        {
            "step": state.step,
            "losses": state.losses,
            "history": state.history,
            "averaged_steps": state.averaged_steps,
        },
    )


def _resume(model: Learner, stage: Stage, run: Run) -> _State:
    saved = run.checkpoints.restore(stage.name)
    if saved is None:
        return _State()
    parts: dict[str, dict[str, Any]] = {"model": {}, "mean": {}}
    for key, tensor in saved[0].items():
        part, name = key.split("/", 1)
        parts.setdefault(part, {})[name] = tensor
    model.load_state_dict(parts.pop("model"), strict=False)
    kept = {int(part.removeprefix(_KEPT)): parts.pop(part) for part in list(parts) if _KEPT in part}
    state = _State(**saved[1], kept=kept, mean=parts.pop("mean"))
    moments = {int(index): values for index, values in parts.items()}
    stage.optimizer.load_state_dict(stage.optimizer.state_dict() | {"state": moments})
    return state
