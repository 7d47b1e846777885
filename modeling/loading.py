"""A model that is ready to translate, on the fastest device and in the fastest precision here."""

from collections.abc import Iterable
from os import PathLike

import torch
from transformers.utils.logging import set_tqdm_hook

from .devices import best_device, best_dtype
from .model import LexgraftForTranslation

Folder = str | PathLike[str]  # or a Hub id


def load_model(
    model: Folder | LexgraftForTranslation, packs: Iterable[Folder] = (), device: str | torch.device | None = None
) -> LexgraftForTranslation:
    loaded = model if isinstance(model, LexgraftForTranslation) else _read(model, torch.device(device or best_device()))
    for pack in packs:
        loaded.load_adapter(pack)
    return loaded.eval()


def _read(folder: Folder, device: torch.device) -> LexgraftForTranslation:
    hook = set_tqdm_hook(lambda make, args, options: make(*args, **options | {"disable": True}))  # it takes an instant
    try:
        return LexgraftForTranslation.from_pretrained(folder, dtype=best_dtype(device)).to(device)
    finally:
        set_tqdm_hook(hook)
