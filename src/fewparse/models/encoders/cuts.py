"""Span scores from attention: the words of a phrase attend mostly to each other.

A span's score is a learned mix, over all heads, of the attention that crosses its edges. The
gradient reaches the adapters, so a few trees also teach the heads where phrases end.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Each mix is divided by a power of the span's size, and has a gain to make up for that.
_POWERS, _GAINS = (0.0, 0.5, 1.0), (1.0, 2.0, 3.0)


class AttentionCuts(nn.Module):
    """Has weights for each layer, direction, power and head. At first they are all zero."""

    def __init__(self, layers: int, heads: int) -> None:
        super().__init__()
        self.head_weights = nn.Parameter(torch.zeros(layers, 2 * len(_POWERS), heads))

    def mix(self, layer: int, attention: Tensor) -> Tensor:
        """One layer's share of the links, from its `[row, head, query, key]` probabilities."""
        weights = self.head_weights[layer].expand(len(attention), -1, -1)
        return torch.bmm(weights, attention.flatten(2).float())

    def forward(self, links: Tensor, pairs: Tensor, sizes: Tensor) -> Tensor:
        """Scores `[sentence, start, end]`, from the sum of the layers' links.

        `sizes` is each word's number of subwords, after a column of zeros. `pairs` says which cell
        of `[sentence, word, word]` each link belongs to; a link in row or column 0 does not count.
        """
        count, posts = sizes.shape
        cells = links.new_zeros(links.shape[1], count * posts * posts)
        cells = cells.index_add(1, pairs.flatten(), links.transpose(0, 1).flatten(1))
        outward, inward = cells.view(2, -1, count, posts, posts)[..., 1:, 1:]
        below = functional.pad((outward + inward.mT).cumsum(-1).cumsum(-2), (1, 0, 1, 0))
        # All that a span's words send, less what stays among them.
        sent, corner = below[..., -1], below.diagonal(dim1=-2, dim2=-1)
        crossing = (sent - corner)[..., None, :] - (sent + corner)[..., None] + below + below.mT
        ends = sizes.cumsum(1).float()
        size = (ends[:, None] - ends[..., None]).clamp(min=1)
        scales = [gain * size**-power for power, gain in zip(_POWERS, _GAINS, strict=True)]
        return (crossing * torch.stack(scales)).sum(0)
