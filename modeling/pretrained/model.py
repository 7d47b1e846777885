"""The model as transformers sees it: its loss, and how it is loaded and saved."""

from collections import defaultdict
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel, initialization
from transformers.modeling_outputs import Seq2SeqLMOutput

from .. import ids
from ..adapters import fingerprint
from ..batching import Batch, Sentences
from ..core import PACKS_FOLDER, PHRASES_FILE, SPACE_FILE, Core, Direction, find_base
from ..folders import HUB_OPTIONS
from ..lexicon import Lexicon
from ..linear import NO_LORA
from ..losses import riddle_losses
from ..network import NEVER
from ..pack import Base
from ..words import Word
from .config import LexgraftConfig
from .generation import LexgraftGenerationMixin
from .tokenizer import LexgraftTokenizer

MAX_WORDS = 1024  # in one input. Attention grows with its square; `Translator` splits long text
_RIDDLE_WEIGHT = 0.7


class LexgraftForTranslation(Core, PreTrainedModel, LexgraftGenerationMixin):  # type: ignore[misc]
    config_class = LexgraftConfig
    config: LexgraftConfig
    _no_split_modules = ["EncoderLayer", "DecoderLayer"]  # noqa: RUF012
    accepts_loss_kwargs = False

    def __init__(self, config: LexgraftConfig, english: Lexicon | None = None) -> None:
        super().__init__(config)
        self._build()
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

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | PathLike[str], *args: Any, **kwargs: Any) -> Self:  # type: ignore[override]
        """Load a base with its shared space and the packs that were saved with it."""
        hub_options = {name: kwargs.pop(name) for name in HUB_OPTIONS if name in kwargs}
        folder = find_base(pretrained_model_name_or_path, **hub_options)
        kwargs["use_safetensors"] = True
        loaded = super().from_pretrained(folder, *args, **kwargs)
        (loaded[0] if isinstance(loaded, tuple) else loaded)._read_languages(folder)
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
