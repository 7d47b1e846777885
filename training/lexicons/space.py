"""The shared space: the English lexicon that every other language is put into."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from lexgraft.modeling.devices import best_device, best_dtype
from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.storage import Rows, WordList, unit
from lexgraft.modeling.words import divide, fold, split

from .spelling import usual_spellings, with_ngram_rows

# Hyphenated words, possessives and ordinals are written in pieces, so they need no vocabulary of their own.
_stays_whole = re.compile(r"[^-'\d][^-']*('(t|m|d|re|ve|ll|clock))?|'s").fullmatch


@dataclass
class SpaceSettings:
    words: int = 50_000
    width: int = 300
    epochs: int = 3
    min_count: int = 10
    encoder: str | None = None  # an English-only text encoder whose view of each word is blended in


def build_space(sentences: Iterable[str], settings: SpaceSettings, work: Path) -> Lexicon:
    import fasttext  # an extra: only those who train a base need it

    corpus, binary = work / "english.txt", work / "english.bin"
    spellings = _write_corpus(sentences, corpus)
    if not binary.exists():
        # Skip-gram with a narrow window and long n-grams: neighbours go by use, not by spelling.
        options = {"model": "skipgram", "ws": 3, "minn": 5, "maxn": 5, "bucket": 10 * settings.words}
        trained = fasttext.train_unsupervised(
            str(corpus),
            dim=settings.width,
            epoch=settings.epochs,
            minCount=settings.min_count,
            thread=torch.get_num_threads(),
            **options,
        )
        trained.save_model(str(binary.with_suffix(".part")))
        binary.with_suffix(".part").rename(binary)
    model = fasttext.load_model(str(binary))
    counts = {key: count for key, count in zip(*model.get_words(include_freq=True), strict=True) if key in spellings}
    keys = list(counts)[: settings.words]
    words = [spellings[key] for key in keys]

    views = [unit(np.stack([model.get_word_vector(key) for key in keys]))]
    if settings.encoder:
        views.append(_encode(words, settings.encoder))
    vectors = _spread(np.hstack([_spread(view, settings.width) for view in views]), settings.width)
    word_list, order = WordList.build(words, [counts[key] for key in keys])
    return with_ngram_rows(Lexicon(word_list, Rows.quantise(vectors[order], bits=4)))


def _write_corpus(sentences: Iterable[str], path: Path) -> dict[str, str]:
    """Write folded words for fastText, and return each one's usual spelling."""
    lines = list(dict.fromkeys(sentences))
    random.Random(0).shuffle(lines)
    seen: Counter[str] = Counter()
    with path.open("w", encoding="utf-8") as file:
        for line in lines:
            words = [word.text for word in divide(split(line), lambda key: bool(_stays_whole(key)))]
            seen.update(words[1:])
            print(*map(fold, words), file=file)
    return usual_spellings(seen)


@torch.inference_mode()
def _encode(words: Sequence[str], name: str) -> np.ndarray:
    device = best_device()
    tokenizer = AutoTokenizer.from_pretrained(name)
    encoder = AutoModel.from_pretrained(name, dtype=best_dtype(device)).to(device)
    lengths = np.array([len(ids) for ids in tokenizer(list(words))["input_ids"]])
    vectors = np.zeros((len(words), encoder.config.hidden_size), np.float32)
    for length in np.unique(lengths):  # equal lengths need no padding
        alike = np.flatnonzero(lengths == length)
        for chunk in np.array_split(alike, len(alike) // 512 + 1):
            batch = tokenizer([words[index] for index in chunk], return_tensors="pt").to(device)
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
