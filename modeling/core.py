"""The weights and the languages of a model. That is all it takes to translate, and to build packs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from .adapters import Adapter, check_not_from_peft, fingerprint
from .architecture import Architecture
from .batching import NOTHING, Batch
from .embedding import Reader
from .folders import find_folder
from .lexicon import Lexicon
from .linear import NO_LORA, Linear, Lora
from .losses import word_losses
from .network import Decoder, Encoder, Head, Memory, Network
from .pack import ENGLISH, FROM_ENGLISH, MANIFEST, TO_ENGLISH, Base, Pack
from .phrases import Phrases
from .vocabulary import START, Vocabulary

SPACE_FILE = "english.safetensors"
PHRASES_FILE = "phrases.safetensors"
PACKS_FOLDER = "packs"


class Language(NamedTuple):
    reader: Reader
    vocabulary: Vocabulary | None
    adapters: dict[str, Adapter]  # by direction
    pack: Pack | None


class Direction(NamedTuple):
    reader: Reader
    vocabulary: Vocabulary
    adapter: Adapter | None


class Core(nn.Module):
    """An encoder-decoder over frozen lexicons, which are neither parameters nor buffers."""

    config: Architecture

    @classmethod
    def load(cls, folder: Path, dtype: torch.dtype) -> Self:
        """What `save_pretrained` wrote."""
        model, names, weights = cls(), {field.name for field in fields(Architecture)}, dict[str, Tensor]()
        with _reading(path := folder / "config.json"):
            settings = json.loads(path.read_text(encoding="utf-8"))
            model.config = Architecture(**{name: settings[name] for name in names if name in settings})
            model._build()
        for path in list(folder.glob("model-*-of-*.safetensors")) or [folder / "model.safetensors"]:
            with _reading(path):
                weights |= load_file(path)
        if _shapes(weights) != _shapes(model.state_dict()):
            raise ValueError(f"The weights in {folder} do not fit its config.json.")
        model.to(dtype).load_state_dict(weights)
        model._read_languages(folder)
        return model

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype

    @property
    def network(self) -> Network:
        return Network(self.encoder, self.decoder, self.head)

    def encode(self, batch: Batch, lora: Lora = NO_LORA) -> Memory:
        pointers = batch.pointers_in_a_row(self.config.copy_words)
        return self.network.read(batch.table[batch.source], batch.mask, pointers, lora)

    def score(self, batch: Batch, memory: Memory, lora: Lora, smoothing: float = 0.0) -> tuple[Tensor, Tensor]:
        """The loss [B, T] of each target word and its shape, 0 for padding, and the decoder's states."""
        written, shapes = F.pad(batch.target.clamp(min=0), (1, 0), value=START), batch.shapes.clamp(min=0)
        words = self.decoder.embed_words(written, batch.keys, memory, lora)
        hidden, _ = self.decoder(words[:, :-1], F.pad(shapes, (1, -1)), memory, lora)
        losses = word_losses(self.head, hidden, batch, memory, lora, smoothing)
        if self.head.shapes:
            logits = self.head.shape_logits(hidden, words[:, 1:], lora)
            losses = losses + F.cross_entropy(logits.mT, shapes, reduction="none")
        return losses * (batch.target != NOTHING), hidden

    def keys_of(self, direction: Direction) -> Tensor:
        return direction.vocabulary.keys(self.device, self.dtype)

    def lora_of(self, direction: Direction) -> Lora:
        return direction.adapter.on(self.device, self.dtype) if direction.adapter else NO_LORA

    def direction(self, source: str, target: str) -> Direction:
        """The lexicons and the adapter that translate from one language to another."""
        check_not_from_peft(self)
        for code in (source, target):
            if code not in self.languages:
                raise ValueError(
                    f"There is no pack for {code!r}; this model has {', '.join(sorted(self.languages))}. "
                    "Load one with --pack or model.load_adapter(pack), or build one with `lexgraft add-language`."
                )
        if (source == ENGLISH) == (target == ENGLISH):
            raise ValueError(f"Translation is into or out of English, so not from {source} to {target}.")
        reading, writing = self.languages[source], self.languages[target]
        if writing.vocabulary is None:
            raise ValueError(
                f"The pack for {target!r} can be read but not written. `add-language --english` teaches that."
            )
        adapter = reading.adapters.get(TO_ENGLISH) or writing.adapters.get(FROM_ENGLISH)
        return Direction(reading.reader, writing.vocabulary, adapter)

    @property
    def english(self) -> Lexicon:
        """The shared space."""
        return self.languages[ENGLISH].reader.lexicon

    @property
    def english_words(self) -> Vocabulary:
        vocabulary = self.languages[ENGLISH].vocabulary
        assert vocabulary is not None
        return vocabulary

    def identity(self) -> Base:
        return Base(self.config.base_name, self.english.fingerprint, fingerprint(self.state_dict()))

    def load_adapter(
        self,
        peft_model_id: str | PathLike[str],
        adapter_kwargs: dict[str, Any] | None = None,
        **hub_options: Any,
    ) -> None:
        """Load a pack, lexicon and adapter together, from a folder or Hub id. It replaces its language's last."""
        folder = find_folder(peft_model_id, **(adapter_kwargs or {}) | hub_options)
        self.add_pack(Pack.load(folder, self.identity(), self.english))

    def add_pack(self, pack: Pack) -> None:
        for adapter in pack.adapters.values():
            adapter.check_fits(self)
        vocabulary = Vocabulary(pack.language, pack.output, self.config.output_words) if pack.output else None
        self.languages[pack.language] = Language(Reader(pack.lexicon, self.english), vocabulary, pack.adapters, pack)

    def _build(self) -> None:
        self.encoder, self.decoder, self.head = Encoder(self.config), Decoder(self.config), Head(self.config)
        for name, layer in self.named_modules():
            if isinstance(layer, Linear):
                layer.name = name
        self.languages: dict[str, Language] = {}
        self.phrases: Phrases | None = None

    def _read_languages(self, folder: Path) -> None:
        self._set_space(Lexicon.load(folder / SPACE_FILE))
        if (folder / PHRASES_FILE).is_file():
            self.phrases = Phrases.load(folder / PHRASES_FILE)
        base = self.identity()
        for manifest in sorted(folder.glob(f"{PACKS_FOLDER}/*/{MANIFEST}")):
            self.add_pack(Pack.load(manifest.parent, base, self.english))

    def _set_space(self, english: Lexicon) -> None:
        if english.width != self.config.vector_size:
            raise ValueError(f"The shared space is {english.width} wide, but vector_size is {self.config.vector_size}.")
        vocabulary = Vocabulary(ENGLISH, english, self.config.output_words)
        self.languages = {ENGLISH: Language(Reader(english, english), vocabulary, {}, None)}


def find_base(name: str | PathLike[str], **hub_options: Any) -> Path:
    folder = find_folder(name, **hub_options)
    if not (folder / SPACE_FILE).is_file():
        raise ValueError(f"{folder} is not a lexgraft base: it has no {SPACE_FILE}.")
    return folder


def _shapes(weights: dict[str, Tensor]) -> dict[str, torch.Size]:
    return {name: weight.shape for name, weight in weights.items()}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, SafetensorError) as error:
        raise ValueError(f"Cannot read {path}: {error}.") from error
