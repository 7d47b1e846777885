"""What a pack makes of single words, and which of a text's words it knows least."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch

from lexgraft.modeling.embedding import Reader
from lexgraft.modeling.lexicon import Origin
from lexgraft.modeling.vocabulary import TRAITS, UNKNOWN, Vocabulary
from lexgraft.modeling.words import fold, is_wordy, split
from lexgraft.training.lexicons.neighbours import nearest

_SHOWN = 3
_EXAMPLE = 200  # characters
_ORIGINS = {Origin.DICTIONARY: "dictionary", Origin.PAIRS: "pairs", Origin.GUESS: "guess from the text"}


class Explanation(NamedTuple):
    word: str
    english: list[str]  # likeliest first
    origin: str
    doubt: float  # from 0, for a dictionary's word, to 1


class Gap(NamedTuple):
    explanation: Explanation
    sightings: int
    example: str


def explain(words: Sequence[str], reader: Reader, english: Vocabulary) -> list[Explanation]:
    """A word's translations if it has any, or else the English words nearest to it in the shared space."""
    lexicon, keys = reader.lexicon, [fold(word) for word in words]
    reading, evidence = lexicon.read(keys), lexicon.evidence
    table = english.keys(torch.device("cpu"), torch.float32)[UNKNOWN + 1 :, :-TRAITS]
    neighbours = (nearest(torch.from_numpy(reading.vectors).float(), table, _SHOWN)[1] + UNKNOWN + 1).tolist()
    explanations = []
    for word, place, near, closeness in zip(
        words, lexicon.words.find(keys), neighbours, reading.closeness.tolist(), strict=True
    ):
        if evidence is None or place < 0 or not evidence.sizes[place]:
            origin = "guess from the text" if closeness == 1 else "guess from its spelling" if closeness else "unknown"
            guesses = [english.spellings[each] for each in near] if closeness else []
            explanations.append(Explanation(word, guesses, origin, 1 - closeness / 4))
            continue
        flags, senses = Origin(int(evidence.origins[place])), evidence.matrix[place]
        # A word that the pairs show once or twice may well be aligned wrongly.
        doubt = (
            0
            if Origin.DICTIONARY in flags
            else 1 - senses.max() / 2
            if flags == Origin.GUESS
            else 0.4 / evidence.support[place] ** 2
        )
        glosses = [evidence.glosses[index] for index in senses.indices[(-senses.data).argsort(kind="stable")][:_SHOWN]]
        explanations.append(Explanation(word, glosses, " and ".join(_ORIGINS[flag] for flag in flags), float(doubt)))
    return explanations


def find_gaps(text: Iterable[str], reader: Reader, english: Vocabulary, count: int) -> list[Gap]:
    """The words whose entries would help most: by how often each comes, times the doubt of it. Names are left out."""
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for line in text:
        for word in reader.divide(split(line)):
            counts[key := fold(word.text)] += 1
            if key not in examples and word.text == word.text.lower() and is_wordy(key):
                start = max(line.find(word.text) - _EXAMPLE // 2, 0)
                examples[key] = line[start : start + _EXAMPLE]
    keys, evidence = sorted(examples, key=lambda key: -counts[key]), reader.lexicon.evidence
    if evidence is not None and keys:
        places = reader.lexicon.words.find(keys)
        listed = (places >= 0) & (evidence.origins[places] & Origin.DICTIONARY > 0)
        keys = [key for key, is_listed in zip(keys, listed, strict=True) if not is_listed]
    explained = explain(keys[: 5 * count], reader, english) if keys else []
    ranked = sorted(explained, key=lambda each: -each.doubt * counts[each.word])
    return [Gap(each, counts[each.word], examples[each.word]) for each in ranked[:count]]
