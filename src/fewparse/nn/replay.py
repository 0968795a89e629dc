"""Recording a forward and backward pass as a CUDA graph, to launch all its kernels at once.

A loop over positions or widths makes thousands of tiny kernels, and a GPU runs those several times
faster than Python can launch them.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import Function

from fewparse.nn.autograd import apply

# Plain passes let the libraries set themselves up, and spare a rare shape the cost of recording.
_PLAIN_PASSES = 2


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]


class Replays:
    """Calls a function from tensors to a loss, with a recording for each shape that recurs.

    The function must not read a tensor's values in Python, or copy one from the CPU. Call
    `backward` on each loss before asking for the next.
    """

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self._parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self._gradients = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._loss = self._gradients[0].new_zeros(())
        self._stream = torch.cuda.Stream(self._loss.device)
        # Results are copied out of a recording's memory, so all can share the same.
        self._pool = torch.cuda.graph_pool_handle()
        self._seen: Counter[Hashable] = Counter()
        self._recordings: dict[Hashable, _Recording] = {}

    def __call__(self, function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        key = function, *(tensor.shape for tensor in inputs)
        self._seen[key] += 1
        if self._seen[key] <= _PLAIN_PASSES:
            return function(*inputs)
        if key not in self._recordings:
            self._recordings[key] = self._record(function, inputs)
        graph, places = self._recordings[key]
        for place, tensor in zip(places, inputs, strict=True):
            place.copy_(tensor)
        graph.replay()
        return apply(_Replayed, self._loss, self._gradients, *self._parameters)

    def _record(self, function: Callable[..., Tensor], inputs: Sequence[Tensor]) -> _Recording:
        graph, places = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in inputs]
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            loss = function(*places)
            gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
            torch._foreach_copy_([self._loss, *self._gradients], [loss.detach(), *gradients])
        return _Recording(graph, places)


class _Replayed(Function):
    @staticmethod
    def forward(ctx: Any, loss: Tensor, gradients: list[Tensor], *parameters: Tensor) -> Tensor:
        ctx.gradients = gradients
        return loss.clone()

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *torch._foreach_mul(ctx.gradients, scale)
