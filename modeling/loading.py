"""A model that is ready to translate, on the fastest device and in the fastest precision here."""

from collections.abc import Iterable
from os import PathLike

import torch

from .core import Core, find_base
from .devices import best_device, best_dtype

Folder = str | PathLike[str]  # or a Hub id


def load_model(model: Folder | Core, packs: Iterable[Folder] = (), device: str | torch.device | None = None) -> Core:
    if not isinstance(model, Core):
        device = torch.device(device or best_device())
        model = Core.load(find_base(model), best_dtype(device)).to(device)
    for pack in packs:
        model.load_adapter(pack)
    return model.eval()
