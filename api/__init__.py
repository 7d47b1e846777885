"""Add a language to a translation model from a dictionary, a few sentence pairs and plain text."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

if TYPE_CHECKING:
    from lexgraft.hub.push import push_to_hub

    from .grafting import add_language
    from .sharing import find_packs, pull
    from .translator import Translator

STARTER = str(Path(__file__).parent / "starter")

__all__ = ["STARTER", "Translator", "add_language", "find_packs", "pull", "push_to_hub"]

# Torch takes seconds to import, so nothing here loads it until it is needed.
_LAZY = {
    "Translator": ".translator",
    "add_language": ".grafting",
    "find_packs": ".sharing",
    "pull": ".sharing",
    "push_to_hub": ".hub.push",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)


register_post_import_hook(lambda _: import_module(".modeling.pretrained", __name__), "transformers")
