"""The paper's method: a language's own fastText vectors, mapped into the shared space by a dictionary."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from lexgraft.modeling.devices import best_device
from lexgraft.modeling.lexicon import Evidence, Lexicon
from lexgraft.modeling.words import fold

from .cbow import epoch_choices, tokenizer, train_fasttext, write_corpus
from .induction import induce
from .neighbours import nn_accuracy
from .rcsls import rcsls
from .vectors import WORDS, from_fasttext, read_vectors

logger = logging.getLogger(__name__)

_HELD_OUT, _MOST_HELD_OUT = 0.1, 1500  # of the dictionary's words
_FEWEST_PAIRS = 10

Dictionary = Callable[[list[str]], Evidence]  # the translations of some folded words


@dataclass
class VectorSettings:
    published: str | None = None  # a .bin or .vec file, or a Hub id. Without it, vectors are trained on the text
    epochs: int | None = None  # by default, whichever number maps held-out dictionary words best
    moses: str | None = None  # tokenize the text by Moses's rules for this language
    induce: bool = False  # extend a small or noisy dictionary by self-learning
    words: int = WORDS
    bits: int = 4


def own_vectors(text: Iterable[str], dictionary: Dictionary, english: Lexicon, settings: VectorSettings) -> Lexicon:
    """A language's vectors, in their own space, with the translations that can map them."""
    if settings.published:
        return with_evidence(read_vectors(settings.published, settings.words, settings.bits), dictionary, english)
    with TemporaryDirectory() as folder:
        corpus = write_corpus(text, Path(folder, "text"), tokenizer(settings.moses))
        if not corpus.sentences:
            raise ValueError("The rcsls method needs plain text to train word vectors on, or published vectors.")

        def trained(epochs: int) -> Lexicon:
            logger.info("Training word vectors for %d epochs", epochs)
            model = train_fasttext(corpus, english.width, epochs)
            return with_evidence(
                from_fasttext(model, settings.words, settings.bits, corpus.spellings), dictionary, english
            )

        choices = [settings.epochs] if settings.epochs else epoch_choices(corpus.sentences)
        return trained(choices[0]) if len(choices) == 1 else max(map(trained, choices), key=held_out_accuracy)


def with_evidence(vectors: Lexicon, dictionary: Dictionary, english: Lexicon) -> Lexicon:
    return replace(vectors, evidence=dictionary([fold(word) for word in vectors.words.spellings]), english=english)


def mapped(vectors: Lexicon, self_learning: bool = False) -> Lexicon:
    """`vectors` with the matrix that takes them into the shared space."""
    source, target, pairs = _spaces(vectors)
    matrix = rcsls(source, target, induce(source, target, pairs) if self_learning else pairs)
    return replace(vectors, matrix=matrix.cpu().numpy())


def held_out_accuracy(vectors: Lexicon) -> float:
    """The nearest-neighbour accuracy, on a tenth of the dictionary's words, of a map that is fitted to the rest."""
    source, target, pairs = _spaces(vectors)
    words = pairs[:, 0].unique()
    shuffled = words[torch.randperm(len(words), generator=torch.Generator().manual_seed(0))]
    is_tested = torch.isin(pairs[:, 0], shuffled[: min(int(_HELD_OUT * len(words)), _MOST_HELD_OUT)])
    accuracy = nn_accuracy(source @ rcsls(source, target, pairs[~is_tested]), target, pairs[is_tested])
    logger.info("Held-out dictionary words that land on a translation: %.1f%%", 100 * accuracy)
    return accuracy


def by_frequency(lexicon: Lexicon, places: np.ndarray | None = None) -> tuple[Tensor, np.ndarray]:
    """The unit rows of the most frequent words, then of any further `places`; and the row of each place, or -1."""
    assert lexicon.rows is not None
    order = np.argsort(-lexicon.words.counts, kind="stable")[:WORDS]
    order = order if places is None else np.concatenate([order, np.setdiff1d(places, order)])
    ranks = np.full(len(lexicon.words), -1)
    ranks[order] = np.arange(len(order))
    return F.normalize(torch.from_numpy(lexicon.rows[order])).to(best_device()), ranks


def _spaces(vectors: Lexicon) -> tuple[Tensor, Tensor, Tensor]:
    assert vectors.evidence is not None and vectors.english is not None
    words, senses = vectors.evidence.matrix.nonzero()
    glosses = vectors.english.words.find([fold(gloss) for gloss in vectors.evidence.glosses])[senses]
    words, glosses = words[glosses >= 0], glosses[glosses >= 0]
    if len(words) < _FEWEST_PAIRS:
        raise ValueError(f"Only {len(words)} dictionary entries have vectors on both sides, which is too few to map.")
    (source, source_rows), (target, target_rows) = by_frequency(vectors, words), by_frequency(vectors.english, glosses)
    return source, target, torch.tensor(np.stack([source_rows[words], target_rows[glosses]], 1), device=source.device)
