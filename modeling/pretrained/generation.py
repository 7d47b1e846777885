"""`generate`: from the tokenizer's ids, through the search, to ids that it decodes."""

import copy
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, GenerationMixin
from transformers.generation import GenerateBeamEncoderDecoderOutput

from .. import ids
from ..search import SearchOptions
from ..translation import Translation, translate

if TYPE_CHECKING:
    from .model import LexgraftForTranslation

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
        """Greedy or beam search. Lengths count words."""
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
