"""All randomness derives from a seed and a purpose, so a resumed run needs no random state."""

import random

import torch


def seeded(seed: int, purpose: str) -> random.Random:
    """A generator that depends on nothing but these two."""
    return random.Random(f"{seed}/{purpose}")


def seed_torch(seed: int, purpose: str, device: torch.device) -> None:
    """Seed torch's generators for the CPU and for `device` likewise."""
    number = seeded(seed, purpose).getrandbits(63)
    torch.default_generator.manual_seed(number)
    if device.type != "cpu":
        module = torch.get_device_module(device)
        # Apple's has one device, and no function for all of them.
        getattr(module, "manual_seed_all", module.manual_seed)(number)
