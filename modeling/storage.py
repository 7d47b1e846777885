"""The compact arrays that lexicons are made of, memory-mapped from safetensors files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import safe_open
from xxhash import xxh3_64_intdigest

from .words import fold

Arrays = dict[str, np.ndarray]

# Byte -> the two 4-bit values in it, centred on zero.
_NIBBLES = np.stack(np.divmod(np.arange(256), 16), axis=1).astype(np.float32) - 7.5
# The step of the best 16 even levels for normal values, in standard deviations (Max, 1960).
_NIBBLE_STEP = 0.335
_FEWEST_COUNTED = 2000  # in fewer words of text, every noun would look as common as "the"


def map_arrays(path: Path) -> tuple[Arrays, dict[str, str]]:
    """A file's arrays and metadata. Torch's view of it is a mapping, where NumPy's would be a copy."""
    with safe_open(path, framework="pt") as file:
        return {name: file.get_tensor(name).numpy() for name in file.keys()}, file.metadata() or {}  # noqa: SIM118


def part(arrays: Mapping[str, np.ndarray], prefix: str) -> Arrays:
    """The arrays named `prefix.x`, by `x`."""
    return {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(prefix + ".")}


def pack_strings(strings: Sequence[str]) -> np.ndarray:
    return np.frombuffer("\n".join(strings).encode(), dtype=np.uint8)


def unpack_strings(text: np.ndarray) -> list[str]:
    return text.tobytes().decode().split("\n") if len(text) else []


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1; zero rows stay zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


@dataclass(frozen=True, eq=False)
class Rows:
    """A matrix at 8 bits a value (int8 codes) or 4 (uint8 codes, two values each), with a scale per row."""

    codes: np.ndarray
    scales: np.ndarray

    @classmethod
    def quantise(cls, rows: np.ndarray, bits: int) -> Self:
        if bits == 8:
            scales = np.abs(rows).max(axis=1, keepdims=True) / 127
            codes = np.rint(rows / np.maximum(scales, 1e-12)).astype(np.int8)
        elif bits == 4:
            scales = _NIBBLE_STEP * np.sqrt(np.square(rows).mean(axis=1, keepdims=True))
            levels = np.rint(rows / np.maximum(scales, 1e-12) + 7.5).clip(0, 15).astype(np.uint8)
            codes = levels[:, ::2] * 16 + levels[:, 1::2]
        else:
            raise ValueError(f"Rows are stored at 4 or 8 bits, not {bits}.")
        return cls(codes, scales[:, 0].astype(np.float32))

    @property
    def width(self) -> int:
        return self.codes.shape[1] * (2 if self.codes.dtype == np.uint8 else 1)

    def __getitem__(self, indices: np.ndarray) -> np.ndarray:
        codes = self.codes[indices]
        values = _NIBBLES.take(codes, axis=0) if codes.dtype == np.uint8 else codes
        return values.reshape(len(codes), self.width) * self.scales[indices, None]


@dataclass(frozen=True, eq=False)
class WordList:
    """Words in the order of their hashes, so that a look-up needs no table in memory."""

    hashes: np.ndarray  # of the folded words, ascending
    text: np.ndarray  # their usual spellings
    counts: np.ndarray  # occurrences in running text

    @classmethod
    def build(cls, spellings: Sequence[str], counts: Sequence[float] | np.ndarray) -> tuple[Self, np.ndarray]:
        """The list, and for each of its places the index in `spellings` that it came from."""
        hashes = _hashes([fold(spelling) for spelling in spellings])
        order = np.argsort(hashes)
        text = pack_strings([spellings[index] for index in order])
        return cls(hashes[order], text, np.asarray(counts, dtype=np.float32)[order]), order

    def __len__(self) -> int:
        return len(self.hashes)

    def find(self, keys: Sequence[str]) -> np.ndarray:
        """The place of each folded word, or -1."""
        return self.find_hashes(_hashes(keys))

    def find_hashes(self, hashes: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self.hashes, hashes).clip(max=len(self) - 1)
        return np.where(self.hashes[places] == hashes, places, -1)

    @cached_property
    def spellings(self) -> list[str]:
        return unpack_strings(self.text)

    @cached_property
    def total(self) -> float:
        return float(self.counts.sum())

    def commonness(self, places: np.ndarray) -> np.ndarray:
        """Log frequency, scaled so that 0 is once in ten million words or never, and 1 is once in ten."""
        return np.log10(np.maximum(self.counts[places] * (1e7 / max(self.total, _FEWEST_COUNTED)), 1)) / 6


def _hashes(keys: Sequence[str]) -> np.ndarray:
    return np.array([xxh3_64_intdigest(key.encode()) for key in keys], dtype=np.uint64).view(np.int64)
