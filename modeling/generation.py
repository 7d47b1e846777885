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
from .batching import by_length
from .decoding import Decoding
from .devices import collector_paused, side_by_side
from .network import NEVER
from .search import SearchOptions
from .tags import with_tags, without_tags
from .trust import Familiarity, assess
from .words import Word, is_wordy

if TYPE_CHECKING:
    from .model import Direction, LexgraftForTranslation

# Source words in one search, each times its beams and 2 more for itself. On a CPU, few enough to stay in cache.
_SEARCH_SIZE = {"cpu": 4_400, "cuda": 150_000}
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
    score: float = 0.0  # the search's: see `Hypothesis`
    confidence: float = 1.0
    unknown: Sequence[str] = ()


class LexgraftGenerationMixin(GenerationMixin):
    def generate(  # type: ignore[misc]
        self: LexgraftForTranslation,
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
        options = SearchOptions(**chosen, shortlist=False, int8=False)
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


@collector_paused()
def translate(
    model: LexgraftForTranslation,
    direction: Direction,
    sources: Sequence[Sequence[Word]],
    options: SearchOptions,
    on_done: Callable[[int], object] = lambda count: None,
) -> list[list[Translation]]:
    """Each source's best translations. `on_done` hears how many more sentences are finished."""
    # With no word to translate, there is nothing for a model to do but invent.
    results = [[Translation(list(words))] * options.results for words in sources]
    wordy = [index for index, words in enumerate(sources) if any(is_wordy(word.text) for word in words)]
    on_done(len(sources) - len(wordy))
    if not wordy:
        return results
    (reader, vocabulary, _), copies = direction, model.config.copy_words
    bare = {index: without_tags(sources[index]) for index in wordy}
    plain = {index: surface.plain(words) for index, words in bare.items()}
    target, decode = (
        model.languages.get(vocabulary.language, model.languages["en"]).reader,
        Decoding(model, direction, options),
    )

    def finish(index: int, known: Familiarity, words: list[Word], score: float, likelihood: float) -> Translation:
        words = surface.with_symbols(plain[index], words) if copies and options.max_words is None else words
        words = with_tags(sources[index], surface.like(bare[index], words), reader, target)
        return Translation(words, score, known.confidence(likelihood), known.unknown)

    def run(group: list[int]) -> int:
        assessed = dict(zip(group, assess(reader, [plain[index] for index in group], vocabulary.is_latin), strict=True))
        found = {
            index: [(known.glossed, NEVER, NEVER)] * options.results
            for index, known in assessed.items()
            if known.glossed and copies
        }
        if searched := [index for index in group if index not in found]:
            found |= zip(searched, decode([plain[index] for index in searched]), strict=True)
        for index, hypotheses in found.items():
            results[index] = [finish(index, assessed[index], *each) for each in hypotheses]
        return len(group)

    size = _SEARCH_SIZE.get(model.device.type, _SEARCH_SIZE["cpu"]) // (options.beams + 2)
    groups = by_length([len(reader.expand(words)) + 8 for words in plain.values()], size)
    groups = [[wordy[place] for place in group] for group in reversed(groups)]  # long ones first, to end together
    for count in side_by_side(run, groups, model.device):
        on_done(count)
    return results
