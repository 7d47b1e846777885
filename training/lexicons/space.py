"""The shared space: the English lexicon that every other language is put into."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from lexgraft.modeling.devices import best_device, best_dtype
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.storage import Rows, WordList, unit
from lexgraft.modeling.words import divide, split

from .cbow import train_fasttext, write_corpus
from .spelling import with_ngram_rows
from .vectors import from_fasttext, read_vectors

# Hyphenated words, possessives and ordinals are written in pieces, so they need no vocabulary of their own.
_stays_whole = re.compile(r"[^-'\d][^-']*('(t|m|d|re|ve|ll|clock))?|'s").fullmatch


@dataclass
class SpaceSettings:
    method: Literal["spread", "cbow"] = "spread"  # ours, or the paper's fastText vectors as they are
    published: str | None = None  # the paper's way, from a .bin or .vec file or a Hub id, with no training
    words: int = 50_000
    width: int = 300
    text: list[str] = field(default_factory=list)  # English to train on, beside the corpora's
    sentences: int | None = None  # about how many of all these to use
    epochs: int = 3
    min_count: int = 10
    encoder: str | None = None  # an English-only text encoder whose view of each word is blended in


def build_space(sentences: Iterable[str], settings: SpaceSettings, work: Path) -> Lexicon:
    if settings.published:
        return read_vectors(settings.published, settings.words)
    corpus = write_corpus(sentences, work / "english.txt", _words)
    # Skip-gram with a narrow window: neighbours go by use, not by spelling.
    changes = {"model": "skipgram", "ws": 3, "neg": 5} if settings.method == "spread" else {}
    model = train_fasttext(corpus, settings.width, settings.epochs, minCount=settings.min_count, **changes)
    corpus.path.unlink()
    if settings.method == "cbow":
        return from_fasttext(model, settings.words, spellings=corpus.spellings)

    keys = [
        key for key, count in corpus.counts.most_common() if count >= settings.min_count and key in corpus.spellings
    ]
    keys = keys[: settings.words]
    words = [corpus.spellings[key] for key in keys]
    views = [unit(np.stack([model.get_word_vector(key) for key in keys]))]
    if settings.encoder:
        views.append(_encode(words, settings.encoder))
    vectors = _spread(np.hstack([_spread(view, settings.width) for view in views]), settings.width)
    word_list, order = WordList.build(words, [corpus.counts[key] for key in keys])
    return with_ngram_rows(Lexicon(word_list, Rows.quantise(vectors[order], bits=4)))


def _words(sentence: str) -> list[str]:
    return [word.text for word in divide(split(sentence), lambda key: bool(_stays_whole(key)))]


@torch.inference_mode()
def _encode(words: Sequence[str], name: str) -> np.ndarray:
    from transformers import AutoModel, AutoTokenizer  # slow to import, and `add-language` needs neither

    device = best_device()
    tokenizer = AutoTokenizer.from_pretrained(name)
    encoder = AutoModel.from_pretrained(name, dtype=best_dtype(device)).to(device)
    lengths = np.array([len(ids) for ids in tokenizer(list(words))["input_ids"]])
    vectors = np.zeros((len(words), encoder.config.hidden_size), np.float32)
    for length in np.unique(lengths):  # equal lengths need no padding
        alike = np.flatnonzero(lengths == length)
        for chunk in np.array_split(alike, len(alike) // 512 + 1):
            batch = tokenizer([words[index] for index in chunk.tolist()], return_tensors="pt").to(device)
            vectors[chunk] = encoder(**batch).last_hidden_state.float().mean(dim=1).cpu().numpy()
    return unit(vectors)


def _spread(vectors: np.ndarray, width: int) -> np.ndarray:
    """Centre, keep the main directions and half whiten them, so that a mean of senses keeps them apart."""
    centred = vectors - vectors.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    scaled = centred @ directions[:, -width:] / variances[-width:].clip(min=1e-9) ** 0.25
    # A rotation evens out the columns, which the quantiser treats alike.
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))
    return unit(scaled @ rotation).astype(np.float32)
