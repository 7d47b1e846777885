"""The tokenizer. It splits words and tags languages; all knowledge of a language is in the model."""

from typing import Any

from transformers import BatchEncoding, PreTrainedTokenizer

from .. import ids, words

_TOKENS = [*ids.SPECIAL_TOKENS, *(f"<0x{byte:02X}>" for byte in range(len(ids.SPECIAL_TOKENS), ids.SIZE))]
_IDS = {token: index for index, token in enumerate(_TOKENS)}


class LexgraftTokenizer(PreTrainedTokenizer):
    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    def __init__(self, src_lang: str | None = None, tgt_lang: str = "en", **kwargs: Any) -> None:
        self.src_lang, self.tgt_lang = src_lang, tgt_lang
        defaults = {"pad_token": "<pad>", "eos_token": "</s>", "special_tokens_pattern": "eos"}
        # A "</s>" in the user's text is text.
        super().__init__(src_lang=src_lang, tgt_lang=tgt_lang, **defaults | kwargs | {"split_special_tokens": True})

    def __call__(
        self,
        text: str | list[str] | None = None,
        *,
        text_target: str | list[str] | None = None,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        **kwargs: Any,
    ) -> BatchEncoding:
        """As for any tokenizer, with the languages of this call. They are not remembered."""
        if text is None:
            return super().__call__(text_target=text_target, **kwargs)
        source = src_lang or self.src_lang
        if source is None:
            raise ValueError('Say which language the text is in: tokenizer(text, src_lang="af").')
        target_length = kwargs.pop("max_target_length", kwargs.get("max_length"))
        encoded = super().__call__(text, header=ids.header(source, tgt_lang or self.tgt_lang), **kwargs)
        if text_target is not None:
            labels = super().__call__(text_target=text_target, **kwargs | {"max_length": target_length})
            encoded["labels"] = labels["input_ids"]
        return encoded

    def tokenize(self, text: str, **kwargs: Any) -> list[str]:  # type: ignore[override]
        return [_TOKENS[index] for index in [*kwargs.get("header", ()), *ids.encode(words.split(text))]]

    @property
    def vocab_size(self) -> int:
        return ids.SIZE

    def get_vocab(self) -> dict[str, int]:
        return dict(_IDS)

    def save_vocabulary(self, save_directory: str, filename_prefix: str | None = None) -> tuple[str, ...]:
        return ()

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return self._decode([_IDS[token] for token in tokens], skip_special_tokens=True)

    def _convert_token_to_id(self, token: str) -> int:
        return _IDS[token]

    def _convert_id_to_token(self, index: int) -> str:
        return _TOKENS[index]

    def _decode(self, token_ids: int | list[int], skip_special_tokens: bool = False, **_: Any) -> str:  # type: ignore[override]
        sequence = [token_ids] if isinstance(token_ids, int) else token_ids
        if skip_special_tokens:
            return words.join(ids.decode(sequence)[1])
        text = bytes(index for index in sequence if index >= 0).decode(errors="ignore")
        return text.translate(dict(enumerate(ids.SPECIAL_TOKENS)))
