"""The shape of a base, and which of the additions to the paper's model it has."""

from dataclasses import dataclass


@dataclass(kw_only=True, eq=False, repr=False)
class Architecture:
    """With the last five switches off, and an encoder as wide as the vectors, this is the paper's model."""

    base_name: str = "unnamed"  # what packs call this base: never a local path
    vector_size: int = 300
    encoder_layers: int = 8
    decoder_layers: int = 4
    encoder_hidden_size: int = 384
    decoder_hidden_size: int = 384
    encoder_ffn_dim: int = 1536
    decoder_ffn_dim: int = 1536
    encoder_attention_heads: int = 6
    decoder_attention_heads: int = 6
    dropout: float = 0.1
    output_words: int = 100_000  # how many of the target's most frequent words inference chooses from

    word_features: bool = True  # spelling, case and certainty on the way in; frequency on the way out
    copy_words: bool = True  # point at a source word, to write it or its gloss
    predict_shapes: bool = True  # predict each word's case and spacing
    guess_words: bool = True  # name a source word's English from its context, so plain text can teach words
    block_loops: bool = True  # refuse repetition that the source does not have, and credit each word that is covered
