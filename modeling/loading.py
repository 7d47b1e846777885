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
    if not isinstance(model, LexgraftForTranslation):
        place = torch.device(device or best_device())
        hook = set_tqdm_hook(
            lambda make, args, options: make(*args, **options | {"disable": True})
        )  # it takes an instant
        try:
            model = LexgraftForTranslation.from_pretrained(model, dtype=best_dtype(place)).to(place)
        finally:
            set_tqdm_hook(hook)
    for pack in packs:
        model.load_adapter(pack)
    return model.eval()
