"""CTranslate2 as a peer: an int8 Transformer of a base's shape and output words, with random weights."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import ctranslate2
import numpy as np
from ctranslate2.specs import Activation, TransformerSpec
from ctranslate2.specs.common_spec import EmbeddingsSpec, LayerNormSpec, LinearSpec

from lexgraft.modeling.architecture import Architecture
from lexgraft.modeling.shortlist import COMMON, NEAR
from lexgraft.modeling.words import split

_SPECIAL = ["<s>", "</s>", "<unk>"]


def build(config: Architecture, size: int, texts: Sequence[str], folder: Path) -> None:
    """Its shortlist is as long as lexgraft's: the same number of common words, and of others for a source word."""
    random, width = np.random.default_rng(0), config.decoder_hidden_size
    spec = TransformerSpec.from_config(
        (config.encoder_layers, config.decoder_layers),
        config.decoder_attention_heads,
        pre_norm=True,
        activation=Activation.GELU,
    )
    counts = Counter(word.text for text in texts for word in split(text))
    sources, targets = _SPECIAL + list(counts), _SPECIAL + [f"w{index}" for index in range(size - len(_SPECIAL))]

    def fill(part: LinearSpec | EmbeddingsSpec, rows: int, columns: int = width) -> None:
        part.weight = random.normal(0, columns**-0.5, (rows, columns)).astype(np.float32)

    def plain(norm: LayerNormSpec) -> None:
        norm.gamma, norm.beta = np.ones(width, np.float32), np.zeros(width, np.float32)

    for stack, inner in (spec.encoder, config.encoder_ffn_dim), (spec.decoder, config.decoder_ffn_dim):
        plain(stack.layer_norm)
        for layer in stack.layer:
            blocks = [
                (layer.self_attention, (3, 1)),
                *([(layer.attention, (1, 2, 1))] if stack is spec.decoder else []),
            ]
            for attention, multiples in blocks:
                plain(attention.layer_norm)
                for linear, multiple in zip(attention.linear, multiples, strict=True):
                    fill(linear, multiple * width)
            plain(layer.ffn.layer_norm)
            fill(layer.ffn.linear_0, inner)
            fill(layer.ffn.linear_1, width, inner)
    fill(spec.encoder.embeddings[0], len(sources))
    fill(spec.decoder.embeddings, size)
    fill(spec.decoder.projection, size)
    spec.register_source_vocabulary(sources)
    spec.register_target_vocabulary(targets)
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))
    near = {word: random.choice(len(targets), NEAR) for word in counts} | {"": np.arange(COMMON)}
    lines = (f"{word}\t{' '.join(targets[index] for index in indices)}\n" for word, indices in near.items())
    (folder / "vmap.txt").write_text("".join(lines), encoding="utf-8")


@dataclass
class Peer:
    folder: Path
    workers: int
    threads: int  # of each
    sentences: int  # in a batch
    shortlist: bool

    def __post_init__(self) -> None:
        self.translator = ctranslate2.Translator(
            str(self.folder), compute_type="int8", inter_threads=self.workers, intra_threads=self.threads
        )

    def translate(self, texts: Sequence[str], lengths: Mapping[str, int], beams: int) -> list[str]:
        """Random weights never stop, so each batch writes the mean of its `lengths`. No row idles, which helps it."""
        sources = [[word.text for word in split(text)] for text in texts]
        order = sorted(range(len(texts)), key=lambda index: -len(sources[index]))
        pending: dict[int, ctranslate2.AsyncTranslationResult] = {}
        for start in range(0, len(order), self.sentences):
            group = order[start : start + self.sentences]
            length = round(fmean(lengths[texts[index]] for index in group))
            results = self.translator.translate_batch(
                [sources[index] for index in group],
                beam_size=beams,
                min_decoding_length=length,
                max_decoding_length=length,
                use_vmap=self.shortlist,
                asynchronous=True,
            )
            pending |= dict(zip(group, results, strict=True))
        return [" ".join(pending[index].result().hypotheses[0]) for index in range(len(texts))]
