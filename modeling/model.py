"""The model as transformers sees it: weights, the languages that it has, and the loss."""

from collections import defaultdict
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel, initialization
from transformers.modeling_outputs import Seq2SeqLMOutput

from . import ids
from .adapters import Adapter, check_not_from_peft, fingerprint
from .batching import NOTHING, Batch, Sentences
from .config import LexgraftConfig
from .embedding import Reader
from .folders import HUB_OPTIONS, find_folder
from .generation import LexgraftGenerationMixin
from .lexicon import Lexicon
from .linear import NO_LORA, Linear, Lora
from .losses import riddle_losses, word_losses
from .network import NEVER, Decoder, Encoder, Head, Memory, Network
from .pack import ENGLISH, FROM_ENGLISH, MANIFEST, TO_ENGLISH, Base, Pack
from .phrases import Phrases
from .tokenizer import LexgraftTokenizer
from .vocabulary import START, Vocabulary
from .words import Word

SPACE_FILE = "english.safetensors"
PHRASES_FILE = "phrases.safetensors"
PACKS_FOLDER = "packs"
MAX_WORDS = 1024  # in one input. Attention grows with its square; `Translator` splits long text
_RIDDLE_WEIGHT = 0.7


class Language(NamedTuple):
    reader: Reader
    vocabulary: Vocabulary | None
    adapters: dict[str, Adapter]  # by direction
    pack: Pack | None


class Direction(NamedTuple):
    reader: Reader
    vocabulary: Vocabulary
    adapter: Adapter | None


