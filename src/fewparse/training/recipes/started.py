"""The default recipe: few-shot training that goes on from a built-in model."""

from collections.abc import Callable
from dataclasses import replace

import torch
from pydantic import NonNegativeInt, PositiveInt

from fewparse._support.errors import FewparseError
from fewparse._support.settings import Settings, Share
from fewparse.models.encoders.pretrained import PretrainedEncoder
from fewparse.models.span.config import SpanConfig
from fewparse.models.span.model import Known, SpanModel
from fewparse.parser.card import lineage
from fewparse.parser.folder import built_in_folder, fitting_model, make_ready, name_of
from fewparse.parser.parser import load
from fewparse.training.data import Data
from fewparse.training.few_shot import FewShotSettings, FewShotTrainer, new_config, usable_text
from fewparse.training.loop import snapshot
from fewparse.training.recipe import Options, Recipe
from fewparse.training.recipes.pretrained import sample_of, scratch_instead, unreadable
from fewparse.training.run import Run
from fewparse.training.starts import likeness

# A parser that has left its start behind is surer than it should be. This was fitted on dev trees.
_FAR_CALIBRATION = (0.25, -0.6)
# In a new language a start is unsure, and with no trees to hold them it would lose its brackets.
_THRESHOLD_WITHOUT_TREES = 0.35


class StartedSettings(FewShotSettings):
    adapter_rank: PositiveInt = 16
    frozen_layers: NonNegativeInt = 3
    """A start's lowest layers have little to learn, and leaving them saves time."""
    threshold: Share = 0.6
    """A start brackets more deeply than most schemes, and self-training would make more of that."""
    steps: PositiveInt = 160
    rounds: NonNegativeInt = 2
    round_sentences: PositiveInt = 1_400
    round_steps: PositiveInt = 450


class Started(Recipe[StartedSettings]):
    """The start is the one that the options name, or else the built-in one for the language."""

    name = "started"
    settings_class = StartedSettings
    efforts = {
        "quick": {"steps": 110, "rounds": 1, "round_sentences": 600, "round_steps": 200},
        "thorough": {"steps": 250, "rounds": 6, "round_sentences": 1_600, "round_steps": 550},
    }

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if options.model != "span":
            raise FewparseError("--from decides the model, encoder and recipe")

    def prepare(self, data: Data) -> Data:
        if data.trees:
            return super().prepare(data)
        if not (usable_text(data) and self.settings.rounds):
            raise FewparseError(
                "there is nothing to learn from: give some trees, or sentences of 3 to 60 tokens "
                "with --text. To use a built-in model as it is, run `fewparse parse en`"
            )
        if "threshold" not in self.options.settings:
            self.settings = self.settings.model_copy(update={"threshold": _THRESHOLD_WITHOUT_TREES})
        return data

    def suited_to(self, data: Data, run: Run) -> Recipe[Settings]:
        """Load the start. A default one that cannot read the words gives way to `Scratch`."""
        sample, chosen = sample_of(data), self.options.start_from
        self.starts_from = chosen or str(built_in_folder(fitting_model(sample)))
        name = name_of(self.starts_from)
        run.progress.note(f"Starting from {name}")
        make_ready(self.starts_from, run.progress)
        device, precision = str(run.hardware.device), run.hardware.precision
        start = load(self.starts_from, device=device, precision=precision)
        assert isinstance(start.model, SpanModel)
        encoder = start.model.encoder
        assert isinstance(encoder, PretrainedEncoder)
        if problem := unreadable(encoder, name, sample):
            if not data.trees:
                raise FewparseError(f"{problem}. Give some trees, or try --model induced")
            if not chosen:
                return scratch_instead(self.options, problem, run)
            run.progress.note(f"{problem}, so --encoder scratch should do better")
        self._start, self._encoder, self.parent = start.model, encoder, lineage(name, start.card)
        return self

    def fit(self, data: Data, run: Run) -> SpanModel:
        start, settings = self._start, self.settings
        if data.trees:
            error = likeness.error_on_trees(start, data.trees)
            run.record.stages.append(f"the start had {1 - error:.0%} of these brackets already")
        else:
            error = likeness.error_on_text(start, usable_text(data))
        reach = likeness.reach(error, sum(len(tree.spans) for tree in data.trees))
        counterparts = likeness.counterparts(start, data.trees)
        run.seed_torch("initial weights")
        model = SpanModel(self._config(data, reach), self._encoder).to(run.hardware.device)
        self._encoder.adapt(settings.adapter_rank, settings.frozen_layers)
        pull_back = _tether(model, model.inherit(start, counterparts), reach)
        FewShotTrainer(model, settings, data, run, pull_back).train()
        pairs = zip(start.config.calibration, _FAR_CALIBRATION, strict=True)
        calibration = tuple(near + reach * (far - near) for near, far in pairs)
        model.config = replace(model.config, calibration=calibration)
        return model

    def _config(self, data: Data, reach: float) -> SpanConfig:
        start, settings = self._start.config, self.settings
        if not data.trees:
            options = settings.model_dump(include={"loss", "cost", "threshold", "dropout"})
            inventory = start.inventory if settings.whole_trees else None
            return replace(start, inventory=inventory, **options)
        config = new_config(settings, data).within(start)
        if config.inventory and start.inventory:
            # Heads that stay near the start's have seen its many trees.
            scarcity = max(start.inventory.scarcity, reach * config.inventory.scarcity)
            return replace(config, inventory=replace(config.inventory, scarcity=scarcity))
        return config


def _tether(model: SpanModel, known: Known, reach: float) -> Callable[[], None]:
    """A function that takes the weights back towards their present values, until `reach` is left.

    The weights of new labels and tags have nowhere to go back to. An adapter is a product, so only
    one of its two matrices goes.
    """
    anchors = snapshot(model)

    @torch.no_grad()
    def pull_back() -> None:
        for name, weight in model.named_parameters():
            is_encoder = name.startswith("encoder.") and not name.endswith(".down")
            if weight.requires_grad and (is_encoder or name in known):
                weight.lerp_(anchors[name], (1.0 - reach) * known.get(name, weight.new_ones(())))

    return pull_back
