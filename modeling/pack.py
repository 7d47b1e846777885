"""
A pack: all that adds one language to one base. Safetensors and JSON only, so loading runs no code.

    pack.json                 format version, language, base, and how the pack did when it was built
    lexicon.safetensors       to read the language
    output.safetensors        to write it (optional)
    to-en/, from-en/          a PEFT LoRA adapter for each direction that has one (optional)
"""

import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError

from .adapters import Adapter
from .ids import check_language
from .lexicon import Lexicon

FORMAT = 1
ENGLISH = "en"
TO_ENGLISH, FROM_ENGLISH = "to-en", "from-en"
MANIFEST, _LEXICON, _OUTPUT = "pack.json", "lexicon.safetensors", "output.safetensors"
FILES = MANIFEST, _LEXICON, _OUTPUT, TO_ENGLISH, FROM_ENGLISH


def check_new_language(code: str) -> None:
    if check_language(code) == ENGLISH:
        raise ValueError("English is part of every base, so there is no pack for it.")


@dataclass(frozen=True)
class Base:
    """Which base a pack was built for. A lexicon depends on its space alone, an adapter on its weights too."""

    name: str
    space: str
    weights: str


@dataclass(frozen=True, eq=False)
class Pack:
    language: str
    lexicon: Lexicon
    output: Lexicon | None = None
    adapters: dict[str, Adapter] = field(default_factory=dict)  # by direction
    report: dict[str, Any] = field(default_factory=dict)  # figures only, never the user's sentences

    def __post_init__(self) -> None:
        check_new_language(self.language)

    def save(self, folder: Path, base: Base) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.lexicon.save(folder / _LEXICON)
        if self.output is not None:
            self.output.save(folder / _OUTPUT)
        for direction, adapter in self.adapters.items():
            adapter.save(folder / direction)
        manifest = {
            "format": FORMAT,
            "language": self.language,
            "base": asdict(base),
            "writes": self.output is not None,
            "adapters": list(self.adapters),
            "report": self.report,
        }
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        for arrays in folder.rglob("*.safetensors"):  # safetensors makes files that only their owner can read
            shutil.copymode(folder / MANIFEST, arrays)

    @classmethod
    def load(cls, folder: Path, base: Base, english: Lexicon) -> Self:
        """Read the pack in `folder`, or say why it cannot be used with `base`."""
        if not (folder / MANIFEST).is_file():
            raise ValueError(f"{folder} is not a lexgraft pack: it has no {MANIFEST}.")
        try:
            manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
            if manifest["format"] > FORMAT:
                raise ValueError(f"it has format {manifest['format']}, and this lexgraft reads {FORMAT}. Upgrade it")
            built_for = Base(**manifest["base"])
            if built_for.space != base.space or (manifest["adapters"] and built_for.weights != base.weights):
                differs = "shared space" if built_for.space != base.space else "weights"
                raise ValueError(f"it was built for {built_for.name}, and this base ({base.name}) has other {differs}")
            directions = [name for name in (TO_ENGLISH, FROM_ENGLISH) if name in manifest["adapters"]]
            return cls(
                manifest["language"],
                Lexicon.load(folder / _LEXICON, english),
                Lexicon.load(folder / _OUTPUT) if manifest["writes"] else None,
                {direction: Adapter.load(folder / direction) for direction in directions},
                manifest["report"],
            )
        except (KeyError, TypeError) as error:
            raise ValueError(f"Cannot load the pack {folder}: it is incomplete ({error}).") from error
        except (ValueError, OSError, SafetensorError) as error:
            raise ValueError(f"Cannot load the pack {folder}: {error}.") from error
