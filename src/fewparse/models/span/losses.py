"""Losses over whole trees. Each is summed over the batch.

`scores` are `[batch, start, end]`. `gold` has a row (sentence, start, end) for each gold span,
`logits` that span's label logits, and `labels` its label, or `IGNORED`.
"""

import torch
from torch import Tensor
from torch.nn import functional

from fewparse import charts

IGNORED = -100


def crf_loss(
    scores: Tensor,
    lengths: Tensor,
    is_gold: Tensor,
    logits: Tensor,
    labels: Tensor,
    agreeing: charts.Mask | None = None,
    cost: float = 1.0,
) -> Tensor:
    """The tree CRF's negative log-likelihood, with `cost` added to a rival for each wrong span.

    A labelled span scores its span score plus the log-probability of its label, so the labels
    sum out of the partition function. With partial trees, all the trees that `agreeing` allows
    count as right. `is_gold` is shaped like `scores`, and may hold probabilities.
    """
    if agreeing is None:
        raised = scores + cost * (1 - 2 * is_gold)
        right = (raised * is_gold).sum()
    else:
        # A mask is 1 where a span is required, and -1 where it is forbidden.
        raised = scores - cost * torch.from_numpy(agreeing).to(scores)
        right = _log_partition(raised, lengths, agreeing)
    brackets = _log_partition(raised, lengths, None) - right
    return brackets + functional.cross_entropy(
        logits, labels, ignore_index=IGNORED, reduction="sum"
    )


def _log_partition(scores: Tensor, lengths: Tensor, mask: charts.Mask | None) -> Tensor:
    totals, marginals = charts.marginals(scores.numpy(force=True), lengths.numpy(force=True), mask)
    # The marginals are the gradient of the log-partition, which this term carries to torch.
    slope = ((scores - scores.detach()) * torch.from_numpy(marginals).to(scores)).sum()
    return float(totals.sum()) + slope


def margin_loss(
    scores: Tensor, lengths: Tensor, gold: Tensor, logits: Tensor, labels: Tensor
) -> Tensor:
    """The hinge loss with a margin of one for each node whose label is wrong, the empty one included.

    A labelled span scores its span score plus its logit less the highest logit. Any label is wrong
    on a span that is not gold, so only gold spans need their labels scored.
    """
    where = tuple(gold.T)
    is_wrong = (torch.arange(logits.shape[1], device=labels.device) != labels[:, None]) & (
        labels != IGNORED
    )[:, None]
    labeled = scores[where][:, None] + logits - logits.amax(1, keepdim=True)
    gold_scores = labeled.masked_fill(is_wrong, -torch.inf).amax(1)
    raised = (scores + 1).index_put(where, (labeled + is_wrong).amax(1).clamp(min=1))
    rival = charts.best_trees(raised.numpy(force=True), lengths.numpy(force=True))
    return raised[torch.from_numpy(rival).to(scores.device)].sum() - gold_scores.sum()
