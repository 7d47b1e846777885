"""
A pack: all that adds one language to one base. Safetensors and JSON only, so loading runs no code.

    pack.json                 format version, language, base, checksums, and how the pack did when it was built
    lexicon.safetensors       to read the language
    output.safetensors        to write it (optional)
    to-en/, from-en/          a PEFT LoRA adapter for each direction that has one (optional)
    adapter_config.json       tells those who hand the pack to PEFT what to call
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError
from xxhash import xxh3_128_hexdigest

from . import adapters
from .adapters import Adapter
from .ids import check_language
from .lexicon import Lexicon

FORMAT = 1
ENGLISH = "en"
TO_ENGLISH, FROM_ENGLISH = "to-en", "from-en"
MANIFEST, _LEXICON, _OUTPUT = "pack.json", "lexicon.safetensors", "output.safetensors"
FILES = (
    *(MANIFEST, _LEXICON, _OUTPUT, adapters.CONFIG),
    *(
        f"{direction}/{name}"
        for direction in (TO_ENGLISH, FROM_ENGLISH)
        for name in (adapters.CONFIG, adapters.WEIGHTS)
    ),
)


def check_new_language(code: str) -> None:
    if check_language(code) == ENGLISH:
        raise ValueError("English is part of every base, so there is no pack for it.")


@dataclass(frozen=True)
class Base:
    """Which base a pack was built for. A lexicon depends on its space alone, an adapter on its weights too."""

    name: str
    space: str
    weights: str


@dataclass(frozen=True)
class Manifest:
    language: str
    base: Base
    writes: bool
    adapters: list[str]  # their directions
    report: dict[str, Any]  # figures only, never the user's sentences

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The manifest of a pack whose files are all there, and whole."""
        if not (folder / MANIFEST).is_file():
            raise ValueError(f"{folder} is not a lexgraft pack: it has no {MANIFEST}.")
        with _reading(folder):
            values = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
            if values["format"] > FORMAT:
                raise ValueError(f"it has format {values['format']}, and this lexgraft reads {FORMAT}. Upgrade it")
            directions = [name for name in (TO_ENGLISH, FROM_ENGLISH) if name in values["adapters"]]
            language = check_language(values["language"])
            manifest = cls(language, Base(**values["base"]), values["writes"], directions, values["report"])
            for name in (*manifest.arrays, *(f"{direction}/{adapters.CONFIG}" for direction in directions)):
                if not (folder / name).is_file():
                    raise ValueError(f"it is incomplete: {name} is missing")
            for name in manifest.arrays:
                if _checksum(folder / name) != values["checksums"][name]:
                    raise ValueError(f"{name} is truncated, or is not the file that the pack was built with")
            return manifest

    def save(self, folder: Path) -> None:
        checksums = {name: _checksum(folder / name) for name in self.arrays}
        values = {"format": FORMAT, **asdict(self), "checksums": checksums}
        (folder / MANIFEST).write_text(json.dumps(values, indent=2) + "\n", encoding="utf-8")

    @property
    def arrays(self) -> list[str]:
        return [_LEXICON, *[_OUTPUT] * self.writes, *(f"{direction}/{adapters.WEIGHTS}" for direction in self.adapters)]

    def misfit(self, base: Base) -> str | None:
        """What `base` has otherwise than the pack needs."""
        if self.base.space != base.space:
            return "shared space"
        return "weights" if self.adapters and self.base.weights != base.weights else None


@dataclass(frozen=True, eq=False)
class Pack:
    language: str
    lexicon: Lexicon
    output: Lexicon | None = None
    adapters: dict[str, Adapter] = field(default_factory=dict)  # by direction
    report: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_new_language(self.language)

    def save(self, folder: Path, base: Base) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.lexicon.save(folder / _LEXICON)
        if self.output is not None:
            self.output.save(folder / _OUTPUT)
        for direction, adapter in self.adapters.items():
            adapter.save(folder / direction)
        signpost = dict.fromkeys(["peft_type", "base_model_name_or_path"], adapters.NOT_FOR_PEFT)
        (folder / adapters.CONFIG).write_text(json.dumps(signpost, indent=2) + "\n", encoding="utf-8")
        manifest = Manifest(self.language, base, self.output is not None, list(self.adapters), self.report)
        manifest.save(folder)
        for name in manifest.arrays:  # safetensors makes files that only their owner can read
            shutil.copymode(folder / MANIFEST, folder / name)

    @classmethod
    def load(cls, folder: Path, base: Base | None, english: Lexicon) -> Self:
        """Read the pack in `folder`, or say why it cannot be used with `base`. With None, it is read for rebuilding."""
        manifest = Manifest.load(folder)
        with _reading(folder):
            if base and (other := manifest.misfit(base)):
                raise ValueError(
                    f"it was built for {manifest.base.name}, and this base ({base.name}) has other {other}. "
                    "`lexgraft add-language --update` rebuilds it"
                )
            return cls(
                manifest.language,
                Lexicon.load(folder / _LEXICON, english),
                Lexicon.load(folder / _OUTPUT) if manifest.writes else None,
                {direction: Adapter.load(folder / direction) for direction in manifest.adapters},
                manifest.report,
            )


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError) as error:
        raise ValueError(f"Cannot load the pack {folder}: it is incomplete ({error}).") from error
    except (ValueError, OSError, SafetensorError) as error:
        raise ValueError(f"Cannot load the pack {folder}: {error}.") from error


def _checksum(path: Path) -> str:
    return xxh3_128_hexdigest(path.read_bytes())
