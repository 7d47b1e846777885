"""An architecture as transformers sees it."""

from transformers import PreTrainedConfig

from .. import ids
from ..architecture import Architecture


class LexgraftConfig(PreTrainedConfig, Architecture):
    model_type = "lexgraft"

    is_encoder_decoder: bool = True
    vocab_size: int = ids.SIZE  # of the bytes at the boundary; the model itself has no vocabulary
    pad_token_id: int = ids.PAD
    eos_token_id: int = ids.END
    decoder_start_token_id: int = ids.PAD
