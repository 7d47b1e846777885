"""The model and its tokenizer for transformers. Importing this registers them with the Auto classes."""

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from .config import LexgraftConfig
from .model import LexgraftForTranslation
from .tokenizer import LexgraftTokenizer

AutoConfig.register(LexgraftConfig.model_type, LexgraftConfig)
AutoModelForSeq2SeqLM.register(LexgraftConfig, LexgraftForTranslation)
AutoTokenizer.register(LexgraftConfig, tokenizer_class=LexgraftTokenizer)

__all__ = ["LexgraftConfig", "LexgraftForTranslation", "LexgraftTokenizer"]
