"""What plain text teaches: the encoder guesses a word's English wherever it stands, and the guesses are pooled."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from lexgraft.modeling.batching import Sentences, by_length
from lexgraft.modeling.core import Core, Direction
from lexgraft.modeling.decoding import Decoding
from lexgraft.modeling.devices import side_by_side
from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.lexicon import Lexicon, Origin
from lexgraft.modeling.search import SearchOptions
from lexgraft.modeling.topk import top
from lexgraft.modeling.vocabulary import UNKNOWN, Vocabulary
from lexgraft.modeling.words import Word, fold, is_private

from .anchors import Anchor

_READ = 120_000  # words of text
_LEAST = 2  # times that a word must be in the text, though one of them is enough to read
_ENOUGH = 12  # sightings that are sought
_SENSES = 6
_SUPPORT = 0.7  # what a guess is worth, in sightings with a translation
_BATCH = 1500


def guess_words(model: Core, lexicon: Lexicon, text: Sequence[Sequence[Word]]) -> dict[str, Anchor]:
    """Anchors for words of the text that the lexicon lacks."""
    reader, english = Reader(lexicon, model.english), model.english_words
    text = [reader.divide(words) for words in text]
    wanted = _wanted(reader, text)
    if not wanted or not model.config.guess_words:
        return {}
    words = list(wanted)
    queries, sightings = _pool(model, reader, english, _choose(text, wanted), words)
    keys = english.keys(model.device, torch.float32)

    def likeliest(rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        chances = (queries[rows] @ keys[:, : queries.shape[1]].T).softmax(-1)
        # The chance of no counterpart is left out, so a doubtful guess is one that is seldom translated.
        return rows, *top(chances[:, UNKNOWN + 1 :], _SENSES)

    anchors = {}
    for rows, best, senses in side_by_side(likeliest, sightings.nonzero()[:, 0].split(128), model.device):
        for row, shares, ids in zip(rows.tolist(), best.tolist(), (senses + UNKNOWN + 1).tolist(), strict=True):
            links = {fold(english.spellings[word]): _SUPPORT * share for word, share in zip(ids, shares, strict=True)}
            anchors[words[row]] = Anchor(links, _SUPPORT, Origin.GUESS)
    return anchors


def _wanted(reader: Reader, text: Sequence[Sequence[Word]]) -> dict[str, int]:
    """Unknown words that recur, with their counts. Names are left to be copied."""
    spellings = Counter(word.text for words in text for word in words)
    counts: Counter[str] = Counter()
    plain: Counter[str] = Counter()
    for spelling, count in spellings.items():
        counts[fold(spelling)] += count
        plain[fold(spelling)] += count * (spelling == spelling.lower())
    return {
        key: count
        for key, count in counts.items()
        if count >= _LEAST
        and 4 * plain[key] >= count
        and key[-1].isalpha()
        and not is_private(key)
        and not reader.knows(key)
    }


def _choose(text: Sequence[Sequence[Word]], wanted: dict[str, int]) -> list[Sequence[Word]]:
    """Sentences that show the wanted words most, as many as can be read."""
    shown: Counter[str] = Counter()
    worth = []
    for words in text:
        keys = [key for word in words if (key := fold(word.text)) in wanted]
        shown.update(keys)
        worth.append(sum(wanted[key] ** 0.5 / shown[key] for key in keys if shown[key] <= _ENOUGH) / len(words))
    order = np.argsort(np.negative(worth), kind="stable")[: np.count_nonzero(worth)]
    return [text[index] for index in order[np.cumsum([len(text[index]) for index in order]) <= _READ]]


@torch.inference_mode()
def _pool(
    model: Core, reader: Reader, english: Vocabulary, text: list[Sequence[Word]], keys: list[str]
) -> tuple[Tensor, Tensor]:
    """Each word's mean query, whose softmax is the geometric mean of its guesses, and its sightings."""
    assert model.head.guess is not None
    slots = {key: slot for slot, key in enumerate(keys)}
    decoding = Decoding(model, Direction(reader, english, None), SearchOptions())

    @torch.inference_mode()
    def read(group: list[int]) -> tuple[Tensor, Tensor]:
        sentences = Sentences([(reader, text[index]) for index in group], english)
        batch = sentences.batch(range(len(group)), decoding.keys)
        states = decoding.engine.encode(batch.table[batch.source].float().numpy(), batch.mask.numpy())
        # Other words, and the padding after them, share a last slot.
        owners = [*(slots.get(fold(word.text), len(keys)) for word in sentences.distinct[reader]), len(keys)]
        return torch.tensor(owners)[batch.source].flatten(), torch.from_numpy(states).flatten(0, 1)

    sums, sightings = torch.zeros(len(keys) + 1, model.config.encoder_hidden_size), torch.zeros(len(keys) + 1)
    groups = by_length([len(reader.expand(words)) for words in text], _BATCH)
    for places, states in side_by_side(read, groups, model.device):
        sums.index_add_(0, places, states)
        sightings += places.bincount(minlength=len(sightings))
    means = sums / sightings[:, None].clamp(min=1)
    return model.head.guess(means[:-1].to(model.device, model.dtype)).float(), sightings[:-1]
