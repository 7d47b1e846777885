"""`generate`: from source words, through the search, to the words of their translations."""

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, GenerationMixin
from transformers.generation import GenerateBeamEncoderDecoderOutput

from . import ids
from .batching import Batch, Sentences, by_length
from .guards import Guards
from .search import Hypothesis, SearchOptions, search
from .words import Case, Word, case_of, has_letters, is_literal, with_case

if TYPE_CHECKING:
    from .model import Direction, LexgraftForTranslation

# Source words times beams in one search: on a CPU, few enough for the logits to stay in cache.
_SEARCH_SIZE = {"cpu": 8_000, "cuda": 100_000}
_HONOURED = {
    "num_beams": "beams",
    "length_penalty": "length_penalty",
    "max_length": "max_words",
    "max_new_tokens": "max_words",
    "num_return_sequences": "results",
    "use_cache": "use_cache",
}
_HARMLESS = {
    *("pad_token_id", "eos_token_id", "decoder_start_token_id", "return_dict_in_generate", "output_scores"),
    *("transformers_version", "_from_model_config", "labels"),
}


class Translation(NamedTuple):
    words: list[Word]
    score: float = 0.0  # the search's: about the mean log probability of a word
    confidence: float = 1.0
    unknown: Sequence[str] = ()


class LexgraftGenerationMixin(GenerationMixin):
    def generate(  # type: ignore[override, misc]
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
        options = SearchOptions(**chosen)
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


@torch.inference_mode()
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
    wordy = [index for index, words in enumerate(sources) if any(_is_wordy(word.text) for word in words)]
    on_done(len(sources) - len(wordy))
    if not wordy:
        return results
    shouted = {index for index in wordy if _is_shouted(sources[index])}
    calm = [_calm(sources[index]) if index in shouted else sources[index] for index in wordy]
    sentences = Sentences([(direction.reader, words) for words in calm], direction.vocabulary)
    keys = model.keys_of(direction)
    copy_only = direction.vocabulary.literals if model.config.copy_words else []
    literal = np.array([[is_literal(spelling), False] for spelling, _ in sentences.copies])

    size = _SEARCH_SIZE.get(model.device.type, _SEARCH_SIZE["cpu"]) // options.beams
    for group in by_length([len(words) + 8 for words in sentences.sources], size):
        batch = sentences.batch(group, keys).to(model.device)
        guards = _guards(batch, literal) if model.config.block_loops else None
        memory = model.encode(batch, direction.adapter)
        found = search(model.decoder, model.head, keys, memory, options, copy_only, guards)
        for index, hypotheses in zip(group, found, strict=True):
            spellings = sentences.spellings(index)
            results[wordy[index]] = []
            for hypothesis in hypotheses:
                texts = [spellings.get(word) or direction.vocabulary.spellings[word] for word in hypothesis.ids]
                words = _shaped(texts, hypothesis) if model.config.predict_shapes else _shaped_by_rule(texts)
                if wordy[index] in shouted:
                    words = [word._replace(text=with_case(word.text, Case.UPPER)) for word in words]
                results[wordy[index]].append(Translation(words, hypothesis.score))
        on_done(len(group))
    return results


def _guards(batch: Batch, literal_rows: np.ndarray) -> Guards:
    literal = torch.from_numpy(literal_rows).to(batch.source.device)[batch.source].flatten(1)
    pointers = batch.pointers.flatten(1)
    # Every pointer to a literal's id counts as literal, a gloss too.
    literal = ((pointers[:, :, None] == pointers[:, None]) & literal[:, None]).any(-1)
    return Guards.start(batch.pointers[..., 0], pointers, literal, rare=pointers >= len(batch.keys))


def _is_wordy(text: str) -> bool:
    return bool(has_letters(text)) and not is_literal(text)


def _is_shouted(words: Sequence[Word]) -> bool:
    cases = [case_of(word.text) for word in words if _is_wordy(word.text) and len(word.text) > 1]
    return len(cases) > 1 and all(case is Case.UPPER for case in cases)


def _calm(words: Sequence[Word]) -> list[Word]:
    """In sentence case: capitals would make every word look like an acronym."""
    first = next(index for index, word in enumerate(words) if _is_wordy(word.text))
    cases = [Case.TITLE if index == first else Case.LOWER for index in range(len(words))]
    return [word._replace(text=with_case(word.text, case)) for word, case in zip(words, cases, strict=True)]


def _shaped(texts: list[str], hypothesis: Hypothesis) -> list[Word]:
    shapes = zip(texts, hypothesis.shapes, strict=True)
    return [Word(with_case(text, Case(shape // 2)), bool(shape % 2)) for text, shape in shapes]


def _shaped_by_rule(texts: list[str]) -> list[Word]:
    """For the paper's model, which predicts neither case nor spacing."""
    texts = [texts[0][:1].upper() + texts[0][1:], *texts[1:]]
    pairs = zip(["", *texts], texts, strict=False)
    return [Word(text, text[0] in ".,;:!?)]%'-" or last in ("(", "[", "-", "$")) for last, text in pairs]
