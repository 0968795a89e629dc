"""A small PCFG over word classes, steered to the spans that other clues favour (Park and Kim 2024).

Its rules are a table of counts, learned by stepwise EM (Liang and Klein 2009), which takes seconds.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fewparse.charts import Scores
from fewparse.models.induction.pcfg.grammars import SimpleGrammar
from fewparse.text.batching import by_size
from fewparse.training.induction.word_classes import Ids

_BATCH_WORDS, _BATCHES_IN_AN_UPDATE = 1_000, 3
_STEP, _SMOOTHING = 0.4, 1e-3


class Batch(NamedTuple):
    """Sentences of one length: their numbers, their forms, and the log-weights of their spans."""

    numbers: list[int]
    forms: Tensor
    clues: Tensor


def batches_of(forms: Sequence[Ids], clues: Sequence[Scores]) -> list[Batch]:
    return [
        Batch(group, *(torch.from_numpy(np.stack([t[n] for n in group])) for t in (forms, clues)))
        for group in by_size(list(map(len, forms)), _BATCH_WORDS, slack=0)
    ]


class SteeredGrammar:
    """Each class is a preterminal. The clues count `strength` times."""

    def __init__(self, classes: Ids, nonterminals: int, strength: float) -> None:
        self._strength, count = strength, int(classes.max()) + 1
        self._words = functional.one_hot(torch.from_numpy(classes), count).float().log()
        children = 0.01 * (2 * torch.rand(2, nonterminals, nonterminals + count)).exp()
        # At first, a child is as likely to be a phrase as a word.
        children[..., :nonterminals] *= count / nonterminals
        self._counts = [1 + torch.rand(1, nonterminals), children]

    def learn(self, batches: Sequence[Batch], updates: int, rng: random.Random) -> None:
        stream = chain.from_iterable(rng.sample(own, len(own)) for own in repeat(batches))
        for _ in range(updates):
            rules = [table.requires_grad_() for table in self._rules()]
            for batch in islice(stream, _BATCHES_IN_AN_UPDATE):
                self._grammar(rules, batch).log_likelihood(self._weights(batch)).sum().backward()
            # The gradient of the log-likelihood by a rule's log-probability is its expected count.
            for counts, table in zip(self._counts, rules, strict=True):
                assert table.grad is not None
                counts.lerp_(table.grad, _STEP)

    def marginals(self, batches: Sequence[Batch]) -> Iterator[Tensor]:
        """For each batch, the probability `[sentence, start, end]` of each span."""
        rules = self._rules()
        for batch in batches:
            yield self._grammar(rules, batch).span_marginals(self._weights(batch))

    def _rules(self) -> list[Tensor]:
        return [(counts + _SMOOTHING).log().log_softmax(-1) for counts in self._counts]

    def _grammar(self, rules: list[Tensor], batch: Batch) -> SimpleGrammar:
        root, children = rules
        return SimpleGrammar(root, self._words[batch.forms], children.exp())

    def _weights(self, batch: Batch) -> Tensor:
        return (self._strength * batch.clues).exp()
