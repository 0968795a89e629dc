"""Low-rank adapters (Hu et al. 2022): fine-tuning without gradients for the large matrices."""

import torch
from torch import Tensor, nn

from fewparse.nn.int8 import Int8Linear


class Adapted(nn.Module):
    """A frozen linear map plus a trainable one of low rank, which starts at zero."""

    def __init__(self, frozen: nn.Linear | Int8Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        (outputs, inputs), device = frozen.weight.shape, frozen.weight.device
        self.down = nn.Parameter(torch.randn(inputs, rank, device=device) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(rank, outputs, device=device))

    @property
    def weight(self) -> Tensor:
        """Some encoders look at a layer's weight for its type and device."""
        return self.frozen.weight

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        outputs: Tensor = self.frozen(rows)
        outputs = outputs.addmm_(rows @ self.down.to(rows.dtype), self.up.to(rows.dtype))
        return outputs.view(*inputs.shape[:-1], -1)


def add_adapters(network: nn.Module, rank: int) -> None:
    """Give every linear map in `network` an adapter."""
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Linear | Int8Linear):
            network.set_submodule(name, Adapted(module, rank))


def adapter_weights(network: nn.Module) -> dict[str, Tensor]:
    """What the adapters have learned, as `NAME.down` and `NAME.up` for the linear map `NAME`."""
    return {
        f"{name}.{side}": getattr(module, side).detach()
        for name, module in network.named_modules()
        if isinstance(module, Adapted)
        for side in ("down", "up")
    }


def merged(weight: Tensor, down: Tensor, up: Tensor) -> Tensor:
    """The weight of one linear map that does the work of a frozen one and its adapter."""
    return torch.addmm(weight.float(), up.T, down.T)


@torch.no_grad()
def merge_adapters(network: nn.Module) -> None:
    """Restore the plain network, with what the adapters learned."""
    for name, module in list(network.named_modules()):
        if isinstance(module, Adapted):
            module.weight.copy_(merged(module.weight, module.down, module.up))
            network.set_submodule(name, module.frozen)