class LexgraftForTranslation(PreTrainedModel, LexgraftGenerationMixin):
    """An encoder-decoder over frozen lexicons, which are neither parameters nor buffers."""

    config_class = LexgraftConfig
    config: LexgraftConfig
    _no_split_modules = ["EncoderLayer", "DecoderLayer"]  # noqa: RUF012
    accepts_loss_kwargs = False

    def __init__(self, config: LexgraftConfig, english: Lexicon | None = None) -> None:
        super().__init__(config)
        self.encoder, self.decoder, self.head = Encoder(config), Decoder(config), Head(config)
        for name, layer in self.named_modules():
            if isinstance(layer, Linear):
                layer.name = name
        self.languages: dict[str, Language] = {}
        self.phrases: Phrases | None = None
        if english is not None:
            self._set_space(english)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            initialization.normal_(module.weight, std=0.6 * module.in_features**-0.5)
            if module.bias is not None:
                initialization.zeros_(module.bias)
        else:
            super()._init_weights(module)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        batch: Batch | None = None,
        label_smoothing: float = 0.0,
        **_: Any,
    ) -> Seq2SeqLMOutput:
        """
        The mean loss per target word, of the tokenizer's ids or of a ready `batch`.
        For ids there are logits too: [sentences, target words, output words + 2 * source words], not of bytes.
        """
        if batch is not None:
            memory = self.encode(batch)
            loss = self.score(batch, memory, NO_LORA, label_smoothing)[0].sum()
            if self.config.guess_words:
                loss = loss + _RIDDLE_WEIGHT * riddle_losses(self.head, batch, memory).sum()
            return Seq2SeqLMOutput(loss=loss / batch.words)
        if input_ids is None or labels is None:
            raise ValueError(
                "Give input_ids and labels, from tokenizer(text, text_target=...). To translate, generate."
            )

        targets = [ids.decode(row)[1] for row in labels.tolist()]
        total, words = torch.zeros((), device=self.device), 0
        rows: dict[int, Tensor] = {}
        for direction, sources in self.by_direction(input_ids, attention_mask):
            paired = [(direction.reader, source) for source in sources.values()]
            sentences = Sentences(paired, direction.vocabulary, [targets[row] for row in sources])
            part = sentences.batch(range(len(sources)), self.keys_of(direction)).to(self.device)
            memory = self.encode(part, lora := self.lora_of(direction))
            losses, hidden = self.score(part, memory, lora, label_smoothing)
            total, words = total + losses.sum(), words + int(part.words)
            rows |= dict(zip(sources, self.head(hidden, part.keys, memory, lora), strict=True))
        length, width = (max(row.shape[axis] for row in rows.values()) for axis in (0, 1))
        padded = [
            F.pad(row, (0, width - row.shape[1], 0, length - len(row)), value=NEVER) for _, row in sorted(rows.items())
        ]
        return Seq2SeqLMOutput(loss=total / words, logits=torch.stack(padded))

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

    def by_direction(self, input_ids: Tensor, mask: Tensor | None) -> Iterable[tuple[Direction, dict[int, list[Word]]]]:
        """A batch split by its language tags, into the words of each row."""
        groups: dict[tuple[str, str], dict[int, list[Word]]] = defaultdict(dict)
        for row, sequence in enumerate((input_ids if mask is None else input_ids * mask).tolist()):
            languages, words = ids.decode(sequence)
            if languages is None:
                raise ValueError(f"Input {row} has no language tag. Make it with tokenizer(text, src_lang=...).")
            if len(words) > MAX_WORDS:
                raise ValueError(f"Input {row} has {len(words)} words; the limit is {MAX_WORDS}. Use Translator.")
            groups[languages][row] = words
        return [(self.direction(*languages), rows) for languages, rows in groups.items()]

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

    def load_adapter(  # type: ignore[override]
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

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | PathLike[str], *args: Any, **kwargs: Any) -> Self:  # type: ignore[override]
        """Load a base with its shared space and the packs that were saved with it."""
        hub_options = {name: kwargs.pop(name) for name in HUB_OPTIONS if name in kwargs}
        folder = find_folder(pretrained_model_name_or_path, **hub_options)
        if not (folder / SPACE_FILE).is_file():
            raise ValueError(f"{folder} is not a lexgraft base: it has no {SPACE_FILE}.")
        kwargs["use_safetensors"] = True
        loaded = super().from_pretrained(folder, *args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        model._set_space(Lexicon.load(folder / SPACE_FILE))
        if (folder / PHRASES_FILE).is_file():
            model.phrases = Phrases.load(folder / PHRASES_FILE)
        base = model.identity()
        for manifest in sorted(folder.glob(f"{PACKS_FOLDER}/*/{MANIFEST}")):
            model.add_pack(Pack.load(manifest.parent, base, model.english))
        return loaded

    def save_pretrained(self, save_directory: str | PathLike[str], is_main_process: bool = True, **kwargs: Any) -> None:  # type: ignore[override]
        """Save the base, its shared space and every loaded pack."""
        state = kwargs.pop("state_dict", None) or self.state_dict()
        base = Base(self.config.base_name, self.english.fingerprint, fingerprint(state))
        if is_main_process:
            folder = Path(save_directory)
            folder.mkdir(parents=True, exist_ok=True)
            self.english.save(folder / SPACE_FILE)
            if self.phrases:
                self.phrases.save(folder / PHRASES_FILE)
            else:  # another base's would be read as this one's
                (folder / PHRASES_FILE).unlink(missing_ok=True)
            for code, language in self.languages.items():
                if language.pack is not None:
                    language.pack.save(folder / PACKS_FOLDER / code, base)
        super().save_pretrained(save_directory, is_main_process=is_main_process, state_dict=state, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """Publish the base with every loaded pack. The options are those of `lexgraft.push_to_hub`."""
        from lexgraft.hub.push import push_to_hub  # the inherited method skips nested folders, and makes repos public

        with TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            LexgraftTokenizer().save_pretrained(folder)
            return push_to_hub(folder, repo_id, **options)

    def _set_space(self, english: Lexicon) -> None:
        if english.width != self.config.vector_size:
            raise ValueError(f"The shared space is {english.width} wide, but vector_size is {self.config.vector_size}.")
        vocabulary = Vocabulary(ENGLISH, english, self.config.output_words)
        self.languages = {ENGLISH: Language(Reader(english, english), vocabulary, {}, None)}
