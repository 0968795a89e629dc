"""The neural and the compound PCFG (Kim, Dyer and Rush 2019) and the simple one (Liu et al. 2023)."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from fewparse import charts
from fewparse._support.settings import Fraction
from fewparse.models.induction.base import Brackets, InducedModel, InductionSettings
from fewparse.models.induction.pcfg.grammars import FullGrammar, Grammar, SimpleGrammar
from fewparse.nn.sequences import lstm_states
from fewparse.text.sentences import Words
from fewparse.text.vocabulary import Vocabulary
from fewparse.trees.tree import Tree


class PcfgSettings(InductionSettings):
    nonterminals: PositiveInt = 30
    preterminals: PositiveInt = 60
    symbol_width: PositiveInt = 256
    decoder: Literal["minimum-risk", "viterbi"] = "minimum-risk"
    max_length: PositiveInt = 30
    epochs: PositiveFloat = 8
    batch_size: PositiveInt = 8
    beta1: Fraction = 0.75
    clip: PositiveFloat = 3


class CompoundSettings(PcfgSettings):
    latent_width: PositiveInt = 64
    encoder_width: PositiveInt = 128
    epochs: PositiveFloat = 6


class SimpleSettings(PcfgSettings):
    nonterminals: PositiveInt = 128
    preterminals: PositiveInt = 256
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 2e-3
    epochs: PositiveFloat = 12


class _Residual(nn.Module):
    """x + relu(W2 relu(W1 x)), or with one layer x + relu(W x)."""

    def __init__(self, width: int, layers: int = 2) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(m for _ in range(layers) for m in (nn.Linear(width, width), nn.ReLU()))
        )

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = inputs + self.layers(inputs)
        return outputs


def _network(inputs: int, width: int, blocks: int = 2) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), *(_Residual(width) for _ in range(blocks)))


class Pcfg(InducedModel):
    """Scores and decodes the grammar that a subclass gives for each batch."""

    settings: PcfgSettings
    most_tokens = 500

    @abstractmethod
    def grammar(self, ids: Tensor, *, sample: bool) -> tuple[Grammar, Tensor | float]:
        """The grammar for `[batch, length]` ids, and what its loss adds to their likelihood."""

    def _initialise(self) -> None:
        for parameter in self.parameters():
            if parameter.dim() > 1:
                nn.init.xavier_uniform_(parameter)

    def _emissions(self, logits: Tensor, ids: Tensor) -> Tensor:
        """From logits `[batch or 1, P, vocabulary]` to log-probabilities `[batch, position, P]`."""
        wanted = ids.reshape(len(logits), 1, -1).expand(-1, logits.shape[1], -1)
        chosen = logits.log_softmax(2).gather(2, wanted).float()
        return chosen.mT.reshape(*ids.shape, -1)

    def surprise(self, sentences: Sequence[Words]) -> tuple[Tensor, int]:
        ids, _ = self.encode(sentences)
        # Perplexity counts the end of each sentence as a token.
        return self.replayed(self._total, ids), ids.numel() + len(ids)

    def _total(self, ids: Tensor) -> Tensor:
        grammar, penalty = self.grammar(ids, sample=True)
        return (penalty - grammar.log_likelihood()).sum()

    def loss(self, trees: Sequence[Tree]) -> Tensor:
        return self.surprise([tree.words for tree in trees])[0] / len(trees)

    def brackets(self, ids: Tensor) -> list[Brackets]:
        grammar, _ = self.grammar(ids, sample=False)
        if self.settings.decoder == "viterbi":
            return [grammar.viterbi(sentence) for sentence in range(len(ids))]
        # Every span gains from being chosen, so the best tree is binary.
        gains = grammar.span_marginals().numpy(force=True) + 1
        chosen = charts.best_trees(gains, [ids.shape[1]] * len(ids))
        return [[(start, end) for start, end in np.argwhere(row).tolist()] for row in chosen]


class NeuralPcfg(Pcfg):
    """Rule probabilities from symbol embeddings, with a latent vector `latent` wide beside them."""

    kind = "neural-pcfg"
    settings_class: ClassVar[type[PcfgSettings]] = PcfgSettings
    paper_settings: ClassVar[dict[str, object]] = {
        "batch_size": 4,
        "schedule": "constant",
        "epochs": 10,
        "min_count": 1,
        "max_length": 40,
        "length_warm_up": 10,
        "decoder": "viterbi",
    }

    def __init__(self, settings: PcfgSettings, vocabulary: Vocabulary, latent: int = 0) -> None:
        super().__init__(settings, vocabulary)
        count, width = settings.nonterminals, settings.symbol_width
        self.start, self.nonterminals, self.preterminals = (
            nn.Parameter(torch.empty(rows, width)) for rows in (1, count, settings.preterminals)
        )
        self.root_network = nn.Sequential(_network(width + latent, width), nn.Linear(width, count))
        self.word_network = nn.Sequential(
            _network(width + latent, width), nn.Linear(width, len(vocabulary))
        )
        self.rule_network = nn.Linear(width + latent, (count + settings.preterminals) ** 2)
        self._initialise()

    def grammar(self, ids: Tensor, *, sample: bool) -> tuple[Grammar, Tensor | float]:
        return self.grammar_given(ids, self.start.new_zeros(1, 0)), 0.0

    def grammar_given(self, ids: Tensor, latent: Tensor) -> FullGrammar:
        """The grammar for latent vectors `[batch or 1, width]`."""
        groups, count = len(latent), len(self.nonterminals)

        def with_latent(symbols: Tensor) -> Tensor:
            return torch.cat(
                [symbols.expand(groups, -1, -1), latent[:, None].expand(-1, len(symbols), -1)], 2
            )

        # A rule's logit is a part from its parent plus a part from the sentence: one product.
        rows = torch.block_diag(self.nonterminals, latent) if latent.numel() else self.nonterminals
        root = self.root_network(with_latent(self.start))[:, 0]
        with self.autocast():
            words = self.word_network(with_latent(self.preterminals))
            parts = functional.linear(rows, self.rule_network.weight).float()
        rules = (parts[:count] + self.rule_network.bias)[None]
        if latent.numel():
            rules = rules + parts[count:, None]
        symbols = count + len(self.preterminals)
        rules = rules.softmax(2).unflatten(2, (symbols, symbols))
        return FullGrammar(root.log_softmax(1), self._emissions(words, ids), rules)


class CompoundPcfg(NeuralPcfg):
    """Each sentence has a grammar of its own, through a latent vector with a Gaussian posterior."""

    kind = "compound-pcfg"
    criterion = "perplexity bound"
    settings_class = CompoundSettings
    paper_settings: ClassVar[dict[str, object]] = NeuralPcfg.paper_settings | {"encoder_width": 512}

    def __init__(self, settings: CompoundSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary, settings.latent_width)
        width = settings.encoder_width
        self.embedding = nn.Embedding(len(vocabulary), width)
        self.encoder = nn.LSTM(width, width, batch_first=True, bidirectional=True)
        self.posterior = nn.Linear(2 * width, 2 * settings.latent_width)
        self._initialise()

    def grammar(self, ids: Tensor, *, sample: bool) -> tuple[Grammar, Tensor | float]:
        with self.autocast():
            states = lstm_states(self.encoder, self.embedding(ids))
        mean, log_variance = self.posterior(states.float().amax(1)).chunk(2, 1)
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp() if sample else mean
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(1) / 2
        return self.grammar_given(ids, latent), divergence


class SimplePcfg(Pcfg):
    """A parent draws its two children independently, which allows very many symbols."""

    kind = "simple-pcfg"
    settings_class = SimpleSettings
    paper_settings: ClassVar[dict[str, object]] = {
        "nonterminals": 4096,
        "preterminals": 8192,
        "symbol_width": 512,
        "max_length": 40,
        "schedule": "constant",
        "epochs": 30,
    }

    def __init__(self, settings: SimpleSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        width = settings.symbol_width
        self.start = nn.Parameter(torch.empty(1, width))
        self.symbols = nn.Parameter(
            torch.empty(settings.nonterminals + settings.preterminals, width)
        )
        self.parent, self.left, self.right = (_Residual(width, layers=1) for _ in range(3))
        self.word_network = _network(width, width, blocks=3)
        self.words = nn.Linear(width, len(vocabulary), bias=False)
        self._initialise()

    def grammar(self, ids: Tensor, *, sample: bool) -> tuple[Grammar, Tensor | float]:
        nonterminals, preterminals = self.symbols.split(
            [self.settings.nonterminals, self.settings.preterminals]
        )
        root = (self.start @ nonterminals.T).log_softmax(1)
        with self.autocast():
            words = self.words(preterminals + self.word_network(preterminals))[None]
            children = (
                self.parent(nonterminals)
                @ torch.stack([self.left(self.symbols), self.right(self.symbols)]).mT
            )
        return SimpleGrammar(
            root, self._emissions(words, ids), children.float().softmax(2), self.dtype
        ), 0.0
