"""`generate`: from source words, through the search, to the words of their translations."""

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, GenerationMixin
from transformers.generation import GenerateBeamEncoderDecoderOutput

from . import ids, surface
from .decoding import decode
from .network import NEVER
from .search import SearchOptions
from .tags import with_tags, without_tags
from .trust import assess
from .words import Word, is_wordy

if TYPE_CHECKING:
    from .model import Direction, LexgraftForTranslation

_HONOURED = {
    "num_beams": "beams",
    "length_penalty": "length_penalty",
    "max_length": "max_words",
    "max_new_tokens": "max_words",
    "num_return_sequences": "results",
}
_HARMLESS = {
    *("pad_token_id", "eos_token_id", "decoder_start_token_id", "return_dict_in_generate", "output_scores"),
    *("transformers_version", "_from_model_config", "labels", "use_cache"),
}


class Translation(NamedTuple):
    words: list[Word]
    score: float = 0.0  # the search's: about the mean log probability of a word
    confidence: float = 1.0
    unknown: Sequence[str] = ()


class LexgraftGenerationMixin(GenerationMixin):
    def generate(  # type: ignore[misc]
        self: "LexgraftForTranslation",
        input_ids: Tensor | None = None,
        generation_config: GenerationConfig | None = None,
        *,
        attention_mask: Tensor | None = None,
        inputs: Tensor | None = None,
        **kwargs: Any,
    ) -> Tensor | GenerateBeamEncoderDecoderOutput:
        """Greedy or beam search, from the tokenizer's ids to ids that it decodes. Lengths count words."""
        settings = copy.deepcopy(generation_config or self.generation_config).to_diff_dict() | kwargs
        for name, value in settings.items():
            is_off = value is None or value is False or (isinstance(value, list) and not value)
            if name not in _HONOURED and name not in _HARMLESS and not is_off:
                raise ValueError(f"lexgraft's generate cannot honour `{name}`. It takes {', '.join(_HONOURED)}.")
        chosen = {option: settings[name] for name, option in _HONOURED.items() if settings.get(name) is not None}
        options = SearchOptions(**chosen, fast=False)
        if (input_ids := inputs if input_ids is None else input_ids) is None:
            raise ValueError("generate needs input_ids, from tokenizer(text, src_lang=...).")

        found: dict[int, list[Translation]] = {}
        for direction, sources in self.by_direction(input_ids, attention_mask):
            found |= zip(sources, translate(self, direction, list(sources.values()), options), strict=True)
        results = [result for row in sorted(found) for result in found[row]]
        rows = [torch.tensor([ids.PAD, *ids.encode(result.words), ids.END]) for result in results]
        sequences = pad_sequence(rows, batch_first=True, padding_value=ids.PAD).to(input_ids.device)
        if not settings.get("return_dict_in_generate"):
            return sequences
        scores = torch.tensor([result.score for result in results], device=input_ids.device)
        return GenerateBeamEncoderDecoderOutput(sequences=sequences, sequences_scores=scores)  # type: ignore[arg-type]


def translate(
    model: "LexgraftForTranslation",
    direction: "Direction",
    sources: Sequence[Sequence[Word]],
    options: SearchOptions,
    on_done: Callable[[int], object] = lambda count: None,
) -> list[list[Translation]]:
    """Each source's best translations. `on_done` hears how many more sentences are finished."""
    # With no word to translate, there is nothing for a model to do but invent.
    results = [[Translation(list(words))] * options.results for words in sources]
    wordy = [index for index, words in enumerate(sources) if any(is_wordy(word.text) for word in words)]
    bare = {index: without_tags(sources[index]) for index in wordy}
    plain = {index: surface.plain(words) for index, words in bare.items()}
    target = model.languages.get(direction.vocabulary.language, model.languages["en"]).reader
    assessed = assess(direction.reader, list(plain.values()), direction.vocabulary.is_latin) if wordy else []
    familiarity, copies = dict(zip(wordy, assessed, strict=True)), model.config.copy_words
    restores = copies and options.max_words is None

    def finish(index: int, words: list[Word], score: float) -> Translation:
        words = surface.like(bare[index], surface.with_symbols(plain[index], words) if restores else words)
        words = with_tags(sources[index], words, direction.reader, target)
        return Translation(words, score, familiarity[index].confidence(score), familiarity[index].unknown)

    searched = []
    for index, known in familiarity.items():
        if known.glossed and copies:
            results[index] = [finish(index, known.glossed, NEVER)] * options.results
        else:
            searched.append(index)
    on_done(len(sources) - len(searched))
    for place, found in decode(model, direction, [plain[index] for index in searched], options):
        results[searched[place]] = [finish(searched[place], *each) for each in found]
        on_done(1)
    return results
