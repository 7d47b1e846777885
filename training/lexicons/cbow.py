"""Training fastText word vectors, by default with the settings of the paper (Grave et al., 2018)."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import torch

from lexgraft.modeling.words import fold, is_private, split

from ..extras import require
from .spelling import usual_spellings

PAPER: dict[str, Any] = {"model": "cbow", "minn": 5, "maxn": 5, "ws": 5, "neg": 10, "minCount": 5}
_FEWEST_EPOCHS, _MOST_EPOCHS = 10, 75
_SMALL, _LARGE = 31_250, 1_000_000  # sentences that get the most epochs, and the fewest
_BUCKETS = 2_000_000
_SHUFFLED = 2_000_000  # sentences at a time

Tokenizer = Callable[[str], list[str]]


class Corpus(NamedTuple):
    """A file of folded words, as fastText reads it."""

    path: Path
    sentences: int
    counts: Counter[str]
    spellings: dict[str, str]  # the usual one of each folded word


def tokenizer(moses: str | None = None) -> Tokenizer:
    """lexgraft's own words, or those of Moses's rules for that language."""
    if moses is None:
        return lambda text: [word.text for word in split(text)]
    rules = require("sacremoses", "vectors").MosesTokenizer(moses)
    return lambda text: rules.tokenize(text, escape=False)


def write_corpus(sentences: Iterable[str], path: Path, tokenize: Tokenizer) -> Corpus:
    """Distinct sentences in random order: fastText reads them as they come, at a falling rate."""
    counts: Counter[str] = Counter()
    inner: Counter[str] = Counter()
    written, rest = 0, iter(sentences)
    with path.open("w", encoding="utf-8") as file:
        while lines := list(dict.fromkeys(islice(rest, _SHUFFLED))):
            random.Random(0).shuffle(lines)
            for words in filter(None, ([word for word in tokenize(line) if not is_private(word)] for line in lines)):
                keys = [fold(word) for word in words]
                counts.update(keys)
                inner.update(words[1:])
                print(*keys, file=file)
                written += 1
    return Corpus(path, written, counts, usual_spellings(inner))


def epochs_for(sentences: int) -> int:
    """Small corpora must be overtrained. The ends are the paper's, and between them this follows a power law."""
    scarcity = math.log(_LARGE / min(max(sentences, _SMALL), _LARGE), _LARGE / _SMALL)
    return round(_FEWEST_EPOCHS * (_MOST_EPOCHS / _FEWEST_EPOCHS) ** scarcity)


def epoch_choices(sentences: int) -> list[int]:
    most = epochs_for(sentences)
    return sorted({_FEWEST_EPOCHS, round((_FEWEST_EPOCHS * most) ** 0.5), most})


def train_fasttext(corpus: Corpus, width: int, epochs: int, **changes: Any) -> Any:
    """A fastText model. `changes` are its options, where they differ from the paper's."""
    options = PAPER | changes
    if not (words := sum(count >= options["minCount"] for count in corpus.counts.values())):
        raise ValueError(f"There is too little text for word vectors: no word comes {options['minCount']} times.")
    defaults = {"bucket": min(_BUCKETS, 20 * words), "thread": torch.get_num_threads(), "verbose": 0}
    train = require("fasttext", "vectors").train_unsupervised
    return train(str(corpus.path), dim=width, epoch=epochs, **defaults | options)
