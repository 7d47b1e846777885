"""What lexicons learn from spelling: how words are usually written, and rows for their n-grams."""

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_matrix

from lexgraft.modeling.lexicon import Lexicon
from lexgraft.modeling.ngrams import NgramRows, count_ngrams
from lexgraft.modeling.storage import Rows
from lexgraft.modeling.words import fold, has_letters

_SHAPE = 2, 4, 1 << 20
_ROWS = 2048
_SAMPLE = 15_000
_RIDGE = 30.0


def usual_spellings(seen: Counter[str]) -> dict[str, str]:
    """Each folded word's most frequent spelling. Leave the first words of sentences out of `seen`."""
    return {fold(word): word for word, _ in reversed(seen.most_common())}


def with_ngram_rows(lexicon: Lexicon) -> Lexicon:
    """
    Fit rows for the commonest n-grams, by ridge regression, to what a word's relatives miss of its vector.
    The relatives give an unseen word its stem, and these rows its affixes.
    """
    spellings = lexicon.words.spellings
    # The list is in hash order, so its head is a random sample.
    places = [place for place in np.flatnonzero(lexicon.known) if has_letters(spellings[place])][:_SAMPLE]
    keys = [fold(spellings[place]) for place in places]
    *related, closeness = lexicon.relatives(keys)
    missed = lexicon.read(keys).vectors - closeness[:, None] * lexicon.mean_of(*related)[0]

    counts: csr_matrix = count_ngrams(keys, *_SHAPE)
    used, spread = np.unique(counts.indices, return_counts=True)
    buckets = np.sort(used[np.argsort(-spread, kind="stable")[:_ROWS]])
    features = counts[:, buckets]
    gram = (features.T @ features).toarray() + _RIDGE * np.eye(len(buckets), dtype=np.float32)
    rows = solve(gram, features.T @ missed, assume_a="pos")
    return replace(lexicon, ngrams=NgramRows(np.array(_SHAPE), buckets, Rows.quantise(rows, bits=4)))
