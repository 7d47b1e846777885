"""The model, its tokenizer, lexicons and packs. Only `pretrained` needs transformers, which is slow to import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .pretrained import LexgraftConfig, LexgraftForTranslation, LexgraftTokenizer

__all__ = ["LexgraftConfig", "LexgraftForTranslation", "LexgraftTokenizer"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".pretrained", __name__), name)
